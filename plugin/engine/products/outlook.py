"""One issue date's forecast over an area."""

from dataclasses import dataclass, field

import numpy as np

from ...common.errors import InputError
from ...common.quantities import Quantity
from ..core.progress import Log
from ..models.forecasters import note_depth
from ..models.tile import Record
from ..models.uncertainty import ENOUGH_DAYS, Z90
from .rollout import Rollout, TileResult


@dataclass
class Outlook:
    """Arrays are (lead, row, column) over the job's area."""

    issue: np.datetime64
    quantity: Quantity
    forecast: np.ndarray
    error: np.ndarray
    latest: np.ndarray  # (row, column): the reading on the issue date
    memory: np.ndarray  # correlation of each lead's error with the one before
    skill: list[str] = field(default_factory=list)  # of past forecasts here, in words
    tags: list[str] = field(default_factory=list)  # what every title must say
    offset: np.ndarray | float = 0.0  # added to match probes
    device: str = "CPU"
    error_source: str = "history"

    @property
    def dates(self) -> np.ndarray:
        return self.issue + np.arange(1, len(self.forecast) + 1)

    def titled(self, text: str) -> str:
        return text + "".join(f" ({tag})" for tag in self.tags)

    @property
    def lower(self) -> np.ndarray:
        return self.forecast - Z90 * self.error

    @property
    def upper(self) -> np.ndarray:
        return self.forecast + Z90 * self.error


def make_outlook(job: Rollout, log: Log) -> Outlook:
    (issue,), (model,) = job.issues, job.models
    forecast, error, memory = np.full((3, job.leads, *job.area.window.shape), np.nan, np.float32)
    outlook = Outlook(issue, job.source.quantity(issue), forecast, error, forecast[0].copy(), memory)
    outlook.tags += ["synthetic"] if job.source.synthetic else []
    past = np.zeros((job.leads, len(Record._fields)))
    note_depth(model.card, outlook.quantity, log)
    from_card, devices = np.zeros(job.area.window.shape, bool), set()

    def take(result: TileResult) -> None:
        rows, columns = result.window.within(job.area.window).slices
        (prediction,) = result.predictions
        forecast[:, rows, columns][:, result.wanted] = prediction.forecast[:, 0].T
        error[:, rows, columns][:, result.wanted] = prediction.error[:, 0].T
        outlook.latest[rows, columns][result.wanted] = result.latest[:, 0]
        from_card[rows, columns][result.wanted] = prediction.from_card.any(axis=(1, 2))
        memory[:, rows, columns][:, result.wanted] = Record(*prediction.record.T).memory
        past[:] += prediction.record[np.isfinite(prediction.forecast[:, 0, 0])].sum(axis=0)
        devices.update(result.devices)

    job.run(take, log)
    known = np.isfinite(forecast[0])
    if not known.any():
        if np.isfinite(outlook.latest).any():
            raise InputError(
                f"The history is too short: {model.card.title} needs readings in all twelve months. "
                "Choose another model."
            )
        raise InputError(
            f"No place in the area has a reading on {issue} and 30 days before it. Choose an area with "
            "land and data."
        )
    outlook.device = " and ".join(sorted(devices))
    log.info(f"{model.card.title} ran on the {outlook.device}.")
    cases, squared, baseline, _ = past.T
    outlook.skill = [
        f"Day {lead + 1}: past forecasts here missed by {np.sqrt(squared[lead] / cases[lead]):.2f} °C (RMSE"
        f"{', without guidance' if job.guidance else ''}); persistence by "
        f"{np.sqrt(baseline[lead] / cases[lead]):.2f} °C."
        for lead in (0, 2, 4)
        if lead < job.leads and (known & ~from_card).any()
    ]
    if short := int((from_card & known).sum()):
        outlook.error_source = "card" if short == known.sum() else "history and card"
        log.note(
            f"At {short:,} of {known.sum():,} places the history holds under {ENOUGH_DAYS} days of past "
            "forecasts, so the expected error there comes from the model's card."
        )
    return outlook
