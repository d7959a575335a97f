"""The default for a series: persistence, unless the readings so far speak clearly for another model.

The choice is made anew at every reading, so its past forecasts are a fair test of choosing and forecasting.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..core.plots import Plot
from ..models.carbon import MIN_NETWORK, MIN_TREND, UNIT_READINGS, Forecasts, Scaled, SeriesModel, floored
from .trials import Trial

BUNDLED = "soil-respiration"
_ODDS = 10  # how much likelier the readings must be under a model than under persistence
_REACH = 5  # steps; a next reading that comes later is no evidence
_ENOUGH = 20  # past forecasts, to measure an error by
_WEIGHTS = 0.5 ** (np.arange(365) / 120)  # of a past forecast, by the readings since its outcome


class Candidates(NamedTuple):
    persistence: SeriesModel
    trend: SeriesModel
    network: SeriesModel

    @classmethod
    def load(cls) -> "Candidates":
        return cls(*map(SeriesModel.load, ("persistence", "trend", BUNDLED)))


def choose(
    models: Candidates, plot: Plot, readings: np.ndarray, targets: np.ndarray
) -> tuple[Forecasts, np.ndarray]:
    """As `SeriesModel.forecast`, and which of `models` made each forecast."""
    leads, long = max(targets.shape[1], _REACH), readings[-1] + 1 >= MIN_NETWORK
    # An error looks back on past choices, and each of those looks back as far again.
    first = max(readings[0] - 2 * (len(_WEIGHTS) + leads), MIN_TREND - 1)
    past = Trial.by_steps(plot, np.arange(first, readings[-1] + 1), readings[-1] + 1, leads)
    last = np.repeat(plot.values[past.readings, None], leads, 1)
    tried = np.stack([last, past.run(models.trend).forecast, last * np.nan])
    if long:
        tried[2] = _network(models.network, past)
    misses = tried - past.observed
    misses[2, models.network.learned(plot)[past.outcome]] = np.nan
    best = _best(past, misses)

    ahead = np.round((targets - plot.when[readings, None]) / plot.spacings(readings)[:, None]).clip(1, leads)
    measured = readings[:, None] + 1 >= MIN_NETWORK  # from there on, targets are a step apart
    lead = np.where(measured, np.arange(1, targets.shape[1] + 1), ahead.astype(int))
    at = readings[:, None] - first, lead - 1
    # The trend's interval allows for a line and for a random walk, so it holds whichever was chosen.
    trend, error, half_width = models.trend.forecast(plot, readings, targets)
    if long:
        own_error, cases = (v[at] for v in _error(past, np.choose(best, tried) - past.observed))
        measured = measured & (cases >= _ENOUGH)
        stretch = special.stdtrit(np.maximum(cases / lead, 2), 0.95)  # longer forecasts overlap
        error, half_width = np.where(measured, [own_error, stretch * own_error], [error, half_width])
    return Forecasts(np.choose(best[at], [last[at], trend, tried[2][at]]), error, half_width), best[at]


def _network(model: SeriesModel, past: Trial) -> np.ndarray:
    """NaN from the readings whose unit or step was not yet today's."""
    plot, forecast = past.plot, np.full(past.outcome.shape, np.nan)
    settled = (past.readings + 1 >= UNIT_READINGS) & (plot.spacings(past.readings) == plot.spacing)
    scaled = Scaled.of(plot)
    rolled = model.roll(scaled, plot.steps[past.readings[settled]], past.outcome.shape[1])
    forecast[settled] = scaled.origin + scaled.unit * rolled
    return floored(plot, past.readings, forecast)


def _so_far(past: Trial, values: np.ndarray) -> np.ndarray:
    """At each issue, the weighted sums by lead over the forecasts whose outcome had come. NaN adds none."""
    due, (issue, lead) = np.zeros(values.shape), np.nonzero(np.isfinite(values) & (past.outcome >= 0))
    np.add.at(due, (past.outcome[issue, lead] - past.readings[0], lead), values[issue, lead])
    return np.apply_along_axis(np.convolve, 0, due, _WEIGHTS[: len(due)])[: len(due)]


def _best(past: Trial, misses: np.ndarray) -> np.ndarray:
    """The model for each issue and lead, by its place in `misses`. Persistence is the first.

    Over n next readings with normal errors of unknown size, the odds for a model are the ratio of
    persistence's squared misses to its own, to the power n ÷ 2.
    """
    follows = past.outcome == past.readings[:, None] + 1
    follows[:, _REACH:] = False
    best, lowest = np.zeros(follows.shape, int), np.ones(len(follows))
    for number, miss in enumerate(misses[1:], 1):
        terms = np.where(np.isnan(miss), np.nan, [np.ones_like(miss), miss**2, misses[0] ** 2])
        cases, own, baseline = (_so_far(past, np.where(follows, v, np.nan)).sum(axis=1) for v in terms)
        wins = (own * _ODDS ** (2 / np.maximum(cases, 1)) < baseline) & (own < lowest * baseline)
        if number == Candidates._fields.index("network"):
            wins &= past.readings + 1 >= MIN_NETWORK
        # It runs up to the first lead at which it has done worse.
        holds = np.logical_and.accumulate(_so_far(past, terms[1] - terms[2]) <= 0, axis=1)
        best[wins], lowest[wins] = number * holds[wins], own[wins] / baseline[wins]
    return best


def _error(past: Trial, miss: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The usual change lately, stretched by how far the choices so far missed; and how many those were."""
    scaled, steps = Scaled.of(past.plot), past.plot.steps[past.readings]
    spread = scaled.unit * scaled.series.scale[0, steps, None]
    squares = np.where(scaled.series.ready(steps).T, miss / spread, np.nan) ** 2
    cases = _so_far(past, np.isfinite(squares) * 1.0)
    return spread * np.sqrt(_so_far(past, squares) / np.maximum(cases, 1)).clip(min=0.1), cases
