"""`soilcast decide`"""

import argparse
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.manifest import Layer, ramp_at
from ...common.quantities import depth_text
from ...jobs.crops import CROPS
from ...jobs.shared import UNIT_LABELS
from ..core.calendar import Classes, date_classes, day_text
from ..core.progress import Log
from ..core.units import from_celsius, to_celsius
from ..products.chances import ALREADY, NOT_WITHIN, degree_days, first_start, spell_chances
from ..products.fields import field_means, field_weights
from ..products.outlook import Outlook
from ..products.past_years import ALWAYS, NEVER, normals
from ..products.scores import chance_above
from ..read.shapes import read_features
from ..write.maps import Map, Steps, write_csv
from ..write.output import Output
from ..write.rasters import colour_range
from .forecasting import add_forecast_options, issue_forecast
from .options import Opened, between, whole

FROST_NOTE = (
    "Frost chances are of daily means. Nights are colder, so the surface can freeze on days that show none."
)
_WARM, _NEUTRAL = "#e69f00", "#bdbdbd"  # both stand apart from the dates' blues for colour-blind readers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_forecast_options(parser)
    add = parser.add_argument
    add("--crop", choices=CROPS, help="sets the threshold and the days")
    add("--threshold", type=between(-60, 140), help="default: the crop's, or 10 °C")
    add("--days", type=whole(1, 10), help="in a row above the threshold; default: the crop's, or 3")
    add("--confidence", type=between(50, 99), default=80.0, metavar="PERCENT")
    add("--base", type=between(-60, 140), help="of degree days; default: the threshold")
    add("--fahrenheit", action="store_true", help="for thresholds and results")
    add("--fields", metavar="FILE", help="polygons that each get a row")


@dataclass
class Rule:
    threshold: float  # °C
    base: float
    days: int
    confidence: float
    unit: str  # of what users read

    @classmethod
    def of(cls, options: argparse.Namespace) -> "Rule":
        crop, unit = CROPS[options.crop or "maize"], "F" if options.fahrenheit else "C"
        threshold = (
            crop.threshold if options.threshold is None else float(to_celsius(options.threshold, unit))
        )
        base = threshold if options.base is None else float(to_celsius(options.base, unit))
        rule = cls(threshold, base, options.days or crop.days, options.confidence / 100, unit)
        if rule.days > options.leads:
            raise InputError(
                f"{rule.days} days in a row do not fit in a forecast of {options.leads}. Ask for fewer, "
                "or for more days ahead."
            )
        if threshold > 40:
            raise InputError(
                f"No soil is sown at {threshold:.0f} °C. If the threshold is in °F, say so (--fahrenheit)."
            )
        return rule

    def text(self, celsius: float) -> str:
        return f"{float(from_celsius(np.array(celsius), self.unit)):.3g} {UNIT_LABELS[self.unit]}"

    @property
    def spell(self) -> str:
        return f"{self.days} day{'s' * (self.days > 1)} above {self.text(self.threshold)}"

    def first_start(
        self, forecast: np.ndarray, error: np.ndarray, memory: np.ndarray, latest: np.ndarray
    ) -> np.ndarray:
        chances = spell_chances(forecast, error, memory, self.threshold, self.days)
        return first_start(chances, latest > self.threshold, self.confidence)


def _start_classes(outlook: Outlook, rule: Rule) -> Classes:
    starts = outlook.dates[: len(outlook.dates) + 1 - rule.days]
    dated = [
        (i + 1.0, f"From {date}", ramp_at("cold", 0.1 + 0.9 * i / max(len(starts) - 1, 1)))
        for i, date in enumerate(starts)
    ]
    return [
        (ALREADY, "Already warm enough", _WARM),
        *dated,
        (NOT_WITHIN, "Not within the forecast", _NEUTRAL),
    ]


