"""What the estimating network is told of a day: its weather, and what the ground remembers of earlier days.

A value that is missing counts as a usual one, and other columns say how much was known.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from .estimator_inputs import fading_mean

HALF_LIVES = (0, 1, 2, 4, 8, 16, 40, 100, 300)  # days
CONDUCTED = ("air", "frost", "sun")  # the first columns hold each of these at every half-life
# Those that describe a site's climate more than its day.
SLOW_COLUMNS = [8, 17, 26, 32, 33, 44, 49, 50, 55, 56, 61, 62, 67, 68]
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


def remember(weather: dict[str, np.ndarray], latitude: np.ndarray) -> Memory:
    """From completed weather. A day's columns hold nothing from a later day."""
    air, top = weather["tmean"].astype(np.float32), weather["top"]
    seen = np.isfinite(air)
    skipped = np.where(seen, np.float32(0), np.float32(np.nan))

    def past(values: np.ndarray, *half_lives: int) -> list[np.ndarray]:
        values = (values + skipped).astype(np.float32, copy=False)
        return [fading_mean(values, float(days)) if days else values for days in half_lives]

    def anomaly(values: np.ndarray, usual: float, scale: float) -> np.ndarray:
        return np.where(np.isnan(values), 0, (values - usual) / scale)

    rain = np.where(weather["precip"] >= 0, weather["precip"], np.nan)
    optional = {
        "range": weather["tmax"] - weather["tmin"],
        "clearness": np.where(weather["rs_known"] > 0, (weather["rs"] + 0.5) / (top + 1), np.nan),
        "humidity": weather["rh"],
        "rain": np.sqrt(rain),
    }
    sun = np.where(np.isnan(weather["rs"]), 0.55 * top, weather["rs"])
    stores = (air, sun, np.nan_to_num(rain, nan=_USUAL_RAIN), weather["snow"])
    snow, thin, deep = _stores(*(np.ascontiguousarray(values, np.float32) for values in stores))
    blanket, means = snow / (snow + 8), past(air, *HALF_LIVES)
    columns = [*means, *past(np.minimum(air, 0), *HALF_LIVES), *past(sun, *HALF_LIVES)]
    month, year = means[HALF_LIVES.index(16)], means[-1]
    # How much of the last days, months and years is known, so that the error can tell a short record.
    coverage = [_coverage(seen, days) for days in (2, 16, 120)]
    climate = {"month": month, "day": air, "year": np.where(coverage[2] > 0.8, year, np.nan), "sun": top}
    climate["latitude"] = np.broadcast_to(np.abs(latitude), air.shape)
    columns += [*coverage, top, weather["top_trend"], climate["latitude"], *past(np.abs(month - year), 300)]
    columns += [*past(blanket, 0, 8, 60), *past(blanket * np.minimum(air, 0), 2, 16), *past(thin, 0, 4), deep]
    columns += [*past(sun * (1 - thin), 1, 8), *past(deep, 200)]
    scales = {"range": (12, 5), "clearness": (0.55, 0.2), "humidity": (65, 18), "rain": (0.8, 1.2)}
    for name, values in optional.items():
        known = past(np.isfinite(values), 0, 30)
        recent = past(anomaly(values, *scales[name]), 0, 2, 30, 300)
        columns += [*known, *recent]
        if name != "clearness":  # which tells more of a sensor's dirt than of the climate
            climate[name] = np.where((known[1] > 0.9) & (coverage[1] > 0.9), recent[2], np.nan)
    # Against the site's own, since anemometers stand at all heights and few networks have one.
    wind = np.log1p(np.clip(weather["wind"], 0, 20))
    columns += past(np.nan_to_num(wind - past(wind, 100)[0]), 1)
    return Memory(np.stack(columns, dtype=np.float32), climate)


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
