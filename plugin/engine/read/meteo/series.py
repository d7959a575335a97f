"""An area's past and ECMWF's forecast for it, as one series without a step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....common.quantities import ERA5_LEVELS
from ...core.calendar import day_range
from ...core.guidance import DRIVERS, rehearsed_from
from ...core.progress import Log
from .days import Ask, Daily, Sites, local_day, read_days, variables_of
from .filling import SHARED_DAYS, TEMPERATURES, Filling
from .forecasters import STEPS, Forecaster, forecasters, past_runs, states_of, today_in
from .service import ERA5, IFS, IFS025, LAND, TITLES, Service, ServiceError, State

RECENT_DAYS = 30  # on which the forecast's model is shown beside the history, so that its bias is known
RECORD_DAYS = 102  # three months of runs, and the days that the reanalysis lacked before the first
_SKY = ("rs", "precip")  # which ERA5-Land lacks
_USUALLY_LATE_DAYS = 10
_SHORT_DAYS = 2
_TRIES = 3


@dataclass
class Series:
    days: np.ndarray  # up to the issue date
    history: Daily
    doubts: Daily  # of each soil layer
    settled: np.datetime64  # the reanalysis's last day
    forecaster: Forecaster
    run_days: np.ndarray
    # Over (run day, step, site), in the history's terms. Step 0 is that day as it was known the next morning.
    said: Daily
    said_doubts: Daily  # of the soil's step 0, over (run day but the last, site)


def fetch_series(service: Service, sites: Sites, layers: Sequence[str], log: Log, *, record: bool) -> Series:
    """The sites share a zone. It starts over if a new run comes meanwhile, so as not to mix the two."""
    states = states_of(service, (LAND, ERA5, IFS, IFS025))
    for _ in range(_TRIES):
        trial = log.muted()
        series = _Fetching(service, states, sites, [*layers, *DRIVERS], trial).series(record=record)
        model = series.forecaster.model
        if (state := service.state(model)) is None or state.run == states[model].run:
            break
        states[model] = state
    log.take(trial)
    return series


class _Fetching:
    def __init__(
        self, service: Service, states: dict[str, State], sites: Sites, names: list[str], log: Log
    ) -> None:
        self._service, self._states, self._sites, self._names, self._log = service, states, sites, names, log
        self._zone, self._forecasters = int(sites.zone[0]), forecasters(service, states, log)

    @property
    def _issue(self) -> np.datetime64:
        """Yesterday, unless the model is late."""
        analysed = self._forecasters[0].analysed(self._zone)
        return analysed - int(analysed >= today_in(self._zone))

    def _read(self, ask: Ask) -> Daily:
        return read_days(self._service, [ask], self._sites, Log())[0]

    def series(self, *, record: bool) -> Series:
        last = local_day(max(each.run for each in self._forecasters), self._zone) + STEPS - 1
        days, recent = day_range(rehearsed_from(self._issue), last), RECORD_DAYS if record else RECENT_DAYS
        self._service.allow(
            len(self._sites.zone), len(days) + record * recent * STEPS, len(variables_of(self._names))
        )
        since = self._issue - SHARED_DAYS - _USUALLY_LATE_DAYS - record * recent
        tail = Ask(self._forecasters[0].model, self._names, days[days >= since])
        filling, ahead = self._reanalyses(days, tail, self._log.part(0, 0.4 if record else 1))
        settled = filling.last_day(self._names[0])
        if settled - SHARED_DAYS < since:
            ahead = self._read(tail := tail._replace(days=days[days >= settled - SHARED_DAYS]))
        tail, ahead = self._longest(tail, ahead)
        self._go_on(filling, tail, ahead, settled)

        forecaster, past = self._forecasters[0], days <= self._issue
        run_days = day_range(self._issue - recent, local_day(forecaster.run, self._zone))
        said, said_doubts = self._as_they_came(filling, tail, ahead, run_days[:-1], settled, record=record)
        for name, values in filling.values.items():
            said[name][run_days[:-1] >= self._issue, 0] = values[
                (days >= self._issue) & (days < run_days[-1])
            ]
            said[name] = np.concatenate([said[name], values[None, days >= run_days[-1]][:, :STEPS]])
        history, doubts = ({n: v[past] for n, v in each.items()} for each in (filling.values, filling.doubts))
        return Series(days[past], history, doubts, settled, forecaster, run_days, said, said_doubts)

    def _reanalyses(self, days: np.ndarray, tail: Ask, log: Log) -> tuple[Filling, Daily]:
        """Up to the issue date. The forecast's model is read meanwhile."""
        wanted = {LAND: [name for name in self._names if name not in _SKY], ERA5: list(_SKY)}
        asks = [
            Ask(model, wanted[model], days[days <= self._issue]) for model in wanted if model in self._states
        ]
        ahead, *past = read_days(self._service, [tail, *asks], self._sites, log)
        values = {
            name: np.full((len(days), len(self._sites.zone)), np.nan, np.float32) for name in self._names
        }
        for name, found in (item for daily in past for item in daily.items()):
            values[name][: len(found)] = found
        land = np.isfinite(values[self._names[0]]).any(axis=0)
        filling = Filling(days, values, np.logical_or(land, not land.any()))
        if ERA5 in self._states:
            names = [name for name in self._names if name in TEMPERATURES]
            self._fill_from(filling, ERA5, names, self._issue - _USUALLY_LATE_DAYS)
        return filling, ahead

    def _fill_from(self, filling: Filling, model: str, names: list[str], until: np.datetime64) -> None:
        if ask := filling.ask_for(model, names, until):
            self._note_filled(filling.fill(ask, self._read(ask)), model)

    def _note_filled(self, days: np.ndarray, model: str) -> None:
        if len(days):
            span = (
                f"on {days[0]}" if len(days) == 1 else f"on {len(days):,} days from {days[0]} to {days[-1]}"
            )
            self._log.note(f"The usual model lacks values {span}, so {TITLES[model]} stands in there.")

    def _longest(self, tail: Ask, ahead: Daily) -> tuple[Ask, Daily]:
        """A model's files may stop short of its newest run, as when its uploads are paused."""
        promised = np.searchsorted(tail.days, self._forecasters[0].reach(self._zone), "right")
        if len(self._forecasters) > 1 and _days_reached(ahead) <= promised - _SHORT_DAYS:
            other = self._read(second := tail._replace(model=self._forecasters[1].model))
            if _days_reached(other) >= _days_reached(ahead) + _SHORT_DAYS:
                self._log.note(
                    f"The files of {TITLES[tail.model]} stop short, so {TITLES[second.model]} stands in."
                )
                del self._forecasters[0]
                return second, other
        return tail, ahead

    def _go_on(self, filling: Filling, tail: Ask, ahead: Daily, settled: np.datetime64) -> None:
        """From the reanalysis's end to the forecast's."""
        self._fill_from(filling, tail.model, self._names, min(tail.days[0] + SHARED_DAYS, settled) - 1)
        filled = filling.fill(tail, ahead)
        self._note_filled(
            filled[(filled <= settled) | (settled < self._issue - _USUALLY_LATE_DAYS)], tail.model
        )
        reach = self._forecasters[0].reach(self._zone)
        for each in self._forecasters[1:]:
            self._fill_from(filling, each.model, self._names, reach)
        at = int(np.searchsorted(filling.days, self._issue))
        lacking = [
            what
            for what, values in (
                (f"soil temperature for {self._issue}", filling.values[self._names[0]][at]),
                ("weather forecast", filling.values["tmean"][at + 1 :]),
            )
            if not np.isfinite(values).any()
        ]
        if lacking:
            raise ServiceError(f"For this area, {self._service.title} has no {lacking[0]}. Try again later.")

    def _as_they_came(
        self,
        filling: Filling,
        tail: Ask,
        ahead: Daily,
        days: np.ndarray,
        settled: np.datetime64,
        *,
        record: bool,
    ) -> tuple[Daily, Daily]:
        """The model's word on each of `days` and, for a record, on those after it; and the soil's doubts.

        Its offset is the one that was known then, with the reanalysis as late as it is now.
        """
        at, late = np.searchsorted(tail.days, days), int((self._issue - settled).astype(int))
        said = {
            name: np.full((len(days), STEPS, len(self._sites.zone)), np.nan, np.float32) for name in ahead
        }
        if record:
            runs = past_runs(
                self._service, tail.model, self._names, self._sites, days, log=self._log.part(0.4, 1)
            )
        for name, values in said.items():
            values[:, 0], values[:, 1:] = ahead[name][at], runs[name] if record else np.nan
            values[..., ~filling.land] = np.nan
            for step in range(STEPS if record else 1) if name in TEMPERATURES else ():
                values[:, step] -= filling.joins[tail.model, name].offset(at - late, at + step)[0]
        layers = [name for name in said if name in ERA5_LEVELS]
        return said, {name: filling.joins[tail.model, name].offset(at - late, at)[1] for name in layers}


def _days_reached(daily: Daily) -> int:
    """Counted to the last on which any site has the air and the top soil."""
    known = np.isfinite(daily["tmean"] + daily["stl1"]).any(axis=1)
    return int(np.flatnonzero(known).max(initial=-1)) + 1
