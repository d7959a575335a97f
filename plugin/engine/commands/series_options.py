"""What `carbon` and `carbon-compare` share."""

import argparse
from dataclasses import dataclass, replace

import pandas as pd

from ...common.errors import InputError, name_some
from ...common.limits import MAX_LEADS
from ..core.progress import Log
from ..read.tables.columns import Layout, lay_out
from ..read.tables.places import locate, places_in
from ..read.tables.plots import Choices, Plot, note_spacing, read_plots
from ..read.tables.stations import table_paths
from ..read.tables.table import read_table
from .options import add_table_input, comma_list, corrections, whole


def add_series_input(parser: argparse.ArgumentParser) -> None:
    add_table_input(parser)
    add = parser.add_argument
    add("--order", metavar="NAME", help="the column of dates, or of plain steps such as a sample number")
    add("--group", type=comma_list, action="extend", metavar="NAMES", help="columns that tell series apart")
    add("--series", action="append", metavar="NAME", help="only this plot or site")
    add("--until", metavar="DATE_OR_STEP", help="the last reading to use")
    add("--unit", default="", help="for legends; values are never converted")
    add("--leads", type=whole(1, MAX_LEADS), default=5, help="steps ahead")


@dataclass
class Plots:
    plots: list[Plot]
    variable: str
    order: str
    columns: list[str]  # of the table

    def places(self) -> pd.DataFrame:
        return pd.DataFrame(
            [(plot.lon, plot.lat) for plot in self.plots], [plot.name for plot in self.plots], ["lon", "lat"]
        )


def _joined(layouts: list[Layout]) -> Layout:
    tables = [layout.table for layout in layouts]
    if any(set(table.frame) != set(tables[0].frame) for table in tables):
        raise InputError(
            f"{name_some([table.name for table in tables])} have different columns. Pick the one with "
            "the readings."
        )
    return lay_out(
        replace(tables[0], frame=pd.concat([table.frame for table in tables], ignore_index=True)),
        layouts[0].corrections,
    )


def open_plots(options: argparse.Namespace, log: Log) -> Plots:
    log.progress(0, "Opening the input")
    layouts, lists = (
        [lay_out(read_table(path), corrections(options)) for path in table_paths(names)]
        for names in (options.inputs, options.stations)
    )
    if not layouts:
        raise InputError(f"{options.inputs[0]} holds no tables. Pick a CSV, Excel or GeoPackage file.")
    if len(layouts) > 1:  # a folder may hold the list of sites too
        lists += [layout for layout in layouts if "lat" in layout.columns and not layout.has_dates]
        layouts = [layout for layout in layouts if not any(layout is other for other in lists)] or layouts
    layout = layouts[0] if len(layouts) == 1 else _joined(layouts)
    plots, variable, order = read_plots(
        layout,
        Choices([options.variable] if options.variable else [], options.order, options.group, options.until),
        log,
    )
    if options.series:
        names = {plot.name.casefold(): plot for plot in plots}
        if unknown := [name for name in options.series if name.casefold() not in names]:
            raise InputError(
                f"There is no series {unknown[0]}. There are {name_some([plot.name for plot in plots], 20)}."
            )
        plots = [names[name] for name in dict.fromkeys(map(str.casefold, options.series))]
    for listed in lists:
        # A list of sites often has both ids and names, and the readings may use either.
        for column in [
            name for name in listed.table.frame if name in (listed.columns.get("station"), *listed.others)
        ][:3]:
            known = places_in(replace(listed, columns=listed.columns | {"station": column}))
            for plot in plots:
                if pd.isna(plot.lat):
                    plot.lon, plot.lat = locate([plot.name.split(", ")[0]], [known[["lon", "lat"]]]).iloc[0]
    note_spacing(plots, log)
    return Plots(plots, variable, order, list(layout.table.frame))
