"""A table's soil sensors: the depth of each, and its columns of means and extremes."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from ....common.errors import Answer, ChoiceError, hint
from ....common.quantities import Depth, depth_text
from ...core.progress import Log
from .columns import Columns
from .depths import are_centimetres, bare_depth, depth_of, stated_depth
from .signs import label_of, statistic_of
from .table import Table
from .words import words


@dataclass
class Sensor:
    depth: Depth | None
    columns: dict[str | None, str]  # by statistic
    alias: str = ""  # where another table's column of its name lies at another depth

    @property
    def name(self) -> str:
        return self.alias or " and ".join(self.columns_for("mean"))

    def columns_for(self, statistic: str) -> list[str]:
        """Two where the mean is the middle of the extremes."""
        for each in (statistic, "mean", None):
            if each in self.columns:
                return [self.columns[each]]
        if {"min", "max"} <= self.columns.keys():
            return [self.columns["min"], self.columns["max"]]
        return [self.columns.get("instant") or next(iter(self.columns.values()))]


def column_statistic(table: Table, column: str) -> str | None:
    return statistic_of(table.plain_name(column)) or statistic_of(table.explained(column))


def _numbered(names: list[str]) -> list[dict[str, str]]:
    """The one number in each name that has one, for each set of names that are otherwise alike."""
    sets: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for name in names:
        if len(numbers := [word for word in label_of(name) if word[0].isdigit()]) == 1:
            sets[tuple(filter(str.isalpha, label_of(name)))][name] = numbers[0]
    return list(sets.values())


def _column_depths(columns: Columns, names: list[str], log: Log) -> dict[str, Depth | None]:
    """A bare number in a name may count sensors. It is a depth by the user's word, or as one of 5, 10, 20."""
    table, given = columns.table, columns.corrections.units.get("depth")
    depths = {name: depth_of(table.plain_name(name), table.described(name)) for name in names}
    for numbers in _numbered([name for name in names if not depths[name]]):
        if not given and not are_centimetres(list(map(float, numbers.values()))):
            continue
        depths |= {name: bare_depth(number, given or "cm") for name, number in numbers.items()}
        if not given:
            log.note(
                f"The numbers in {', '.join(numbers)} were taken as depths in cm. If they are not, state "
                f"their unit{hint('column', 'depth.unit=in')}."
            )
    return depths if any(depths.values()) else dict.fromkeys(names, head_depth(columns))


def head_depth(columns: Columns) -> Depth | None:
    """From the head, or else the file's name."""
    text, unit = columns.table.facts.get("depth", ""), columns.corrections.units.get("depth")
    found = stated_depth(text) or (bare_depth(text, unit) if unit else None)
    in_name = re.search(r"\d[ _]?cm", file := columns.table.name, re.I) and "air" not in words(file)
    return found or (stated_depth(file) if in_name else None)


def _grouped(table: Table, depths: dict[str, Depth | None]) -> list[Sensor]:
    groups: dict[object, list[Sensor]] = defaultdict(list)
    for name, depth in depths.items():
        statistic, alike = column_statistic(table, name), groups[depth, label_of(table.plain_name(name))]
        if not alike or statistic in alike[-1].columns:
            alike.append(Sensor(depth, {}))
        alike[-1].columns[statistic] = name
    return [sensor for alike in groups.values() for sensor in alike]


def _at_stated_depth(sensors: list[Sensor], depth: Depth, variable: str) -> list[Sensor]:
    meant = [each for each in sensors if each.name.casefold() == variable]
    meant = meant or [each for each in sensors if not each.depth or len(sensors) == 1]
    if meant:
        return [replace(each, depth=depth) for each in meant]
    if there := [each for each in sensors if each.depth == depth]:
        return there
    raise ChoiceError(
        f"No soil column is at {depth_text(depth)}. Name the one that lies there{hint('variable')}.",
        {},
        [Answer(each.name, "variable", each.name) for each in sensors],
    )


def find_sensors(columns: Columns, variable: str, log: Log) -> list[Sensor]:
    """`variable` is the column that the user named, in lower case."""
    table, stated, names = columns.table, columns.corrections.depth, columns.soil
    named = [name for name in table.frame if name.casefold() == variable]
    if stated and named:
        names = list(dict.fromkeys([*names, *named]))
    if not names and "value" in columns.roles and (stated or head_depth(columns)):
        names = [columns.roles["value"]]
    depths = _column_depths(columns, names, log)
    spare = [name for name in names if re.fullmatch(table.layout.spare, name) and name not in named]
    served = {depth for name, depth in depths.items() if name not in spare}
    sensors = _grouped(
        table, {name: at for name, at in depths.items() if name not in spare or at not in served}
    )
    for name in named:  # such as a column of maxima
        if name in depths and all(sensor.name != name for sensor in sensors):
            sensors.append(Sensor(depths[name], {column_statistic(table, name): name}))
    return _at_stated_depth(sensors, stated, variable) if stated and sensors else sensors
