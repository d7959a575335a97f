"""Chances over several days, from a forecast's distribution."""

import numpy as np
from numba import njit
from scipy import special

ALREADY, NOT_WITHIN = 0, 99  # first dates are otherwise leads
_DRAWS = 2000


def degree_days(forecast: np.ndarray, error: np.ndarray, base: float) -> np.ndarray:
    """The expected running sum of degrees above `base`, which counts a day that may pass it."""
    z = (forecast - base) / error
    return np.cumsum(error * (z * special.ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)), axis=0)


def spell_chances(
    forecast: np.ndarray, error: np.ndarray, memory: np.ndarray, threshold: float, days: int
) -> np.ndarray:
    """The chance that the soil is above `threshold` on `days` days in a row, for each first lead that
    the forecast can see out. Inputs are (lead, ...).

    Errors are drawn as a chain, each tied to the day before by `memory`. Taking the days as
    independent would make a warm spell look far less likely than it is.
    """
    margin, ties = (
        np.ascontiguousarray(values.reshape(len(forecast), -1).T, np.float32)
        for values in ((forecast - threshold) / error, memory.clip(0, 0.995))
    )
    half = np.random.RandomState(0).standard_normal((len(forecast), _DRAWS // 2))
    return _spells(margin, ties, np.hstack([half, -half]).astype(np.float32), days).T.reshape(
        -1, *forecast.shape[1:]
    )


@njit(cache=True, nogil=True)
def _spells(margin: np.ndarray, ties: np.ndarray, draws: np.ndarray, days: int) -> np.ndarray:
    sites, leads = margin.shape
    chances = np.full((sites, leads + 1 - days), np.nan, np.float32)
    state, run = np.empty(draws.shape[1], np.float32), np.empty(draws.shape[1], np.int32)
    for site in range(sites):
        if np.isnan(margin[site, 0]):
            continue
        state[:], run[:] = 0, 0
        for lead in range(leads):
            tie = ties[site, lead] if lead else np.float32(0)
            fresh, long_enough = np.sqrt(np.float32(1) - tie * tie), 0
            for i in range(len(state)):
                state[i] = tie * state[i] + fresh * draws[lead, i]
                run[i] = run[i] + 1 if state[i] < margin[site, lead] else 0
                long_enough += 1 if run[i] >= days else 0
            if lead + 1 >= days:
                chances[site, lead + 1 - days] = long_enough / len(state)
    return chances


def first_start(chances: np.ndarray, warm_today: np.ndarray, confidence: float) -> np.ndarray:
    """Soil is already warm enough only if it also stays so: warm days in the past do no seed any good."""
    sure = chances >= confidence
    return np.select(
        [np.isnan(chances[0]), sure[0] & warm_today, sure.any(axis=0)],
        [np.nan, ALREADY, sure.argmax(axis=0) + 1],
        NOT_WITHIN,
    )
