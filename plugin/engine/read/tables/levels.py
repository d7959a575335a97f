"""A column that gives each row's depth."""

import numpy as np
import pandas as pd

from ....common.errors import Answer, ChoiceError, InputError, hint
from ....common.quantities import Depth
from ...core.progress import Log
from .cells import distinct
from .columns import Columns
from .depths import CENTIMETRES, bare_depth, length_unit, stated_depth

_NO_DEPTH = r"-9{2,}(\.\d+)?"


def depth_question(what: str, *more: Answer) -> ChoiceError:
    answers = [Answer(f"Depths in {unit}", "column", f"depth.unit={unit}") for unit in CENTIMETRES]
    return ChoiceError(
        f"{what} State the unit of the depths{hint('column', 'depth.unit=cm')}.", {}, [*answers, *more]
    )


def row_depths(columns: Columns, counted: np.ndarray, log: Log) -> tuple[np.ndarray, list[Depth | None]]:
    """Each row's position among the depths. Only the `counted` rows need one."""
    table, name = columns.table, columns.roles["depth"]
    codes, texts = distinct(table.frame[name])
    if "depth_to" in columns.roles:
        lower, ends = distinct(table.frame[columns.roles["depth_to"]])
        codes, pairs = pd.factorize(codes % len(texts) * len(ends) + lower % len(ends))
        texts = pd.Series([f"{texts[each // len(ends)]} to {ends[each % len(ends)]}" for each in pairs])
        texts = texts.str.replace("^ to | to $", "", regex=True)
    texts = texts.mask(texts.str.fullmatch(_NO_DEPTH) | ~texts.index.isin(pd.unique(codes[counted])), "")
    texts = texts.mask(texts.str.casefold() == "surface", "0 cm")
    unit = columns.corrections.units.get("depth") or length_unit(table.described(name))
    unitless = [text for text in texts if bare_depth(text, "cm") and not unit]
    if len({bare_depth(text, "m") for text in unitless}) > 1:
        raise depth_question(f"{name} in {table.name} has no unit.")
    if unitless and not columns.corrections.depth:
        log.note(f"{name} has no unit, so the depth is unknown. State it{hint('column', 'depth.unit=cm')}.")
    depths = [stated_depth(text) or (bare_depth(text, unit) if unit else None) for text in texts]
    worded = {text.casefold() for text, depth in zip(texts, depths, strict=True) if text and not depth}
    if len(worded - set(unitless)) > 1:
        raise InputError(f"{name} in {table.name} holds words, not depths. Write them like 5 cm.")
    if len({text[0] in "-−" for text, depth in zip(texts, depths, strict=True) if depth and depth[1]}) > 1:
        raise InputError(
            f"{name} in {table.name} is both positive and negative. Keep only the rows from below the ground."
        )
    kinds = {depth: number for number, depth in enumerate(dict.fromkeys(depths))}
    return np.array([kinds[depth] for depth in depths])[codes], list(kinds)
