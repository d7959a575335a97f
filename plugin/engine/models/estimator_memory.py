"""What the estimating network is told of a day: its weather, and what the ground remembers of earlier days.

A value that is missing counts as a usual one, and other columns say how much was known.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from .estimator_inputs import fading_mean

HALF_LIVES = (0, 1, 2, 4, 8, 16, 40, 100, 300)  # days
CONDUCTED = ("air", "frost", "sun")  # the first columns hold each of these at every half-life
_MONTH, _YEAR = 16, 300  # the half-lives that stand for them
# How much of the past is known, so that the error can tell a short record.
_COVERAGES = {"days known": 2, "weeks known": 16, "seasons known": 120}
# Of what a record may lack: its usual value, and how much it varies.
_USUAL = {"range": (12, 5), "clearness": (0.55, 0.2), "humidity": (65, 18), "rain": (0.8, 1.2)}
_MEANS = [
    *((name, HALF_LIVES) for name in CONDUCTED),
    *((name, (0,)) for name in (*_COVERAGES, "top", "top trend", "latitude")),
    *(("swing", (_YEAR,)), ("snow", (0, 8, 60)), ("frost under snow", (2, 16))),
    *(("thin", (0, 4)), ("deep", (0,)), ("dry sun", (1, 8)), ("deep", (200,))),
    *(each for name in _USUAL for each in ((f"{name} known", (0, 30)), (name, (0, 2, 30, _YEAR)))),
    ("wind", (1,)),
]
COLUMNS = [(name, days) for name, half_lives in _MEANS for days in half_lives]  # 0 is the day's own value
# Those that tell more of a site's climate than of its day.
SLOW_COLUMNS = [
    number
    for number, (name, days) in enumerate(COLUMNS)
    if name == "latitude" or days >= (30 if name in _USUAL else 200)
]
_DIFFUSIVITY = 450  # cm² a day, of a moist loam
_USUAL_RAIN = 2.2  # mm a day


class Memory(NamedTuple):
    columns: np.ndarray  # (column, day, site)
    climate: dict[str, np.ndarray]  # what is held against the climates trained on; NaN where too little known


@njit(cache=True, nogil=True)
def _stores(air: np.ndarray, sun: np.ndarray, rain: np.ndarray, snow: np.ndarray) -> np.ndarray:
    """Snow depth in cm, as measured or else by degree days, and the wetness of a thin and a deep bucket."""
    out, sizes = np.empty((3, *air.shape), np.float32), (15.0, 120.0)
    pack, wet = np.zeros(air.shape[1]), np.full((2, air.shape[1]), 0.5)
    for day in range(len(air)):
        for site in range(air.shape[1]):
            warmth, fall = air[day, site], rain[day, site]
            if not np.isnan(warmth):
                frozen = fall * min(max((1.5 - warmth) / 3, 0.0), 1.0)
                melt = min(pack[site], 1.2 * max(warmth + 0.5, 0.0))
                pack[site] = 0.975 * (pack[site] - melt) + frozen
                drying = 0.0055 * max(warmth + 17.8, 0.0) * sun[day, site]
                for store in range(2):
                    change = fall - frozen + melt - drying * wet[store, site]
                    wet[store, site] = min(max(wet[store, site] + change / sizes[store], 0.0), 1.0)
            if snow[day, site] >= 0:
                pack[site] = snow[day, site]
            out[0, day, site] = pack[site]
            out[1, day, site], out[2, day, site] = wet[0, site], wet[1, site]
    return out


def _series(weather: dict[str, np.ndarray], latitude: np.ndarray) -> dict[str, np.ndarray]:
    """The daily values that `COLUMNS` are fading means of."""
    air, top = weather["tmean"].astype(np.float32), weather["top"]
    rain = np.where(weather["precip"] >= 0, weather["precip"], np.nan)
    sun = np.where(np.isnan(weather["rs"]), 0.55 * top, weather["rs"])
    stores = (air, sun, np.nan_to_num(rain, nan=_USUAL_RAIN), weather["snow"])
    snow, thin, deep = _stores(*(np.ascontiguousarray(values, np.float32) for values in stores))
    frost, blanket = np.minimum(air, 0), snow / (snow + 8)
    # Against the site's own, since anemometers stand at all heights and few networks have one.
    wind = (np.log1p(np.clip(weather["wind"], 0, 20)) + 0 * air).astype(np.float32)
    series = {
        **{"air": air, "frost": frost, "sun": sun, "top": top, "top trend": weather["top_trend"]},
        **{name: _coverage(np.isfinite(air), days) for name, days in _COVERAGES.items()},
        "latitude": np.broadcast_to(np.abs(latitude), air.shape),
        "swing": np.abs(fading_mean(air, float(_MONTH)) - fading_mean(air, float(_YEAR))),
        **{"snow": blanket, "frost under snow": blanket * frost, "thin": thin, "deep": deep},
        **{"dry sun": sun * (1 - thin), "wind": np.nan_to_num(wind - fading_mean(wind, 100.0))},
    }
    optional = {
        "range": weather["tmax"] - weather["tmin"],
        "clearness": np.where(weather["rs_known"] > 0, (weather["rs"] + 0.5) / (top + 1), np.nan),
        "humidity": weather["rh"],
        "rain": np.sqrt(rain),
    }
    for name, (usual, scale) in _USUAL.items():
        known = series[f"{name} known"] = np.isfinite(optional[name])
        series[name] = np.where(known, (optional[name] - usual) / scale, 0)
    return series


def remember(weather: dict[str, np.ndarray], latitude: np.ndarray) -> Memory:
    """From completed weather. A day's columns hold nothing from a later day."""
    series = _series(weather, latitude)
    columns, skipped = np.empty((len(COLUMNS), *series["air"].shape), np.float32), 0 * series["air"]
    for column, (name, days) in zip(columns, COLUMNS, strict=True):
        np.add(series[name], skipped, out=column, casting="unsafe")
        if days:
            column[:] = fading_mean(column, float(days))
    named = dict(zip(COLUMNS, columns, strict=True))
    climate = {"month": named["air", _MONTH], "day": series["air"], "sun": series["top"]}
    climate["year"] = np.where(series["seasons known"] > 0.8, named["air", _YEAR], np.nan)
    climate["latitude"] = series["latitude"]
    climate["warmth"] = climate["year"] + 0.7 * series["latitude"]  # for its latitude: low on high plateaus
    for name in ("range", "humidity", "rain"):  # clearness tells more of a sensor's dirt
        known = np.minimum(named[f"{name} known", 30], series["weeks known"]) > 0.9
        climate[name] = np.where(known, named[name, 30], np.nan)
    return Memory(columns, climate)


