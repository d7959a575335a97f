"""The files of a sowing outlook."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...common.columns import distinct_names
from ...common.manifest import Layer, ramp_at
from ...jobs.description import Job
from ..products.chances import ALREADY, NOT_WITHIN
from ..products.decide import Decision
from ..products.past_years import ALWAYS, NEVER
from .legends import Classes, date_classes, day_text
from .maps import STATION_FACTS, Style, with_values, write_maps
from .output import Output, write_csv
from .staging import growing
from .vectors import GEOPACKAGE

_WARM, _NEUTRAL = "#e69f00", "#bdbdbd"  # both stand apart from the dates' blues for colour-blind readers
_NO_DATE = {ALWAYS: "Warm enough in midwinter", NEVER: "Not in most years"}


def _start_classes(result: Decision) -> Classes:
    starts = result.data.valid_date.dt.date.to_numpy()[: result.data.sizes["lead"] + 1 - result.days]
    shares = np.linspace(0.1, 1, len(starts))
    dated = [(i + 1.0, f"From {date}", ramp_at("cold", shares[i])) for i, date in enumerate(starts)]
    never = (NOT_WITHIN, "Not within the forecast", _NEUTRAL)
    return [(ALREADY, "Already warm enough", _WARM), *dated, never]


def _write_fields(result: Decision, daily: list[Any], classes: Classes, output: Output) -> None:
    means, labels = result.by_field, {value: label for value, label, _ in classes}
    start, usual = means.sowing_date.to_numpy(), means.usual_date.to_numpy()
    found = {
        "sowing_lead": start,
        "sowing": [labels.get(value, "No data") for value in start],
        "usual_date": ["" if np.isnan(day) else _NO_DATE.get(day) or day_text(day) for day in usual],
        **output.marks,
    }
    own = result.fields.columns.drop("geometry")
    names = distinct_names(own, ["fid", "geom", "valid_date", *found, *daily])
    fields = result.fields.rename(columns=dict(zip(own, names, strict=True))).assign(**found)
    with growing(path := output.folder / "fields.gpkg"):
        fields.to_file(path, layer="fields", **GEOPACKAGE)
    dates = result.data.valid_date.to_numpy().astype("datetime64[D]").astype(str)
    by_day = pd.DataFrame(fields.drop(columns="geometry")).loc[fields.index.repeat(len(dates))]
    values = {name: means[name].to_numpy().T.ravel().round(2) for name in daily}
    write_csv(output.folder / "fields.csv", by_day.assign(valid_date=np.tile(dates, len(fields)), **values))
    layer = Layer(path.name, means.sowing_date.long_name, units="", classes=classes, column="sowing_lead")
    output.layers.insert(1, replace(layer, table="fields"))


def write(job: Job, result: Decision, output: Output) -> None:
    dates, starts = result.data[["sowing_date", "usual_date"]], _start_classes(result)
    spans = date_classes(dates.usual_date.to_numpy(), "cold")
    usual: Classes = [(ALWAYS, _NO_DATE[ALWAYS], _WARM), *spans, (NEVER, _NO_DATE[NEVER], _NEUTRAL)]
    classes = {"sowing_date": starts, "usual_date": usual}
    write_maps("sowing", with_values(dates), result.places, output, Style(classes=classes))
    daily = with_values(result.data.drop_vars([*dates, *STATION_FACTS], errors="ignore"))
    scales = {str(name): (0.0, 100.0) for name in daily if daily[name].units == "%"}
    write_maps("chances", daily, result.places, output, Style(scales))
    if result.fields is not None:
        _write_fields(result, list(daily), starts, output)
