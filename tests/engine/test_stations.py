import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from real_data import real
from results import assert_same_points, bands, notes, points
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.common.manifest import read_run
from soilcast.plugin.engine.read.tables.cells import numbers
from soilcast.plugin.engine.read.tables.dates import parse_dates
from soilcast.plugin.engine.read.tables.table import Table
from soilcast.plugin.engine.write.output import write_csv
from soilcast.plugin.engine.write.report import Report


def test_a_station_forecast_is_a_point_layer(run, csv, readings):
    found = points(run("forecast", csv(readings)))
    assert list(found)[:-1] == [
        "station_id",
        "issue_date",
        "valid_date",
        "lead",
        "forecast",
        "error",
        "lower",
        "upper",
        "set_aside",
    ]
    assert found.station_id.unique().tolist() == ["034", "037", "055", "064", "068"]
    first = found.iloc[0]
    assert (str(first.valid_date)[:10], first.geometry.x, first.geometry.y) == ("2025-04-11", -29.6, 48.7)
    assert abs(first.forecast - readings.soil_5cm[419]) < 2


def spreadsheet(table, csv, folder):
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        pd.DataFrame([["Our probes"]]).to_excel(book, sheet_name="Notes", header=False, index=False)
        table.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    return [folder / "book.xlsx"]


def projected(table, csv, folder):
    shapes = geopandas.points_from_xy(table.lon, table.lat, crs=4326)
    geopandas.GeoDataFrame(table.drop(columns=["lon", "lat"]), geometry=shapes).to_crs(32626).to_file(
        folder / "points.gpkg"
    )
    return [folder / "points.gpkg"]


def apart(table, csv, folder):
    places = (
        table[["station_id", "lon", "lat"]].drop_duplicates().astype({"station_id": int})
    )  # as Excel leaves ids
    return [csv(table.drop(columns=["lon", "lat"])), "--stations", csv(places)]


def hourly(table, csv, folder):
    swing = {0: -2, 6: -1, 12: 3, 18: 0}
    rows = [
        table.assign(
            date=table.date + pd.Timedelta(hours=h), soil_5cm=table.soil_5cm + d, tmean=table.tmean + d
        )
        for h, d in swing.items()
    ]
    unfinished = rows[2].tail(1).assign(date=pd.Timestamp("2025-04-11 12:00"))
    return [csv(pd.concat([*rows, unfinished]).sample(frac=1, random_state=0))]


