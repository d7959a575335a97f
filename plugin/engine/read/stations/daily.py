"""From readings to one value a station and day."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ....common.errors import InputError, hint

_FIRST_DAYS, _USUAL_DAYS = 7, 31


class Readings(NamedTuple):
    station: np.ndarray
    time: np.ndarray  # datetime64[s]
    value: np.ndarray


def without_repeats(readings: Readings) -> tuple[Readings, Readings, Readings]:
    """Sorted readings, one a station and time; then the repeats that agree, and those that do not."""
    station, time, value = readings
    key = station.astype(np.int64) * 2**36 + time.astype(np.int64)
    if (np.diff(key) < 0).any():
        order = np.argsort(key, kind="stable")
        key, station, time, value = key[order], station[order], time[order], value[order]
    again = np.flatnonzero(key[1:] == key[:-1]) + 1
    differs = np.abs(value[again] - value[again - 1]) > 1e-4
    keep = ~np.isin(key, key[again[differs]])
    keep[again] = False
    kept, alike, clashing = (
        Readings(station[at], time[at], value[at]) for at in (keep, again[~differs], again[differs])
    )
    return kept, alike, clashing


class Sampling(NamedTuple):
    readings_a_day: int
    hour: int | None  # of a lone reading a day, unless it is stamped at midnight as means are


def sampling(readings: Readings, before: np.datetime64) -> Sampling:
    past = readings.time < before
    day, second = np.divmod(readings.time[past].astype(np.int64), 86400)
    if not len(day):
        return Sampling(1, None)
    days = 1 + np.count_nonzero(np.diff(day) | np.diff(readings.station[past]))
    hour = int(second[0] // 3600) if np.ptp(second // 3600) == 0 else 0
    return Sampling(round(len(day) / days), hour or None)


def daily_values(readings: Readings, days: np.ndarray, stations: int, how: str) -> np.ndarray:
    """(day, station) by "mean", "max", "min" or "sum" of sorted readings. A day with fewer readings than
    its station has lately had is left out, since the daily cycle would bias it."""
    out = np.full((len(days), stations), np.nan, np.float32)
    day = (readings.time.astype("datetime64[D]") - days[0]).astype(np.int32)
    starts = np.flatnonzero((np.diff(day, prepend=-1) != 0) | (np.diff(readings.station, prepend=-1) != 0))
    if len(starts) == len(day):
        out[day, readings.station] = readings.value
        return out
    station, counts = readings.station[starts], np.diff(starts, append=len(day))
    values = {"max": np.maximum, "min": np.minimum}.get(how, np.add).reduceat(
        readings.value.astype(np.float64), starts
    )
    by_station = pd.Series(counts).groupby(station)
    usual = by_station.transform(
        lambda c: c.rolling(_USUAL_DAYS, min(_FIRST_DAYS, len(c))).median().bfill()
    ).to_numpy()
    complete = counts >= usual
    out[day[starts][complete], station[complete]] = (values / counts if how == "mean" else values)[complete]
    return out


def require_daily(values: np.ndarray, name: str) -> None:
    gaps = np.concatenate([np.diff(np.flatnonzero(np.isfinite(series))) for series in values.T])
    if len(gaps) and (gap := int(np.median(gaps))) > 1:
        kind = "monthly data" if 28 <= gap <= 31 else f"one reading every {gap} days"
        raise InputError(
            f"{name} holds {kind}, not a daily series. Use daily data, or state the order of the "
            f"dates{hint('date_order')}."
        )
