"""How a job and its options are described, and how an option's value is checked."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any, ClassVar, NamedTuple, TypeVar

from ..common.errors import InputError, hint

J = TypeVar("J", bound="Job")


def tr(text: str) -> str:
    """Marks text for translation. The QGIS half translates it when it is shown."""
    return text


@dataclass(frozen=True)
class Option:
    kind: str  # data, polygons, area, model, text, names, rows, date, whole, number, choice or switch
    label: str
    help: str = ""
    default: Any = None
    empty: str = ""  # what happens when nothing is given
    required: bool = False
    many: bool = False
    limits: tuple[float, float] = (0, 0)  # of a number
    choices: Mapping[Any, str] = field(default_factory=dict)  # with their labels; a number may be any other
    # Data: "grid", "table" or "folder". An area: "points" too. A model: its task. Rows: their columns.
    takes: tuple[str, ...] = ()
    measure: str = ""  # "temperature", if it is typed in the unit that results are shown in
    expert: bool = False
    forget: bool = False  # it describes one input, so the panel must not carry it to the next run
    offered: Any = None  # what QGIS starts with, where that is not the default
    spelling: str = ""  # of its flag and parameter, where that is not its name
    name: str = ""

    @property
    def flag(self) -> str:
        return "--" + (self.spelling or self.name).replace("_", "-")

    @property
    def parameter(self) -> str:
        """Its name in Processing."""
        return (self.spelling or {"inputs": "input", "column": "columns"}.get(self.name, self.name)).upper()

    def checked(self, value: Any) -> Any:
        """From a command line's text or a Python value. An option that takes many gives a tuple."""
        if value is None or (isinstance(value, str) and not (value or self.many)):
            value = self.default
        if value is None or not self.many:
            return None if value is None else self._one(value)
        values = value if isinstance(value, (list, tuple)) else [value]
        if self.kind == "names":
            return tuple(filter(None, (name.strip() for text in values for name in str(text).split(","))))
        return tuple(map(self._one, values))

    def _one(self, value: Any) -> Any:
        low, high = self.limits
        with suppress(ValueError, TypeError, OverflowError, StopIteration):
            if self.kind == "date":
                text = value.strip() if isinstance(value, str) else str(getattr(value, "values", value))[:10]
                return date.fromisoformat(text).isoformat()
            if self.kind == "choice":
                return next(choice for choice in self.choices if str(choice).lower() == str(value).lower())
            if self.kind not in ("whole", "number"):
                is_text = self.kind in ("text", "model") or self.name == "column"
                return str(value) if is_text or isinstance(value, os.PathLike) else value
            if low <= float(value) <= high and (self.kind == "number" or float(value).is_integer()):
                return float(value) if self.kind == "number" else int(float(value))
        raise InputError(f"{value} is not {self.allowed}{hint(self.name)}.")

    @property
    def allowed(self) -> str:
        span = "from {:.12g} to {:.12g}".format(*self.limits)
        words = {"date": "a date like 2024-03-15", "choice": f"one of {', '.join(map(str, self.choices))}"}
        return (words | {"whole": f"a whole number {span}", "number": f"a number {span}"}).get(self.kind, "")

    @property
    def placeholder(self) -> str | tuple[str, ...]:
        """What stands for its value on a command line."""
        if self.name == "also":
            return tuple(column.upper() for column in self.takes)
        words = {"data": "FILE", "polygons": "FILE", "whole": "N", "number": "X", "rows": "ROLE=NAME"}
        return words.get(self.kind, self.kind.upper())

    @property
    def explanation(self) -> str:
        """For a command's help, a docstring and the docs."""
        default = "on" if self.default is True else str(self.default).removesuffix(".0")
        usual = self.empty or (default if self.default or self.kind == "whole" else "")
        values = {"date": "", "model": "a bundled name or an .onnx file"}.get(self.kind, self.allowed)
        if self.kind == "choice":
            values = "one of " + ", ".join(f"{value} ({label})" for value, label in self.choices.items())
        lines = [self.label, self.help, values]
        lines += ["may be repeated" if self.many else "", usual and f"default: {usual}"]
        text = " ".join(f"{line[0].upper()}{line[1:].rstrip('.')}." for line in lines if line)
        return text.replace("?.", "?")


def option(kind: str, label: str, help: str = "", **facts: Any) -> Any:
    """A field of a job."""
    default = () if facts.get("many") else False if kind == "switch" else None
    facts.setdefault("default", default)
    described = Option(kind, label, help, **facts)
    return field(default=described.default, metadata={"option": described})


class Destination(NamedTuple):
    """A result that Processing can be asked to put somewhere."""

    parameter: str
    label: str
    file: str
    usual: bool = True
    instead: str = ""  # the file that some runs write in its place


@dataclass(frozen=True)
class Algorithm:
    """A job as the Processing toolbox shows it."""

    id: str
    title: str
    help: str
    takes: tuple[str, ...] = ("grid", "table")  # as its input
    destinations: tuple[Destination, ...] = ()
    omits: tuple[str, ...] = ()  # options that mean nothing for such an input
    expert: tuple[str, ...] = ()  # options that are for experts here, though not in other jobs


@dataclass(frozen=True)
class Job:
    """A subclass describes a job, and an instance holds one run's checked options."""

    command: ClassVar[str]
    summary: ClassVar[str]
    section: ClassVar[str]  # of the toolbox
    algorithms: ClassVar[tuple[Algorithm, ...]]
    other_files: ClassVar[tuple[str, ...]] = ()  # that it may write, beside its algorithms' destinations
    reads: ClassVar[str] = "soil"  # or "weather", or "series"
    trains: ClassVar[bool] = False  # and so needs the training extra
    prints: ClassVar[bool] = False  # its result is short enough to read, so it needs no folder

    @classmethod
    def options(cls) -> dict[str, Option]:
        return {each.name: replace(each.metadata["option"], name=each.name) for each in fields(cls)}

    @classmethod
    def borrowed(cls, name: str) -> Any:
        """One of its options, as a field of a job that is not made from it."""
        described = cls.options()[name]
        return field(default=described.default, metadata={"option": described})

    @classmethod
    def files(cls) -> list[str]:
        named = [f for each in cls.algorithms for to in each.destinations for f in (to.file, to.instead) if f]
        return sorted({*named, *cls.other_files})

    def __post_init__(self) -> None:
        for name, described in self.options().items():
            value = described.checked(getattr(self, name))
            if described.required and (value is None or (described.many and not value)):
                raise InputError(f"{described.label} is missing{hint(name)}.")
            object.__setattr__(self, name, value)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.options()}

    @classmethod
    def like(cls: type[J], other: Job) -> J:
        """With the values of the options that it shares with another job."""
        return cls(**{name: value for name, value in other.values().items() if name in cls.options()})
