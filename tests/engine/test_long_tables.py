"""Long tables are read in blocks and checked in strips. Here both are tiny, and the tables synthetic."""

import tracemalloc

import geopandas
import numpy as np
import pandas as pd
import psutil
import pytest
import shapely
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.core import shelf, strips
from soilcast.plugin.engine.core.places import Stations
from soilcast.plugin.engine.core.progress import Log
from soilcast.plugin.engine.core.window import Window
from soilcast.plugin.engine.read.stations.days import StationDays
from soilcast.plugin.engine.read.stations.weather import StationWeather
from soilcast.plugin.engine.read.tables import text, thinning
from soilcast.plugin.engine.read.tables.corrections import Corrections
from soilcast.plugin.engine.read.tables.stations import StationTables


def network(stations, days):
    station, day = np.indices((stations, days)).reshape(2, -1)
    noise = np.random.default_rng(0).normal(0, 0.5, (2, len(day)))
    soil, air = (12 + 4 * np.sin(day / 9) + noise).round(1)
    facts = {"station": [f"s{n}" for n in station], "name": [f"Farm {n}" for n in station]}
    facts |= {"lon": 10 + station / 8, "lat": 50 + station % 3 / 4, "batch": day // 100}
    dates = np.datetime64("2021-01-01") + day
    return pd.DataFrame(facts | {"date": dates, "soil_5cm": soil, "tmean": air})


def shrink(monkeypatch, cells, values):
    monkeypatch.setattr(text, "_BLOCK_CELLS", cells)
    monkeypatch.setattr(thinning, "_FIRST_ROWS", 200)
    monkeypatch.setattr(strips, "_STRIP_VALUES", values)
    monkeypatch.setattr(shelf, "_IN_MEMORY_BYTES", 1)


def opened(path, log):
    return StationDays(StationTables([str(path)], [], Corrections(), log, scratch=path.parent), log)


def untidy():
    """Its faults lie in different blocks, and the mistyped year starts one."""
    rows = network(8, 120)
    rows.loc[256, "date"] -= pd.Timedelta(days=365)
    rows.loc[rows.station == "s5", "soil_5cm"] = (rows.soil_5cm * 1.8 + 32).round(1)
    rows.loc[rows.station == "s7", "tmean"] += 273.15
    rows.loc[[10, 900], "soil_5cm"] = -9999
    rows.loc[400:420, "soil_5cm"] = 13.0
    return pd.concat([rows, rows.loc[[3, 700]], rows.loc[[130]].assign(soil_5cm=9.5)])


FORMS = {
    "by station": lambda rows: rows.to_csv(index=False),
    "by date": lambda rows: rows.sort_values("date", kind="stable").to_csv(index=False),
    "no ids": lambda rows: rows.drop(columns=["station", "name"]).to_csv(index=False) + "Total,,,,1,2\n",
    # Only its first rows show that the day comes first, and only its last that commas are decimal.
    "settled by few rows": lambda rows: rows.assign(
        date=rows.date.dt.strftime("%d/%m/%Y"),
        tmean=[f"{v:.{1 if n > 900 else 3}f}".replace(".", ",") for n, v in enumerate(rows.tmean)],
    ).to_csv(index=False, sep="\t"),
    "two sensors": lambda rows: pd.concat(
        [rows.assign(side="north"), rows.assign(side="south", soil_5cm=rows.soil_5cm + 0.5)]
    ).to_csv(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_blocks_and_strips_change_nothing(form, tmp_path, monkeypatch):
    (path := tmp_path / "rows.csv").write_text(FORMS[form](untidy()))

    def read():
        days = opened(path, log := Log())
        soil = days.soil("soil_5cm", "mean")
        return days.tables, [soil.values, soil.doubts, *soil.read, days.air()], log

    whole, expected, said = read()
    shrink(monkeypatch, 1000, 300)
    tables, found, log = read()
    assert len(whole.sheets[0].times) == 1 < 3 < len(tables.sheets[0].times)
    pd.testing.assert_frame_equal(tables.places, whole.places)
    for own, other in zip(found, expected, strict=True):
        np.testing.assert_array_equal(own, other)
    assert (log.notes, log.episodes) == (said.notes, said.episodes)
    assert len(tables.ids) == (16 if form == "two sensors" else 8)
    assert "batch" not in tables.places
    assert 5 < np.nanmin(found[0]) < np.nanmax(found[0]) < 19
    for words in ("look mistyped", "were converted", "stuck sensor", "missing codes", "count once"):
        assert words in " ".join(log.notes)


@pytest.mark.parametrize(("column", "cell"), [("station", ""), ("date", "2021-13-45"), ("lat", 123)])
def test_a_fault_in_a_late_block_is_named_by_its_line(column, cell, tmp_path, monkeypatch):
    rows = network(8, 120).astype(object)
    rows.loc[777, column] = cell
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    shrink(monkeypatch, 1000, 300)
    with pytest.raises(InputError, match=r"line 779 of rows\.csv"):
        opened(path, Log())


def test_a_bad_date_is_no_footnote_for_having_stood_alone_once(tmp_path, monkeypatch):
    rows = network(8, 120).astype(object)
    rows.loc[500] = None
    rows.loc[[500, 777], "date"] = "0000-00-00"
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    shrink(monkeypatch, 1000, 300)
    with pytest.raises(InputError, match=r"line 779 of rows\.csv"):
        opened(path, Log())


@pytest.mark.parametrize("order", ["station", "date"])
def test_memory_does_not_follow_the_number_of_stations(order, tmp_path, monkeypatch):
    shrink(monkeypatch, 2**16, 2**13)
    monkeypatch.setattr(text, "_HEAD_BYTES", 2**15)
    peaks = []
    for stations in (2, 20, 80):  # the first loads what any needs
        rows = network(stations, 1000).sort_values(order, kind="stable")
        rows.to_csv(path := tmp_path / "rows.csv", index=False)
        tracemalloc.start(1) if stations > 2 else None
        weather = StationWeather(opened(path, Log()), tmp_path, Log())
        last = weather.load(Window.whole((stations, 1)), Log())["tmean"].read(Window(1, 2, 0, 1))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        own = rows.tmean[rows.station == weather.places.ids[1]]
        np.testing.assert_allclose(last.ravel(), own, atol=1e-5)
    assert peaks[2] - peaks[1] < 6 * 60_000  # a time alone takes eight bytes a row


@pytest.mark.skipif(not psutil.LINUX, reason="other systems release pages when they please")
def test_a_strip_leaves_memory_once_it_is_done(tmp_path):
    values, process = strips.by_station(tmp_path, (10_000, 1000), 1, np.float32), psutil.Process()
    before = process.memory_info().rss
    assert sum(float(own.sum()) for _, own in strips.each_station(values)) == values.size
    assert process.memory_info().rss - before < values.nbytes / 4


def test_each_field_gets_the_stations_inside_it_or_else_the_nearest():
    stations = Stations(pd.DataFrame({"lon": [10.2, 10.0, 12.0, 10.1], "lat": 50.0}))
    boxes = [shapely.box(west, 49.9, east, 50.1) for west, east in [(12.1, 12.2), (9.9, 10.3), (20, 21)]]
    found = stations.shares(geopandas.GeoSeries([*boxes, None], crs=4326), np.array([1, 1, 1, 0], bool))
    assert [at.tolist() for at, _ in found] == [[2], [0, 1], [], []]
