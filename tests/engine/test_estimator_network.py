from dataclasses import replace

import numpy as np
import pytest
import soilcast
from results import bands, notes, points
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.core import radiation
from soilcast.plugin.engine.core.calendar import day_of_year
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.weather import Weather
from soilcast.plugin.engine.models.estimator import estimate, load_estimator
from soilcast.plugin.engine.models.estimator_inputs import fading_mean
from soilcast.plugin.engine.models.estimator_memory import HALF_LIVES, conduction
from soilcast.plugin.engine.models.mixture import Z90
from soilcast.plugin.engine.train import estimator_bundle as bundle
from soilcast.plugin.engine.train import estimator_examples
from soilcast.plugin.engine.train.estimator_examples import Network

DAYS = np.arange("2021-01-01", "2024-01-01", dtype="datetime64[D]")
LAST_YEAR, JULY = np.s_[-365:], np.s_[-184:-153]


def synthetic(latitude=42.0, sites=1, mean=11, swing=12):
    random, shape = np.random.default_rng(0), (len(DAYS), sites)
    day = day_of_year(DAYS)[:, None]
    air = mean - np.sign(latitude) * swing * np.cos(2 * np.pi * (day - 18) / 365) + random.normal(0, 2, shape)
    measured = {"tmean": air, "tmax": air + 5.5, "tmin": air - 5.5, "rh": random.uniform(55, 85, shape)}
    measured["rs"] = radiation.extraterrestrial(latitude, day) * random.uniform(0.3, 0.7, shape)
    measured["precip"] = random.exponential(7, shape) * (random.random(shape) < 0.35)
    measured["wind"] = random.uniform(1, 4, shape)
    return Weather(DAYS, np.full(sites, latitude), {k: v.astype(np.float32) for k, v in measured.items()})


def part(weather, days=np.s_[:], sites=np.s_[:]):
    measured = {name: values[days, sites] for name, values in weather.measured.items()}
    return Weather(weather.days[days], weather.latitude[sites], measured)


def at(depth, weather, cover=None):
    return estimate(load_estimator(None, depth), weather, cover=cover)


def test_conduction_damps_and_delays_the_year_as_the_heat_equation_does():
    phase = 2 * np.pi * np.arange(365 * 12)[:, None] / 365
    means = [fading_mean(np.sin(phase), float(days)) if days else np.sin(phase) for days in HALF_LIVES]
    lag = 100 * np.sqrt(np.pi / 365 / 450)
    found = np.tensordot(conduction(100), means, 1)
    np.testing.assert_allclose(found[LAST_YEAR], np.exp(-lag) * np.sin(phase - lag)[LAST_YEAR], atol=0.02)


@pytest.mark.parametrize("depth", [7, 150])
def test_no_later_day_other_site_or_blank_start_moves_an_estimate(depth):
    weather = synthetic(sites=5)
    whole = np.array(at(depth, weather))
    for days, sites in ((np.s_[:1], np.s_[:1]), (np.s_[:401], np.s_[2:5])):
        np.testing.assert_array_equal(at(depth, part(weather, days, sites)), whole[:, days, sites])
    for values in weather.measured.values():
        values[:300] = np.nan
    np.testing.assert_array_equal(
        np.array(at(depth, weather))[:, 300:], at(depth, part(weather, np.s_[300:]))
    )


def test_deeper_soil_swings_less_and_beyond_the_trained_is_marked_wider_or_refused():
    found = {depth: at(depth, synthetic()) for depth in (0, 3, 15, 35, 75, 100, 150, 200)}
    assert (np.diff([each.estimate[LAST_YEAR].std() for each in found.values()]) < 0).all()
    assert found[100].outside.mean() < 0.03
    assert found[150].outside.all()
    assert found[150].error.mean() > 1.15 * found[100].error.mean()
    with pytest.raises(InputError, match="200 cm or less"):
        load_estimator(None, 250)


def test_the_south_is_the_north_half_a_year_later():
    north, south = (at(10, synthetic(latitude)).estimate for latitude in (38.0, -38.0))
    months = [values[:360].reshape(12, 30).mean(axis=1) for values in (north[-365 - 182 :], south[-365:])]
    np.testing.assert_allclose(*months, atol=1.5)


def test_the_error_knows_a_short_record_and_a_long_gap():
    weather, april = synthetic(), len(DAYS) - 260
    usual = at(50, weather).error[april]
    assert at(50, part(weather, np.s_[april:])).error[0] > 1.2 * usual
    for values in weather.measured.values():
        values[april - 90 : april] = np.nan
    found = at(50, weather)
    assert np.isnan(found.estimate[april - 90 : april]).all()
    assert found.error[april] > 1.2 * usual


def test_each_kind_of_weather_is_used_and_none_but_the_air_is_needed():
    weather = synthetic()
    whole = at(5, weather).estimate
    for lacking in (["tmax", "tmin"], ["rs"], ["rh"], ["wind"], ["precip"], list(weather.measured)[1:]):
        measured = {name: values for name, values in weather.measured.items() if name not in lacking}
        assert 0.005 < np.abs(at(5, replace(weather, measured=measured)).estimate - whole).mean() < 1.2


