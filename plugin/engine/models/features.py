"""What the default network knows about a site on a day. Nothing in it depends on a later day.

Temperatures go in as departures from today, in units of the site's recent daily change. That is what
lets one network serve a tropical island and frozen tundra.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...common.limits import MAX_LEADS
from .seasons import fit_seasons, harmonics
from .series import Series

REFIT_DAYS = 16  # climatology and calibration are fitted anew on calendar days this far apart
_HALF_LIVES = (3.0, 7.0, 15.0, 40.0, 120.0)

# Where each group starts in a row of features.
CHANGES, MEANS, ANOMALY, VARIABILITY, LEVEL, SEASON, RECORD, AIR, COUNT = 0, 8, 13, 19, 26, 29, 31, 34, 46


class Features(NamedTuple):
    rows: np.ndarray  # (site, day, COUNT)
    to_normal: np.ndarray  # (site, day, lead): the change that climatology forecasts, in the same units


def refit_days(dates: np.ndarray) -> np.ndarray:
    return np.flatnonzero(dates.astype(np.int64) % REFIT_DAYS == 0)


def site_features(soil: Series, air: Series | None, dates: np.ndarray, latitude: np.ndarray) -> Features:
    refits = refit_days(dates)
    fits, _ = fit_seasons(soil.observed, dates, refits)
    basis = harmonics(dates[0] + np.arange(len(dates) + MAX_LEADS))
    latest_fit = np.searchsorted(refits, np.arange(len(dates)), side="right") - 1
    rows = np.zeros((*soil.filled.shape, COUNT), np.float32)
    to_normal = np.zeros((*soil.filled.shape, MAX_LEADS), np.float32)
    # The seasons swap at the equator and fade towards it.
    _soil_features(soil, basis, np.sin(np.radians(latitude)), rows)
    _normal_features(soil, basis, fits, latest_fit, rows, to_normal)
    if air is not None:
        _air_features(soil, air, rows)
    return Features(rows, to_normal)


@njit(cache=True, nogil=True, inline="always", error_model="numpy")
def _tame(value: float) -> float:
    """As `components.squash`."""
    single = np.float32(value)
    return single / np.sqrt(np.float32(1) + abs(single) * np.float32(0.25))


@njit(cache=True, nogil=True, inline="always", error_model="numpy")
def _ratio(a: float, b: float) -> float:
    """Like log(a ÷ b), but bounded and cheap."""
    return 2 * (a - b) / (a + b)


@njit(cache=True, nogil=True, inline="always")
def _change(series: Series, site: int, day: int) -> float:
    """From the day before; zero across a gap."""
    if day < 1 or series.age[site, day] or series.age[site, day - 1]:
        return 0.0
    return series.filled[site, day] - series.filled[site, day - 1]


@njit(cache=True, nogil=True, error_model="numpy")
def _soil_features(soil: Series, basis: np.ndarray, seasonality: np.ndarray, rows: np.ndarray) -> None:
    decays = 0.5 ** (1 / np.array(_HALF_LIVES))
    for site in range(len(rows)):
        sums, weights = np.zeros(len(decays)), np.full(len(decays), 1e-12)
        changes, products = np.zeros(MEANS), np.zeros(4)
        quick = slow = week = 0.0
        pairs = 1e-12
        for day in range(rows.shape[1]):
            row, today, scale = rows[site, day], soil.filled[site, day], soil.scale[site, day]
            seen, inverse = soil.age[site, day] == 0, 1 / scale
            for k in range(MEANS - 1, 0, -1):
                changes[k] = changes[k - 1]
            changes[0] = _change(soil, site, day)
            for k in range(MEANS):
                row[CHANGES + k] = _tame(changes[k] * inverse)
            for k in range(len(decays)):
                sums[k] = sums[k] * decays[k] + (today if seen else 0)
                weights[k] = weights[k] * decays[k] + (1 if seen else 1e-12)
                departure = (sums[k] / weights[k] - today) * inverse if weights[k] > 1e-6 else 0
                row[MEANS + k] = _tame(departure / (1 + 0.5 * k))

            # How changes follow one another tells smooth, deep soil from a noisy surface.
            for lag in range(4):
                products[lag] = products[lag] * 0.993 + changes[0] * changes[lag] * inverse * inverse
            week = week * 0.993 + (changes.sum() * inverse) ** 2
            quick = quick * 0.8 + 0.2 * changes[0] ** 2
            if seen:
                slow, pairs = slow * 0.996 + changes[0] ** 2, pairs * 0.996 + 1
            row[VARIABILITY] = _ratio(scale, 0.7)
            row[VARIABILITY + 1] = _ratio(np.sqrt(quick), scale)
            row[VARIABILITY + 2] = _ratio(np.sqrt(slow / pairs), scale)
            for lag in range(1, 4):
                row[VARIABILITY + 2 + lag] = 3 * products[lag] / (products[0] + 15)
            row[VARIABILITY + 6] = _ratio(week / MEANS + 15, products[0] + 15)

            row[LEVEL] = (today - 12) / 12
            row[LEVEL + 1] = 1 / (1 + today * today)  # melting ice holds soil at zero
            row[LEVEL + 2] = today / (1 + abs(today))
            row[SEASON] = 2 * basis[day, 1] * seasonality[site]
            row[SEASON + 1] = 2 * basis[day, 2] * seasonality[site]
            row[RECORD] = _ratio(soil.readings[site, day], 200)
            row[RECORD + 1] = min(soil.age[site, day], 4)
            row[RECORD + 2] = 1 - weights[1] * (1 - decays[1])


@njit(cache=True, nogil=True, error_model="numpy")
def _normal_features(
    soil: Series,
    basis: np.ndarray,
    fits: np.ndarray,
    latest_fit: np.ndarray,
    rows: np.ndarray,
    to_normal: np.ndarray,
) -> None:
    """Left at zero until there is a year to fit."""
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
            for lead in range(MAX_LEADS):
                to_normal[site, day, lead] = (
                    normal[day - start + lead + 1] - soil.filled[site, day]
                ) * inverse
            row[ANOMALY] = _tame(anomaly * inverse)
            row[ANOMALY + 1] = _tame(quick * inverse)
            row[ANOMALY + 2] = _tame(slow * inverse)
            row[ANOMALY + 3] = _tame((normal[day - start + 3] - normal[day - start]) * inverse)
            row[ANOMALY + 4] = _tame((normal[day - start + MAX_LEADS] - normal[day - start]) * inverse)
            row[ANOMALY + 5] = 1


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
            response = _change(soil, site, day) / soil.scale[site, day]
            together = together * 0.97 + response * _change(air, site, day) * inverse
            later = later * 0.97 + response * _change(air, site, day - 1) * inverse
            size = size * 0.97 + 1
            if air.readings[site, day] < 5:
                continue
            row[AIR] = 1
            row[AIR + 1] = _tame((gap - quick / quick_weight) * inverse)
            row[AIR + 2] = _tame((gap - slow / slow_weight) * inverse)
            row[AIR + 3] = _tame(gap / 4)
            for k in range(4):
                row[AIR + 4 + k] = _tame(_change(air, site, day - k) * inverse)
            row[AIR + 8] = _ratio(2 * soil.scale[site, day], air.scale[site, day])
            row[AIR + 9] = _tame(2 * together / (size + 3))
            row[AIR + 10] = _tame(2 * later / (size + 3))
            row[AIR + 11] = _tame(air.filled[site, day] / 5)
