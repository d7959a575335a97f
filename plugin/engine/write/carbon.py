"""The files and reports of forecasts and comparisons of series."""

from dataclasses import replace

from ...common.manifest import Layer
from ...jobs.carbon import Carbon
from ...jobs.description import Job
from ..core.progress import Log
from ..models.carbon import MIN_NETWORK
from ..products.carbon import CarbonResult, plot_components
from ..products.carbon_comparison import SeriesComparison
from .charts import add_significance
from .legends import colour_range
from .maps import Style, write_maps
from .output import Output
from .report import Report
from .series_report import DRAWN_SERIES, add_components, add_fit, add_forecast, add_taylor_and_radar
from .vectors import write_points

_FITS = ["model", "n", "rmse", "persistence_rmse", "mae", "r2", "coverage"]


def _write_layers(job: Carbon, result: CarbonResult, output: Output) -> None:
    table, places, path = result.tables["forecast"], result.places, output.folder / "forecast.gpkg"
    placed, leads = places.frame.lat.notna().any(), [str(lead) for lead in range(1, job.leads + 1)]
    columns = {name: table[name].to_numpy() for name in table}
    station = places.frame.index.get_indexer(table.series)
    write_points(path, columns, places, station, output.log if placed else Log())
    for name, title, ramp in [
        ("forecast", "Forecast", "warm"),
        *([("error", "Expected error", "error")] if placed else []),
    ]:
        layer = Layer(path.name, f"{title}, {result.variable}", ramp, job.unit, table="forecast", column=name)
        layer.low, layer.high = colour_range(columns[name])
        layer.steps = [f"step {lead}" for lead in leads] if placed else []
        output.layers.append(replace(layer, step_column="lead", step_values=leads))


def write(job: Carbon, result: CarbonResult, output: Output) -> None:
    _write_layers(job, result, output)
    report, table = Report(result.title, " ".join(result.findings), output.log.notes), result.tables["scores"]
    for plot, card, ahead, parts in result.each[:DRAWN_SERIES]:
        report.section(plot.name, f"{len(plot.values):,} readings. {card.title}: {card.summary}")
        add_forecast(report, plot, ahead, f"{result.variable}, {job.unit}" if job.unit else result.variable)
        report.table(
            ahead.drop(columns=["series", *(["model"] if ahead.model.nunique() == 1 else [])]), ".4g"
        )
        if len(table) and len(own := table[table.series == plot.name]):
            made = "made" if job.model else "chosen and made"
            report.text(f"Its past forecasts, each {made} from the readings before it:")
            report.table(own[["lead", "n", "rmse", "persistence_rmse", "coverage"]], ".3g")
        if parts:
            add_components(report, plot, *parts)
    if (others := len(result.each) - DRAWN_SERIES) > 0:
        report.text(f"The other {others:,} series are in the tables.")
    report.save(output.folder / "report.html")


def write_comparison(job: Job, result: SeriesComparison, output: Output) -> None:
    quiet = output if result.places.frame.lat.notna().any() else replace(output, log=Log())
    write_maps("errors", result.data, result.places, quiet, Style(step="step"))
    report, table = Report(result.title, " ".join(result.findings), output.log.notes), result.tables["scores"]
    report.section(
        "RMSE ÷ persistence's",
        "Averaged over the series; under 1 is better. Networks learn from the first 65% of each series, and "
        "the next 15% stop the training and choose among them, so the validation scores flatter. The last "
        "20% are the test. Each forecast decomposes its own past only.",
    )
    ratios = result.ratios.rename(columns="Test, {} ahead".format).assign(Validation=result.validation)
    report.table(ratios.rename_axis("Model").reset_index())
    add_taylor_and_radar(report, result.trials, result.forecasts, table)
    title = result.chosen.card.title
    own = table[(table.model == title) & table.lead.isin([1, 3, 5])]
    add_significance(report, own.series, own, "Series")
    for trial, found in zip(result.trials[:DRAWN_SERIES], result.forecasts[title], strict=False):
        report.section((plot := trial.plot).name, "The test period, one step ahead.")
        add_fit(report, trial, found, title, result.variable)
        report.table(table[(table.series == plot.name) & (table.lead == 1)][_FITS], ".3g")
        if len(periods := trial.by_period(found)):
            report.text(f"{title} by freeze-thaw period:")
            report.table(periods.drop(columns="series"), ".3g")
        if result.chosen.card.decomposition and (trial.outcome[:, 0] >= 0).any():
            report.text("By IMF. MAPE means little for modes that cross zero.")
            report.table(trial.by_mode(result.chosen), ".3g")
        if len(plot.values) >= MIN_NETWORK:
            add_components(report, plot, *plot_components(plot))
    report.save(output.folder / "report.html")
