"""Forecasts from many issue dates, scored against what came."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.card import Card
from ..core.history import day_range
from ..core.progress import Log
from ..models.uncertainty import Z90
from ..write.netcdf import SiteFile
from .rollout import Rollout, TileResult
from .scores import Sums, chance_above, gain_p_value, mape_of_means, scores

CHANCE_BINS = 10
_SCATTER_POINTS = 4000


@dataclass
class Example:
    """One forecast of the first model beside what came, over the area."""

    position: int  # among the issue dates
    lead: int
    forecast: np.ndarray
    observed: np.ndarray


class Verification:
    def __init__(self, job: Rollout, threshold: float) -> None:
        self.job, self.threshold = job, threshold
        models, leads, shape = len(job.models), job.leads, job.area.window.shape
        self.by_date = [Sums.zeros(len(job.issues), leads) for _ in range(models)]
        self.by_place = Sums.zeros(*shape, leads)  # of the first model
        # By bin of the chance above the threshold: cases, Σchance, Σoutcome, Σ(chance - outcome)².
        self.chances = np.zeros((models, leads, 4, CHANCE_BINS))
        self.pairs: list[np.ndarray] = []  # a sample of (forecast or observed, pair, lead)
        middle = min(len(job.issues) // 2, max(0, len(job.issues) - 4))
        self.example = Example(middle, min(3, leads), *np.full((2, *shape), np.nan))
        self.devices: set[str] = set()

    def run(self, hindcast: SiteFile | None, log: Log) -> "Verification":
        job = self.job
        days = day_range(job.issues[0], job.issues[-1] + job.leads)
        truth = job.source.load(days, job.issues[-1], job.area.window, log.part(0, 0.05)).soil

        def take(result: TileResult) -> None:
            ahead = (job.issues[result.issues] - days[0]).astype(int)[:, None] + np.arange(1, job.leads + 1)
            self._score(result, truth.read(result.window)[:, result.wanted].T[:, ahead])
            if hindcast is None:
                return
            forecast, error = result.predictions[0][:2]
            for name, side in (("forecast", 0), ("lower", -1), ("upper", 1)):
                hindcast.write(
                    name, result.window, result.wanted, forecast + side * Z90 * error, result.issues
                )

        job.run(take, log.part(0.05, 1))
        return self

    def _score(self, result: TileResult, observed: np.ndarray) -> None:
        self.devices |= result.devices
        window = result.window.within(self.job.area.window)
        for model, (forecast, error, *_) in enumerate(result.predictions):
            terms = Sums.of(forecast, observed, result.latest[..., None], Z90 * error)
            for total, values in zip(self.by_date[model], terms.over(0), strict=True):
                total[result.issues] += values
            if model == 0:
                for total, values in zip(self.by_place, terms.over(1), strict=True):
                    total[window.slices][result.wanted] += values
            for lead in range(self.job.leads):
                known = terms.n[..., lead]
                chance = chance_above(forecast[..., lead][known], error[..., lead][known], self.threshold)
                outcome = observed[..., lead][known] > self.threshold
                bins = np.minimum(chance * CHANCE_BINS, CHANCE_BINS - 1).astype(int)
                self.chances[model, lead] += [
                    np.bincount(bins, v, CHANCE_BINS)
                    for v in (None, chance, outcome, (chance - outcome) ** 2)
                ]

        forecast, example = result.predictions[0].forecast, self.example
        share = _SCATTER_POINTS / (self.job.area.inside.sum() * len(self.job.issues))
        rng = np.random.default_rng([window.top, window.left])
        self.pairs.append(np.stack([forecast, observed])[:, rng.random(forecast.shape[:2]) < 3 * share])
        for at in np.flatnonzero(result.issues == example.position):
            example.forecast[window.slices][result.wanted] = forecast[:, at, example.lead - 1]
            example.observed[window.slices][result.wanted] = observed[:, at, example.lead - 1]

    def table(self) -> pd.DataFrame:
        """A row for each model and lead that has anything to score."""
        issues, frames = self.job.issues, []
        spacing = max(1, int(np.median(np.diff(issues).astype(int)))) if len(issues) > 1 else 1
        leads = np.arange(1, self.job.leads + 1)
        for model, sums, chances in zip(self.job.models, self.by_date, self.chances, strict=True):
            gain = (sums.persistence_squared - sums.squared) / np.where(sums.n, sums.n, np.nan)
            more = {
                "mape": mape_of_means(sums),
                "brier": chances[:, 3].sum(axis=1) / np.maximum(chances[:, 0].sum(axis=1), 1),
                "p_value": [
                    gain_p_value(gain[:, lead - 1], overlap=-(-lead // spacing)) for lead in leads.tolist()
                ],
            }
            frames.append(
                pd.DataFrame({"model": model.card.name, "lead": leads, **scores(sums.over(0)), **more})
            )
        return pd.concat(frames).astype({"n": int}).query("n > 0").reset_index(drop=True)


def training_overlap(card: Card, first: np.datetime64, last: np.datetime64) -> str | None:
    """A warning where valid dates from `first` to `last` lie among those that a model learned from."""
    training = card.training
    while training:
        if np.datetime64(training["start"]) <= last and first <= np.datetime64(training["end"]):
            return (
                f"These dates overlap the training data of {card.title} ({training['start']} to "
                f"{training['end']}). "
                "If the region does too, its scores here are too good."
            )
        training = training.get("fine_tuned_from", {})
    return None
