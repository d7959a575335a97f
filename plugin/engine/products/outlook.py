"""One issue date's forecast over an area."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ...common.errors import InputError, hint
from ...common.quantities import Quantity
from ...jobs.shared import Issuing
from ..core.faults import latest_faults
from ..core.history import Opened
from ..core.progress import Log
from ..core.window import Area
from ..models.forecasters import load_model, note_depth
from ..models.tile import RECORD_FIELDS, Record
from ..models.uncertainty import ENOUGH_DAYS, Z90
from ..read.inputs import Inputs
from .patchwork import Patchwork
from .probes import match_to_probes
from .rollout import Rollout
from .soil import open_soil

_RECENT_DAYS = 30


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
    record: dict[str, Any] = field(default_factory=dict)  # its provenance
    set_aside: dict[str, Any] = field(
        default_factory=dict
    )  # a coordinate of named places: their recent faults

    @property
    def dates(self) -> np.ndarray:
        return self.issue + np.arange(1, len(self.forecast) + 1)

    def titled(self, text: str) -> str:
        return text + "".join(f" ({tag})" for tag in self.tags)

    @property
    def axes(self) -> dict[str, Any]:
        leads = np.arange(1, len(self.forecast) + 1)
        return {"lead": leads, "valid_date": ("lead", self.dates), "issue_date": ((), self.issue)}

    @property
    def lower(self) -> np.ndarray:
        return self.forecast - Z90 * self.error

    @property
    def upper(self) -> np.ndarray:
        return self.forecast + Z90 * self.error


def plan_outlook(job: Issuing, inputs: Inputs, point: tuple[float, float] | None = None) -> Rollout:
    """Over the job's area, or for the one place at a longitude and latitude."""
    model = load_model(str(job.model))
    source, area = open_soil(job, inputs, None if job.issue_date is None else np.datetime64(job.issue_date))
    if point:
        area = Area.of(
            source.places.at(*point), "That point lies outside the input. Click on a coloured cell."
        )
    issue = source.usual_issue() if job.issue_date is None else np.datetime64(job.issue_date)
    source.check_issue(issue, inputs.log)
    return Rollout.of(job, inputs, Opened(source, area), [model], np.array([issue]))


def make_outlook(rollout: Rollout, inputs: Inputs, log: Log) -> Outlook:
    (issue,), (model,), (source, area) = rollout.issues, rollout.models, rollout.opened
    quantity = source.quantity(issue)
    note_depth(model.card, quantity, log)
    probes = inputs.probes(quantity.depth, issue) if inputs.job.probes else None
    match = match_to_probes(source, area, probes, issue, log) if probes else None
    forecast, error, memory = np.full((3, rollout.leads, *area.window.shape), np.nan, np.float32)
    outlook = Outlook(
        issue, quantity, forecast=forecast, error=error, latest=forecast[0].copy(), memory=memory
    )
    past = np.zeros((rollout.leads, RECORD_FIELDS))
    from_card, devices = np.zeros(area.window.shape, bool), set()
    for tile in rollout.tiles(log):
        (rows, columns), wanted = tile.sites.window.within(area.window).slices, tile.sites.inside
        (prediction,) = tile.predictions
        forecast[:, rows, columns][:, wanted] = prediction.forecast[:, 0].T
        error[:, rows, columns][:, wanted] = prediction.error[:, 0].T
        outlook.latest[rows, columns][wanted] = tile.latest[:, 0]
        from_card[rows, columns][wanted] = prediction.from_card.any(axis=(1, 2))
        memory[:, rows, columns][:, wanted] = Record(*prediction.record.T).memory
        past += prediction.record[np.isfinite(prediction.forecast[:, 0, 0])].sum(axis=0)
        devices |= tile.devices
    known = np.isfinite(forecast[0])
    if not known.any():
        if np.isfinite(outlook.latest).any():
            raise InputError(
                f"The history is too short: {model.card.title} needs readings in all twelve months. "
                "Choose another model."
            )
        causes = [note for note in log.notes if note.endswith(f"the latest on {issue}.")]
        ids = rollout.opened.places.ids
        causes += [
            f"{text}." for text in latest_faults(log.episodes, ids, issue - source.stale_days, issue) if text
        ]
        if causes:
            advice = f"Choose an earlier day{hint('issue_date')}."
            raise InputError(f"No forecast can be issued here on {issue}. {causes[0]} {advice}")
        raise InputError(
            f"No place in the area has a reading on {issue} and 30 days before it. Choose an area with "
            "land and data."
        )
    device, error_source = " and ".join(sorted(devices)), "history"
    log.info(f"{model.card.title} ran on the {device}.")
    if (known & ~from_card).any():
        measure = "RMSE, without guidance" if rollout.guidance else "RMSE"
        measure += ", against the estimate where there are no readings" if source.tags else ""
        outlook.skill = _skill(Record(*past.T), measure)
    if short := int((from_card & known).sum()):
        error_source = "card" if short == known.sum() else "history and card"
        log.note(
            f"At {short:,} of {known.sum():,} places the history holds under {ENOUGH_DAYS} days of past "
            "forecasts, so the expected error there comes from the model's card."
        )
    if match:
        outlook.offset, outlook.error = match.offset, np.hypot(error, match.scatter)
        outlook.forecast, outlook.latest = forecast + match.offset, outlook.latest + match.offset
    if ids := rollout.opened.places.ids:
        faults = latest_faults(log.episodes, ids, issue - _RECENT_DAYS + 1, issue)
        outlook.set_aside = {"set_aside": ("station_id", faults)}
    if isinstance(source, Patchwork) and source.tags:
        outlook.set_aside["basis"] = "station_id", source.basis
    outlook.tags = [*rollout.tags, *(["matched to probes"] if match else [])]
    outlook.record = {"model": asdict(model.card), "issue_date": str(issue), "variable": asdict(quantity)}
    outlook.record |= {"device": device, "error_source": error_source, "bound": rollout.bound}
    outlook.record |= {"credit": source.credit, "skill": outlook.skill}
    outlook.record |= {"soil": list(source.tags)} if source.tags else {}
    if rollout.guidance and rollout.guidance.as_of:
        outlook.record["as_of"] = str(rollout.guidance.as_of)
    return outlook


def _skill(past: Record, measure: str) -> list[str]:
    rmse, baseline = np.sqrt(past.squared / past.cases), np.sqrt(past.persistence_squared / past.cases)
    return [
        f"Day {i + 1}: past forecasts here missed by {rmse[i]:.2f} °C ({measure}); persistence by "
        f"{baseline[i]:.2f} °C."
        for i in range(len(rmse))[:5:2]
    ]
