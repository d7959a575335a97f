"""Rolling forecasts of a series against what came, with the scores of a temperature backtest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...common.errors import name_some
from ..core.plots import Plot
from ..core.progress import Log
from ..models.carbon import (
    MIN_NETWORK,
    MIN_TREND,
    Forecasts,
    Scaled,
    SeriesModel,
    network_inputs,
    split_windows,
)
from .freezing import PERIODS, periods, season_of
from .scores import Sums, gain_p_value, scores

TRAINING_SHARE, VALIDATION_SHARE = 0.65, 0.15  # the last 20% are the test


def cuts(plot: Plot) -> tuple[int, int]:
    """The first reading of the validation period, and of the test."""
    return int(len(plot.values) * TRAINING_SHARE), int(len(plot.values) * (TRAINING_SHARE + VALIDATION_SHARE))


@dataclass
class Trial:
    """Forecasts from a stretch of one plot's readings. Arrays are (issue, lead)."""

    plot: Plot
    readings: np.ndarray
    targets: np.ndarray
    outcome: np.ndarray  # the reading that each forecast is checked against, or -1

    @classmethod
    def of(cls, plot: Plot, first: int, end: int, leads: int) -> "Trial":
        """Checked against readings `first` to before `end`. A short record's leads count readings."""
        readings = np.arange(max(first, MIN_TREND) - 1, end - 1)
        if len(plot.values) >= MIN_NETWORK:
            return cls.by_steps(plot, readings, end, leads)
        outcome = readings[:, None] + np.arange(1, leads + 1)
        return cls._against(plot, readings, np.where(outcome < end, outcome, -1))

    @classmethod
    def by_steps(cls, plot: Plot, readings: np.ndarray, end: int, leads: int) -> "Trial":
        """Leads count steps, of the size that each issue knew."""
        outcome, spacings = np.empty((len(readings), leads), int), plot.spacings(readings)
        for spacing in np.unique(spacings):
            steps, alike = plot.steps_of(spacing), spacings == spacing
            wanted = steps[readings[alike], None] + np.arange(1, leads + 1)
            found = np.searchsorted(steps, wanted).clip(max=end - 1)
            outcome[alike] = np.where(steps[found] == wanted, found, -1)
        return cls._against(plot, readings, outcome)

    @classmethod
    def _against(cls, plot: Plot, readings: np.ndarray, outcome: np.ndarray) -> "Trial":
        ahead = np.outer(plot.spacings(readings), np.arange(1, outcome.shape[1] + 1))
        targets = np.where(outcome >= 0, plot.when[outcome], plot.when[readings, None] + ahead)
        return cls(plot, readings, targets, outcome)

    def unseen_by(self, model: SeriesModel) -> "Trial":
        return replace(self, outcome=np.where(model.learned(self.plot)[self.outcome], -1, self.outcome))

    @property
    def observed(self) -> np.ndarray:
        return np.where(self.outcome >= 0, self.plot.values[self.outcome], np.nan)

    def run(self, model: SeriesModel) -> Forecasts:
        return model.forecast(self.plot, self.readings, self.targets)

    def terms(self, found: Forecasts) -> Sums:
        interval = -found.half_width, found.half_width
        return Sums.of(found.forecast, self.observed, self.plot.values[self.readings, None], interval)

    def table(self, found: Forecasts) -> pd.DataFrame:
        # In units of the series' spread, since scores treat sums near zero as empty.
        size, terms = float(self.plot.values.std()) or 1.0, self.terms(found)
        forecast, observed, last = (
            v / size for v in (found.forecast, self.observed, self.plot.values[self.readings, None])
        )
        scaled = Sums.of(forecast, observed, last, (-found.half_width, found.half_width))
        found_scores = scores(scaled._replace(covered=terms.covered).over(0))
        found_scores |= {
            name: found_scores[name] * size for name in ("rmse", "mae", "bias", "persistence_rmse")
        }
        gain = np.where(terms.n, terms.persistence_squared - terms.squared, np.nan)
        leads = np.arange(1, gain.shape[1] + 1)
        more = {
            "mse": found_scores["rmse"] ** 2,
            "p_value": [gain_p_value(gain[:, k - 1], overlap=k) for k in leads],
        }
        table = pd.DataFrame({"series": self.plot.name, "lead": leads, **found_scores, **more})
        return table.astype({"n": int}).query("n > 0")

    def ratio(self, found: Forecasts) -> float:
        """RMSE ÷ persistence's over all leads."""
        total = self.terms(found).over((0, 1))
        return (
            float(np.sqrt(total.squared / total.persistence_squared)) if total.persistence_squared else np.nan
        )

    def by_period(self, found: Forecasts) -> pd.DataFrame:
        """One step ahead, by the freeze-thaw period of the reading forecast."""
        phase = np.append(freeze_thaw_periods(self.plot), np.nan)[self.outcome[:, 0]]
        terms = self.terms(found)
        rows = []
        for number, name in enumerate(PERIODS):
            if count := int(terms.n[phase == number, 0].sum()):
                rmse, baseline = (
                    np.sqrt(v[phase == number, 0].sum() / count)
                    for v in (terms.squared, terms.persistence_squared)
                )
                rows.append((self.plot.name, name, count, rmse, baseline))
        return pd.DataFrame(rows, columns=["series", "period", "n", "rmse", "persistence_rmse"])

    def by_mode(self, model: SeriesModel) -> pd.DataFrame:
        """Each mode's next value against the one that the next reading gave it."""
        scaled, steps = Scaled.of(self.plot), self.plot.steps[self.readings[self.outcome[:, 0] >= 0]]
        now, then = (split_windows(scaled.windows(steps + k, model.card.window), model.card) for k in (0, 1))
        scale = scaled.series.scale[0, steps]
        truth, last = then[:, :-1, -1] * scaled.unit, now[:, :-1, -1] * scaled.unit
        miss = last + scaled.unit * scale[:, None] * model.changes(network_inputs(now, scale)) - truth
        table = {
            "mae": np.abs(miss).mean(axis=0),
            "rmse": np.sqrt((miss**2).mean(axis=0)),
            "persistence_rmse": np.sqrt(((last - truth) ** 2).mean(axis=0)),
            "mape": 100 * pd.DataFrame(np.abs(miss / np.where(truth, truth, np.nan))).mean().to_numpy(),
        }
        return pd.DataFrame({"imf": np.arange(1, truth.shape[1] + 1), **table})


def freeze_thaw_periods(plot: Plot) -> np.ndarray:
    """By reading. Dated series go by cold seasons; a series of plain steps is taken as one season."""
    seasons = season_of(plot.shown(plot.when), plot.lat < 0) if plot.dated else np.zeros(len(plot.when))
    return np.concatenate(
        [periods(plot.soil[seasons == season, None])[:, 0] for season in np.unique(seasons)]
    )


def note_seen(model: SeriesModel, names: Sequence[str], log: Log) -> None:
    if seen := [name for name in names if name in model.card.training.get("series", [])]:
        log.note(
            f"{model.card.title} was trained on {name_some(seen)}. If that took in these readings, "
            "its scores here are too good."
        )


def mean_ratio(trials: Sequence[Trial], model: SeriesModel) -> float:
    return float(np.nanmean([trial.ratio(trial.run(model)) for trial in trials]))
