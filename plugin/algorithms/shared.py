"""Groups of options that several algorithms have."""

from qgis.core import (
    QgsProcessingParameterExtent,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterVectorDestination,
)

from ..common.limits import MAX_LEADS
from ..text import tr
from . import parameters as make
from .base import EngineAlgorithm


def add_input(algorithm: EngineAlgorithm, kinds: str, holds: str = "soil") -> None:
    """`kinds` is "grid", "table" or both. `holds` is "soil", "weather" or "series"."""
    option, label = (
        algorithm.option,
        {"soil": tr("Soil temperature"), "weather": tr("Weather"), "series": tr("Series")}[holds],
    )
    if kinds == "grid":
        source = make.hinted(QgsProcessingParameterRasterLayer("INPUT", label), data=kinds)
    else:
        source = make.data("INPUT", label, kinds)
    source.setHelp(tr("A layer, or the path of a file or folder."))
    option(make.hinted(source, holds=holds), "")
    if holds != "weather":
        option(make.text("VARIABLE", tr("Variable"), tr("found by its name")))
    if "table" in kinds:
        option(make.data("STATIONS", tr("Coordinates, if kept apart"), "table", tr("In the input")))
        option(
            make.expert(
                QgsProcessingParameterMatrix(
                    "COLUMNS",
                    tr("Corrected columns"),
                    1,
                    False,
                    [tr("Role"), tr("Column"), tr("Unit")],
                    None,
                    True,
                )
            ),
            "--column",
        )
        orders = {
            make.UNSET: tr("Found from the dates"),
            "dmy": tr("Day first"),
            "mdy": tr("Month first"),
            "ymd": tr("Year first"),
        }
        option(make.expert(make.choice("DATE_ORDER", tr("Date order"), orders)))
    if holds != "series":
        add_area(algorithm)
        option(
            make.expert(
                make.hinted(
                    make.choice(
                        "UNITS",
                        tr("Input units"),
                        {make.UNSET: tr("As the input says"), "K": "K", "C": "°C", "F": "°F"},
                    ),
                    forget=True,
                )
            )
        )


def add_area(algorithm: EngineAlgorithm) -> None:
    algorithm.option(make.polygons("AREA", tr("Area")))
    algorithm.option(
        make.expert(QgsProcessingParameterExtent("EXTENT", tr("Extent"), optional=True)), "--area"
    )


def add_job(algorithm: EngineAlgorithm) -> None:
    option = algorithm.option
    option(make.number("LEADS", tr("Days ahead"), MAX_LEADS, 1, MAX_LEADS))
    guidance = make.data("GUIDANCE", tr("Weather guidance"), "grid table", tr("None"))
    guidance.setHelp(
        tr("A forecast of air temperature for the days after the issue date, on any grid or by station.")
    )
    option(guidance)
    option(
        make.expert(
            make.hinted(make.switch("GUIDANCE_OBSERVED", tr("The guidance is observed weather")), forget=True)
        )
    )
    option(make.expert(make.text("SCHEDULER", tr("Dask scheduler"), tr("this computer"))))


def add_forecast(algorithm: EngineAlgorithm, kinds: str) -> None:
    add_input(algorithm, kinds)
    algorithm.option(make.model("MODEL", tr("Model"), "forecast"))
    algorithm.option(make.date("ISSUE_DATE", tr("Issue date"), tr("last complete day")))
    add_job(algorithm)
    if "grid" in kinds:
        algorithm.option(make.expert(make.data("PROBES", tr("Match to my probes"), "table", tr("None"))))


def add_series(algorithm: EngineAlgorithm) -> None:
    add_input(algorithm, "table", "series")
    option = algorithm.option
    option(make.text("ORDER", tr("Ordered by"), tr("the date, year or step")))
    option(make.text("GROUP", tr("Grouped by"), tr("the plot or site")))
    option(make.text("SERIES", tr("Only this series"), tr("all")))
    option(make.text("UNIT", tr("Unit"), tr("for legends")))
    option(make.number("LEADS", tr("Steps ahead"), 5, 1, MAX_LEADS))
    option(make.expert(make.text("UNTIL", tr("Last date or step"), tr("the last reading"))))


def add_seed(algorithm: EngineAlgorithm) -> None:
    algorithm.option(make.expert(make.number("SEED", tr("Seed"), 0, 0, 2**31 - 1)))


def add_raster(algorithm: EngineAlgorithm, name: str, label: str, file: str, *, usual: bool = True) -> None:
    algorithm.result(QgsProcessingParameterRasterDestination(name, label, None, True, usual), file)


def add_points(algorithm: EngineAlgorithm, name: str, label: str, file: str) -> None:
    algorithm.result(QgsProcessingParameterVectorDestination(name, label, optional=True), file)


def add_file(algorithm: EngineAlgorithm, name: str, label: str, file: str) -> None:
    suffix = file.rpartition(".")[2]
    algorithm.result(
        QgsProcessingParameterFileDestination(
            name, label, f"{suffix.upper()} files (*.{suffix})", None, True
        ),
        file,
    )
