"""Which column of each table continues a soil series, whatever the table calls it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....common.errors import InputError, hint, name_some
from .sheets import Sheet


class Source(NamedTuple):
    sheet: Sheet
    stations: np.ndarray
    columns: list[str]  # one, or the two extremes


def _named(sheet: Sheet, name: str, statistic: str) -> list[str]:
    for sensor in sheet.sensors:
        if sensor.name.casefold() == name:
            return sensor.columns_for(statistic)
    return [column for column in sheet.columns.table.frame if column.casefold() == name][:1]


def soil_sources(sheets: Sequence[Sheet], name: str, statistic: str) -> list[Source]:
    """Those of that very name come first."""
    name = name.casefold()
    depths = [sensor.depth for sheet in sheets for sensor in sheet.sensors if sensor.name.casefold() == name]
    is_plain = any(sheet.columns.roles.get("value", "\0").casefold() == name for sheet in sheets)
    exact, alike = [], []
    for sheet in sheets:
        there = [sensor for sensor in sheet.sensors if depths and sensor.depth == depths[0]]
        if sheet.wide:
            for column, number in sheet.wide.items() if there or not (depths and sheet.sensors) else ():
                exact.append(Source(sheet, np.full(len(sheet.times), number, np.int32), [column]))
        elif columns := _named(sheet, name, statistic):
            exact.append(Source(sheet, sheet.stations, columns))
        elif len(there) > 1:
            raise InputError(
                f"{sheet.columns.table.name} leaves a choice of {name_some([each.name for each in there])}. "
                f"Name one{hint('variable')}."
            )
        elif there:
            alike.append(Source(sheet, sheet.stations, there[0].columns_for(statistic)))
        elif is_plain and not sheet.sensors and "value" in sheet.columns.roles:
            alike.append(Source(sheet, sheet.stations, [sheet.columns.roles["value"]]))
    return exact + alike
