"""Stations, each with the best that it has on each issue date: readings, other depths or the weather."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError, name_some
from ...common.limits import LONGEST_FORECAST_DAYS, MIN_HISTORY_DAYS
from ...common.quantities import Quantity
from ..core.calendar import day_range
from ..core.faults import OF_THE_SENSOR
from ..core.history import History, Opened, Source
from ..core.progress import Log
from ..core.scratch import Cube
from ..core.window import Area, Window
from ..read.stations.source import StationSource
from .conducted import Conducted
from .derived import Derived, Unmeasured, by_site
from .from_weather import FROM_WEATHER, PULLED, FromWeather, SpareWeather

MEASURED, NONE = "measured", -1


class _State(NamedTuple):
    """Of a history, over (day, station)."""

    read: np.ndarray  # it has had a value
    enough: np.ndarray  # it has had enough of them, and mostly on days in a row
    possible: np.ndarray  # a model would forecast from it
    faulty: np.ndarray  # it has no start because of its sensor


def _lately(marked: np.ndarray, days: int) -> np.ndarray:
    """Marked on the day, or on one of so many before it."""
    found = marked.copy()
    for back in range(1, days + 1):
        found[back:] |= marked[:-back]
    return found


def _state(history: History, stale_days: int) -> _State:
    known = np.isfinite(by_site(history.soil, history.soil.window))
    count, running = known.cumsum(axis=0, dtype=np.int32), known & np.pad(known, ((1, 0), (0, 0)))[:-1]
    recent, faulty = _lately(known, stale_days), np.zeros_like(known)
    if history.checks:
        barred = np.isinf(history.checks.doubts[..., 0])
        faulty = barred | (
            ~recent & _lately(np.isin(history.checks.faults[..., 0], OF_THE_SENSOR), stale_days)
        )
    many, daily = count >= MIN_HISTORY_DAYS, 2 * running.cumsum(axis=0, dtype=np.int32) >= count - 1
    return _State(count > 0, many & daily, many & recent & ~faulty, faulty)


class Patchwork(Unmeasured):
    """`stations` are the readings nearest to the wanted depth. What follows `first` opens only if needed."""

    def __init__(
        self,
        stations: StationSource,
        area: Area,
        first: Source,
        conducted: Callable[[], Conducted | None],
        weather: SpareWeather,
        *,
        until: np.datetime64 | None,
    ) -> None:
        super().__init__(stations)
        self._stations, self._area, self._first, self._weather = stations, area, first, weather
        self._conducted = conducted
        self._until, self._everyone = until, Window.whole(stations.places.shape)
        self.readings = None if isinstance(first, Derived) else first
        self._days = day_range(self.first_day, stations.tables.days[-1] + self.stale_days + 1)
        self._states: dict[int, _State] = {}
        self.basis = np.full(area.window.size, "", object)  # of each station's latest forecast

    def _sources(self) -> Iterator[Source]:
        yield self._first
        if self.readings and (conducted := self._conducted()):
            yield conducted
        if self._weather.source:
            yield self._weather.source

    def _of(self, source: Source) -> _State:
        if id(source) not in self._states:
            shown = source.air if isinstance(source, FromWeather) else source
            shown = shown.plain() if isinstance(shown, Conducted) else shown
            found = _state(shown.load(self._days, self._days[-1], self._everyone, Log()), self.stale_days)
            if isinstance(source, Conducted | FromWeather):
                levels = [
                    self._of(level) for level in filter(None, (*source.others.values(), source.readings))
                ]
                read = np.any([each.read for each in levels], axis=0)
                found = found._replace(read=np.broadcast_to(read, found.read.shape))
                if isinstance(source, Conducted):  # others' faults count only where it has no own sensor
                    derived = ~self._of(source.readings).read if source.readings else True
                    faulty = np.any([each.faulty for each in levels], axis=0)
                    found = found._replace(faulty=derived & ~found.possible & faulty)
            self._states[id(source)] = found
        return self._states[id(source)]

    def _rows(self, issues: np.ndarray) -> np.ndarray:
        return (issues - self.first_day).astype(int).clip(0, len(self._days) - 1)

    def _choice(self, issues: np.ndarray, area: Area) -> np.ndarray:
        """(issue date, station): the position among the sources. A faulty sensor gets no stand-in."""
        at, inside = self._rows(issues), np.zeros(self._everyone.shape, bool)
        inside[area.window.slices] = area.inside
        choice = np.full((len(at), len(inside)), NONE, np.int8)
        waiting = np.tile(inside[:, 0], (len(at), 1))
        for number, source in enumerate(self._sources()):
            state = self._of(source)
            choice[waiting & state.possible[at] & state.enough[at]] = number
            waiting &= (choice == NONE) & ~state.faulty[at]
            if not waiting.any():
                break
        if self.readings:  # sparse ones, with nothing better
            choice[waiting & self._of(self.readings).possible[at]] = 0
        return choice

    def _daily(self) -> Iterator[Source]:
        """What sets the dates, for each source that is a daily series somewhere."""
        end = None if self._until is None else self._rows(np.array([self._until]))[0] + 1
        for source in self._sources():
            levels = list(source.others.values()) if isinstance(source, Conducted) else [source]
            levels.sort(
                key=lambda level: level.quantity(self.first_day) != self._stations.quantity(self.first_day)
            )
            yield from (level for level in levels if self._of(level).enough[:end].any())

    def quantity(self, issue: np.datetime64) -> Quantity:
        return self._first.quantity(issue)

    def issue_days(self) -> np.ndarray:
        """A series with no day after its first forecast leaves nothing to backtest, so the next one's."""
        long = (days for each in self._daily() if len(days := each.issue_days()) > MIN_HISTORY_DAYS)
        return next(long, self._stations.issue_days())

    def stand_in_days(self) -> np.ndarray:
        """Those on which there are forecasts, but none from the first source."""
        choice = self._choice(days := self._stations.tables.days, self._area)
        return days[(choice > 0).any(axis=1) & ~(choice == 0).any(axis=1)]

    def last_day(self) -> np.datetime64:
        """That of the last reading, if a forecast can be scored against it."""
        days = self.issue_days()
        scored = days[days <= self.readings.last_day()] if self.readings else days
        return (scored if len(scored) > MIN_HISTORY_DAYS else days)[-1]

    def usual_issue(self) -> np.datetime64:
        """Weather that runs on for no longer than a forecast does may be one, so it moves no date."""
        usual = next(self._daily(), self._stations).usual_issue()
        if self._stations.tables.days[-1] - usual <= LONGEST_FORECAST_DAYS:
            return usual
        ends = [usual, *(each.usual_issue() for each in self._daily())]
        return next(end for end in ends if max(ends) - end <= LONGEST_FORECAST_DAYS)

    def check_issue(self, issue: np.datetime64, log: Log) -> None:
        (choice,) = self._choice(np.array([issue]), self._area)
        try:
            self._stations.check_issue(issue, log, choice > (0 if self.readings else NONE))
        except InputError as error:
            raise InputError(error.args[0] + self._weather.problem) from None

    def parts(self, issues: np.ndarray, area: Area, log: Log) -> Iterator[tuple[Opened, np.ndarray]]:
        """What to forecast, with the positions of its issue dates. Later parts fill what the first leaves."""
        choice = self._choice(issues, area)
        self._describe(choice, issues, area, log)
        for number, source in zip(range(choice.max(initial=0) + 1), self._sources(), strict=False):
            chosen = choice == number
            groups: dict[bytes, list[int]] = defaultdict(list)
            # The first may run on all dates where it gives nothing on those that another serves.
            whole = ~(self._of(source).possible[self._rows(issues)] & ~chosen).any(axis=0) & (number == 0)
            for station in np.flatnonzero(chosen.any(axis=0)).tolist():
                groups[(chosen[:, station] | whole[station]).tobytes()].append(station)
            if groups and isinstance(source, Derived):
                source = source.only(chosen.any(axis=0)[:, None])
                source.load(issues[-1:], issues[-1], area.window, log.part(0, 0.1))  # once for all groups
            for dates, stations in groups.items():
                inside = np.isin(np.arange(choice.shape[1]), stations)[:, None]
                yield Opened(source, Area.of(inside)), np.flatnonzero(np.frombuffer(dates, bool))

    def _describe(self, choice: np.ndarray, issues: np.ndarray, area: Area, log: Log) -> None:
        ids, marks = np.array(self.places.ids), dict[str, np.ndarray]()
        for number, source in zip(range(choice.max(initial=0) + 1), self._sources(), strict=False):
            chosen = choice == number
            if isinstance(source, FromWeather):
                read = self._of(source).read[self._rows(issues)]
                marks |= {PULLED: chosen & read, FROM_WEATHER: chosen & ~read}
            else:
                marks[source.tags[0] if source.tags else MEASURED] = chosen
        marks = {words: chosen for words, chosen in marks.items() if chosen.any()}
        self.basis = np.full(area.window.size, "", object)
        self.tags = tuple(f"{'partly ' * (len(marks) > 1)}{words}" for words in marks if words != MEASURED)
        for words, chosen in marks.items():
            self.basis[chosen[-1, area.window.slices[0]]] = words
            if words != MEASURED and (which := ids[chosen.any(axis=0)].tolist()):
                when = f" for {chosen.sum():,} forecast(s)" if len(issues) > 1 else ""
                log.note(
                    f"{len(which):,} station(s) have no current daily series at this depth{when}. Their "
                    f"soil is {words}, and its error is added: {name_some(which, 20)}."
                )

    def load(
        self, days: np.ndarray, issue: np.datetime64, window: Window, log: Log, *, air: bool = False
    ) -> History:
        """Each station's history as it stood on the issue date. Later days are the first source's alone."""
        history = self._first.load(days, issue, window, log, air=air)
        (choice,) = self._choice(np.array([issue]), Area(window, np.ones(window.shape, bool)))
        soil = history.soil.read(window)
        for number, source in zip(range(choice.max(initial=0) + 1), self._sources(), strict=False):
            if number and isinstance(source, Derived) and (chosen := choice == number).any():
                here = chosen[window.slices[0]]
                soil[:, here] = source.only(chosen[:, None]).best(days, issue, window)[:, here]
        return History(days, Cube(self.scratch, window, [soil]), history.air, checks=history.checks)
