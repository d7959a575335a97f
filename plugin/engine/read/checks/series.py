"""Jumps, stuck sensors, false zeros and changes of unit in one station's daily temperatures.

The series is walked once, forwards, so a day's verdict never changes when later days arrive. The rules
are in this file too, because numba's cache does not notice a change in another.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...core.faults import Fault
from ...core.units import POSSIBLE_SOIL
from .climate import ANYWHERE


class Limits(NamedTuple):
    """In °C."""

    low: float
    high: float
    rise: float  # the most in a day, beyond what the air accounts for
    fall: float
    freezes: bool  # so that water holds it at 0 for months
    measured: bool = True  # by a sensor, which can stick or write zeros
    zero: float = 0.0  # what a 0 in the table comes to


SOIL = Limits(*POSSIBLE_SOIL, rise=8.0, fall=14.0, freezes=True)
AIR = Limits(-90.0, 60.0, rise=28.0, fall=30.0, freezes=False)
GUIDANCE = AIR._replace(measured=False)


class Daily(NamedTuple):
    """Arrays over days."""

    value: np.ndarray
    other: np.ndarray  # what the value would be, were it in the other of °C and °F
    air: np.ndarray  # checked already; NaN where unknown
    ceiling: np.ndarray


class _Past(NamedTuple):
    last: float  # the newest good value
    before: float  # the different one before that
    air: float  # on the day of `last`
    gap: float  # days since then, which excuse a change
    sigma: float  # the usual daily change lately
    moves: int  # how often it has changed so far
    cooling: bool
    ceiling: float
    thawed: float  # how warm soil that reads near 0 would be with no snow or ice; NaN if unknown


_USUAL, _DOUBTFUL, _TOO_LARGE = range(3)
_STUCK_CHANCE, _DOUBTFUL_CHANCE = 2e-6, 1e-2  # of so many equal days by luck
_CONFIRMING_DAYS, _NEW_LEVEL_DAYS = 3, 14
_GENTLE = 0.8  # °C from which soil that then rests on exactly 0 arrives there
_FLICKER = 0.11  # °C, of a dead sensor's last digit
_DECAY = 0.5 ** (1 / 8)


@njit(cache=True, nogil=True)
def _surprise(value: float, air: float, past: _Past, limits: Limits) -> int:
    """How far a change passes what the air, the station's own restlessness and any gap account for."""
    change = value - past.last
    sign, explained = np.sign(change), 3 * np.sqrt(past.gap) + 0.25 * past.gap
    # Dry frozen ground warms fastest, and rain cools hot ground most.
    rise, fall = limits.rise + 0.4 * max(0, -past.last), limits.fall + 0.2 * max(0, past.last - 15)
    limit, doubtful = rise if change > 0 else fall, max(3.0, 3.3 * past.sigma)
    if not np.isnan(air + past.air):
        explained += 0.6 * max(0.0, sign * (air - past.air)) + 0.3 * max(0.0, sign * (air - past.last))
        limit, doubtful = 0.75 * limit, 0.6 * doubtful
    # The way back from a spike that was let through is no jump.
    size = np.fmin(abs(change), abs(value - past.before) + 1) - explained
    too_warm = value > past.ceiling and change > min(limits.rise, 20)
    if size > max(limit, 5 * past.sigma) or too_warm or not limits.low <= value <= limits.high:
        return _TOO_LARGE
    return _DOUBTFUL if abs(change) - explained > doubtful else _USUAL


@njit(cache=True, nogil=True)
def _false_zero(value: float, air: float, past: _Past, limits: Limits) -> bool:
    """Loggers write 0 for nothing. Soil that really lands on 0 was near it, or lies under freezing air."""
    away, slack = abs(past.last - value), np.sqrt(past.gap)
    if not limits.freezes:  # fronts are sharpest in the cold months
        return away > (12 if past.ceiling > 38 else 20) + slack
    if value:  # it was 0 °F
        return away > 6 + slack
    if past.thawed > 8 and (past.last > 1.5 or past.gap > 7 or not past.moves):
        return True
    reach = max(5.5 if past.cooling or past.last < 0 else 2.5, 2 * past.sigma)
    return away > (12 if air < 0 < past.last else reach) + slack


