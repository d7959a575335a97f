"""What the checks set aside, as notes and as episodes."""

from typing import Any

import numpy as np

from ....common.errors import name_some
from ...core.faults import WORDS, Episode, Fault
from ...core.progress import Log
from ...core.strips import strips
from ..tables.stations import StationTables
from .readings import Gathered

_NAMED, _PLOTTED_DAYS = 5, 366


def report_readings(gathered: Gathered, leaps: np.ndarray, label: str, ids: list[str], log: Log) -> None:
    """After `report_days`, whose impossible values it counts too where each is a day's one reading."""
    impossible = sum(each.days for each in log.episodes if gathered.daily and each.fault == Fault.IMPOSSIBLE)
    if bad := gathered.bad + impossible:
        log.note(f"{bad:,} reading(s) of {label} are missing codes or impossible, and were set aside.")
    if len(leaps := leaps[leaps < gathered.limit]):
        log.note(
            f"{len(leaps):,} reading(s) of {label} leap away from those around them, and were set aside; "
            f"the latest is at {leaps.max()}."
        )
    if gathered.undated:
        log.note(f"{gathered.undated:,} row(s) with a value of {label} have no date, and were set aside.")
    for repeats, text in (
        (gathered.alike, "with the same value, and count once"),
        (gathered.clashing, "with different values, and were set aside"),
    ):
        named = [
            f"{ids[station]} at {str(time).removesuffix('T00:00:00')}" for station, time in repeats.first
        ]
        if named:
            log.note(
                f"{repeats.count:,} reading(s) of {label} are repeated {text}, first {', '.join(named)}."
            )


def report_days(faults: np.ndarray, as_read: np.ndarray, label: str, tables: StationTables, log: Log) -> None:
    """`faults` are over (day, station), from the tables' first day."""
    found = []
    for strip in strips(faults, as_read):
        station, day = np.nonzero(faults[:, strip].T)
        station += strip.start
        found.append((station, day, faults[day, station], as_read[day, station]))
    station, day, kind, value = map(np.concatenate, zip(*found, strict=True))
    # A file begins and ends in the middle of a day as a rule.
    told = (kind != Fault.UNCOVERED) | ((day > 0) & (day < len(tables.days) - 1))
    if not told.any():
        return
    station, day, kind, value = station[told], day[told], kind[told], value[told]
    starts = np.flatnonzero(np.append(True, np.diff(station) | np.diff(kind) | (np.diff(day) - 1)))
    ends, (lon, lat) = np.append(starts[1:], len(day)) - 1, tables.places[["lon", "lat"]].to_numpy().T
    episodes = [
        Episode(
            tables.ids[s],
            lon[s],
            lat[s],
            label,
            Fault(k),
            tables.days[a],
            tables.days[b],
            float(last),
        )
        for s, k, a, b, last in zip(
            station[starts], kind[starts], day[starts], day[ends], value[ends], strict=True
        )
    ]
    log.episodes.extend(episodes)
    for fault in map(Fault, np.unique(kind)):
        own = sorted((each for each in episodes if each.fault == fault), key=lambda each: each.last_day)[::-1]
        named = name_some([f"{each.station_id} {each.span}" for each in own], _NAMED)
        done = "fit only in the other of °C and °F, and were converted"
        done = done if fault == Fault.CONVERTED else f"were set aside ({WORDS[fault]})"
        log.note(f"{(kind == fault).sum():,} day(s) of {label} {done}: {named}.")


def preview(values: np.ndarray, as_read: np.ndarray, tables: StationTables) -> dict[str, Any]:
    """The last year of the first stations, for the panel to plot. Days count from `first_day`."""
    last = np.flatnonzero(np.isfinite(as_read).any(axis=1)).max(initial=0)
    days = slice(max(0, last - _PLOTTED_DAYS + 1), last + 1)
    stations = np.flatnonzero(np.isfinite(as_read[days]).any(axis=0))[:_NAMED]
    values, as_read = (each[days, stations].astype(float).round(2) for each in (values, as_read))
    aside = np.isnan(values) & np.isfinite(as_read)
    series = [[None if np.isnan(value) else value for value in each] for each in values.T.tolist()]
    return {
        "first_day": str(tables.days[days][0]),
        "series": {tables.ids[station]: each for station, each in zip(stations, series, strict=True)},
        "set_aside": list(zip(np.nonzero(aside)[0].tolist(), as_read[aside].tolist(), strict=True)),
    }
