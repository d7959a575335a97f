"""soil that is not measured: depths left out, and estimates pulled to a few readings"""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
import soilcast
from common import DATA, THREADS, table
from scipy.optimize import minimize
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.models.conduction import SOIL, Soil, conduct
from soilcast.plugin.engine.models.estimator import Estimator, estimate, load_estimator
from soilcast.plugin.engine.models.mixture import Z90
from soilcast.plugin.engine.models.pull import PRIOR, Guess, Prior, pull
from soilcast.plugin.engine.read.stations.weather import StationWeather
from soilcast.plugin.engine.train.estimator_bundle import Course, read_network, with_error_factor
from soilcast.plugin.engine.train.estimator_examples import Network
from soilcast.plugin.engine.train.loop import use_threads

STATIONS = DATA / "stations"
FITTED, TESTED, ALL = slice(0, None, 2), slice(1, None, 2), slice(None)  # of USCRN's and SCAN's stations
LEFT_OUT: list[tuple[tuple[int, ...], int]] = [
    *(((5,), 20), ((5,), 50), ((5, 10, 20), 50)),
    *(((5, 20), 10), ((5, 50), 20), ((10, 20, 50), 5), ((50,), 5)),
]
# A network, its stations, the years of its input, and what is left out.
DEPTH_TESTS: dict[str, tuple[str, slice, tuple[int, int], Sequence[tuple[tuple[int, ...], int]]]] = {
    "USCRN": ("uscrn", TESTED, (2018, 2020), LEFT_OUT),
    "Arizona": ("azmet", ALL, (2019, 2021), [((10,), 50), ((50,), 10)]),
    "Korea": ("kma", ALL, (2020, 2024), [((5,), 100), ((5, 10, 20, 50), 100), ((5, 50), 30), ((5, 10), 0)]),
}
SEEN = ("uscrn", "kma", "open-meteo-bogor")  # by the estimator that is pulled here
PULL_TESTS = {"SCAN": ("scan", TESTED), "towers": ("fluxnet", ALL)}
PULL_TESTS |= {"Ireland": ("met-eireann", ALL), "Arizona": ("azmet", ALL)}
BEFORE, READ, AFTER = 365, 30, 182  # days


def rms(values: Any, axis: int | None = None) -> Any:
    return np.sqrt(np.nanmean(np.square(values), axis))


def _table_of(
    network: Network, stations: slice, years: tuple[int, int], depths: tuple[int, ...]
) -> pd.DataFrame:
    """The checked readings and weather of the stations that have all these depths."""
    days = pd.DatetimeIndex(network.weather.days, name="date")
    kept = (days.year >= years[0]) & (days.year <= years[1])
    places = cast("StationWeather", network.weather).places.frame
    columns = {f"soil_{depth}cm": network.soil[depth] for depth in depths}
    has = np.all([np.isfinite(values[kept]).sum(axis=0) > 365 for values in columns.values()], axis=0)
    at = np.intersect1d(np.flatnonzero(has), np.arange(len(has))[stations])
    columns |= {n: v for n, v in network.weather.measured.items() if n in ("tmean", "tmax", "tmin", "rs")}
    index = pd.MultiIndex.from_product([days[kept], places.index[at].rename("station_id")])
    frame = pd.DataFrame({name: values[kept][:, at].ravel() for name, values in columns.items()}, index)
    return frame.astype(float).round(2).join(places[["lon", "lat"]].rename_axis("station_id"))


def _depth_row(frame: pd.DataFrame, have: tuple[int, ...], depth: int) -> list[str]:
    """Every fifth day of the last year is an issue date. Scores share their cases."""
    name, nearest = f"soil_{depth}cm", f"soil_{min(have, key=lambda each: abs(each - depth))}cm"
    options: dict[str, Any] = {"every": 5, "leads": 10, "threads": THREADS}
    found = soilcast.backtest(frame.drop(columns=name), depth=depth, **options)
    other = soilcast.backtest(frame.drop(columns=name), variable=nearest, **options).forecast
    readings = frame[[name, nearest]].to_xarray()
    came = readings[name].reindex(date=np.unique(found.issue_date + found.lead.astype("m8[D]")))
    came = came.sel(date=found.issue_date + found.lead.astype("m8[D]"))
    then = readings.sel(date=found.issue_date).drop_vars("date")
    misses = [each - came for each in (found.forecast, other, then[nearest], then[name])]
    known = sum(misses[1:], misses[0]).notnull()
    held = ((found.lower <= came) & (came <= found.upper)).where(known)
    cells = [" / ".join(f"{rms(miss.where(known).sel(lead=lead)):.2f}" for lead in (1, 5)) for miss in misses]
    return [str(known.any(["issue_date", "lead"]).sum().item()), *cells, f"{held.mean().item():.0%}"]


def depths(networks: dict[str, Network]) -> None:
    rows = (
        [title, f"{depth} from {', '.join(map(str, have))}", *_depth_row(frame, have, depth)]
        for title, (name, stations, years, cases) in DEPTH_TESTS.items()
        for have, depth in cases
        for frame in [_table_of(networks[name], stations, years, (*have, depth))]
    )
    baselines = ["nearest depth's forecast", "its persistence", "persistence, had it been measured"]
    table(["RMSE at 1 / 5 days", "cm", "stations", "derived", *baselines, "90% interval holds"], rows)


