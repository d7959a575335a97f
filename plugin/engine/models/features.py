"""What the default network knows about a site on a day. Nothing in it depends on a later day.

Temperatures go in as departures from today, in units of the site's recent daily change. That is what
lets one network serve a tropical island and frozen tundra.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from ...common.limits import MAX_LEADS, USUAL_LEADS
from .columns import as_numbers
from .seasons import fit_seasons, harmonics
from .series import Series

REFIT_DAYS = 16  # climatology and calibration are fitted anew on calendar days this far apart
_HALF_LIVES = (3.0, 7.0, 15.0, 40.0, 120.0)


@as_numbers
class Feature(IntEnum):
    """Each one's column. Stored models depend on this order."""

    CHANGE_0, CHANGE_1, CHANGE_2, CHANGE_3, CHANGE_4, CHANGE_5, CHANGE_6, CHANGE_7 = range(8)  # days ago
    MEAN_3, MEAN_7, MEAN_15, MEAN_40, MEAN_120 = range(8, 13)  # by half-life
    ANOMALY, QUICK_ANOMALY, SLOW_ANOMALY, NORMAL_IN_3, NORMAL_IN_10, HAS_NORMAL = range(13, 19)
    SCALE, QUICK_SCALE, SLOW_SCALE, LAG_1, LAG_2, LAG_3, WEEK_SCALE = range(19, 26)
    LEVEL, NEAR_ZERO, SIGN, SEASON_COS, SEASON_SIN, READINGS, AGE, GAPS = range(26, 34)
    HAS_AIR, QUICK_AIR_GAP, SLOW_AIR_GAP, AIR_GAP = range(34, 38)
    AIR_CHANGE_0, AIR_CHANGE_1, AIR_CHANGE_2, AIR_CHANGE_3 = range(38, 42)
    DAMPING, RESPONSE, LATE_RESPONSE, AIR_LEVEL = range(42, 46)


FEATURE_COUNT, _CHANGES = len(Feature), 8


class Features(NamedTuple):
    rows: np.ndarray  # (site, day, FEATURE_COUNT)
    to_normal: np.ndarray  # (site, day, lead): the change that climatology forecasts, in the same units


def refit_days(dates: np.ndarray) -> np.ndarray:
    return np.flatnonzero(dates.astype(np.int64) % REFIT_DAYS == 0)


def site_features(
    soil: Series, air: Series | None, dates: np.ndarray, latitude: np.ndarray, leads: int = USUAL_LEADS
) -> Features:
    refits = refit_days(dates)
    fits, _ = fit_seasons(soil.observed, dates, refits)
    basis = harmonics(dates[0] + np.arange(len(dates) + MAX_LEADS))
    latest_fit = np.searchsorted(refits, np.arange(len(dates)), side="right") - 1
    rows = np.zeros((*soil.filled.shape, FEATURE_COUNT), np.float32)
    to_normal = np.zeros((*soil.filled.shape, leads), np.float32)
    # The seasons swap at the equator and fade towards it. None is assumed where the latitude is unknown.
    _soil_features(soil, basis, np.sin(np.radians(np.nan_to_num(latitude))), rows)
    _normal_features(soil, basis, fits, latest_fit, Features(rows, to_normal))
    if air is not None:
        _air_features(soil, air, rows)
    return Features(rows, to_normal)


@njit(cache=True, nogil=True, inline="always", error_model="numpy")
def tame(value: float) -> float:
    """As `components.squash`."""
    single = np.float32(value)
    return single / np.sqrt(np.float32(1) + abs(single) * np.float32(0.25))


@njit(cache=True, nogil=True, inline="always", error_model="numpy")
def ratio(a: float, b: float) -> float:
    """Like log(a ÷ b), but bounded and cheap."""
    return 2 * (a - b) / (a + b)


@njit(cache=True, nogil=True, inline="always")
def daily_change(series: Series, site: int, day: int) -> float:
    """From the day before; zero across a gap."""
    if day < 1 or series.age[site, day] or series.age[site, day - 1]:
        return 0.0
    return series.filled[site, day] - series.filled[site, day - 1]


