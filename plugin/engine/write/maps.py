"""Results by place: GeoTIFFs for a grid, a GeoPackage for stations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...common.manifest import Layer
from ..core.grid import Grid
from ..core.progress import Log
from ..read.shapes import Area
from .output import Output
from .rasters import colour_range, write_raster


@dataclass
class Map:
    name: str  # of its file or column
    title: str
    values: np.ndarray  # (step, row, column) over the area
    ramp: str = "temperature"
    units: str = "°C"
    scale: tuple[float, float] | None = None
    classes: list[tuple[float, str, str]] = field(default_factory=list)


@dataclass
class Steps:
    """What the first axis of maps stands for."""

    values: list[Any]  # band descriptions, or the values of `column`
    labels: list[str]
    column: str
    dates: list[str] = field(default_factory=list)
    more: dict[str, list[Any]] = field(default_factory=dict)  # further columns, a value a step
    first: int = 0  # the step to show

    @classmethod
    def valid_dates(cls, issue: np.datetime64, leads: int) -> "Steps":
        ahead = list(range(1, leads + 1))
        dates = [str(issue + lead) for lead in ahead]
        labels = [f"{date} (day {lead})" for lead, date in zip(ahead, dates, strict=True)]
        return cls(dates, labels, "valid_date", dates, {"issue_date": [str(issue)] * leads, "lead": ahead})

    @classmethod
    def leads(cls, leads: int, word: str = "day") -> "Steps":
        return cls(list(range(1, leads + 1)), [f"{word} {lead}" for lead in range(1, leads + 1)], "lead")


@dataclass
class MapWriter:
    output: Output
    area: Area
    places: Grid | pd.DataFrame  # the whole input's grid, or its stations' lon and lat by id
    log: Log

    @property
    def chosen(self) -> Grid | pd.DataFrame:
        window = self.area.window
        return (
            self.places.part(window) if isinstance(self.places, Grid) else self.places.iloc[window.slices[0]]
        )

    def write(self, name: str, maps: Sequence[Map], steps: Steps | None = None) -> None:
        """`name` is that of the stations' file. On a grid each map is a file."""
        labels, dates = (steps.labels, steps.dates) if steps else ([], [])
        layers = [
            Layer(
                f"{m.name}.tif",
                m.title,
                m.ramp,
                m.units,
                *(m.scale or colour_range(m.values)),
                labels,
                dates,
                m.classes,
            )
            for m in maps
        ]
        if isinstance(grid := self.chosen, Grid):
            for m in maps:
                descriptions = dates or labels or [m.title]
                units = m.units.replace("°", "deg")
                write_raster(self.output.folder / f"{m.name}.tif", m.values, grid, descriptions, units)
        else:
            self._write_points(name, self.chosen, maps, steps)
            for m, layer in zip(maps, layers, strict=True):
                layer.file, layer.table, layer.column = f"{name}.gpkg", name, m.name
                if steps:
                    layer.step_column, layer.step_values = (
                        steps.column,
                        [str(value) for value in steps.values],
                    )
        for layer in layers:
            layer.first = steps.first if steps else 0
        self.output.layers += layers

    def _write_points(
        self, name: str, places: pd.DataFrame, maps: Sequence[Map], steps: Steps | None
    ) -> None:
        station, step = np.nonzero(np.any([np.isfinite(m.values[..., 0].T) for m in maps], axis=0))
        by_step = {steps.column: steps.values, **steps.more} if steps else {}
        columns = {"station_id": places.index.to_numpy()[station]}
        for column in sorted(by_step, key=lambda column: (column != "issue_date", column == "lead")):
            columns[column] = np.array(by_step[column], "datetime64[D]" if column.endswith("date") else None)[
                step
            ]
        columns |= {m.name: m.values[step, station, 0].astype(np.float64).round(5) for m in maps}
        write_points(self.output.folder / f"{name}.gpkg", columns, places, station, self.log)


def write_points(
    path: Path,
    columns: dict[str, np.ndarray],
    places: pd.DataFrame,
    station: np.ndarray,
    log: Log,
    *,
    append: bool = False,
) -> None:
    """A row for each entry of `station`, a position in `places`. With no coordinates it is a plain table."""
    import pyogrio.raw
    import shapely

    placed = places.lat.notna().to_numpy() & places.lon.notna().to_numpy()
    if lost := places.index[np.intersect1d(station, np.flatnonzero(~placed))].tolist():
        log.note(
            f"{len(lost):,} place(s), first {lost[0]}, have no coordinates and are in the table only. "
            "Add a stations file (--stations)."
        )
    points = np.where(placed, shapely.to_wkb(shapely.points(places.lon, places.lat)), None)
    geometry = {"geometry_type": "Point", "crs": "EPSG:4326"} if placed.any() else {}
    pyogrio.raw.write(
        str(path),
        points[station] if geometry else None,
        list(columns.values()),
        list(columns),
        layer=path.stem,
        driver="GPKG",
        append=append,
        dataset_options={"VERSION": "1.3"},  # which QGIS 3.40 opens without a warning
        layer_options={"SPATIAL_INDEX": "NO"},  # its points repeat, so an index costs much and gains nothing
        **geometry,
    )


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def inert(value: Any) -> Any:
        return (
            f"'{value}"
            if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
            else value
        )

    frame.rename(columns=inert).map(inert).to_csv(path, index=False, float_format="%.6g")
