"""Networks of stations, and days drawn from them as users' records come: short, gappy, and lacking much."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.weather import Weather
from ..models.estimator_memory import remember

# The chance that a record lacks what its station has.
_LACKING = {("tmax", "tmin"): 0.2, ("rs", "sunshine"): 0.3, ("rh",): 0.3, ("wind",): 0.3}
_LACKING |= {("precip",): 0.25, ("snow",): 0.4}
_DRAWS, _SHORT_DRAWS, _SHORT_DAYS = 8, 24, 150
_DAYS_A_SENSOR = 2400


@dataclass
class Network:
    name: str
    weather: Weather
    soil: dict[float, np.ndarray]  # (day, station), by depth in cm
    cover: Sequence[str | None]
    weight: float = 1.0  # of each of its stations


class Examples(NamedTuple):
    columns: np.ndarray  # (example, column)
    soil: np.ndarray
    depth: np.ndarray
    station: np.ndarray  # counted through all the networks


def _spoiled(network: Network, days: slice, rng: np.random.Generator) -> tuple[Weather, np.ndarray]:
    """The weather, and by how much it was warmed.

    Each record's level is jogged, or the network would know a station by its climate and recite its soil.
    """
    whole, count = network.weather, len(network.cover)
    measured = {name: values[days].copy() for name, values in whole.measured.items()}
    length = len(whole.days[days])

    def blank(names: Sequence[str], where: np.ndarray) -> None:
        for name in measured.keys() & names:
            measured[name][np.broadcast_to(where, (length, count))] = np.nan

    def spells(chance: float) -> np.ndarray:
        size = rng.choice([1, 3, 10, 45])
        gaps = (rng.random((length // size + 1, count)) < 0.2) & (rng.random(count) < chance)
        return gaps.repeat(size, axis=0)[:length]

    bare, full = rng.random((2, count)) < [[0.08], [0.35]]
    if "tmax" in measured:
        extremes = whole.measured["tmax"][days] + whole.measured["tmin"][days]
        measured["tmean"] = np.where(
            rng.random(count) < 0.25, extremes / 2, measured.get("tmean", extremes / 2)
        )
    for names, chance in _LACKING.items():
        blank(names, bare | (~full & (rng.random(count) < chance)) | spells(0.08))
    if "precip" in measured:  # some publishers leave dry days blank
        blank(["precip"], (measured["precip"] == 0) & (rng.random(count) < 0.05))
    blank(list(measured), spells(0.12) | (np.arange(length)[:, None] < rng.random(count) * length / 4))
    warming = rng.normal(0, 0.7, count).astype(np.float32)
    shifts = {"tmean": warming, "rh": rng.normal(0, 4, count)}
    widening = rng.normal(0, 0.4, count)
    shifts |= {"tmax": warming + widening, "tmin": warming - widening}
    for name, values in measured.items():
        values += shifts.get(name, 0)
        values *= np.exp(rng.normal(0, {"rs": 0.04, "precip": 0.2}.get(name, 0), count))
    return Weather(whole.days[days], whole.latitude + rng.normal(0, 1.5, count), measured), warming


def _drawn(network: Network, first: int, rng: np.random.Generator) -> Iterator[Examples]:
    length = len(network.weather.days)
    starts = rng.integers(0, length - _SHORT_DAYS, _SHORT_DRAWS)
    spans = [slice(start, start + rng.integers(10, _SHORT_DAYS)) for start in starts]
    for days in [slice(None)] * _DRAWS + spans:
        weather, warming = _spoiled(network, days, rng)
        values = weather.completed()
        columns = remember(values, weather.latitude).columns
        for depth, soil in network.soil.items():
            known = np.isfinite(soil[days] + values["tmean"])
            # A station counts alike whatever its record's length, and for less than its depths together.
            wanted = _DAYS_A_SENSOR * network.weight / np.sqrt(len(network.soil))
            wanted *= 0.88 / _DRAWS if days.start is None else 0.12 / _SHORT_DRAWS
            day, station = np.nonzero(rng.random(known.shape) * known.sum(axis=0) < wanted * known)
            target = soil[days][day, station]
            # Ice holds soil at 0 °C, however the air is jogged.
            target += warming[station] * np.clip(np.abs(target) / 4, 0, 1)
            yield Examples(columns[:, day, station].T, target, np.full(len(day), depth), first + station)


def draw_examples(networks: Sequence[Network], seed: int) -> Examples:
    rng, firsts = np.random.default_rng(seed), np.cumsum([0, *(len(each.cover) for each in networks)])
    parts = [part for each, first in zip(networks, firsts, strict=False) for part in _drawn(each, first, rng)]
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
