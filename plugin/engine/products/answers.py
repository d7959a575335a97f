"""One rule's answers for cells, stations or fields: its dates, and each day's chances."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..core.parallel import on_threads
from ..core.progress import Log
from ..core.scratch import require_room
from ..core.window import Window
from .chances import NOT_WITHIN, Prospect, first_start, spell_chances
from .earlier_years import with_earlier_years
from .fields import field_means, touched
from .first_dates import FirstDates, first_dates, season
from .outlook import Outlook
from .past_years import Past, normal_days, usual_dates
from .rollout import Rollout
from .rules import Rule

Found = dict[str, np.ndarray]  # by name, over (site,) or (lead, site), in °C and per cent
# `waits` marks a site that is told of the coming season, and `rough` one that has no normal.
_BY_SITE = (*FirstDates._fields, "confident_date", "usual_date", "latest", "waits", "rough")
_PIECE_VALUES, _PIECE_SITES = 4_000_000, 2_000


class Asked(NamedTuple):
    """Sites that share a rule."""

    rule: Rule
    ahead: Prospect
    cells: np.ndarray  # for each, the flat position of the place whose past stands for its own


def _confident(rule: Rule, ahead: Prospect, first: np.ndarray) -> np.ndarray:
    """`first` is the lead on which each site's season opens."""
    if rule.days > len(ahead.forecast):
        return np.full(len(first), NOT_WITHIN)
    above = ahead.mixture.chance_above(rule.threshold - ahead.forecast)
    chances = spell_chances(1 - above if rule.below else above, ahead.ties, rule.days)
    chances *= np.arange(1, len(chances) + 1)[:, None] >= first
    return first_start(chances, rule.holds(ahead.latest) & (first == 0), rule.confidence)


def daily(rule: Rule, ahead: Prospect, normal: np.ndarray) -> Found:
    forecast, mixture = ahead.forecast, ahead.mixture
    above, thawed = (100 * mixture.chance_above(level - forecast) for level in (rule.threshold, 0))
    return {
        "chance_above": above,
        "chance_below": 100 - above,
        "chance_frozen": 100 - thawed,
        "degree_days": np.cumsum(mixture.excess(rule.base - forecast), axis=0),
        "departure": forecast - normal,
        "forecast": forecast,
        "error": mixture.error,
    }


class Answers:
    """From one forecast, and the years before it."""

    def __init__(self, rollout: Rollout, outlook: Outlook, by: int) -> None:
        self._rollout, self._outlook, self._by = rollout, outlook, by
        self.ahead = outlook.prospect()
        self.known = np.isfinite(outlook.forecast[0])
        self.normal = np.full_like(self.ahead.forecast, np.nan)  # once it is asked for

    def of_places(self, rule: Rule) -> Asked:
        return Asked(rule, self.ahead, np.where(self.known.ravel(), np.arange(self.known.size), -1))

    def of_fields(self, rule: Rule, weights: sparse.csr_array) -> Asked:
        """A field's forecast is the mean of its cells', and its past is its main cell's."""
        main = np.where(weights.sum(axis=1) > 0, weights.argmax(axis=1), -1)
        cells, own = touched(weights)
        return Asked(rule, self.ahead.at(cells).through(partial(field_means, own)), main)

    def daily_by_field(self, rule: Rule, weights: sparse.csr_array) -> Found:
        cells, own = touched(weights)
        found = daily(rule, self.ahead.at(cells), self.normal[:, cells])
        return {name: field_means(own, values) for name, values in found.items()}

    def dates(self, asked: list[Asked], log: Log) -> list[Found]:
        """The past is read once for all, piece by piece."""
        source, window = with_earlier_years(self._rollout.source), self._rollout.area.window
        issue, days = self._outlook.issue, normal_days(source, self._outlook.issue)
        require_room(source.scratch, len(days), window)
        cube = source.load(days, issue, window, log.part(0, 0.5)).soil
        offset = np.broadcast_to(self._outlook.offset, window.shape)
        found = [{name: np.full(len(each.cells), np.nan, np.float32) for name in _BY_SITE} for each in asked]
        positions = np.arange(window.size).reshape(window.shape)

        def work(piece: Window) -> None:
            at = piece.within(window).slices
            if not (known := self.known[at]).any():
                return
            cells, soil = positions[at][known], (cube.read(piece) + offset[at])[:, known]
            past = Past.of(soil, days, source.places.part(piece).lon_lat()[1][known])
            self.normal[:, cells] = past.normal(self._outlook.dates)
            for (rule, ahead, own), whole in zip(asked, found, strict=True):
                for sites in _in_pieces(own, cells, size):
                    rows, some = np.searchsorted(cells, own[sites]), ahead.at(sites)
                    first = season(rule, theirs := past.at(rows), issue)[0]
                    dates = first_dates(rule, some, theirs, issue, self._by)
                    usual = usual_dates(soil[:, rows], days, theirs.south, rule)
                    rest = _confident(rule, some, first), usual, some.latest, first > 0, theirs.rough
                    for name, values in zip(_BY_SITE, (*dates, *rest), strict=True):
                        whole[name][sites] = values

        pieces = window.pieces(size := min(_PIECE_SITES, _PIECE_VALUES // len(days)))
        for done, _ in enumerate(on_threads(work, pieces, self._rollout.threads), 1):
            log.progress(0.5 + 0.5 * done / len(pieces), "Going on by past years")
        return found


def _in_pieces(own: np.ndarray, cells: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """The sites whose `own` cell is among these."""
    sites = np.flatnonzero((own >= cells[0]) & (own <= cells[-1]))
    sites = sites[np.isin(own[sites], cells)]
    yield from (sites[start : start + size] for start in range(0, len(sites), size))