def test_measured_snow_keeps_the_frost_out():
    weather = synthetic(46.0, mean=5, swing=17)
    cold = weather.measured["tmean"] < -8
    bare, covered = (
        at(5, replace(weather, measured=weather.measured | {"snow": depth * cold})).estimate[cold].mean()
        for depth in (0.0, 40.0)
    )
    assert covered > bare + 0.7


def test_a_climate_is_unfamiliar_though_each_of_its_values_was_seen():
    assert at(5, synthetic()).outside.mean() < 0.03
    highland = at(5, synthetic(30.0, mean=0, swing=1))  # winter's air all year, under a subtropical sun
    assert highland.outside[LAST_YEAR].mean() > 0.5
    tropics = at(5, synthetic(-3.0, mean=27, swing=1))
    assert tropics.outside.all()
    assert 25 < tropics.estimate[LAST_YEAR].mean() < 31


def test_shade_cools_the_summer_and_an_unstated_cover_has_the_widest_error():
    found = at(5, part(synthetic(), sites=[0] * 5), ["bare", "grass", "crop", "forest", None])
    bare, grass, crop, forest, _ = found.estimate[JULY].mean(axis=0)
    assert bare - 1 > max(grass, crop) > min(grass, crop) > forest + 1
    assert (found.error[:, 4:] > found.error[:, :4]).all()


@pytest.mark.parametrize("column", ["cover", "IGBP"])
def test_a_station_has_its_own_cover_unless_one_is_stated(run, csv, readings, column):
    own = dict(zip(readings.station_id.unique(), ["Bare soil", "DBF", "WET", None, " grass"], strict=True))
    plain = readings.drop(columns="soil_5cm")
    table = plain.assign(**{column: plain.station_id.map(own)})
    out = run("estimate", csv(table))
    assert "unstated: 055 (WET)." in notes(out)
    assert read_run(out)["covers"] == {"bare": 1, "forest": 1, "unstated": 2, "grass": 1}
    found = points(out, "estimate").set_index("station_id")
    for station, cover in zip(own, ["bare", "forest", None, None, "grass"], strict=True):
        alone = soilcast.estimate(plain[plain.station_id == station], cover=cover).squeeze().to_dataframe()
        names = ["estimate", "error", "lower", "upper"]
        np.testing.assert_allclose(found.loc[station, names], alone[names], atol=0.001)
    forest = soilcast.estimate(table, cover="forest")
    assert "not their own" in forest.notes
    np.testing.assert_array_equal(forest.estimate, soilcast.estimate(plain, cover="forest").estimate)
    some = soilcast.estimate(soilcast.read(table), area="-180,-90,180,90", start="2025-01-01")
    np.testing.assert_array_equal(some.estimate, soilcast.estimate(table).estimate.sel(time=some.time))


def test_rasters_have_the_interval_and_trees_refuse_a_cover(run, save, cube):
    weather = save(cube[["t2m"]].isel({"valid_time": slice(40)}))
    out = run("estimate", weather, "--cover", "crop")
    for name, sign in (("lower", -1), ("upper", 1)):
        expected = bands(out, "estimate") + sign * 1.645 * bands(out, "error")
        np.testing.assert_allclose(bands(out, name), expected, atol=0.002)
    with pytest.raises(InputError, match="knows no covers"):
        run("estimate", weather, "--cover", "crop", "--model", "5-cm-from-mean-temperature")


def test_a_network_left_out_teaches_nothing_and_sets_the_error(monkeypatch):
    monkeypatch.setattr(estimator_examples, "_DAYS_A_SENSOR", 600)
    weather = synthetic(sites=4)
    air, noise = weather.measured["tmean"], np.random.default_rng(1).normal(0, 1, (len(DAYS), 4))

    def without_abroad(offset):
        soils = {"home": air + noise, "abroad": air + noise + offset}
        networks = {name: Network(name, weather, {5.0: soil}, [None] * 4) for name, soil in soils.items()}
        model = bundle.Course(networks, Log()).without("abroad")
        return model, networks["abroad"], estimate(model.at(5), weather).estimate

    (*alike, first), (*unlike, second) = without_abroad(0), without_abroad(5)
    np.testing.assert_array_equal(first, second)
    factor = bundle.error_factor([unlike])
    assert factor > 2 * bundle.error_factor([alike])
    miss, error, _ = bundle.misses(bundle.with_error_factor(unlike[0], factor), unlike[1])
    assert np.mean(np.abs(miss) < Z90 * error) == pytest.approx(0.9, abs=0.005)


def test_an_area_of_sea_is_refused_in_words(cube):
    lon, lat = cube.longitude[0].item(), cube.latitude[0].item()
    with pytest.raises(InputError, match="No day has all"):
        soilcast.estimate(cube, area=(lon - 0.01, lat - 0.01, lon + 0.01, lat + 0.01))
