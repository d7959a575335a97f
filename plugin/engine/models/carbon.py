"""Forecasts of one series: by a network that rolls forward, by a trend, or by a baseline."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ...common.card import Card
from ...common.catalogue import find_model
from ...common.errors import InputError
from ..core.plots import Plot
from ..decompose.ensemble import Decomposition, decompose
from .components import squash
from .graph import Graph
from .mixture import Z90
from .series import Series
from .uncertainty import Rehearsal

MIN_TREND, MIN_NETWORK, MIN_TRAINING = 3, 60, 200  # readings
TREND_READINGS = 6  # carbon levels off, so old readings mislead about its slope
UNIT_READINGS = 30  # the first, which set a series' unit
_BATCH = 512


class Forecasts(NamedTuple):
    """Over (issue, lead), in the series' units."""

    forecast: np.ndarray
    error: np.ndarray
    half_width: np.ndarray  # of the 90% interval


@dataclass
class Scaled:
    """A plot in units of its own first changes, so that nothing depends on the user's units."""

    series: Series
    origin: float
    unit: float

    @classmethod
    def of(cls, plot: Plot) -> "Scaled":
        early = plot.values[:UNIT_READINGS]
        unit = float(np.sqrt(np.mean(np.diff(early, prepend=early[0]) ** 2))) or 0.01 * abs(early[0]) or 1.0
        return cls(Series.of(plot.on_steps((plot.values - early[0]) / unit)[:, None]), early[0], unit)

    def windows(self, steps: np.ndarray, length: int) -> np.ndarray:
        return self.series.filled[0, np.maximum(steps[:, None] + np.arange(1 - length, 1), 0)].astype(
            np.float64
        )


def split_windows(windows: np.ndarray, card: Card) -> np.ndarray:
    """(case, part, step): past-only CEEMDAN modes and their residue, or the series itself and no residue."""
    recent = card.settings["steps"]
    if not card.decomposition:
        return np.stack([windows - windows[:, -1:], np.broadcast_to(windows[:, -1:], windows.shape)], 1)[
            ..., -recent:
        ]
    settings = Decomposition(**card.decomposition)
    return np.concatenate(
        [decompose(windows[i : i + _BATCH], settings)[..., -recent:] for i in range(0, len(windows), _BATCH)]
    )


