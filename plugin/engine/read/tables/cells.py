"""Numbers and labels from cells, however they were typed."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, islice
from typing import Literal

import numpy as np
import pandas as pd

from ....common.errors import InputError

MISSING_CODES = (
    *(-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -6999, -7999),
    *(999.9, 9999, 9999.9, 99999),
)
_NUMBER = re.compile(r"([-+]?[\d.,]*\d[.,]?(?:e[-+]?\d+)?)\s*(?:%|°\s?[cf]?|[ck])?", re.I)
_VALUE = re.compile(r"[-+−]?(?:[\d.,][\d.,:/ TZ+-]*)?\d[Z.]?", re.I)
_DATE = re.compile(
    r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?, \d{4}"
    r"|(19|20)\d\d(0\d|1[0-2])[0-3]\d(\d\d){0,3})([T ,_]+\d[\d:.+ -]*[a-z. ]{0,6})?",
    re.I,
)
_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


def looks_like_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def looks_like_value(cell: str) -> bool:
    """A number or a date, as opposed to a name."""
    return bool(_VALUE.fullmatch(cell)) or looks_like_date(cell)


def cell_text(value: object, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    text = unicodedata.normalize(form, text).replace("\0", " ").replace("\u200b", " ")
    return " ".join(text.split()).strip(" '")


def first_cells(column: pd.Series, count: int = 200) -> list[str]:
    """What the first rows hold, each text once. Later rows must not change how a column is read."""
    return [text for text in distinct(column.head(count))[1] if text]


def distinct(column: pd.Series, form: Literal["NFC", "NFKC"] = "NFC") -> tuple[np.ndarray, pd.Series]:
    """Each row's code, and the text that codes stand for. Blank cells have the last code, and ''."""
    codes, values = pd.factorize(column)
    return codes, pd.Series([*(cell_text(value, form) for value in values.tolist()), ""], dtype=object)


def labels(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the column's names, or -1. Case and a last full stop make no difference."""
    codes, texts = distinct(column)
    merged, _ = pd.factorize(texts.str.normalize("NFKC").str.casefold().str.rstrip(".").replace("", None))
    return merged[codes], texts[merged >= 0].groupby(merged[merged >= 0]).first().tolist()


def numbers(column: pd.Series, table: str, separator: str = "") -> np.ndarray:
    """NaN for blanks and words, such as NA or *. Other unreadable cells count as missing codes."""
    if column.dtype.kind in "fiub":
        return column.to_numpy(np.float64, na_value=np.nan)
    codes, texts = distinct(column, "NFKC")
    meant = texts.str.contains(r"\d").to_numpy()
    texts = texts.str.replace("[−–]", "-", regex=True).str.replace(r"(?<=\d)[ '’](?=\d{3})", "", regex=True)
    texts = texts.str.replace(r"^\((.*)\)$|^(.*\d)-$", lambda found: f"-{found[1] or found[2]}", regex=True)
    texts = texts.map(lambda text: found[1] if (found := _NUMBER.fullmatch(text)) else "")
    commas = texts[texts.str.contains(",")]
    if len(commas):
        # A mark is the decimal one where it stands last, and not as in 1,234, which could be either.
        plain = texts[~texts.str.fullmatch(_GROUPS.pattern)].str.extract(r"([.,])\d*(?:[eE].*)?$")[0].dropna()
        marks = set(plain) or ({","} if separator == ";" else set())
        if not marks:
            line = column.index[np.argmax(codes == commas.index[0])]
            raise InputError(
                f"{commas.iloc[0]} in {column.name}, line {line} of {table}, has a decimal or a "
                "thousands comma. Write it with a point, or with neither."
            )
        if marks == {","}:
            texts = texts.str.replace(".", "").str.replace(",", ".")
        elif marks == {"."}:
            texts = texts.str.replace(",", "")
        else:  # typed by hand, now one way and now the other
            texts = texts.str.replace(r"[.,](?=.*[.,])", "", regex=True).str.replace(",", ".")
    values = pd.to_numeric(texts, errors="coerce").to_numpy(np.float64)
    return np.where(np.isnan(values) & meant, -np.inf, values)[codes]


def first_values(blocks: Iterable[np.ndarray], count: int) -> np.ndarray:
    """Takes no more blocks than it needs."""
    return np.array(list(islice(chain.from_iterable(blocks), count)))


def is_missing_code(values: np.ndarray) -> np.ndarray:
    return np.isin(values, MISSING_CODES) | (np.abs(values) > 2e9)
