"""Chances over several days, from a forecast's distribution."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import special

ALREADY, NOT_WITHIN = 0, 99  # first dates are otherwise leads
_DRAWS = 2000


class Ties(NamedTuple):
    """Of each lead's error to those before it, as in `Record`."""

    memory: np.ndarray
    rebound: np.ndarray


def spell_chances(above: np.ndarray, ties: Ties, days: int) -> np.ndarray:
    """The chance that the soil is above a threshold on `days` days in a row, for each first lead that
    the forecast can see out, from each day's own chance of being `above`. Inputs are (lead, ...).

    The days are drawn as a chain, each tied to the two before it. Taking them as
    independent would make a warm spell look far less likely than it is.
    """
    margin, memory, rebound = (
        np.ascontiguousarray(values.reshape(len(above), -1).T, np.float32)
        for values in (special.ndtri(above), ties.memory.clip(0, 0.995), ties.rebound)
    )
    half = np.random.RandomState(0).standard_normal((len(above), _DRAWS // 2))
    return _spells(
        margin, Ties(memory, rebound), np.hstack([half, -half]).astype(np.float32), days
    ).T.reshape(-1, *above.shape[1:])


@njit(cache=True, nogil=True)
def _spells(margin: np.ndarray, ties: Ties, draws: np.ndarray, days: int) -> np.ndarray:
    sites, leads = margin.shape
    chances = np.full((sites, leads + 1 - days), np.nan, np.float32)
    state, run = np.empty(draws.shape[1], np.float32), np.empty(draws.shape[1], np.int32)
    behind = np.empty_like(state)  # the day before yesterday, less what yesterday tells of it
    for site in range(sites):
        if np.isnan(margin[site, 0]):
            continue
        state[:], behind[:], run[:] = 0, 0, 0
        for lead in range(leads):
            tie = ties.memory[site, lead] if lead else np.float32(0)
            back, long_enough = ties.rebound[site, lead], 0
            untied, fresh = np.sqrt(np.float32(1) - tie * tie), np.sqrt(np.float32(1) - back * back)
            for i in range(len(state)):
                news = back * behind[i] + fresh * draws[lead, i]
                state[i], behind[i] = tie * state[i] + untied * news, untied * state[i] - tie * news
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
