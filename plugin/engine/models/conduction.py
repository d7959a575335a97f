"""Soil temperature at one depth from that at others, by heat conduction. No day depends on a later one.

In uniform soil of diffusivity D, a wave of frequency ω is multiplied by exp(−z √(iω/D)) on its way down z
(Carslaw and Jaeger's periodic solution). A weighted sum of fading means does the same to a daily series.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numba import njit

from .seasons import YEAR_DAYS, harmonics

_RATES = np.append(1, 1 - np.exp(-1 / 2.5 ** np.arange(8)))  # the day itself, and means of 1 to 600 days
_LOG_D = np.linspace(np.log(80), np.log(5000), 10)  # cm² a day
_DOUBT = 0.5  # of the logarithm of a place's diffusivity
_SURFACE = 1.5  # °C by which sun and wind move the top centimetre, unseen from below
_TELLING = 40  # cm between two sensors that tell half as much of the diffusivity as any can
_WAVES = np.geomspace(2 * np.pi / 3000, 2.5, 80)  # radians a day
_WAITED_DAYS = 3  # for a level that has stopped, before a farther one takes its place
_DAYS_A_CASE = 60  # misses are so alike from day to day that only this many make one piece of evidence
_WARMEST_DAY = 205  # of the year, in northern topsoil
_MONTH_VARIANCE = 90  # °C² days: a month's mean strays from the annual wave by 1.7 °C


class Soil(NamedTuple):
    """What is usual. `benchmarks/column.py fit` measures it."""

    diffusivity: float = 1000  # cm² a day, below the crust
    crust: float = 18  # cm that the loose, dry top adds to any way through it
    frost_reach: float = 200  # cm over which freezing water holds back a frost
    # The error's parts, in °C: by the distance up, down or between, by the change made, and by frost.
    up: float = 0.77
    down: float = 0.39
    between: float = 0.5
    power: float = 0.38  # of the distance; twice this upwards
    change: float = 0.33
    frost: float = 0.71

    def felt(self, *depths: float) -> np.ndarray:
        """The depths of uniform soil that would damp as much."""
        return np.array(depths) - self.crust * np.expm1(-np.array(depths) / 10)


SOIL = Soil()


def _response(waves: np.ndarray | float) -> np.ndarray:
    """Of each fading mean, on the last axis."""
    return _RATES / (1 - (1 - _RATES) * np.exp(-1j * np.asarray(waves))[..., None])


def _weights(gain: np.ndarray, mean: float) -> np.ndarray:
    """(diffusivity, fading mean) that come nearest to a gain over (diffusivity, wave), and keep a mean."""
    weight = 1 / np.hypot(1, _WAVES / 0.3)  # soil has little of the quickest waves
    rows = np.vstack([_response(_WAVES) * weight[:, None], np.full(len(_RATES), 1e3)])
    wanted = np.vstack([(gain * weight).T, np.full(len(gain), 1e3 * mean)])
    rows, wanted = (np.vstack([each.real, each.imag]) for each in (rows, wanted))
    return np.linalg.lstsq(rows, wanted, rcond=1e-6)[0].T


class _Plan(NamedTuple):
    """Over (upper level, lower level), where −1 stands for none."""

    weights: np.ndarray  # with (upper or lower, diffusivity, fading mean)
    held: np.ndarray  # the share of the upper level's frost that does not come down
    spread: np.ndarray
    pairs: np.ndarray  # with (diffusivity, fading mean): from the upper level to the lower
    trust: np.ndarray  # in what such a pair tells
    above: int  # how many levels lie above the depth


@lru_cache
def _plan(levels: tuple[float, ...], wanted: float, soil: Soil) -> _Plan:
    root, sides = np.sqrt(1j * _WAVES / np.exp(_LOG_D)[:, None]), (len(levels) + 1,) * 2
    weights, pairs = (np.zeros((*sides, *both, len(_LOG_D), len(_RATES))) for both in ((2,), ()))
    held, spread, trust = np.zeros((3, *sides))
    away = np.abs(np.log((np.array(levels) + 2) / (wanted + 2)))  # a centimetre counts most near the top
    above, below = ([i for i, z in enumerate(levels) if (z <= wanted) == side] for side in (True, False))
    *depths, depth = soil.felt(*levels, wanted)
    for i in above:
        weights[i, -1, 0] = _weights(np.exp(-(depth - depths[i]) * root), 1)
        held[i, -1] = 1 - np.exp(-(depth - depths[i]) / soil.frost_reach)
        spread[i, -1] = soil.down * away[i] ** soil.power
    for j in below:  # what was damped most on its way down is lost in the noise, and is not restored
        gain = np.exp(-(depths[j] - depth) * root)
        weights[-1, j, 1] = _weights(1.03 * gain.conj() / (np.abs(gain) ** 2 + 0.03), 1)
        spread[-1, j] = soil.up * away[j] ** (2 * soil.power)
    for i, j in product(above, below):
        span = depths[j] - depths[i]
        for side, part in enumerate((depths[j] - depth, depth - depths[i])):
            weights[i, j, side] = _weights(np.sinh(part * root) / np.sinh(span * root), part / span)
        spread[i, j] = soil.between * (away[i] * away[j] / (away[i] + away[j])) ** soil.power
    for i, j in combinations(range(len(depths)), 2):
        pairs[i, j] = _weights(np.exp(-(depths[j] - depths[i]) * root), 1)
        trust[i, j] = 1 / (1 + (_TELLING / (depths[j] - depths[i])) ** 2)
    return _Plan(weights, held, spread, pairs, trust, len(above))


def conduct(
    levels: np.ndarray,
    depths: Sequence[float],
    depth: float,
    days: np.ndarray,
    latitude: np.ndarray,
    *,
    soil: Soil = SOIL,
) -> tuple[np.ndarray, np.ndarray]:
    """Values and expected errors over (day, site), from `levels` over (rising depth, day, site)."""
    # Until a place shows its own annual wave, its latitude suggests one. Without that it may be any.
    size = np.sign(latitude) * np.interp(np.abs(latitude), (5, 40), (0, 12))
    turn = 2 * np.pi / YEAR_DAYS
    damping = np.exp(-soil.felt(*depths) * np.sqrt(1j * turn / soil.diffusivity))
    wave = np.nan_to_num(size)[:, None] * damping * np.exp(-1j * turn * _WARMEST_DAY)
    usual = np.stack([np.full(wave.shape, 12.0), wave.real, -wave.imag], -1)
    unsure = np.where(np.isnan(size), 8, 1.5 + 0.12 * np.abs(size))
    before = _response(turn) * np.exp(1j * turn * (days[0].astype(int) - 1))
    found = _follow(
        np.ascontiguousarray(levels.transpose(2, 1, 0), np.float32),
        (harmonics(days)[:, :3].copy(), np.stack([np.ones(len(_RATES)), before.real, before.imag])),
        (usual, unsure.astype(np.float64)),
        _plan(tuple(depths), depth, soil),
        tuple(map(float, (np.log(soil.diffusivity), soil.change, soil.frost))),
    )
    return found[0].T, np.hypot(found[1].T, np.float32(_SURFACE * np.exp(-depth)))


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@njit(cache=True, nogil=True, error_model="numpy")
def _learn_wave(wave: np.ndarray, cover: np.ndarray, basis: np.ndarray, value: float) -> None:
    """One step of recursive least squares."""
    gain = (_dot(cover[0], basis), _dot(cover[1], basis), _dot(cover[2], basis))
    total = _MONTH_VARIANCE + gain[0] * basis[0] + gain[1] * basis[1] + gain[2] * basis[2]
    miss = value - _dot(wave, basis)
    for a in range(3):
        wave[a] += gain[a] * miss / total
        for b in range(3):
            cover[a, b] -= gain[a] * gain[b] / total


@njit(cache=True, nogil=True, error_model="numpy")
def _follow(levels: np.ndarray, waves: tuple, prior: tuple, plan: _Plan, soil: tuple) -> np.ndarray:
    """Days before a level's first reading, and in its gaps, count as its annual wave as known today."""
    (sites, days, count), (basis, before), (log_d, by_change, by_frost) = levels.shape, waves, soil
    out, rates, grid = np.full((2, sites, days), np.nan, np.float32), len(_RATES), len(_LOG_D)
    means, belief, mixed, lack = np.zeros((count, rates)), np.empty(grid), np.empty(rates), np.empty(3)
    for site in range(sites):
        known, frost = np.zeros((count, rates)), np.zeros((count, rates))
        lacking, cover = np.empty((count, 3, rates)), np.zeros((count, 3, 3))
        lacking[:], wave = before, prior[0][site].copy()
        cover[:, 0, 0], cover[:, 1, 1], cover[:, 2, 2] = 400, prior[1][site] ** 2, prior[1][site] ** 2
        age, anomaly = np.full(count, days + _WAITED_DAYS), np.zeros(count)
        cases, sums = np.zeros((count, count)), np.zeros((2, count, count, grid))
        for day in range(days):
            today, upper, lower, deepest = levels[site, day], -1, -1, -1
            for i in range(count):
                gap = np.isnan(today[i])
                age[i] = age[i] + 1 if gap else 0
                if not gap:
                    _learn_wave(wave[i], cover[i], basis[day], today[i])
                seasonal = _dot(wave[i], basis[day])
                anomaly[i] = 0.9 * anomaly[i] if gap else today[i] - seasonal
                for k in range(rates):
                    known[i, k] += _RATES[k] * ((anomaly[i] if gap else today[i]) - known[i, k])
                    frost[i, k] += _RATES[k] * (min(seasonal + anomaly[i], 0) - frost[i, k])
                    means[i, k] = known[i, k]
                    for b in range(3):
                        lacking[i, b, k] += _RATES[k] * (gap * basis[day, b] - lacking[i, b, k])
                        means[i, k] += wave[i, b] * lacking[i, b, k]
                if age[i] <= _WAITED_DAYS and i < plan.above:
                    upper = i
                elif age[i] <= _WAITED_DAYS and lower < 0:
                    lower = i
                if not gap:
                    deepest = i

            # Each diffusivity is judged by how it carries the other levels to the deepest, in thawed soil.
            for d in range(grid):
                belief[d] = -0.5 * ((_LOG_D[d] - log_d) / _DOUBT) ** 2
            witnesses = 0  # a level that has had no reading yet must not count
            for i in range(deepest):
                witnesses += age[i] <= day
            for i in range(deepest):
                telling = today[i] > 1 and today[deepest] > 1
                cases[i, deepest] += telling
                n = cases[i, deepest]
                if not n:
                    continue
                evidence = 0.5 * plan.trust[i, deepest] * min(n, 730) / _DAYS_A_CASE / witnesses
                for d in range(grid):
                    if telling:
                        miss = today[deepest] - _dot(plan.pairs[i, deepest, d], means[i])
                        sums[0, i, deepest, d] += miss
                        sums[1, i, deepest, d] += miss**2
                    variance = sums[1, i, deepest, d] / n - (sums[0, i, deepest, d] / n) ** 2
                    belief[d] -= evidence * np.log(variance + 0.02)
            if max(upper, lower) < 0 or (upper >= 0 and age[upper]) or (lower >= 0 and age[lower]):
                continue
            best = belief.max()
            for d in range(grid):
                belief[d] = np.exp(belief[d] - best)
            belief /= belief.sum()

            value = plain = held = start = 0.0
            for side in range(2):
                if (i := lower if side else upper) < 0:
                    continue
                for k in range(rates):
                    mixed[k] = _dot(belief, plan.weights[upper, lower, side, :, k])
                value, plain = value + _dot(mixed, means[i]), plain + mixed.sum() * today[i]
                held += plan.held[upper, lower] * _dot(mixed, frost[i])
                for b in range(3):
                    lack[b] = _dot(mixed, lacking[i, b])
                for b in range(3):
                    start += lack[b] * _dot(cover[i, b], lack)
                start += lack[0] ** 2
            unsure = (by_change * (value - plain)) ** 2 + (by_frost * held) ** 2 + start
            out[0, site, day] = value - held
            out[1, site, day] = np.sqrt(plan.spread[upper, lower] ** 2 + unsure)
    return out