@njit(cache=True, nogil=True, error_model="numpy")
def _soil_features(soil: Series, basis: np.ndarray, seasonality: np.ndarray, rows: np.ndarray) -> None:
    decays = 0.5 ** (1 / np.array(_HALF_LIVES))
    for site in range(len(rows)):
        sums, weights = np.zeros(len(decays)), np.full(len(decays), 1e-12)
        changes, products = np.zeros(_CHANGES), np.zeros(4)
        quick = slow = week = 0.0
        pairs = 1e-12
        for day in range(rows.shape[1]):
            row, today, scale = rows[site, day], soil.filled[site, day], soil.scale[site, day]
            seen, inverse = soil.age[site, day] == 0, 1 / scale
            for k in range(_CHANGES - 1, 0, -1):
                changes[k] = changes[k - 1]
            changes[0] = daily_change(soil, site, day)
            for k in range(_CHANGES):
                row[Feature.CHANGE_0 + k] = tame(changes[k] * inverse)
            for k in range(len(decays)):
                sums[k] = sums[k] * decays[k] + (today if seen else 0)
                weights[k] = weights[k] * decays[k] + (1 if seen else 1e-12)
                departure = (sums[k] / weights[k] - today) * inverse if weights[k] > 1e-6 else 0
                row[Feature.MEAN_3 + k] = tame(departure / (1 + 0.5 * k))

            # How changes follow one another tells smooth, deep soil from a noisy surface.
            for lag in range(4):
                products[lag] = products[lag] * 0.993 + changes[0] * changes[lag] * inverse * inverse
            week = week * 0.993 + (changes.sum() * inverse) ** 2
            quick = quick * 0.8 + 0.2 * changes[0] ** 2
            if seen:
                slow, pairs = slow * 0.996 + changes[0] ** 2, pairs * 0.996 + 1
            row[Feature.SCALE] = ratio(scale, 0.7)
            row[Feature.QUICK_SCALE] = ratio(np.sqrt(quick), scale)
            row[Feature.SLOW_SCALE] = ratio(np.sqrt(slow / pairs), scale)
            for lag in range(1, 4):
                row[Feature.LAG_1 + lag - 1] = 3 * products[lag] / (products[0] + 15)
            row[Feature.WEEK_SCALE] = ratio(week / _CHANGES + 15, products[0] + 15)

            row[Feature.LEVEL] = (today - 12) / 12
            row[Feature.NEAR_ZERO] = 1 / (1 + today * today)  # melting ice holds soil at zero
            row[Feature.SIGN] = today / (1 + abs(today))
            row[Feature.SEASON_COS] = 2 * basis[day, 1] * seasonality[site]
            row[Feature.SEASON_SIN] = 2 * basis[day, 2] * seasonality[site]
            row[Feature.READINGS] = ratio(soil.readings[site, day], 200)
            row[Feature.AGE] = min(soil.age[site, day], 4)
            row[Feature.GAPS] = 1 - weights[1] * (1 - decays[1])


@njit(cache=True, nogil=True, error_model="numpy")
def _normal_features(
    soil: Series, basis: np.ndarray, fits: np.ndarray, latest_fit: np.ndarray, out: Features
) -> None:
    """Left at zero until there is a year to fit."""
    rows, to_normal = out
    normal = np.zeros(REFIT_DAYS + MAX_LEADS)
    for site in range(len(rows)):
        quick = slow = 0.0
        start = 0
        for day in range(rows.shape[1]):
            fit = latest_fit[day]
            if fit < 0 or np.isnan(fits[site, fit, 0]):
                continue
            if day == 0 or fit != latest_fit[day - 1]:
                start = day
                for i in range(min(len(normal), len(basis) - day)):
                    normal[i] = 0
                    for k in range(basis.shape[1]):
                        normal[i] += fits[site, fit, k] * basis[day + i, k]
            row, inverse = rows[site, day], 1 / soil.scale[site, day]
            anomaly = soil.filled[site, day] - normal[day - start]
            quick, slow = quick + 0.1 * (anomaly - quick), slow + 0.025 * (anomaly - slow)
            for lead in range(to_normal.shape[2]):
                to_normal[site, day, lead] = (
                    normal[day - start + lead + 1] - soil.filled[site, day]
                ) * inverse
            row[Feature.ANOMALY] = tame(anomaly * inverse)
            row[Feature.QUICK_ANOMALY] = tame(quick * inverse)
            row[Feature.SLOW_ANOMALY] = tame(slow * inverse)
            row[Feature.NORMAL_IN_3] = tame((normal[day - start + 3] - normal[day - start]) * inverse)
            row[Feature.NORMAL_IN_10] = tame((normal[day - start + 10] - normal[day - start]) * inverse)
            row[Feature.HAS_NORMAL] = 1


@njit(cache=True, nogil=True, error_model="numpy")
def _air_features(soil: Series, air: Series, rows: np.ndarray) -> None:
    """Left at zero on days without air temperature."""
    for site in range(len(rows)):
        quick = slow = together = later = size = 0.0
        quick_weight = slow_weight = 0.0
        for day in range(rows.shape[1]):
            if air.age[site, day] or soil.age[site, day]:
                continue
            row, inverse = rows[site, day], 1 / air.scale[site, day]
            gap = air.filled[site, day] - soil.filled[site, day]
            quick, quick_weight = quick * 0.85 + gap, quick_weight * 0.85 + 1
            slow, slow_weight = slow * 0.97 + gap, slow_weight * 0.97 + 1
            response = daily_change(soil, site, day) / soil.scale[site, day]
            together = together * 0.97 + response * daily_change(air, site, day) * inverse
            later = later * 0.97 + response * daily_change(air, site, day - 1) * inverse
            size = size * 0.97 + 1
            if air.readings[site, day] < 5:
                continue
            row[Feature.HAS_AIR] = 1
            row[Feature.QUICK_AIR_GAP] = tame((gap - quick / quick_weight) * inverse)
            row[Feature.SLOW_AIR_GAP] = tame((gap - slow / slow_weight) * inverse)
            row[Feature.AIR_GAP] = tame(gap / 4)
            for k in range(4):
                row[Feature.AIR_CHANGE_0 + k] = tame(daily_change(air, site, day - k) * inverse)
            row[Feature.DAMPING] = ratio(2 * soil.scale[site, day], air.scale[site, day])
            row[Feature.RESPONSE] = tame(2 * together / (size + 3))
            row[Feature.LATE_RESPONSE] = tame(2 * later / (size + 3))
            row[Feature.AIR_LEVEL] = tame(air.filled[site, day] / 5)
