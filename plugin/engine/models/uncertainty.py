"""Expected error, measured on a model's own past forecasts at each site."""

from typing import NamedTuple

import numpy as np
from numba import njit

from .mixture import Mixture
from .series import Series
from .tile import RECORD_FIELDS, Prediction, Record

LOOK_BACK_DAYS = 365
HALF_LIFE_DAYS = 120
USUAL_MEMORY = 0.75  # of errors from one lead to the next; it counts for ten past forecasts
ENOUGH_DAYS = 60  # of verified past forecasts; with fewer, the card's figure is the better guess


class _Past(NamedTuple):
    forecast: np.ndarray
    spread: np.ndarray
    counts: np.ndarray  # (site, day): whether that forecast measures the error
    days: np.ndarray


class Rehearsal:
    """The issue days, and the past days whose forecasts measure their error.

    Past days are fixed on the calendar, so that a backtest picks those that each forecast would.
    """

    def __init__(self, series: Series, dates: np.ndarray, issues: np.ndarray, every: int = 1) -> None:
        past = np.arange(max(0, issues[0] - LOOK_BACK_DAYS), issues[-1])
        past = past[dates[past].astype(int) % every == 0]
        self.days = np.union1d(past, issues)
        self._series, self._issues, self._enough = series, issues, ENOUGH_DAYS // every
        self._counts = series.ready(self.days) & np.isin(self.days, past)

    def stretch(self, forecast: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """How far past forecasts missed against a model's own guess of its error; NaN with too few.

        `forecast` and `spread` are (site, day, lead) on `days`, and the result is on the issue days.
        """
        return _past_factor(self._series.observed, self._past(forecast, spread), self._issues, self._enough)

    def record(self, forecast: np.ndarray, spread: np.ndarray) -> np.ndarray:
        return _record(self._series, self._past(forecast, spread), self._issues[-1])

    def _past(self, forecast: np.ndarray, spread: np.ndarray) -> _Past:
        """In one memory layout, so that the kernels are compiled once."""
        return _Past(np.ascontiguousarray(forecast), np.ascontiguousarray(spread), self._counts, self.days)

    def with_error(self, forecast: np.ndarray, spread: np.ndarray, card_factor: list[float]) -> Prediction:
        """With normal errors, each tied to the day before alone."""
        at, factor = np.searchsorted(self.days, self._issues), self.stretch(forecast, spread)
        from_card = np.isnan(factor)
        factor = np.where(from_card, np.array(card_factor[: factor.shape[2]], np.float32), factor)
        error = Mixture.normal(spread[:, at] * factor)
        record = self.record(forecast, spread)
        record[..., Record._fields.index("rebound")] = 0
        return Prediction(forecast[:, at], error, from_card, record)


@njit(cache=True, nogil=True)
def _past_factor(observed: np.ndarray, past: _Past, issues: np.ndarray, enough: int) -> np.ndarray:
    forecast, spread, counts, days = past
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
def _record(series: Series, past: _Past, issue: int) -> np.ndarray:
    forecast, spread, counts, days = past
    sites, _, leads = forecast.shape
    record = np.zeros((sites, leads, RECORD_FIELDS), np.float32)
    for site in range(sites):
        cases, squared, baseline = np.zeros((3, leads))
        products, sizes, pairs = np.zeros((3, 2, leads))  # with the error one and two days earlier
        for i in range(np.searchsorted(days, issue - LOOK_BACK_DAYS), len(days)):
            before = earlier = np.nan
            for lead in range(min(leads, issue - days[i]) if counts[site, i] else 0):
                outcome = series.observed[site, days[i] + lead + 1]
                miss = forecast[site, i, lead] - outcome
                scaled = miss / spread[site, i, lead]
                if not np.isnan(miss):
                    cases[lead] += 1
                    squared[lead] += miss**2
                    baseline[lead] += (series.filled[site, days[i]] - outcome) ** 2
                for lag in range(2):
                    other = earlier if lag else before
                    if not np.isnan(scaled * other):
                        products[lag, lead] += scaled * other
                        sizes[lag, lead] += (scaled**2 + other**2) / 2
                        pairs[lag, lead] += 1
                earlier, before = before, scaled
        ties = products / (sizes + 1e-9)
        memory, rebound = (pairs[0] * ties[0] + 10 * USUAL_MEMORY) / (pairs[0] + 10), np.zeros(leads)
        for lead in range(2, leads):
            last, first = ties[0, lead], ties[0, lead - 1]
            partial = (ties[1, lead] - last * first) / np.sqrt((1.001 - last**2) * (1.001 - first**2))
            rebound[lead] = min(max(partial, -0.9), 0.9) * pairs[1, lead] / (pairs[1, lead] + 30)
        record[site] = np.stack(
            (cases, squared, baseline, memory, rebound, 0 * cases), axis=1
        )  # as in Record
    return record
