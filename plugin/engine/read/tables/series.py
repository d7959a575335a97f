"""The series that a job names, from all of its tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ....common.errors import InputError, name_some
from ....jobs.carbon import Sampled
from ...core.plots import Plot, Plots
from ...core.progress import Log
from .columns import Columns, assign_roles
from .corrections import Corrections
from .gathering import is_list, read_columns
from .places import locate, places_in
from .plots import plots_in


def _joined(found: list[Columns]) -> Columns:
    tables = [columns.table for columns in found]
    if any(set(table.frame) != set(tables[0].frame) for table in tables):
        names = name_some([table.name for table in tables])
        raise InputError(f"{names} have different columns. Pick the one with the readings.")
    frame = pd.concat([table.frame for table in tables], ignore_index=True)
    return assign_roles(replace(tables[0], frame=frame), found[0].corrections)


def _place(plots: list[Plot], sites: Columns) -> None:
    """A list of sites often has both ids and names, and the readings may use either."""
    keys = [name for name in sites.table.frame if name in (sites.roles.get("station"), *sites.others)]
    for key in keys[:3]:
        known = places_in(replace(sites, roles=sites.roles | {"station": key}))[["lon", "lat"]]
        for plot in plots:
            if pd.isna(plot.lat):
                plot.lon, plot.lat = locate([plot.name.split(", ")[0]], [known]).iloc[0]


def read_series(job: Sampled, log: Log) -> Plots:
    log.progress(0, "Opening the input")
    corrections = Corrections.parse(job.column, None, job.date_order)
    found, lists = (
        [each for each, _ in read_columns(given, corrections, log)] for given in (job.inputs, job.stations)
    )
    if len(found) > 1:  # a folder may hold the list of sites too
        lists += filter(is_list, found)
        found = [columns for columns in found if not any(columns is other for other in lists)] or found
    plots = plots_in(found[0] if len(found) == 1 else _joined(found), job, log)
    if job.series:
        names = {plot.name.casefold(): plot for plot in plots.each}
        if unknown := [name for name in job.series if name.casefold() not in names]:
            known = name_some([plot.name for plot in plots.each], 20)
            raise InputError(f"There is no series {unknown[0]}. There are {known}.")
        plots.each = [names[name] for name in dict.fromkeys(map(str.casefold, job.series))]
    for sites in lists:
        _place(plots.each, sites)
    _note_spacing(plots.each, log)
    return plots


def _note_spacing(plots: Sequence[Plot], log: Log) -> None:
    uneven = [plot for plot in plots if (np.abs(np.diff(plot.when) / plot.spacing - 1) > 0.12).any()]
    if uneven:
        first, gaps = uneven[0], np.diff(uneven[0].when)
        log.note(
            f"The readings of {len(uneven):,} series are unevenly spaced: in {first.name}, gaps run from "
            f"{first.spacing_text(gaps.min())} to {first.spacing_text(gaps.max())}, and a step is "
            f"{first.spacing_text()}. Trends use the true spacing. Networks carry the last reading across "
            "empty steps."
        )
