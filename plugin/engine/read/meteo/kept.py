"""An area's last series, kept for when there is no network."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from .cells import Cells
from .forecasters import Forecaster
from .series import Series
from .store import Store

_FORM = "1"  # one of another form is fetched anew
_DATES = ("days", "settled", "run_days")
_GROUPS = ("history", "doubts", "said", "said_doubts")


class Kept:
    def __init__(self, store: Store, cells: Cells) -> None:
        self._store, self._cells = store, cells

    def _name(self, what: str) -> str:
        return f"today/{self._cells.key}/{what}"

    def has_record(self, source: str) -> bool:
        return bool(self._store.get(self._name(f"record/{source}"), _FORM, [0]))

    def keep_record(self, source: str) -> None:
        self._store.put(self._name(f"record/{source}"), _FORM, {0: b"1"})

    def keep(self, layers: Sequence[str], land: Cells, series: Series) -> None:
        arrays = {f"{group}/{name}": v for group in _GROUPS for name, v in getattr(series, group).items()}
        arrays |= {name: getattr(series, name) for name in _DATES}
        np.savez(file := io.BytesIO(), at=land.at, **series.forecaster._asdict(), **arrays)
        self._store.put(self._name(layers[-1]), _FORM, {0: file.getvalue()})

    def last(self, layers: Sequence[str]) -> tuple[Cells, Series] | None:
        if not (found := self._store.get(self._name(layers[-1]), _FORM, [0])):
            return None
        arrays = np.load(io.BytesIO(found[0]))
        groups: dict[str, Any] = {
            group: {key.split("/")[1]: arrays[key] for key in arrays if key.startswith(f"{group}/")}
            for group in _GROUPS
        }
        forecaster = Forecaster(str(arrays["model"]), arrays["run"][()])
        series = Series(forecaster=forecaster, **groups, **{name: arrays[name][()] for name in _DATES})
        return self._cells._replace(at=arrays["at"]), series
