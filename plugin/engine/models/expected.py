"""From what guidance says to the weather to expect at a site: less its bias, and believed as far as it
has earned. Each day's expectation rests on the runs and readings up to that day."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...common.limits import MAX_LEADS

# The correlation of forecast and observed anomalies by range, 0 to 13 days, in Open-Meteo's archived
# forecasts for New York from October 2023 to March 2025 (CC BY 4.0). Beyond, it is taken to fade.
# The sky's is the mean of those of the daily range and of the root of rain.
_MEASURED = {
    "air": (0.97, 0.95, 0.92, 0.89, 0.82, 0.74, 0.65, 0.55, 0.52, 0.42, 0.39, 0.32, 0.25, 0.25),
    "sky": (0.82, 0.75, 0.68, 0.60, 0.50, 0.42, 0.32, 0.28, 0.27, 0.18, 0.16, 0.12, 0.06, 0.0),
}
SKILL = {
    kind: np.array([*values, *(values[-1] * 0.8 ** np.arange(1, MAX_LEADS + 2 - len(values)))], np.float32)
    for kind, values in _MEASURED.items()
}
_QUICK, _SLOW = 0.5 ** (1 / 7), 0.5 ** (1 / 30)
_ANOMALY_LEFT = 0.6  # of today's weather, a day later
_PRIOR_RUNS = 30  # that move the trust in a run's first day half way to what was seen here
_FIRST_WEEK = 7


class Said(NamedTuple):
    """One variable of the guidance, on the history's last days."""

    ahead: np.ndarray  # (site, day, lead)
    today: np.ndarray  # (site, day)
    range: np.ndarray  # (site, day, lead)
    skill: np.ndarray  # by range: how far to believe it until the site's own past says otherwise
    has_runs: bool


class Expected(NamedTuple):
    past: np.ndarray  # (site, every day): as measured, or else by the guidance
    level: np.ndarray  # (site, every day): its running mean
    # Over (site, guided day, lead):
    unguided: np.ndarray  # today's weather, fading to the usual
    believed: np.ndarray
    literal: np.ndarray  # less the bias only
    trust: np.ndarray  # zero where it says nothing
    standing: np.ndarray  # (site, guided day, Standing's fields)

    def on(self, days: slice) -> "Expected":
        return Expected(self.past, self.level, *(np.ascontiguousarray(v[:, days]) for v in self[2:]))


class Standing(NamedTuple):
    """How well the guidance is tied to a site."""

    anchored: np.ndarray  # 1 where the weather before it is known
    compared: np.ndarray  # towards 1 with the days that its bias rests on
    last_miss: np.ndarray  # today's, less the bias
    bias_change: np.ndarray  # of the last week against the last month
    usual_miss: np.ndarray


STANDING_FIELDS = len(Standing._fields)


def expect(measured: np.ndarray, said: Said, normal: np.ndarray | None = None) -> Expected:
    """`normal` is climatology over (site, guided day, lead from 0), NaN where there is none."""
    shape = said.ahead.shape
    if normal is None:
        normal = np.full((*shape[:2], 1), np.nan, np.float32)
    past, level = np.empty((2, *measured.shape), np.float32)
    unguided, believed, literal, trust = np.zeros((4, *shape), np.float32)
    standing = np.zeros((*shape[:2], STANDING_FIELDS), np.float32)
    out = Expected(past, level, unguided, believed, literal, trust, standing)
    _expect(measured, said, np.ascontiguousarray(normal), out)  # any other layout would compile anew
    return out