def network_inputs(parts: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return squash(parts[:, :-1] / scale[:, None, None]).astype(np.float32)


def roll_forward(
    step: Callable[[np.ndarray], np.ndarray], card: Card, windows: np.ndarray, scale: np.ndarray, leads: int
) -> np.ndarray:
    """Each mode's network gives its next change, and the residue is carried forward. The sum joins the
    series, which is decomposed anew, just as it will be when the real reading comes."""
    for _ in range(leads):
        change = step(network_inputs(split_windows(windows[:, -card.window :], card), scale)).sum(axis=1)
        windows = np.column_stack([windows, windows[:, -1] + scale * change])
    return windows[:, -leads:]


def trend(when: np.ndarray, values: np.ndarray, targets: np.ndarray) -> Forecasts:
    """The slope of the last readings, carried on as far as it stands out from their scatter.

    The interval is the wider of a line's and a random walk's, each by Student's t, since so few
    readings cannot tell which of the two the soil follows.
    """
    x, y, ahead = when[-TREND_READINGS:] - when[-1], values[-TREND_READINGS:], targets - when[-1]
    span = np.sum((x - x.mean()) ** 2)
    slope = np.sum((x - x.mean()) * y) / span
    scatter = np.sum((y - y.mean() - slope * (x - x.mean())) ** 2) / (len(x) - 2)
    sure = special.stdtrit(len(x) - 2, 0.95)
    trust = max(0, 1 - sure**2 * scatter / (span * slope**2)) if slope else 0
    on_line = np.sqrt(scatter * (1 + 1 / len(x) + (ahead - x.mean()) ** 2 / span))
    walking = np.sqrt(np.mean(np.diff(y) ** 2 / np.diff(x)) * ahead * (1 + ahead / np.ptp(x)))
    half_width = np.maximum(on_line * sure, walking * special.stdtrit(len(x) - 1, 0.95))
    return Forecasts(y[-1] + trust * slope * ahead, np.maximum(on_line, walking), half_width)


def floored(plot: Plot, readings: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """An amount stays one: what has never been negative gets no negative forecast."""
    floor = np.where(np.minimum.accumulate(plot.values)[readings] >= 0, 0, -np.inf)
    return np.maximum(forecast, floor[:, None])


@dataclass
class SeriesModel:
    card: Card
    graph: Graph | None = None

    @classmethod
    def load(cls, name: str) -> "SeriesModel":
        card, path = find_model(name, "series")
        return cls(card, Graph.open(path) if path else None)

    @property
    def needs(self) -> int:
        return MIN_NETWORK if self.graph else MIN_TREND

    def changes(self, inputs: np.ndarray) -> np.ndarray:
        if self.graph is None:
            raise InputError(f"{self.card.title} is not a network.")
        batches = (inputs[i : i + _BATCH] for i in range(0, len(inputs), _BATCH))
        return np.concatenate([self.graph.run(["change"], recent=batch)[0] for batch in batches])

    def learned(self, plot: Plot) -> np.ndarray:
        """Which readings trained it or stopped its training, as far as its card tells."""
        first, last = self.card.training.get("spans", {}).get(plot.name, (np.nan, np.nan))
        return (first <= plot.when) & (plot.when <= last)

    def roll(self, scaled: Scaled, steps: np.ndarray, leads: int) -> np.ndarray:
        windows = scaled.windows(steps, self.card.window)
        return roll_forward(self.changes, self.card, windows, scaled.series.scale[0, steps], leads)

    def forecast(self, plot: Plot, readings: np.ndarray, targets: np.ndarray) -> Forecasts:
        """From each of the rising `readings`, using none after it, to `targets` (issue, lead)."""
        if self.card.architecture == "trend":
            each = [
                trend(plot.when[: i + 1], plot.values[: i + 1], ahead)
                for i, ahead in zip(readings, targets, strict=True)
            ]
            found = Forecasts(*map(np.array, zip(*each, strict=True)))
        else:
            # A young series' unit and step still change, so only issues that knew the same go together.
            changed = (np.diff(plot.spacings(readings)) != 0) | (readings[:-1] + 1 < UNIT_READINGS)
            runs = np.split(readings, np.flatnonzero(changed) + 1)
            each = [self._on_steps(plot.until(run[-1]), run, targets.shape[1]) for run in runs]
            found = Forecasts(*map(np.concatenate, zip(*each, strict=True)))
        return found._replace(forecast=floored(plot, readings, found.forecast))

    def _on_steps(self, plot: Plot, readings: np.ndarray, leads: int) -> Forecasts:
        scaled, issues = Scaled.of(plot), plot.steps[readings]
        series = scaled.series
        rehearsal = Rehearsal(series, np.arange(issues[-1] + 1), issues)
        steps = rehearsal.days
        scale = series.scale[0, steps]
        spread = scale[:, None] * np.sqrt(np.arange(1, leads + 1))
        if self.graph:
            forecast = self.roll(scaled, steps, leads)
        elif self.card.architecture == "mean":
            mean, square = (
                (np.nancumsum(series.observed[0].astype(float) ** k) / series.readings[0])[steps]
                for k in (1, 2)
            )
            forecast, spread = (
                np.repeat(v[:, None], leads, 1) for v in (mean, np.sqrt(np.maximum(square - mean**2, 0.01)))
            )
        else:
            forecast = np.repeat(series.filled[0, steps, None], leads, 1)
        factor = self.card.settings.get("error_factor", [1.0] * leads)[:leads]
        found = rehearsal.with_error(
            forecast[None].astype(np.float32), spread[None].astype(np.float32), factor
        )
        error = scaled.unit * found.error[0].astype(np.float64)
        return Forecasts(
            scaled.origin + scaled.unit * found.forecast[0].astype(np.float64), error, Z90 * error
        )
