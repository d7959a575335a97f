"""A forecast from today: the data is fetched, and then forecast as a user's own would be."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ...common.errors import InputError, hint
from ...common.limits import MAX_LEADS
from ...jobs.decisions import Decide
from ...jobs.today import Today
from ..core.progress import Log
from ..core.sphere import on_sphere
from ..core.units import from_celsius
from ..models.forecasters import load_model
from ..read.inputs import Inputs
from ..read.meteo.area import Fetched, fetch_area
from ..read.meteo.cells import in_degrees
from ..read.meteo.datasets import guidance_data, history_data
from ..read.meteo.service import TITLES
from ..read.rasters.cf import BLEND
from ..read.shapes import numbers_of, read_features, read_shapes
from .decide import Decision, Rule, decided
from .forecast import interval_maps
from .outlook import Outlook, make_outlook, plan_outlook
from .probes import NONE_KM
from .result import Map, Result, labelled, prefixed
from .rollout import Rollout
from .track_record import PROBES, REANALYSIS, TrackRecord, track_record

DAYS_AHEAD = 15
TRUTHS = {REANALYSIS: "ERA5-Land, a reanalysis and no measurement", PROBES: "your probes"}
_OF_THE_CELL = (
    "The values and their errors are of ERA5-Land's soil, in cells about 10 km wide. A field's own can "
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


def _with_probes(shapes: Any, inputs: Inputs) -> Any:
    """Their cells are needed too, where they are near enough to count."""
    import shapely

    places = inputs.probe_tables.places.dropna(subset=["lon", "lat"])
    middle = shapely.get_coordinates(shapely.box(*shapes.total_bounds).convex_hull.centroid)[0]
    lon = (places.lon.to_numpy() - middle[0] + 180) % 360 - 180 + middle[0]
    beside = np.clip(np.c_[lon, places.lat], shapes.total_bounds[:2], shapes.total_bounds[2:])
    near = np.linalg.norm(on_sphere(lon, places.lat) - on_sphere(*beside.T), axis=1) < NONE_KM
    if not near.any():
        raise InputError(
            f"No probe lies within {NONE_KM} km of the area. Check their coordinates{hint('stations')}."
        )
    return pd.concat([shapes, type(shapes).from_xy(lon[near], places.lat.to_numpy()[near], crs=4326)])


def _as_it_was(fetched: Fetched) -> xr.Dataset:
    """The history with its last months as each day was known the next morning, before the reanalysis came."""
    series = fetched.series
    count = int((series.run_days[:-1] < series.days[-1]).sum())
    recent = slice(-1 - count, -1)
    values, doubts = (
        {name: v.copy() for name, v in each.items()} for each in (series.history, series.doubts)
    )
    for name, said in series.said.items():
        values[name][recent] = said[:count, 0]
    for name, said in series.said_doubts.items():
        doubts[name][recent] = said[:count]
    return history_data(fetched.cells, series.days, values, doubts)


def _track(job: Decide, fetched: Fetched, inputs: Inputs, log: Log) -> TrackRecord | None:
    series = fetched.series
    has_run = np.isfinite(series.said["tmean"][:, 1:]).any(axis=(1, 2)) & (series.run_days < series.days[-1])
    if not has_run.any():
        return None
    now, then = (
        Inputs(replace(job, inputs=history, area=None), inputs.workspace, Log())
        for history in (job.inputs, _as_it_was(fetched))
    )
    return track_record(now, then, series.run_days[has_run], series.settled, log.muted())


def _track_findings(track: TrackRecord) -> list[str]:
    rmse = track.scores.pivot(index="lead", columns="model", values="rmse")
    since = f"{len(track.issues)} forecasts since {track.issues[0]}"
    return [f"Track record of {since}, against {TRUTHS[track.truth]}:"] + [
        f"Day {lead}: ours missed by {row.blended:.2f} °C (RMSE), ECMWF's own by {row.ecmwf:.2f}, "
        f"persistence by {row.persistence:.2f} and climatology by {row.get('climatology', np.nan):.2f}."
        for lead, row in rmse[rmse.index.isin([1, 3, 5, 10])].iterrows()
    ]


def _maps(outlook: Outlook, rollout: Rollout, unit: str) -> tuple[xr.Dataset, xr.Dataset]:
    """Of the days ahead, and of the issue date."""
    window, title, day = rollout.area.window, outlook.titled(outlook.quantity.title), rollout.issues
    error = rollout.source.load(day, outlook.issue, window, Log()).error
    doubt = np.hypot(np.nan_to_num(error.read(window)) if error else 0, outlook.scatter) + 0 * outlook.latest
    ahead = interval_maps(outlook)
    if outlook.peer is not None:
        ahead["ecmwf"] = Map(
            outlook.peer + 0 * outlook.forecast, f"ECMWF's own forecast, {outlook.quantity.title}"
        )
    latest = {
        "latest": Map(outlook.latest[None], f"On {outlook.issue}, {title}"),
        "latest_error": Map(doubt.reshape(1, *window.shape), f"Expected error on {outlook.issue}, {title}"),
    }

    def in_unit(axes: dict[str, Any], maps: dict[str, Map]) -> xr.Dataset:
        converted = {
            name: Map(from_celsius(values, unit, difference="error" in name), title, f"deg{unit}")
            for name, (values, title, _) in maps.items()
        }
        return labelled(rollout.opened.places, axes, converted)

    return in_unit(outlook.axes, ahead), in_unit({"time": day}, latest)


def run(job: Today, inputs: Inputs, log: Log) -> Result:
    rule, card = (
        Rule.of(job) if job.crop or job.threshold is not None else None,
        load_model(str(job.model)).card,
    )
    if "guidance" not in card.inputs:
        raise InputError(f"{card.title} takes no weather forecast. Use the default model{hint('model')}.")
    shapes, fields = in_degrees(read_shapes(job.area)), inputs.features("fields")
    if rule and fields is None and numbers_of(job.area) is None:
        fields = read_features(job.area)
    fetched = fetch_area(job, _with_probes(shapes, inputs) if job.probes else shapes, log.part(0, 0.7))
    cells, series = fetched.cells, fetched.series
    history = history_data(cells, series.days, series.history, series.doubts)
    inputs.fetched = guidance = guidance_data(cells, series.run_days, series.said, cells.zone)
    leads = job.leads or min(
        DAYS_AHEAD + 1 + max(fetched.age, 0) * (not fetched.offline), MAX_LEADS, card.leads
    )
    shared = {name: value for name, value in job.values().items() if name in Decide.options()}
    shared.update(inputs=history, guidance=guidance, area=shapes, leads=leads)
    own = Decide(**shared)
    if track := _track(own, fetched, inputs, log.part(0.7, 0.85)):
        guidance.attrs[BLEND] = json.dumps(track.blend._asdict())
    elif job.record:
        log.note("There is no track record: no past run was found that can be checked yet.")

    inner, decision = Inputs(own, inputs.workspace, log.part(0.85, 0.85)), None
    rollout = plan_outlook(own, inner)
    if rule:
        outlook, decision = decided(rule, fields, rollout, inner, log.part(0.85, 0.97))
    else:
        outlook = make_outlook(rollout, inner, log.part(0.85, 0.97))
    if not job.probes:
        log.note(_OF_THE_CELL)
    skill = _track_findings(track) if track else outlook.skill
    sources = (
        f"The past is the reanalysis to {series.settled}, and then"
        if series.settled > series.days[0]
        else "All is from"
    )
    findings = [*(decision.findings[:1] if decision else ()), *skill, f"{sources} {series.forecaster.text}."]
    record = (decision.record if decision else outlook.record) | {"skill": skill, "utc_offset": cells.zone}
    record |= {
        "weather_model": TITLES[series.forecaster.model],
        "weather_run": f"{series.forecaster.run}:00Z",
    }
    record |= {"reanalysis_until": str(series.settled)} | ({"record_truth": track.truth} if track else {})
    data, latest = _maps(outlook, rollout, "F" if job.fahrenheit else "C")
    return TodayResult(
        outlook.titled(f"Forecast from {outlook.issue}") + " (offline)" * fetched.offline,
        findings,
        data,
        rollout.opened.places,
        record,
        {"record": track.scores} if track else {},
        history=history,
        latest=latest,
        decision=decision,
        track=track,
    )