@njit(cache=True, nogil=True, error_model="numpy")
def _expect(measured: np.ndarray, said: Said, normal: np.ndarray, out: Expected) -> None:
    first = measured.shape[1] - said.ahead.shape[1]
    for site in range(len(measured)):
        quick = slow = quick_weight = slow_weight = squares = 0.0
        total = weight = anomaly = 0.0
        heard = False
        last, age, verified = np.nan, 99, np.zeros((3, len(said.skill)))
        for day in range(measured.shape[1]):
            value = float(measured[site, day])
            at, miss = day - first, 0.0
            word = said.today[site, at] if at >= 0 else np.nan
            if not np.isnan(word):
                if np.isnan(value):
                    value = word - slow / (slow_weight + 0.5)
                else:
                    miss = (word - value - slow / slow_weight) if slow_weight else 0.0
                    quick, quick_weight = quick * _QUICK + word - value, quick_weight * _QUICK + 1
                    slow, slow_weight = slow * _SLOW + word - value, slow_weight * _SLOW + 1
                    squares = squares * _SLOW + miss * miss
            age, total, weight = age + 1, total * 0.93, weight * 0.93
            if not np.isnan(value):
                last, age, total, weight = value, 0, total + value, weight + 1
            level = total / weight if weight > 0.01 else np.nan
            out.past[site, day], out.level[site, day] = value, level
            if at < 0:
                continue
            if said.has_runs and not age:
                _verify(said, out, (site, at), value, verified)
            usual = normal[site, at]
            heard = heard or not np.isnan(word) or not np.isnan(said.ahead[site, at]).all()
            if heard and not age and not np.isnan(usual[0]):
                anomaly += 0.04 * (value - usual[0] - anomaly)
            bias, anchored = slow / (slow_weight + 0.5), age <= 3
            if not anchored:  # so it can only be read against itself
                last = level = _opening(said.ahead[site, at])
                bias = 0.0
            start = usual[0] + 0.4 * anomaly if anchored and not np.isnan(usual[0]) else np.nan
            left = (last - (level if np.isnan(start) else start)) * _ANOMALY_LEFT ** min(age, 9)
            for lead in range(said.ahead.shape[2]):
                left *= _ANOMALY_LEFT
                base = level if np.isnan(start) else usual[lead + 1] + 0.4 * anomaly
                out.unguided[site, at, lead] = base + left
            _believe(said, out, (site, at), bias, verified)
            standing = out.standing[site, at]
            standing[0], standing[1] = anchored, slow_weight / (slow_weight + 5)
            if said.has_runs and slow_weight > 2:
                standing[2], standing[3] = miss, quick / (quick_weight + 0.5) - slow / (slow_weight + 0.5)
                standing[4] = np.sqrt(squares / slow_weight)


@njit(cache=True, nogil=True, error_model="numpy")
def _opening(ahead: np.ndarray) -> float:
    week = ahead[~np.isnan(ahead)][:_FIRST_WEEK]
    return week.sum() / len(week)


@njit(cache=True, nogil=True, error_model="numpy")
def _verify(said: Said, out: Expected, where: tuple[int, int], value: float, verified: np.ndarray) -> None:
    """Takes in the earlier runs' words on this day."""
    site, at = where
    verified *= 0.998
    for lead in range(min(said.ahead.shape[2], at)):
        day = at - lead - 1
        claimed = out.literal[site, day, lead] - out.unguided[site, day, lead]
        if out.standing[site, day, 0] and not np.isnan(said.ahead[site, day, lead] + claimed):
            span = min(int(said.range[site, day, lead]), len(said.skill) - 1)
            verified[0, span] += 1
            verified[1, span] += claimed * claimed
            verified[2, span] += claimed * (value - out.unguided[site, day, lead])


@njit(cache=True, nogil=True, error_model="numpy")
def _believe(said: Said, out: Expected, where: tuple[int, int], bias: float, verified: np.ndarray) -> None:
    site, at = where
    believed = literal = 0.0
    for lead in range(said.ahead.shape[2]):
        unguided = out.unguided[site, at, lead]
        claimed = said.ahead[site, at, lead] - bias - unguided
        if np.isnan(claimed):  # what it said last fades
            believed, literal = believed * _ANOMALY_LEFT, literal * _ANOMALY_LEFT
        else:
            span = min(int(said.range[site, at, lead]), len(said.skill) - 1)
            runs, trust = verified[0, span], said.skill[span]
            seen = verified[2, span] / (verified[1, span] + 1e-6)
            trust += (min(max(seen, 0.0), 1.2) - trust) * runs / (runs + _PRIOR_RUNS * (1 + 0.3 * span))
            believed, literal, out.trust[site, at, lead] = trust * claimed, claimed, max(trust, 0.01)
        out.believed[site, at, lead], out.literal[site, at, lead] = unguided + believed, unguided + literal