@njit(cache=True, nogil=True)
def _coverage(seen: np.ndarray, half_life: float) -> np.ndarray:
    decay, out, share = 0.5 ** (1 / half_life), np.empty(seen.shape, np.float32), np.zeros(seen.shape[1])
    for day in range(len(seen)):
        for site in range(seen.shape[1]):
            share[site] = out[day, site] = share[site] * decay + (1 - decay) * seen[day, site]
    return out


def conduction(distance: float) -> np.ndarray:
    """Weights of the fading means that damp and delay a wave as `distance` cm of uniform soil do."""
    frequency = 2 * np.pi / np.geomspace(3, 1500, 60)
    decay = np.array([0.5 ** (1 / days) if days else 0 for days in HALF_LIVES])
    fading = (1 - decay) / (1 - decay * np.exp(-1j * frequency[:, None]))
    wanted = np.exp(-distance * np.sqrt(1j * frequency / _DIFFUSIVITY))
    # The weights are to sum to one, and to stay small.
    system = np.vstack([fading.real, fading.imag, np.full(len(decay), 1e3), 0.05 * np.eye(len(decay))])
    targets = np.concatenate([wanted.real, wanted.imag, [1e3], np.zeros(len(decay))])
    return np.linalg.lstsq(system, targets, rcond=None)[0].astype(np.float32)


def depth_columns(depth: float) -> np.ndarray:
    return np.concatenate([conduction(depth), np.exp(-depth / np.array([8, 25, 80]))], dtype=np.float32)
