"""Sowing dates and daily chances, by place and by field."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import xarray as xr
from scipy import sparse

from ...common.errors import InputError, hint
from ...common.quantities import depth_text
from ...jobs.crops import CROPS
from ...jobs.decisions import Decide, Deciding
from ...jobs.shared import UNIT_LABELS
from ..core.progress import Log
from ..core.scratch import require_room
from ..core.units import from_celsius, to_celsius
from ..models.mixture import Mixture
from ..read.inputs import Inputs
from .chances import ALREADY, NOT_WITHIN, Ties, first_start, spell_chances
from .fields import field_means, field_weights
from .outlook import Outlook, make_outlook, plan_outlook
from .past_years import normal_days, normals
from .result import Map, Result, labelled, prefixed
from .rollout import Rollout

FROST_NOTE = (
    "Frost chances are of daily means. Nights are colder, so the surface can freeze on days that show none."
)


@dataclass(kw_only=True)
class Rule:
    threshold: float  # °C
    base: float
    days: int
    confidence: float
    unit: str  # of what users read

    @classmethod
    def of(cls, job: Deciding) -> "Rule":
        crop, unit = CROPS[job.crop or "maize"], "F" if job.fahrenheit else "C"
        threshold = crop.threshold if job.threshold is None else float(to_celsius(job.threshold, unit))
        base = threshold if job.base is None else float(to_celsius(job.base, unit))
        days = job.days or crop.days
        if threshold > 40:
            raise InputError(
                f"No soil is sown at {threshold:.0f} °C. If the threshold is in °F, say "
                f"so{hint('fahrenheit')}."
            )
        return cls(threshold=threshold, base=base, days=days, confidence=job.confidence / 100, unit=unit)

    def text(self, celsius: float) -> str:
        return f"{float(from_celsius(celsius, self.unit)):.3g} {UNIT_LABELS[self.unit]}"

    @property
    def spell(self) -> str:
        return f"{self.days} {'days' if self.days > 1 else 'day'} above {self.text(self.threshold)}"

    def first_start(self, above: np.ndarray, ties: Ties, latest: np.ndarray) -> np.ndarray:
        return first_start(spell_chances(above, ties, self.days), latest > self.threshold, self.confidence)


@dataclass(kw_only=True)
class Decision(Result):
    days: int  # of a spell
    fields: Any  # a GeoDataFrame, if any were given
    by_field: xr.Dataset

    def whole(self) -> xr.Dataset:
        return self.data.assign(prefixed(self.by_field, "field"))


def _daily_maps(outlook: Outlook, mixture: Mixture, normal: np.ndarray, rule: Rule) -> dict[str, Map]:
    forecast, error, degrees = outlook.forecast, outlook.error, f"deg{rule.unit}"
    above, thawed = (100 * mixture.chance_above(level - forecast) for level in (rule.threshold, 0))
    differences = (np.cumsum(mixture.excess(rule.base - forecast), axis=0), error, forecast - normal)
    sums, spread, departure = (from_celsius(values, rule.unit, difference=True) for values in differences)
    caution = " (daily mean; nights are colder)" if outlook.quantity.statistic == "mean" else ""
    since = f"{rule.text(rule.base)} from {outlook.dates[0]}"
    return {
        "chance_above": Map(above, f"Chance above {rule.text(rule.threshold)}", "%"),
        "chance_below": Map(100 - above, f"Chance below {rule.text(rule.threshold)}", "%"),
        "chance_frozen": Map(100 - thawed, f"Chance of frozen soil{caution}", "%"),
        "degree_days": Map(sums, f"Degree days above {since}", f"{degrees} days"),
        "departure": Map(departure, "Departure from normal", degrees),
        "forecast": Map(from_celsius(forecast, rule.unit), "Forecast", degrees),
        "error": Map(spread, "Expected error", degrees),
    }


def _by_field(
    weights: sparse.csr_array, outlook: Outlook, mixture: Mixture, rule: Rule, data: xr.Dataset
) -> xr.Dataset:
    forecast, *ties = (field_means(weights, values) for values in (outlook.forecast, *outlook.ties))
    means = Mixture(
        *(np.stack([field_means(weights, v) for v in np.moveaxis(part, -1, 0)], -1) for part in mixture)
    )
    latest = field_means(weights, outlook.latest[None])[0]
    start = rule.first_start(means.chance_above(rule.threshold - forecast), Ties(*ties), latest)
    title = outlook.titled(f"Fields: first of {rule.spell}")
    found = xr.Dataset({"sowing_date": ("field", start, {"long_name": title, "units": ""})})
    for name, each in data.drop_vars("sowing_date").items():
        if "lead" in each.dims:
            found[name] = ("lead", "field"), field_means(weights, each.to_numpy()), each.attrs
        else:  # a date cannot be averaged across New Year or with "never", so it is the main cell's
            main = each.to_numpy().ravel()[weights.argmax(axis=1)]
            found[name] = "field", np.where(np.isnan(start), np.nan, main), each.attrs
    return found


def _note_cautions(job: Decide, outlook: Outlook, log: Log) -> None:
    crop, depth = CROPS.get(job.crop or ""), outlook.quantity.depth
    if crop and depth and not depth[0] - 3 <= crop.depth <= depth[1] + 3:
        log.note(
            f"The threshold for {crop.title.lower()} holds at {crop.depth:g} cm, and this input is at "
            f"{depth_text(depth)}."
        )
    if outlook.quantity.statistic == "mean":
        log.note(FROST_NOTE)


def run(job: Decide, inputs: Inputs, log: Log) -> Result:
    rule, fields, rollout = Rule.of(job), inputs.features("fields"), plan_outlook(job, inputs)
    _, result = decided(rule, fields, rollout, inputs, log)
    late = (np.datetime64("today") - rollout.issues[0]).astype(int)
    if job.issue_date is None and late > 1 and not rollout.source.synthetic:
        log.note(
            f"The data ends {late:,} days ago, so the first dates here are past. Before you sow, look at "
            "the chances from today on."
        )
    return result


def decided(rule: Rule, fields: Any, rollout: Rollout, inputs: Inputs, log: Log) -> tuple[Outlook, Decision]:
    job, source, places = inputs.job, rollout.source, rollout.opened.places
    if rule.days > rollout.leads:
        raise InputError(
            f"{rule.days} days in a row do not fit in a forecast of {rollout.leads}. Ask for fewer, or for "
            "more days ahead."
        )
    require_room(source.scratch, len(normal_days(source, rollout.issues[0])), rollout.area.window)
    outlook = make_outlook(rollout, inputs, log.part(0.03, 0.8), chances=True)
    mixture = cast("Mixture", outlook.mixture)
    _note_cautions(job, outlook, log)
    normal, usual = normals(rollout.opened, outlook, rule.threshold, rule.days, log.part(0.8, 0.95))
    if not (np.isfinite(normal).any() and np.isfinite(usual).any()):
        log.note("The usual date needs a whole past spring, and the departure from normal a year of history.")
    start = rule.first_start(
        mixture.chance_above(rule.threshold - outlook.forecast), outlook.ties, outlook.latest
    )
    dates = {
        "sowing_date": Map(start, f"First of {rule.spell}, {rule.confidence:.0%} sure", ""),
        "usual_date": Map(usual, f"Usual first of {rule.spell}", ""),
    }
    data = labelled(places, {}, dates).assign(
        labelled(places, outlook.axes, _daily_maps(outlook, mixture, normal, rule))
    )
    for each in data.values():
        each.attrs["long_name"] = outlook.titled(f"{each.long_name}, {outlook.quantity.title}")
    by_field, data = xr.Dataset(), data.assign_coords(outlook.set_aside)
    if fields is not None:
        weights = field_weights(fields, places, np.isfinite(outlook.forecast[0]))
        by_field = _by_field(weights, outlook, mixture, rule, data).assign_coords(
            field=fields.index.to_numpy()
        )
        if empty := int(by_field.sowing_date.isnull().sum()):
            log.note(
                f"{empty:,} field(s) have no land cell or nearby station with a forecast, and are left empty."
            )
    known = start[np.isfinite(start)]
    finding = (
        f"Already warm enough: {np.mean(known == ALREADY):.0%} of places. Within the forecast: "
        f"{np.mean((known > ALREADY) & (known < NOT_WITHIN)):.0%}. Not within it: "
        f"{np.mean(known == NOT_WITHIN):.0%}."
    )
    subject = CROPS[job.crop].title if job.crop and job.threshold is None else "Sowing"
    title, findings = outlook.titled(f"{subject} outlook from {outlook.issue}"), [finding, *outlook.skill]
    record = outlook.record | {"threshold": rule.threshold}
    decision = Decision(
        title, findings, data, places, record, days=rule.days, fields=fields, by_field=by_field
    )
    return outlook, decision
