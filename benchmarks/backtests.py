"""Real inputs and backtests of them, below the level of a job so that models can be varied."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from common import DATA, THREADS
from soilcast.plugin.common.catalogue import RELEASED_MODEL
from soilcast.plugin.engine.core.guidance import Guidance
from soilcast.plugin.engine.core.history import Opened
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.models.forecasters import load_model
from soilcast.plugin.engine.models.tile import Model, Prediction
from soilcast.plugin.engine.products.rollout import Rollout
from soilcast.plugin.engine.products.scores import Sums, scores
from soilcast.plugin.engine.products.verification import Scored, Verification
from soilcast.plugin.engine.read.inputs import Inputs
from soilcast.plugin.jobs.forecasts import Backtest

RELEASE = "ffc19f3"


def inputs_of(path: str, workspace: Workspace, variable: str | None = None, **options: Any) -> Inputs:
    return Inputs(Backtest(inputs=DATA / path, variable=variable, **options), workspace, Log())


def released() -> Model:
    model = load_model(RELEASED_MODEL)
    model.card.name = RELEASE
    return model


def reading(model: Model, *inputs: str) -> Model:
    """The same model, given only the soil and these of its inputs."""
    kept = [name for name in model.card.inputs if name in ("soil", *inputs)]
    return replace(model, card=replace(model.card, inputs=kept))  # type: ignore[type-var]


def backtest(
    opened: Opened, issues: np.ndarray, models: list[Model], guidance: Guidance | None = None
) -> Verification:
    rollout = Rollout(opened, models, issues, leads=10, threads=THREADS, guidance=guidance)
    return Verification(rollout, 10).run(Log())


class Pairs(NamedTuple):
    """A model's forecasts with what came, over (site, issue date, lead)."""

    said: Prediction
    observed: np.ndarray
    latest: np.ndarray

    @classmethod
    def of(
        cls,
        parts: Iterable[tuple[Opened, Model]],
        issues: np.ndarray,
        guidance: Guidance | None = None,
        leads: int = 10,
    ) -> "Pairs":
        """Each part of the places has a model of its own."""
        found: list[Scored] = []
        for opened, model in parts:
            rollout = Rollout(opened, [model], issues, leads=leads, threads=THREADS, guidance=guidance)
            Verification(rollout, 10).run(Log(), found.append)
        return cls(
            Prediction.joined([each.tile.predictions[0] for each in found]),
            np.concatenate([each.observed for each in found]),
            np.concatenate([each.tile.latest for each in found])[..., None],
        )

    def scores(
        self, where: np.ndarray | bool = True, over: int | tuple[int, int] = (0, 1)
    ) -> dict[str, np.ndarray]:
        """By lead, with `ratio`: RMSE ÷ persistence's."""
        observed = np.where(where, self.observed, np.nan)
        found = scores(
            Sums.of(self.said.forecast, observed, self.latest, self.said.mixture.interval()).over(over)
        )
        return found | {"ratio": 1 - found["skill"]}


def ratios(found: dict[str, np.ndarray], leads: Iterable[int] = (1, 3, 5)) -> str:
    return ", ".join(f"{found['ratio'][lead - 1]:.3f}" for lead in leads)


def covers(found: dict[str, np.ndarray]) -> str:
    return f"{np.nanmin(found['coverage']):.0%} to {np.nanmax(found['coverage']):.0%}"