class Trials(NamedTuple):
    """Over (day, trial): a year of weather, a month of readings, and the half year after it."""

    soil: np.ndarray
    guess: Guess
    latitude: np.ndarray
    depth: float

    def pulled(self, every: int, prior: Prior = PRIOR) -> tuple[np.ndarray, np.ndarray]:
        """The half year's misses and expected errors, after a reading every so many days."""
        readings, days = np.full_like(self.soil, np.nan), np.arange(BEFORE + READ - 1, BEFORE - 1, -every)
        readings[days] = self.soil[days]
        found = pull(self.guess, readings, self.latitude, self.depth, prior=prior)
        miss = self.guess.values + found.shift - self.soil
        return miss[-AFTER:], (self.guess.error * np.sqrt(found.left))[-AFTER:]


def _trials(network: Network, stations: slice, estimator: Estimator) -> Trials:
    """For each station's top sensor and each month of the year, the latest start that has its readings."""
    depth, days = min(network.soil), network.weather.days
    found = estimate(estimator.at(depth), network.weather)
    soil, months = network.soil[depth] + 0 * found.estimate, days.astype("datetime64[M]")
    firsts = [day for day in np.flatnonzero(days == months) if BEFORE <= day <= len(days) - READ - AFTER]
    chosen = {}
    for station in np.arange(soil.shape[1])[stations]:
        for first in firsts:
            known = np.isfinite(soil[first : first + READ + AFTER, station])
            if known[:READ].mean() > 0.9 and known[READ:].mean() > 0.8:
                chosen[station, months[first].astype(int) % 12] = first
    at = (
        np.array([*chosen.values()]) + np.arange(-BEFORE, READ + AFTER)[:, None],
        [each for each, _ in chosen],
    )
    guess = Guess._make(each[at] for each in found.guess if each is not None)
    return Trials(soil[at], guess, network.weather.latitude[at[1]], depth)


def _unseeing(networks: dict[str, Network]) -> Estimator:
    """Made as the bundled estimator is, but without the networks that the pull is fitted and tested on."""
    factor = load_estimator(None, None).card.settings["error_factor"]
    return with_error_factor(Course({name: networks[name] for name in SEEN}, Log()).without(None), factor)


def _pull_rows(networks: dict[str, Network], estimator: Estimator) -> Iterator[list[str]]:
    each = {title: [_trials(networks[name], some, estimator)] for title, (name, some) in PULL_TESTS.items()}
    for title, sets in (each | {"all": [own for (own,) in each.values()]}).items():
        soil, alone = np.concatenate([(trials.soil, trials.guess.values) for trials in sets], axis=-1)
        came, last = soil[-AFTER:], pd.DataFrame(soil[:-AFTER]).ffill().to_numpy()[-1]
        before = rms(alone[-AFTER:] - came, 0).mean()
        row = [title, f"{came.shape[1]:,}", f"{rms(last - came, 0).mean():.2f}", f"{before:.2f}"]
        for every in (1, 10):
            miss, error = np.concatenate([trials.pulled(every) for trials in sets], axis=-1)
            after, held = rms(miss, 0).mean(), (np.abs(miss) <= Z90 * error)[np.isfinite(miss)].mean()
            row += [f"{after:.2f} ({after / before - 1:+.0%})", f"{held:.0%}"]
        yield row


def _networks() -> dict[str, Network]:
    use_threads(THREADS)
    return {
        name: read_network(STATIONS / name) for name in (*SEEN, *(name for name, _ in PULL_TESTS.values()))
    }


def main() -> None:
    depths(networks := _networks())
    header = ["mean RMSE of the half year", "trials", "persistence", "weather alone"]
    table([*header, "30 days", "holds", "3 readings", "holds"], _pull_rows(networks, _unseeing(networks)))


def _surprise(miss: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Under Student's t with five degrees of freedom, so that one bad sensor cannot rule a fit."""
    return np.log(error) + 3 * np.log1p((miss / error) ** 2 / 3)


def _fitted(start: Any, loss: Callable[[Any], float]) -> Any:
    found = minimize(
        lambda logs: loss(type(start)(*np.exp(logs))),
        np.log(start),
        method="L-BFGS-B",
        options={"eps": 0.01, "maxfun": 12 * len(start)},
    )
    return type(start)(*(float(f"{value:.2g}") for value in np.exp(found.x)))


def fit_soil(uscrn: Network) -> Soil:
    days, latitude = uscrn.weather.days[-1100:], uscrn.weather.latitude[FITTED]
    soil = {depth: values[-1100:, FITTED] for depth, values in uscrn.soil.items()}

    def surprise(have: tuple[int, ...], depth: int, usual: Soil) -> float:
        levels = np.stack([soil[each] for each in have])
        values, error = conduct(levels, have, depth, days, latitude, soil=usual)
        return np.nanmean(_surprise(values - soil[depth], error), dtype=float)

    return _fitted(SOIL, lambda usual: sum(surprise(*case, usual) for case in LEFT_OUT))


def fit_prior(trials: Trials) -> Prior:
    weight = np.arange(1, AFTER + 1)[:, None] ** -0.5  # the first days tell most of the parts that fade

    def loss(prior: Prior) -> float:
        found = [trials.pulled(every, prior) for every in (1, 10)]
        # Surprise alone forgives the few trials that go far astray, so the RMSE counts too.
        return sum(np.nanmean(10 * weight * _surprise(*each)) + 5 * rms(each[0], 0).mean() for each in found)

    return _fitted(PRIOR, loss)


if __name__ == "__main__" and sys.argv[1:] == ["fit"]:  # prints the constants of conduction.py and pull.py
    warnings.simplefilter("ignore")
    read = _networks()
    print(fit_soil(read["uscrn"]), fit_prior(_trials(read["scan"], FITTED, _unseeing(read))), sep="\n")
