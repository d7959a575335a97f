"""Which column of each table continues a series, whatever the table calls it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ....common.errors import InputError, hint, name_some
from ....common.quantities import Depth, depth_text, from_sowing_depth
from .sheets import Sheet


class Source(NamedTuple):
    sheet: Sheet
    columns: list[str]  # one, or the two extremes

    def stations(self) -> Iterable[np.ndarray]:
        """Each row's, by block."""
        if not self.sheet.wide:
            return self.sheet.stations
        return (
            np.full(size, self.sheet.wide[self.columns[0]], np.int32)
            for size in self.sheet.columns.table.sizes
        )


def role_sources(sheets: Sequence[Sheet], role: str, name: str | None) -> list[Source]:
    """Of any role but the soil's."""
    sources = []
    for sheet in sheets:
        wanted = (name or sheet.columns.roles.get(role, "")).casefold()
        for column in [each for each in sheet.wide or sheet.columns.table.frame if each.casefold() == wanted][
            :1
        ]:
            sources.append(Source(sheet, [column]))
    return sources


def part_namesakes(sheets: Sequence[Sheet]) -> None:
    """A name keeps to one depth, though each of several files may put its `soil_temp` at another."""
    depths: dict[str, Depth] = {}
    sensors = [sensor for sheet in sheets for sensor in sheet.sensors]
    for sensor in sorted(sensors, key=lambda sensor: from_sowing_depth(sensor.depth)):
        if sensor.depth and depths.setdefault(sensor.name.casefold(), sensor.depth) != sensor.depth:
            sensor.alias = f"{sensor.name} at {depth_text(sensor.depth)}"


def _named(sheet: Sheet, name: str, statistic: str) -> list[str]:
    for sensor in sheet.sensors:
        if sensor.name.casefold() == name:
            return sensor.columns_for(statistic)
    renamed = {column for sensor in sheet.sensors if sensor.alias for column in sensor.columns.values()}
    return [each for each in sheet.columns.table.frame if each.casefold() == name and each not in renamed][:1]


def soil_sources(sheets: Sequence[Sheet], name: str, statistic: str) -> list[Source]:
    """Those of that very name come first."""
    name = name.casefold()
    depths = [sensor.depth for sheet in sheets for sensor in sheet.sensors if sensor.name.casefold() == name]
    is_plain = any(sheet.columns.roles.get("value", "\0").casefold() == name for sheet in sheets)
    exact, alike = [], []
    for sheet in sheets:
        there = [sensor for sensor in sheet.sensors if depths and sensor.depth == depths[0]]
        if sheet.wide:
            if there or not (depths and sheet.sensors):
                exact += [Source(sheet, [column]) for column in sheet.wide]
        elif columns := _named(sheet, name, statistic):
            exact.append(Source(sheet, columns))
        elif len(there) > 1:
            raise InputError(
                f"{sheet.columns.table.name} leaves a choice of {name_some([each.name for each in there])}. "
                f"Name one{hint('variable')}."
            )
        elif there:
            alike.append(Source(sheet, there[0].columns_for(statistic)))
        elif is_plain and not sheet.sensors and "value" in sheet.columns.roles:
            alike.append(Source(sheet, [sheet.columns.roles["value"]]))
    return exact + alike