@njit(cache=True, nogil=True)
def _other_unit(value: float, other: float, air: float, past: _Past, limits: Limits) -> bool:
    """Whether a jump is better explained as °F taken for °C, or the reverse."""
    warm = 30.0 if past.ceiling >= ANYWHERE else past.ceiling - 6
    telling = past.moves >= 7 and (value > min(warm, 42) if other < value else past.last > -2)
    nearer = 2 * abs(other - past.last) < abs(value - past.last) and not abs(other - air) > abs(value - air)
    return telling and nearer and _surprise(other, np.nan, past, limits) < _TOO_LARGE


@njit(cache=True, nogil=True)
def _thawed(values: np.ndarray, day: int, mean_air: float, ceiling: float) -> float:
    """By the last days' air; else by the coldest of three years on this date; else by place and season."""
    if not np.isnan(mean_air):
        return mean_air
    coldest = np.nan
    for earlier in range(day - 365, max(-1, day - 1100), -365):
        coldest = np.fmin(coldest, values[earlier])
    return ceiling - 30 if np.isnan(coldest) and ceiling != ANYWHERE else coldest


@njit(cache=True, nogil=True)
def _luck(value: float, repeats: int, chance: float, past: _Past, limits: Limits) -> float:
    """The chance of so many equal days in a sound sensor, where `chance` is that of one."""
    if limits.freezes and -2 <= value <= 3:  # snow and ice hold soil still
        if repeats >= 7 and past.thawed > 12:
            return 0.0
        return 1.0 if abs(value) <= 0.6 else max(chance**repeats, _STUCK_CHANCE)
    if not past.moves:
        return 0.0 if repeats >= _NEW_LEVEL_DAYS else 1.0
    # Deep soil barely moves, and a sensor stuck there has not yet missed much.
    missed = past.sigma * repeats**0.75
    return max(chance**repeats, 0.0 if missed > 1.5 else _STUCK_CHANCE if missed > 0.6 else 1.0)


@njit(cache=True, nogil=True)
def _doubt(value: float, surprise: int, repeats: int, luck: float, past: _Past) -> float:
    """Of a value that is kept: enough that a 90% interval reaches to where the soil would else be."""
    if not repeats:
        suspect = surprise == _DOUBTFUL or (value == 0 and abs(past.last) > _GENTLE)
        return abs(value - past.last) / 1.6 + past.sigma if suspect else 0.0
    if value == 0 and abs(past.before) > _GENTLE:
        doubt = abs(past.before) / 1.6 + past.sigma * np.sqrt(min(repeats, 9))
    else:
        doubt = 1.5 * past.sigma * np.sqrt(min(repeats, 16)) if luck < _DOUBTFUL_CHANCE else 0.0
    mild = repeats >= 3 and value <= 3 and past.thawed > 2
    return max(doubt, (past.thawed - value) / 1.3) if mild else doubt