FORMS = {
    "continental": lambda t, csv, _: [
        csv(t, sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252", before="Böden;;\n\n")
    ],
    "american": lambda t, csv, _: [
        csv(t.rename(columns=str.upper), date_format="%m/%d/%y", lineterminator="\r\n", encoding="utf-8-sig")
    ],
    "unicode text": lambda t, csv, _: [csv(t, sep="\t", date_format="%d %B %Y", encoding="utf-16")],
    "fahrenheit": lambda t, csv, _: [
        csv(t.assign(soil_5cm=t.soil_5cm * 1.8 + 32).rename(columns={"soil_5cm": "Soil temp 5 cm (°F)"}))
    ],
    "kelvin": lambda t, csv, _: [csv(t.assign(soil_5cm=t.soil_5cm + 273.15))],
    "split date": lambda t, csv, _: [
        csv(t.assign(Year=t.date.dt.year, Month=t.date.dt.month, Day=t.date.dt.day).drop(columns="date"))
    ],
    "units row and totals": lambda t, csv, _: [
        csv(
            pd.concat(
                [
                    pd.DataFrame([{"soil_5cm": "°F", "tmean": "℃"}]),
                    t.assign(soil_5cm=t.soil_5cm * 1.8 + 32),
                    pd.DataFrame([{"station_id": "Total", "lat": 9e4}]),
                ]
            )
        )
    ],
    "a file each": lambda t, csv, _: [csv(own) for _, own in t.groupby("station_id")],
    "repeated rows": lambda t, csv, _: [csv(pd.concat([t, t.tail(3)]))],
    "corrected": lambda t, csv, _: [
        csv(t.rename(columns={"soil_5cm": "a", "date": "b"})),
        "--column",
        "soil=a",
        "--column",
        "date=b",
    ],
    **{form.__name__: form for form in (spreadsheet, projected, apart, hourly)},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_forecast(run, csv, readings, tmp_path, form):
    assert_same_points(
        run("forecast", csv(readings)), run("forecast", *FORMS[form](readings, csv, tmp_path)), 0.02
    )


def test_a_column_a_station(run, csv, readings):
    wide = csv(readings.pivot(index="date", columns="station_id", values="soil_5cm").reset_index())
    places = csv(readings[["station_id", "lon", "lat"]].drop_duplicates())
    assert_same_points(
        run("forecast", csv(readings.drop(columns="tmean"))), run("forecast", wide, "--stations", places)
    )


@given(
    st.dates(pd.Timestamp("1975-01-01").date(), pd.Timestamp("2024-01-01").date()),
    st.sampled_from(
        [
            "%Y/%m/%d",
            "%Y%m%d",
            "%d/%m/%Y",
            "%m-%d-%Y",
            "%d-%b-%y",
            "%b %d, %Y",
            "%Y-%m-%dT00:00:00+02:00",
            "%m/%d/%Y 12:00 AM",
        ]
    ),
)
def test_date_spellings(first, pattern):
    days = pd.date_range(first, periods=35)
    frame = pd.DataFrame({"date": days.strftime(pattern), "x": 1})
    np.testing.assert_array_equal(parse_dates(Table("t", frame), frame.date, None), days.to_numpy())


@given(
    st.lists(st.floats(-9e5, 9e5).map(lambda v: round(v, 2)), min_size=1),
    st.sampled_from(["{:.2f}", "{:,.2f}", "{:.7e}"]),
    st.booleans(),
)
def test_number_spellings(values, pattern, continental):
    texts = [pattern.format(v).translate(str.maketrans(".,-", ",.−") if continental else {}) for v in values]
    np.testing.assert_allclose(numbers(pd.Series([*texts, "n/a"]), "t"), [*values, np.nan], atol=0.01)


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (
            lambda t: t[t.date.dt.day <= 12],
            {"date_format": "%d/%m/%Y"},
            "01/03/2024 in line 2 .* day or the month first",
        ),
        (
            lambda t: t.astype({"date": str}).replace("2024-03-01", "2024-02-30"),
            {},
            "2024-02-30 in line 16 .* not a date",
        ),
        (lambda t: t.drop(columns="date").assign(lat=None), {}, "no dates"),
        (lambda t: t.rename(columns={"soil_5cm": "probe_b"}), {}, "No column looks like soil"),
        (lambda t: t[t.date.dt.day == 1], {}, "monthly"),
        (lambda t: t.head(20), {}, "too short"),
        (lambda t: t.head(0), {}, "no rows"),
        (lambda t: t.assign(soil_5cm=t.soil_5cm * 1.8 + 45), {}, "too hot for °C"),
        (lambda t: t.assign(lat=t.lat * 1e5), {}, "not degrees"),
        (
            lambda t: pd.concat([t, t.assign(soil_5cm=t.soil_5cm + 1)]),
            {},
            "repeated with different values.*034 at 2024-02-16",
        ),
    ],
)
def test_the_message_names_the_cause(run, csv, readings, spoil, options, message):
    with pytest.raises(InputError, match=message):
        run("forecast", csv(spoil(readings), **options))


def test_faults_are_counted_and_one_bad_station_stops_no_other(run, csv, readings):
    faulty, blank = readings.copy(), readings.copy()
    faulty.loc[[400, 401, 402], "soil_5cm"], blank.loc[[400, 401, 402], "soil_5cm"] = [-9999, -99, 88], np.nan
    out = run("forecast", csv(faulty.iloc[:-400]))
    assert "3 reading(s) of soil_5cm" in notes(out)
    assert "get no forecast: 068" in notes(out)
    assert_same_points(out, run("forecast", csv(blank.iloc[:-420])))


def test_the_future_moves_nothing_and_a_gap_is_bridged_from_the_past(run, csv, readings):
    readings.loc[
        (readings.station_id == "034") & readings.date.between("2025-03-09", "2025-03-10"), "soil_5cm"
    ] = np.nan
    later = readings.date > "2025-03-10"
    changed = readings.assign(
        soil_5cm=readings.soil_5cm.mask(later, 250), tmean=readings.tmean.mask(later, -40)
    )
    whole, *others = (
        run("forecast", csv(table), "--issue-date", "2025-03-10")
        for table in (readings, changed, readings[~later])
    )
    assert "carried forward: 034" in notes(whole)
    for other in others:
        assert_same_points(whole, other)


