"""The input sets of estimators: the paper's six, and ours with a memory of past weather."""

import numpy as np
from numba import njit

PAPER_SETS = {
    "1": ("tmean", "rh", "rs", "wind"),
    "2": ("tmean",),
    "3": ("tmean", "rh"),
    "4": ("tmean", "rs"),
    "5": ("tmax", "tmin"),
    "6": ("tmean", "wind"),
}
# Richest first. Radiation is modelled where the extremes are known, so it needs no column of its own.
MEMORY_SETS = {
    "memory-wind": ("tmean", "tmax", "tmin", "rs", "rh", "wind"),
    "memory-humidity": ("tmean", "tmax", "tmin", "rs", "rh"),
    "memory-extremes": ("tmean", "tmax", "tmin", "rs"),
    "memory-mean": ("tmean",),
}
INPUT_SETS = PAPER_SETS | MEMORY_SETS
_HALF_LIVES = (1, 2, 4, 8, 16, 32, 64)


@njit(cache=True, nogil=True)
def fading_mean(values: np.ndarray, half_life: float) -> np.ndarray:
    """Of each day and those before it, over (day, site), leaving gaps out."""
    decay, out = 0.5 ** (1 / half_life), np.empty_like(values)
    total, weight = np.zeros(values.shape[1]), np.zeros(values.shape[1])
    for day in range(len(values)):
        for site in range(values.shape[1]):
            known = not np.isnan(values[day, site])
            total[site] = total[site] * decay + (values[day, site] if known else 0)
            weight[site] = weight[site] * decay + (1 if known else 0)
            out[day, site] = total[site] / weight[site] if weight[site] > 1e-200 else np.nan
    return out


def features(weather: dict[str, np.ndarray], input_set: str) -> np.ndarray:
    """(day, site, feature). A day's row holds nothing from a later day."""
    names = INPUT_SETS[input_set]
    columns = [weather[name] for name in names]
    if input_set in MEMORY_SETS:

        def past(values: np.ndarray, *half_lives: int) -> list[np.ndarray]:
            return [fading_mean(np.ascontiguousarray(values, np.float32), float(days)) for days in half_lives]

        air = weather["tmean"]
        means = dict(zip(_HALF_LIVES, past(air, *_HALF_LIVES), strict=True))
        seen = np.isfinite(air)
        # How much of the last months is known, so that a record's first days are not overtrusted.
        coverage = past(np.vstack([np.zeros((200, air.shape[1])), seen]), 32)[0][200:]
        columns += [*means.values(), air - means[2], means[4] - means[32]]
        columns += [weather["top"], weather["top_trend"], coverage]
        thawed, frozen = np.maximum(air, 0), np.minimum(air, 0)
        columns += [thawed, *past(thawed, 1, 4), *past(frozen, 4, 16, 64)]
        if "tmax" in names:
            columns += past(weather["tmax"] - weather["tmin"], 1, 8, 180)
            columns += [*past(weather["rs"], 1, 4, 32), weather["rs_known"]]
        if "rh" in names:
            columns += past(weather["rh"], 2, 16, 180)
        if "wind" in names:
            columns += past(weather["wind"], 2)
    return np.stack(columns, axis=-1, dtype=np.float32)


def richest_set(weather: dict[str, np.ndarray]) -> str:
    """The memory set with most variables that most days allow."""
    days = np.isfinite(weather["tmean"]).sum()
    allowed = {name: np.isfinite(sum(weather[n] for n in needs)).sum() for name, needs in MEMORY_SETS.items()}
    return next(name for name, count in allowed.items() if count >= 0.7 * days)


def familiar_values(
    weather: dict[str, np.ndarray], latitude: np.ndarray, input_set: str
) -> dict[str, np.ndarray]:
    """What is checked against the range that a model saw."""
    values = {name: weather[name] for name in INPUT_SETS[input_set]}
    return values | {"distance from the equator": np.broadcast_to(np.abs(latitude), weather["tmean"].shape)}
