"""Turns parameter values into the words of an engine command."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingException, QgsProperty
from qgis.PyQt.QtCore import Qt

from ..common.sources import split_source
from ..jobs.description import Option
from ..layers.geopackage import Stored
from ..runtime.settings import model_argument
from ..text import tr
from .degrees import box_in_degrees, point_in_degrees
from .features import Features, data_of, features_of, outline
from .options import UNSET


class Word(NamedTuple):
    value: str | Features
    prefix: str = ""

    def spelled(self, folder: Path) -> str:
        """Features are saved in `folder`."""
        return self.prefix + (self.value if isinstance(self.value, str) else self.value.save(folder))

    def source(self) -> Stored:
        """The file that it would name."""
        return Stored(split_source(self.value)[0]) if isinstance(self.value, str) else self.value.origin


def _numbers(degrees: tuple[float, ...]) -> str:
    return ",".join(f"{value:.6f}" for value in degrees)


@dataclass
class Reader:
    algorithm: QgsProcessingAlgorithm
    values: dict[str, Any]
    context: QgsProcessingContext

    def words(self, options: dict[str, Option]) -> list[Word]:
        """`=` and `--` keep a user's text from being read as an option."""
        words, inputs = [], []
        for name, option in options.items():
            if option.name == "inputs":
                inputs = [Word("--"), *map(Word, self._values(name, option))]
            elif option.kind == "switch":
                on = self.algorithm.parameterAsBoolean(self.values, name, self.context)
                if on != option.default:
                    words.append(Word(option.flag if on else f"--no-{option.flag[2:]}"))
            elif option.kind == "rows":
                words += self._rows(name, option)
            elif option.kind != "login":
                words += [Word(value, f"{option.flag}=") for value in self._values(name, option)]
        return words + inputs

    def _rows(self, name: str, option: Option) -> list[Word]:
        matrix, width = self.algorithm.parameterAsMatrix(self.values, name, self.context), len(option.takes)
        cells = iter(str(cell or "") for cell in matrix)
        rows = [row for row in zip(*[cells] * width) if row[0]]
        if option.name != "column":
            return [Word(text) for row in rows for text in (option.flag, *row)]
        texts = [f"{role}={column}" for role, column, _ in rows]
        texts += [f"{role}.unit={unit}" for role, _, unit in rows if unit]
        return [Word(text, f"{option.flag}=") for text in texts]

    def _values(self, name: str, option: Option) -> list[str | Features]:
        """One for each time that the option is given."""
        value, at = self.values.get(name), (self.values, name, self.context)
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        if getattr(value, "isNull", lambda: value is None or value == "")():
            value = option.offered
        if value is None or value == [] or (option.kind == "choice" and value == UNSET):
            return []
        if option.kind == "data":
            return [data_of(each, self.context) for each in (value if type(value) is list else [value])]
        if option.kind == "polygons":
            return [features_of(value, self.context)]
        if option.kind in ("extent", "box"):
            box, crs = self.algorithm.parameterAsExtent(*at), self.algorithm.parameterAsExtentCrs(*at)
            if box.isNull():
                return []
            is_shape = option.kind == "extent"
            return [outline(box, crs, self.context) if is_shape else _numbers(box_in_degrees(box, crs))]
        if option.kind == "point":
            point, crs = self.algorithm.parameterAsPoint(*at), self.algorithm.parameterAsPointCrs(*at)
            return [_numbers(point_in_degrees(point, crs))]
        if option.kind == "date":
            day = self.algorithm.parameterAsDateTime(*at).date()
            if not day.isValid():
                raise QgsProcessingException(tr("{} is not a date like 2024-03-15.").format(value))
            return [day.toString(Qt.DateFormat.ISODate)]
        if option.kind in ("whole", "number"):
            return [f"{self.algorithm.parameterAsDouble(*at):.12g}"]
        several = option.kind == "choice" and option.many
        texts = self.algorithm.parameterAsEnumStrings(*at) if several else [str(value)]
        return [model_argument(text) if option.takes else text for text in texts]  # a model takes a task
