"""`soilcast probes`"""

import argparse

from ..core.history import day_range
from ..core.progress import Log
from ..products.probes import agreement, paired
from ..read.shapes import Area
from ..write.maps import Map, MapWriter, write_csv
from ..write.output import Output
from ..write.rasters import colour_range
from ..write.report import Page
from .forecasting import open_probes
from .options import add_input, open_input

_CHARTED = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument(
        "--probes", action="append", required=True, metavar="FILE", help="the stations to compare with"
    )


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    grid, network = open_probes(options, open_input(options, output, log), log)
    last = min(grid.last_day(), network.days[-1])
    days = day_range(min(last, max(grid.first_day, network.days[0])), last)
    probes, cells = paired(grid, network, days, log)
    table = agreement(probes, cells, network.ids, log)
    offset, rmse, scatter = (table[name].to_numpy()[None, :, None] for name in ("offset", "rmse", "scatter"))
    MapWriter(output, Area.everything((len(table), 1)), network.places, log).write(
        "probes",
        [
            Map("offset", "Probe minus grid", offset, "difference", scale=colour_range(offset, centre=0)),
            Map("rmse", "RMSE of the grid", rmse, "error"),
            Map("scatter", "RMSE without the offset", scatter, "error"),
        ],
    )
    listed = table.dropna().astype({"days": int}).rename_axis("station_id").reset_index()
    write_csv(output.folder / "probes.csv", listed)
    finding = f"{len(listed):,} probe(s) read {listed.offset.mean():+.2f} °C against their cells on average."
    page = Page(f"Probes against the grid: {grid.quantity(last).title}", finding, log.notes)
    page.text(
        "In °C. The offset is probe minus grid. The scatter is the RMSE that is left once the offset is "
        "removed."
    )
    page.table(listed, ".2f")
    for name in listed.station_id[:_CHARTED]:
        with page.chart(f"{name} and its cell", 2.2) as figure:
            axes = figure.subplots()
            for values, label in ((probes, "Probe"), (cells, "Grid")):
                axes.plot(days, values[:, network.ids.index(name)], label=label, marker="", linewidth=0.9)
            axes.set(title=name, ylabel="°C")
            axes.legend(ncols=2)
    page.save(output.folder / "report.html")
    output.conclude("Probes against the grid", [finding], log)