def test_a_backtest_gives_what_forecast_gives(run, csv, readings):
    path = csv(readings)
    out = run("backtest", path, "--start", "2025-03-01", "--every", 9)
    hindcast, single = (
        xr.load_dataset(out / "hindcast.nc"),
        points(run("forecast", path, "--issue-date", "2025-03-10")),
    )
    assert hindcast.upper.dims == ("issue_date", "lead", "station_id")
    np.testing.assert_allclose(
        hindcast.upper.sel(issue_date="2025-03-10").T.values.ravel(), single.upper, atol=1e-4
    )
    assert points(out, "errors").rmse.between(0.01, 6).all()


def test_a_name_is_text_in_every_part_of_a_report(tmp_path):
    name = '"><script>&'
    report = Report(f"title{name}", f"summary{name}", [f"note{name}"])
    report.section(f"heading{name}", f"text{name}")
    report.table(pd.DataFrame({f"column{name}": [f"cell{name}"]}))
    with report.chart(f"alt{name}"):
        pass
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    for part in ("title", "summary", "note", "heading", "text", "column", "cell", "alt"):
        assert f"{part}&quot;&gt;&lt;script&gt;&amp;" in page


@pytest.mark.parametrize("sign", "=+-@\t")
def test_no_name_becomes_a_spreadsheet_formula(tmp_path, sign):
    write_csv(tmp_path / "table.csv", pd.DataFrame({f"{sign}a": [f"{sign}b"], "value": [-1.5]}))
    assert (tmp_path / "table.csv").read_text().splitlines() == [f"'{sign}a,value", f"'{sign}b,-1.5"]


def test_rasters_add_the_error_of_interpolating_and_stop_far_from_stations(run, csv, readings):
    out = run("forecast", csv(readings), "--rasters", "--cell", 1, "--reach", 8)
    station = points(out).iloc[0]
    with rasterio.open(out / "forecast.tif") as raster:
        at, between = raster.index(station.geometry.x, station.geometry.y), raster.index(-29.3, 48.55)
    assert bands(out)[0][at] == pytest.approx(station.forecast, abs=0.02)
    assert np.isnan(bands(out)[0][between])
    assert np.nanmax(bands(out, "error")[0]) > 1.05 * points(out).query("lead == 1").error.max()


@pytest.mark.parametrize(
    ("folder", "station", "place", "depth", "last"),
    [
        ("uscrn", "04994", (-95.87, 48.31), 5, "2020-12-31"),
        ("dwd", "403", (13.3017, 52.4537), 5, "2018-05-15"),
        ("met-eireann", "MOORE PARK", (-8.264, 52.164), 10, "2026-01-31"),
        ("kma", "131", None, 0, "2015-12-31"),
    ],
)
def test_files_as_the_services_publish_them(run, folder, station, place, depth, last):
    out = run("forecast", real(f"formats/stations/{folder}"))
    first, record = points(out).set_index("station_id").loc[station].iloc[0], read_run(out)
    assert (record["issue_date"], record["variable"]["depth"]) == (last, [depth, depth])
    assert -10 < first.forecast < 25
    assert (first.geometry.x, first.geometry.y) == place if place else "no coordinates" in notes(out)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accented_names_stay_as_they_are(run, csv, readings, encoding):
    table = readings.replace({"station_id": {"034": "Seë Bärü-Viçlégü"}})
    assert points(run("forecast", csv(table, encoding=encoding))).station_id[0] == "Seë Bärü-Viçlégü"


def test_a_named_variable_is_not_taken_for_a_station(run, csv, readings):
    one = readings[readings.station_id == "034"].rename(columns={"soil_5cm": "a", "tmean": "b"})[
        ["date", "a", "b"]
    ]
    assert points(run("forecast", csv(one))).station_id.unique().tolist() == ["a", "b"]
    assert len(points(run("forecast", csv(one), "--variable", "a"))) == 10


def test_stations_decompose(run, csv, readings):
    parts = xr.load_dataset(run("decompose", csv(readings), "--trials", 2) / "components.nc").components
    np.testing.assert_allclose(
        parts.sel(station_id="034").sum("component"), readings.soil_5cm[:420], atol=1e-4
    )
