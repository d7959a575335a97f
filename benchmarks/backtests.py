"""Real inputs and backtests of them, below the level of a job so that models can be varied."""

import numpy as np
from common import DATA, THREADS
from soilcast.plugin.engine.core.guidance import Guidance
from soilcast.plugin.engine.core.history import Opened
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.models.tile import Model
from soilcast.plugin.engine.products.rollout import Rollout
from soilcast.plugin.engine.products.verification import Verification
from soilcast.plugin.engine.read.inputs import Inputs
from soilcast.plugin.jobs.shared import Temperatures


def inputs_of(path: str, workspace: Workspace, variable: str | None = None) -> Inputs:
    return Inputs(Temperatures(inputs=DATA / path, variable=variable), workspace, Log())


def backtest(
    opened: Opened, issues: np.ndarray, models: list[Model], guidance: Guidance | None = None
) -> Verification:
    rollout = Rollout(
        opened=opened, models=models, issues=issues, leads=10, threads=THREADS, guidance=guidance
    )
    return Verification(rollout, 10).run(Log())
