"""A forecast from today: the data is fetched, and then forecast as a user's own would be."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from ...common.errors import InputError, hint
from ...common.limits import MAX_LEADS
from ...jobs.decisions import Decide
from ...jobs.today import Today
from ..core.progress import Log
from ..core.units import from_celsius
from ..models.forecasters import load_model
from ..read.inputs import Inputs
from ..read.meteo.area import Fetched, fetch_area
from ..read.meteo.datasets import guidance_data, history_data
from ..read.meteo.joining import UNKNOWN_OFFSET
from ..read.meteo.service import TITLES
from ..read.rasters.cf import BLEND
from .decide import Decision, Rule, decided
from .forecast import interval_maps
from .outlook import Outlook, make_outlook, plan_outlook
from .result import Map, Result, labelled, prefixed
from .rollout import Rollout
from .today_area import shapes_of
from .track_record import TrackRecord, track_record

DAYS_AHEAD = 15
_SURE_DAYS = 13  # that every run reaches, in any time zone
_OF_THE_CELL = (
    "The values and their errors are of a weather model's soil, in cells about 10 km wide. A field's own can "
    f"differ by more. If you have probes, match the forecast to them{hint('probes')}."
)


@dataclass(kw_only=True)
class TodayResult(Result):
    history: xr.Dataset
    latest: xr.Dataset
    decision: Decision | None
    track: TrackRecord | None

    def whole(self) -> xr.Dataset:
        data = (self.decision.whole() if self.decision else xr.Dataset()).assign(self.data)
        data = data.assign(self.latest.isel(time=0, drop=True))
        if self.track:
            scores = self.track.scores.drop(columns="truth").set_index(["model", "lead"]).to_xarray()
            data = data.assign(prefixed(scores.reindex(lead=data.lead), "record"))
        return data


def _track(job: Decide, fetched: Fetched, inputs: Inputs, log: Log) -> TrackRecord | None:
    series = fetched.series
    has_run = np.isfinite(series.said["tmean"][:, 1:]).any(axis=(1, 2)) & (series.run_days < series.days[-1])
    if not has_run.any():
        return None
    before = history_data(fetched.cells, series.days, *series.as_it_was())
    now, then = (
        Inputs(replace(job, inputs=history, area=None), inputs.workspace, Log())
        for history in (job.inputs, before)
    )
    return track_record(now, then, series.run_days[has_run], series.settled, log.muted())


def _maps(outlook: Outlook, rollout: Rollout, unit: str) -> tuple[xr.Dataset, xr.Dataset]:
    """Of the days ahead, and of the issue date."""
    window, title, day = rollout.area.window, outlook.titled(outlook.quantity.title), rollout.issues
    error, known = (
        rollout.source.load(day, outlook.issue, window, Log()).error,
        np.isfinite(outlook.latest[None]),
    )
    doubt = np.hypot(np.nan_to_num(error.read(window)) if error else 0, outlook.scatter)
    ahead = interval_maps(outlook)
    if outlook.peer is not None:
        ahead["ecmwf"] = Map(outlook.peer, f"ECMWF's own forecast, {outlook.quantity.title}")
    latest = {
        "latest": Map(outlook.latest[None], f"On {outlook.issue}, {title}"),
        "latest_error": Map(np.where(known, doubt, np.nan), f"Expected error on {outlook.issue}, {title}"),
    }

    def in_unit(axes: dict[str, Any], maps: dict[str, Map]) -> xr.Dataset:
        converted = {
            name: Map(from_celsius(values, unit, difference="error" in name), title, f"deg{unit}")
            for name, (values, title, _) in maps.items()
        }
        return labelled(rollout.opened.places, axes, converted)

    return in_unit(outlook.axes, ahead), in_unit({"time": day}, latest)


def _leads(job: Today, fetched: Fetched, most: int) -> int:
    """Offline they stay as they were."""
    late = 0 if fetched.offline else max(fetched.age, 0)
    return job.leads or min(1 + DAYS_AHEAD + late, MAX_LEADS, most)


def _note_cautions(job: Today, rollout: Rollout, fetched: Fetched, log: Log) -> None:
    series = fetched.series
    ahead = series.said["tmean"][-1, 1:]
    if lacking := int(np.isnan(ahead[:_SURE_DAYS]).all(axis=1).sum()):
        log.note(
            f"ECMWF's weather lacks {lacking} of its first {_SURE_DAYS} days. On those, its effect fades."
        )
    if (next(iter(series.doubts.values()))[-1] >= UNKNOWN_OFFSET).any():
        log.note("The reanalysis and ECMWF's model share no days or agree badly, so the error is large.")
    if rollout.source.tags:
        log.note(
            f"The soil at {job.depth:g} cm is derived from the layers around it, and that adds to the error."
        )
    if not job.probes:
        log.note(_OF_THE_CELL)


def _origin(fetched: Fetched) -> tuple[str, dict[str, Any]]:
    """In words, and for run.json."""
    series, (model, start) = fetched.series, fetched.series.forecaster
    facts = {"weather_model": TITLES[model], "weather_run": f"{start}:00Z", "utc_offset": fetched.cells.zone}
    if series.settled < series.days[0]:
        return f"All is from {series.forecaster.text}.", facts
    text = f"The past is the reanalysis to {series.settled}, and then {series.forecaster.text}."
    return text, facts | {"reanalysis_until": str(series.settled)}


def run(job: Today, inputs: Inputs, log: Log) -> Result:
    rule = Rule.of(job) if job.crop or job.threshold is not None else None
    if "guidance" not in (card := load_model(str(job.model)).card).inputs:
        raise InputError(f"{card.title} takes no weather forecast. Use the default model{hint('model')}.")
    if job.fields is not None and not rule:
        log.note(f"Fields get their rows only with a crop{hint('crop')} or a threshold.")
    shapes = shapes_of(job, inputs)
    fetched = fetch_area(job, shapes.needed, log.part(0, 0.7))
    if fetched.warning:
        log.note(fetched.warning)
    cells, series = fetched.cells, fetched.series
    history = history_data(cells, series.days, series.history, series.doubts)
    inputs.fetched = guidance = guidance_data(cells, series.run_days, series.said, cells.zone)
    options = {name: value for name, value in job.values().items() if name in Decide.options()}
    options.update(
        inputs=history, guidance=guidance, area=shapes.shown, leads=_leads(job, fetched, card.leads)
    )
    own = Decide(**options)
    if track := _track(own, fetched, inputs, log.part(0.7, 0.85)):
        guidance.attrs[BLEND] = json.dumps(track.blend._asdict())
    elif job.record:
        why = "it needs a network" if fetched.offline else "no past run was found that can be checked yet"
        log.note(f"There is no track record: {why}.")

    # What the readers say of "the input" means nothing to someone who gave none. Their word on probes does.
    rollout = plan_outlook(own, Inputs(own, inputs.workspace, Log()))
    inner, forecasting = Inputs(own, inputs.workspace, log.part(0.85, 0.85)), log.part(0.85, 0.97)
    if rule:
        outlook, decision = decided(rule, shapes.fields, rollout, inner, forecasting)
    else:
        outlook, decision = make_outlook(rollout, inner, forecasting), None
    _note_cautions(job, rollout, fetched, log)

    (origin, facts), skill = _origin(fetched), track.findings if track else outlook.skill
    findings = [fetched.warning, *(decision.findings[:1] if decision else ()), *skill, origin]
    record = (decision or outlook).record | facts | {"skill": skill}
    record |= {"record_truth": track.truth} if track else {}
    data, latest = _maps(outlook, rollout, "F" if job.fahrenheit else "C")
    return TodayResult(
        outlook.titled(f"{'Offline: forecast' if fetched.offline else 'Forecast'} from {outlook.issue}"),
        list(filter(None, findings)),
        data,
        rollout.opened.places,
        record,
        {"record": track.scores} if track else {},
        history=history,
        latest=latest,
        decision=decision,
        track=track,
    )
