"""Expected error, measured on a model's own past forecasts at each site."""

import numpy as np
from numba import njit

from .series import Series
from .tile import Prediction

Z90 = 1.6448536  # a 90% interval is this many expected errors either way
LOOK_BACK_DAYS = 365
HALF_LIFE_DAYS = 120
USUAL_MEMORY = 0.75  # of errors from one lead to the next; it counts for ten past forecasts
ENOUGH_DAYS = 60  # of verified past forecasts; with fewer, the card's figure is the better guess


def days_to_forecast(dates: np.ndarray, issues: np.ndarray, every: int) -> tuple[np.ndarray, np.ndarray]:
    """The issue days and the past days that measure their error, and which of them are the latter.

    Past days are fixed on the calendar, so that a backtest picks those that each forecast would.
    """
    past = np.arange(max(0, issues[0] - LOOK_BACK_DAYS), issues[-1])
    past = past[dates[past].astype(int) % every == 0]
    days = np.union1d(past, issues)
    return days, np.isin(days, past)


def with_error(
    series: Series,
    forecast: np.ndarray,
    spread: np.ndarray,
    days: np.ndarray,
    past: np.ndarray,
    issues: np.ndarray,
    every: int,
    card_factor: list[float],
) -> Prediction:
    """Stretch a model's own guess of its error, `spread`, by how far past forecasts really missed.

    `forecast` and `spread` are (site, day, lead) on `days`.
    """
    at = np.searchsorted(days, issues)
    counts = series.ready(days) & past
    factor = _past_factor(series.observed, forecast, spread, counts, days, issues, ENOUGH_DAYS // every)
    from_card = np.isnan(factor)
    factor = np.where(from_card, np.array(card_factor, np.float32), factor)
    record = _record(series, forecast, spread, counts, days, issues[-1])
    return Prediction(forecast[:, at], spread[:, at] * factor, from_card, record)


@njit(cache=True, nogil=True)
def _past_factor(
    observed: np.ndarray,
    forecast: np.ndarray,
    spread: np.ndarray,
    counts: np.ndarray,
    days: np.ndarray,
    issues: np.ndarray,
    enough: int,
) -> np.ndarray:
    sites, _, leads = forecast.shape
    factor = np.full((sites, len(issues), leads), np.nan, np.float32)
    weights = 0.5 ** (np.arange(LOOK_BACK_DAYS + 1) / HALF_LIFE_DAYS)
    squares = np.empty(len(days))
    for site in range(sites):
        for lead in range(leads):
            for i, day in enumerate(days):
                known = counts[site, i] and day + lead + 1 < observed.shape[1]
                miss = forecast[site, i, lead] - observed[site, day + lead + 1] if known else np.nan
                squares[i] = (miss / spread[site, i, lead]) ** 2
            for k, issue in enumerate(issues):
                total = weight = 0.0
                found = 0
                # Only forecasts whose valid date had come by the issue date.
                for i in range(
                    np.searchsorted(days, issue - LOOK_BACK_DAYS), np.searchsorted(days, issue - lead)
                ):
                    if not np.isnan(squares[i]):
                        total += weights[issue - days[i]] * squares[i]
                        weight += weights[issue - days[i]]
                        found += 1
                if found >= enough:
                    factor[site, k, lead] = max(np.sqrt(total / weight), 0.1)
    return factor


@njit(cache=True, nogil=True, error_model="numpy")
def _record(
    series: Series, forecast: np.ndarray, spread: np.ndarray, counts: np.ndarray, days: np.ndarray, issue: int
) -> np.ndarray:
    sites, _, leads = forecast.shape
    record = np.zeros((sites, leads, 4), np.float32)
    for site in range(sites):
        sums = np.zeros((leads, 6))
        for i in range(np.searchsorted(days, issue - LOOK_BACK_DAYS), len(days)):
            before = np.nan
            for lead in range(min(leads, issue - days[i]) if counts[site, i] else 0):
                outcome = series.observed[site, days[i] + lead + 1]
                miss = forecast[site, i, lead] - outcome
                scaled = miss / spread[site, i, lead]
                if not np.isnan(miss):
                    sums[lead, 0] += 1
                    sums[lead, 1] += miss**2
                    sums[lead, 2] += (series.filled[site, days[i]] - outcome) ** 2
                if not np.isnan(scaled * before):
                    sums[lead, 3] += scaled * before
                    sums[lead, 4] += (scaled**2 + before**2) / 2
                    sums[lead, 5] += 1
                before = scaled
        record[site, :, :3] = sums[:, :3]
        record[site, :, 3] = (sums[:, 5] * sums[:, 3] / (sums[:, 4] + 1e-9) + 10 * USUAL_MEMORY) / (
            sums[:, 5] + 10
        )
    return record
