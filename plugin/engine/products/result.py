"""What every job gives: labelled data, and what there is to say about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from ..core.places import Places


class Map(NamedTuple):
    values: Any  # (*axes, row, column)
    title: str
    units: str = "degC"


@dataclass
class Result:
    title: str = ""  # names its group of layers
    findings: list[str] = field(default_factory=list)
    data: xr.Dataset = field(default_factory=xr.Dataset)
    places: Any = None  # the Places of its data
    record: dict[str, Any] = field(default_factory=dict)  # provenance, as run.json has it
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    models: Sequence[Path] = ()  # files that were trained, in the scratch folder
    fetched: Any = None  # guidance, as a Dataset or a DataFrame

    def whole(self) -> xr.Dataset:
        """All of it as one Dataset."""
        return self.data


def labelled(places: Places, axes: dict[str, Any], maps: dict[str, Map]) -> xr.Dataset:
    """`axes` are the maps' first dimensions. One given as (dimensions, values) only labels those."""
    leading = [name for name, values in axes.items() if not isinstance(values, tuple)]
    variables = {
        name: places.variable(leading, values, {"long_name": title, "units": units})
        for name, (values, title, units) in maps.items()
    }
    return xr.Dataset(variables, axes | places.coords)


def prefixed(data: xr.Dataset, prefix: str) -> xr.Dataset:
    return data.rename({name: f"{prefix}_{name}" for name in data})


def marked(title: str, *, synthetic: bool) -> str:
    return f"{title} (synthetic)" if synthetic else title
