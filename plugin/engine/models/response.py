"""How each site's soil follows the weather: a ridge regression of a day's change, run forward on guidance.

It is fitted on the weather that happened, so it needs no archive of forecasts.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from .seasons import solve
from .series import Series

AIR, RANGE, SUN, RAIN, COVER, COS, SIN, FORCING = range(8)  # a day's weather; the sky's are anomalies
# What is remembered of the days before.
_SOIL, _CHANGE, _EARLIER, _AIR, _AIR_CHANGE, _RANGE, _SUN, _GAPS = range(8)
_DECAYS = np.array([0.5 ** (1 / days) for days in (3, 10, 40)])
_MEANS = _GAPS + len(_DECAYS)
_STATE, _TERMS = _MEANS + len(_DECAYS), 20
_PRIOR_DAYS = 1.0


class Response(NamedTuple):
    soil: np.ndarray  # (scenario, site, guided day, lead): the change from that day, °C
    days: np.ndarray  # (site, guided day): that the fit rests on
    unexplained: np.ndarray  # (site, guided day): its recent misses against the changes


def respond(soil: Series, past: np.ndarray, ahead: np.ndarray, refits: np.ndarray) -> Response:
    """`past` is (site, day, FORCING), and `ahead` (scenario, site, one of the last days, lead, FORCING).

    `refits` marks the days on which it is fitted anew.
    """
    out = Response(np.zeros(ahead.shape[:4], np.float32), *np.zeros((2, *ahead.shape[1:3]), np.float32))
    _respond(soil, past, ahead, refits, out)
    return out


@njit(cache=True, nogil=True, inline="always", error_model="numpy")
def _terms(state: np.ndarray, weather: np.ndarray, terms: np.ndarray) -> None:
    soil, air = state[_SOIL], weather[AIR]
    gap = air - soil
    # Ice holds soil at zero, and snow shields it.
    free = (0.1 + 0.9 * soil * soil / (soil * soil + 3)) * (1 - 0.7 * weather[COVER])
    terms[0], terms[1] = state[_CHANGE], state[_EARLIER]
    terms[2], terms[3] = free * (air - state[_AIR]), free * state[_AIR_CHANGE]
    for k in range(3):
        terms[4 + k], terms[7 + k] = free * (gap - state[_GAPS + k]), soil - state[_MEANS + k]
    terms[10], terms[11] = free * weather[RANGE], free * state[_RANGE]
    terms[12], terms[13], terms[14] = free * weather[SUN], free * state[_SUN], free * weather[RAIN]
    terms[15], terms[16], terms[17] = free * weather[COS], free * weather[SIN], free
    terms[18] = (1 - free) * (1 - weather[COVER]) * max(air - max(soil, 0.0), 0.0)
    terms[19] = (1 - free) * min(gap, 0.0) * (1 - 0.7 * weather[COVER])


@njit(cache=True, nogil=True, inline="always")
def _advance(state: np.ndarray, weather: np.ndarray, soil: float) -> None:
    for k in range(3):
        state[_GAPS + k] += (1 - _DECAYS[k]) * (weather[AIR] - state[_SOIL] - state[_GAPS + k])
        state[_MEANS + k] += (1 - _DECAYS[k]) * (soil - state[_MEANS + k])
    state[_EARLIER], state[_CHANGE], state[_SOIL] = state[_CHANGE], soil - state[_SOIL], soil
    state[_AIR_CHANGE], state[_AIR] = weather[AIR] - state[_AIR], weather[AIR]
    state[_RANGE], state[_SUN] = weather[RANGE], weather[SUN]


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def _respond(soil: Series, past: np.ndarray, ahead: np.ndarray, refits: np.ndarray, out: Response) -> None:
    first, terms, work = past.shape[1] - ahead.shape[2], np.empty(_TERMS), np.empty((_TERMS, _TERMS))
    for site in range(len(past)):
        gram, right, weights = np.zeros((_TERMS, _TERMS)), np.zeros(_TERMS), np.zeros(_TERMS)
        state, running = np.zeros(_STATE), np.zeros(_STATE)
        gap, cases, fitted, missed, changed = 99, 0.0, 0.0, 1.0, 1.0
        for day in range(past.shape[1]):
            weather, value = past[site, day], soil.observed[site, day]
            if np.isnan(weather[AIR]) or soil.age[site, day] > 3:
                gap += 1
            elif gap > 3:  # start afresh
                state[:], gap = 0, 0
                state[_SOIL], state[_AIR] = soil.filled[site, day], weather[AIR]
                state[_GAPS:_MEANS], state[_MEANS:] = state[_AIR] - state[_SOIL], state[_SOIL]
            else:
                _terms(state, weather, terms)
                guess = min(max((weights * terms).sum(), -10.0), 10.0)
                if not (gap or soil.age[site, day] or soil.age[site, day - 1]):
                    change, trust = value - state[_SOIL], 1 / (soil.scale[site, day] + 0.2)
                    cases, missed = cases + 1, 0.97 * missed + ((change - guess) * trust) ** 2
                    changed = 0.97 * changed + (change * trust) ** 2
                    for i in range(_TERMS):
                        right[i] += trust * terms[i] * change
                        for j in range(i + 1):
                            gram[i, j] += trust * terms[i] * terms[j]
                _advance(state, weather, state[_SOIL] + guess if np.isnan(value) else value)
                gap = 0
            if refits[day] and cases >= 10:
                work[:], fitted = gram, cases
                for i in range(_TERMS):
                    work[i, i] += _PRIOR_DAYS * (gram[i, i] / cases * (1 + 100 / cases) + 1)
                solve(work, right, weights)
            at = day - first
            if at < 0 or gap > 3 or not fitted:
                continue
            out.days[site, at], out.unexplained[site, at] = fitted, np.sqrt((missed + 0.1) / (changed + 0.1))
            for scenario in range(len(ahead)):
                running[:] = state
                for lead in range(ahead.shape[3]):
                    weather = ahead[scenario, site, at, lead]
                    _terms(running, weather, terms)
                    step = 0.0
                    for i in range(_TERMS):
                        step += weights[i] * terms[i]
                    _advance(running, weather, running[_SOIL] + min(max(step, -10.0), 10.0))
                    out.soil[scenario, site, at, lead] = running[_SOIL] - soil.filled[site, day]