@njit(cache=True, nogil=True)
def judge(
    days: Daily, limits: Limits, start: float, converted: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each day's value, its Fault, and the error that it adds to a forecast issued on it.

    That error is infinite while the sensor is stuck. The first day is held against `start`. With
    `converted`, the series starts in the other unit.
    """
    count = len(days.value)
    values, faults = np.full(count, np.nan, np.float32), np.zeros(count, np.int8)
    doubts = np.zeros(count, np.float32)
    last = level = start
    before = written = last_air = mean_air = anchor = np.nan
    age, moves, repeats, streak, jumps, still = 2, 0, 0, 0, 0, 0
    fault, doubt, anchor_sigma = Fault.NONE, 0.0, 0.0
    squares, equal, weight, step = 0.0, 0.0, 1e-9, np.inf
    for day in range(count):
        value, other, air, ceiling = days.value[day], days.other[day], days.air[day], days.ceiling[day]
        mean_air = air if np.isnan(mean_air) else mean_air + (air - mean_air) / 5
        age += not np.isnan(written)
        if np.isnan(value):
            doubts[day] = doubt if fault != Fault.NONE else 0.0
            continue
        change, run, was, sigma = abs(value - written), repeats, fault, np.sqrt(squares / weight)
        repeats, written = repeats + 1 if change < 1e-4 else 0, value
        still = still + 1 if abs(value - anchor) < _FLICKER else 0
        if not still:
            anchor, anchor_sigma = value, sigma
        if converted and age > 7:  # the logger may have been set right in the meantime
            converted = (max(value, other) > min(ceiling, 38)) == (other < value)
        elif converted and abs(value - last) + 5 < abs(other - last):
            converted = False
        if converted:
            value, other = other, value

        thawed = _thawed(values, day, mean_air, ceiling) if value <= 3 else np.nan
        cooling = last < level and ceiling <= days.ceiling[day - 1]
        past = _Past(last, before, last_air, age - 1 - 0.9 * jumps, sigma, moves, cooling, ceiling, thawed)
        luck, surprise = 1.0, _surprise(value, air, past, limits)
        if repeats >= 2 and limits.measured:
            chance = min(1.0, max(step / (2.5 * sigma + 1e-9), equal / weight, 0.001))
            luck = _luck(value, repeats, chance, past, limits)
        flickers = still >= 9 and anchor_sigma > 0.6 and not -2 <= value <= 4 and limits.measured
        is_zero, possible = abs(written - limits.zero) < 1e-3, limits.low <= value <= limits.high
        if (repeats or still) and was in (Fault.ZERO, Fault.STUCK):
            fault = was
        elif possible and (luck < _STUCK_CHANCE or flickers):
            fault = Fault.STUCK
        elif is_zero and not repeats and limits.measured and _false_zero(value, air, past, limits):
            fault = Fault.ZERO
        elif surprise < _TOO_LARGE:
            fault = Fault.NONE
        elif _other_unit(value, other, air, past, limits):
            fault = Fault.OTHER_UNIT
        else:
            fault = Fault.JUMP if possible else Fault.IMPOSSIBLE

        # A new level, or a new unit, is believed once it has moved as a temperature does for some days.
        streak = 1 if fault != was or change > 2 * limits.fall else streak + (repeats == 0)
        plausible = value <= ceiling and not (limits.freezes and abs(value - mean_air) > 10)
        if fault == Fault.OTHER_UNIT and streak >= _CONFIRMING_DAYS:
            converted, value, fault, surprise = not converted, other, Fault.NONE, _USUAL
        elif fault == Fault.JUMP and streak > min(moves, _NEW_LEVEL_DAYS) + 1 and plausible:
            fault, surprise, last = Fault.NONE, _USUAL, value
        if fault != Fault.NONE:
            drift = np.hypot(max(2 * sigma, 0.8) * np.sqrt(age), 0.25 * np.nan_to_num(air - last_air))
            doubt, jumps = np.inf if fault == Fault.STUCK else drift, jumps + (fault == Fault.JUMP)
            faults[day], doubts[day] = fault, doubt
            continue

        values[day], doubts[day] = value, _doubt(value, surprise, repeats, luck, past)
        faults[day] = Fault.CONVERTED if converted else Fault.NONE
        if not repeats and age == 1:
            # Equal days count only once they have ended, or a stuck sensor would excuse itself.
            fading = _DECAY ** (run + 1)
            squares, equal = squares * fading + (value - last) ** 2, equal * fading + run
            weight, step, moves = weight * fading + run + 1, min(step, change), moves + 1
        before, level = before if repeats else last, level + (value - level) / 30
        last, last_air, age, jumps = value, air, 0, 0
    return values, faults, doubts