def _daily_maps(outlook: Outlook, normal: np.ndarray, rule: Rule) -> list[Map]:
    forecast, error, degrees = outlook.forecast, outlook.error, UNIT_LABELS[rule.unit]
    above, percent = 100 * chance_above(forecast, error, rule.threshold), (0.0, 100.0)
    sums, spread, departure = (
        from_celsius(v, rule.unit, difference=True)
        for v in (degree_days(forecast, error, rule.base), error, forecast - normal)
    )
    maps = [
        Map("chance_above", f"Chance above {rule.text(rule.threshold)}", above, "warm", "%", percent),
        Map("chance_below", f"Chance below {rule.text(rule.threshold)}", 100 - above, "cold", "%", percent),
        Map(
            "chance_frozen",
            "Chance of frozen soil (daily mean; nights are colder)",
            100 - 100 * chance_above(forecast, error, 0),
            "cold",
            "%",
            percent,
        ),
        Map(
            "degree_days",
            f"Degree days above {rule.text(rule.base)} from {outlook.dates[0]}",
            sums,
            "warm",
            f"{degrees} days",
        ),
        Map(
            "departure",
            "Departure from normal",
            departure,
            "difference",
            degrees,
            colour_range(departure, centre=0),
        ),
        Map("forecast", "Forecast", from_celsius(forecast, rule.unit), units=degrees),
        Map("error", "Expected error", spread, "error", degrees),
    ]
    return [m for m in maps if np.isfinite(m.values).any()]


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    rule, fields = Rule.of(options), read_features(options.fields) if options.fields else None
    opened, outlook = issue_forecast(options, output, log.part(0, 0.8))
    crop, depth = CROPS.get(options.crop), outlook.quantity.depth
    if crop and depth and not depth[0] - 3 <= crop.depth <= depth[1] + 3:
        log.note(
            f"The threshold for {crop.title.lower()} holds at {crop.depth:g} cm, and this input is at "
            f"{depth_text(depth)}."
        )
    log.note(FROST_NOTE)
    if (
        options.issue_date is None
        and (late := (np.datetime64("today") - outlook.issue).astype(int)) > 1
        and not opened.source.synthetic
    ):
        log.note(
            f"The data ends {late:,} days ago, so the first dates here are past. Before you sow, look at "
            "the chances from today on."
        )
    normal, usual = normals(
        opened.source, opened.area, outlook, rule.threshold, rule.days, log.part(0.8, 0.95)
    )
    if not (np.isfinite(normal).any() and np.isfinite(usual).any()):
        log.note("The usual date needs a whole past spring, and the departure from normal a year of history.")
    start, classes = (
        rule.first_start(outlook.forecast, outlook.error, outlook.memory, outlook.latest),
        _start_classes(outlook, rule),
    )
    dated = [
        Map(
            "sowing_date",
            f"First of {rule.spell}, {rule.confidence:.0%} sure",
            start[None],
            units="",
            classes=classes,
        )
    ]
    if np.isfinite(usual).any():
        spans = [
            (ALWAYS, "Warm enough in midwinter", _WARM),
            *date_classes(usual, "cold"),
            (NEVER, "Not in most years", _NEUTRAL),
        ]
        dated.append(Map("usual_date", f"Usual first of {rule.spell}", usual[None], units="", classes=spans))
    daily = _daily_maps(outlook, normal, rule)
    for m in (*dated, *daily):
        m.title = outlook.titled(f"{m.title}, {outlook.quantity.title}")
    opened.maps.write("sowing", dated)
    opened.maps.write("chances", daily, Steps.valid_dates(outlook.issue, options.leads))
    if fields is not None:
        _write_fields(fields, opened, outlook, rule, usual, daily, output, log)
    known = np.isfinite(start).sum()
    shares = [
        (start == ALREADY).sum() / known,
        ((start > ALREADY) & (start < NOT_WITHIN)).sum() / known,
        (start == NOT_WITHIN).sum() / known,
    ]
    finding = (
        "Already warm enough: {:.0%} of places. Within the forecast: {:.0%}. Not within it: {:.0%}.".format(
            *shares
        )
    )
    output.conclude(
        outlook.titled(
            f"{crop.title if crop and options.threshold is None else 'Sowing'} outlook from {outlook.issue}"
        ),
        [finding, *outlook.skill],
        log,
    )
    output.record["threshold"] = rule.threshold


def _write_fields(
    fields: Any,
    opened: Opened,
    outlook: Outlook,
    rule: Rule,
    usual: np.ndarray,
    daily: list[Map],
    output: Output,
    log: Log,
) -> None:
    weights = field_weights(fields, opened.maps.chosen, np.isfinite(outlook.forecast[0]))
    *means, latest = (
        field_means(weights, v)
        for v in (outlook.forecast, outlook.error, outlook.memory, outlook.latest[None])
    )
    start, classes = rule.first_start(means[0], means[1], means[2], latest[0]), _start_classes(outlook, rule)
    if empty := int(np.isnan(start).sum()):
        log.note(
            f"{empty:,} field(s) have no land cell or nearby station with a forecast, and are left empty."
        )
    # A date cannot be averaged across New Year or with "never", so a field takes that of its main cell.
    main = np.where(np.isnan(start), np.nan, usual.ravel()[weights.argmax(axis=1)])
    words = {ALWAYS: "Warm enough in midwinter", NEVER: "Not in most years"}
    labels = {value: label for value, label, _ in classes}
    found = {
        "sowing_lead": start,
        "sowing": [labels.get(value, "No data") for value in start],
        "usual_date": ["" if np.isnan(day) else words.get(day) or day_text(day) for day in main],
    }
    own = fields.rename(
        columns=lambda name: (
            f"field_{name}"
            if name.lower() in ("fid", "valid_date", *found, *(m.name for m in daily))
            else name
        )
    )
    own = own.assign(**found)
    own.to_file(output.folder / "fields.gpkg", layer="fields", VERSION="1.3")
    by_day = pd.DataFrame(own.drop(columns="geometry")).loc[own.index.repeat(len(outlook.dates))]
    by_day["valid_date"] = np.tile(outlook.dates.astype(str), len(own))
    write_csv(
        output.folder / "fields.csv",
        by_day.assign(**{m.name: field_means(weights, m.values).T.ravel().round(2) for m in daily}),
    )
    title = outlook.titled(f"Fields: first of {rule.spell}")
    output.layers.insert(
        1, Layer("fields.gpkg", title, units="", classes=classes, column="sowing_lead", table="fields")
    )
