"""Synthetic weather forecasts to train on, made from the weather that came and real forecasts' skill."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from ...common.limits import MAX_LEADS
from ..core.guidance import Ahead
from ..models.expected import SKILL
from ..models.tile import Tile

_NEXT_DAY, _NEXT_RUN = (
    0.55,
    0.6,
)  # how errors hang together in the New York runs, along a run and between runs
_USUAL_SPREAD = 3.7  # of New York's air about its normal, °C


def _noise(rng: np.random.Generator, sites: int, days: int) -> np.ndarray:
    """Of unit size, over (site, run, range from 0)."""
    fresh = rng.standard_normal((sites, days, MAX_LEADS + 6), np.float32)
    noise = lfilter([np.sqrt(1 - _NEXT_DAY**2)], [1, -_NEXT_DAY], fresh)[..., 5:].astype(np.float32)
    for span in range(MAX_LEADS - 1, -1, -1):
        noise[:, 1:, span] = (
            _NEXT_RUN * noise[:, :-1, span + 1] + np.sqrt(1 - _NEXT_RUN**2) * noise[:, 1:, span]
        )
    return noise


def _coming(values: np.ndarray) -> np.ndarray:
    """From (site, day) to (site, day, range from 0)."""
    padded = np.pad(values, ((0, 0), (0, MAX_LEADS)), constant_values=np.nan)
    return np.lib.stride_tricks.sliding_window_view(padded, MAX_LEADS + 1, axis=1)


def _smooth(values: np.ndarray, days: int) -> np.ndarray:
    total, weight = (
        gaussian_filter1d(v, days, truncate=2.5)
        for v in (np.nan_to_num(values), np.isfinite(values).astype(np.float32))
    )
    return total / np.maximum(weight, 1e-6)


def _forecast(values: np.ndarray, skill: np.ndarray, rng: np.random.Generator, *, added: bool) -> np.ndarray:
    """A real forecast knows less and less, yet stays as lively as the weather. Errors that are merely
    `added` to the truth leave more in it."""
    normal = _smooth(values, 30)
    spread = _coming(np.sqrt(_smooth((values - normal) ** 2, 25)))
    noise = _noise(rng, *values.shape)
    if added:
        return _coming(values) + _USUAL_SPREAD * np.sqrt(2 * (1 - skill)) * noise
    return _coming(normal) + skill * _coming(values - normal) + np.sqrt(1 - skill**2) * spread * noise


def synthetic_runs(tile: Tile, days: int, rng: np.random.Generator) -> Ahead | None:
    """A run on each of a tile's last `days`, for all of its sites. None without air temperature."""
    if tile.air is None:
        return None
    known = {
        name: tile.pick(values[-days:]).T for name, values in ({"tmean": tile.air} | tile.weather).items()
    }
    sites, kind = len(known["tmean"]), rng.choice(["real", "added", "observed"], p=[0.7, 0.15, 0.15])
    # Runs may be stale, or later than the issue date; and a weather model may be better or worse.
    ranges = (np.arange(MAX_LEADS + 1) + rng.choice([0, 0, 0, 0, 0, 0, 0, 1, 3, -2, -5])).clip(0, MAX_LEADS)
    said = {name: _coming(values) for name, values in known.items()}
    if kind != "observed":
        air, sky = (SKILL[each][ranges] ** np.exp(rng.normal(0, 0.3)) for each in ("air", "sky"))
        # It stands for a cell or a town, not for this spot.
        season = np.cos(2 * np.pi * (np.arange(days) / 365.25 + rng.random((sites, 1))))
        offset = rng.normal(0, 1.5, (sites, 1)) + rng.normal(0, 0.7, (sites, 1)) * season
        offset = offset + rng.uniform(0, 1, (sites, 1)) * _noise(rng, sites, days)[..., 0]
        said["tmean"] = _forecast(known["tmean"], air, rng, added=kind == "added") + _coming(offset)
        if "tmax" in known and "tmin" in known:
            half = _forecast(known["tmax"] - known["tmin"], sky, rng, added=False).clip(0) / 2
            half *= rng.uniform(0.75, 1.1, (sites, 1, 1))
            said["tmax"], said["tmin"] = said["tmean"] + half, said["tmean"] - half
        if "rs" in known:
            said["rs"] = _forecast(known["rs"], sky, rng, added=False).clip(0)
        for name in known.keys() & {"precip", "snow"}:
            root = np.sqrt(known[name].clip(0))
            said[name] = _forecast(root, sky if name == "precip" else air, rng, added=False).clip(0) ** 2
    said = {name: values.astype(np.float32) for name, values in said.items()}
    return Ahead(
        days=tile.days[-days:],
        weather={name: values[..., 1:] for name, values in said.items()},
        range=np.broadcast_to(ranges[1:].astype(np.float32), (sites, days, MAX_LEADS)),
        today={name: values[..., 0] for name, values in said.items()},
        observed=kind == "observed",
        has_runs=kind != "observed",
    )
