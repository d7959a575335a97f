"""What counts as a station, a sensor or a unit, and what is asked where a synthetic table leaves it open."""

import zipfile

import numpy as np
import pytest
from soilcast.plugin.common.errors import ChoiceError, InputError
from soilcast.plugin.common.sources import is_table
from soilcast.plugin.engine.core.progress import Log
from table_samples import SOIL, assert_soil, daily, lines, opened, write

DAY = "{t:%Y-%m-%d}"
PLAIN = "date,soil_5cm\n" + lines(DAY + ",{c}")


@pytest.fixture
def table(tmp_path):
    return lambda header, row, **how: write(tmp_path, {"a.csv": f"{header}\n{lines(row, **how)}"}) / "a.csv"


@pytest.mark.parametrize(
    ("header", "row", "answer", "depth"),
    [
        ("date,north,battery_v", DAY + ",{c},3.9", "north", None),
        ("date,field1,field2", DAY + ",3.9,{c}", "field2", None),
        ("date,T1,T2", DAY + ",{c},{x}", "T1", None),
        ("date,depth,soil_temp", f"{DAY},2,{{c}}\n{DAY},8,{{x}}", "Depths in in", 5.1),
        ("date,5,10,20", DAY + ",{c},{x},{x}", "Depths in cm", 5),
        ("Date/Depth,0.05,0.5", DAY + ",{c},{x}", "Depths in m", 5),
        ("date,0.05,0,0.5", DAY + ",{c},{x},{x}", "Depths in m", 5),
        ("date,06:00,18:00", DAY + ",{c},{x}", "06:00", None),
        ("date,id,when,soil", f"{DAY},A,06:00,{{low}}\n{DAY},A,18:00,{{high}}", "The time", None),
        ("made,read,soil_5cm", f"2020-01-01,{DAY},{{c}}", "read", 5),
        ("STATION,DATE,SN32,SX32", f"A,{DAY},{{tenths}},{{tenths}}", "Tenths of a °C", 10),
    ],
)
def test_an_open_question_is_asked_and_its_answer_settles_it(table, header, row, answer, depth):
    path = table(header, row)
    with pytest.raises(ChoiceError) as asked:
        daily(opened(path))
    found = asked.value.found
    assert found["columns"] == header.split(",")
    assert [len(each) for each in found["rows"]] == [len(found["columns"])] * 8
    _, option, value = next(each for each in found["answers"] if each.label == answer)
    tables = opened(path, **{option: [value] if option == "column" else value})
    assert_soil(daily(tables, value if option == "variable" else None))
    assert [np.mean(each) for each in tables.soil_columns.values() if each][:1] == [depth] * bool(depth)


def test_only_an_unbroken_series_settles_the_order_of_its_dates(tmp_path):
    def read(days):
        return opened(write(tmp_path, {"a.csv": "date,soil\n" + "".join(f"{d}/2023,5.5\n" for d in days)}))

    assert str(read(f"3/{day}" for day in range(1, 11)).days[-1]) == "2023-03-10"
    assert str(read(f"{day}/3" for day in range(1, 11)).days[-1]) == "2023-03-10"
    with pytest.raises(ChoiceError) as asked:
        read(["1/3", "2/3", "5/3"])
    assert [each.value for each in asked.value.found["answers"]] == ["dmy", "mdy"]


@pytest.mark.parametrize(
    ("header", "column", "depth"),
    [
        ("date,Snow Hill,Battery Park", [], None),
        ("date,Barn,Road end", [], None),
        ("date,IA,MO", [], None),
        ("date,Hill top,Valley bottom", [], None),
        ("date,Field 1,Field 2", [], None),
        ("date,Plot E,Plot F", [], None),
        ("date,north_soil_10cm,south_soil_10cm", [], 10),
        ("date,5,10", ["station=*", "soil.depth=20"], 20),
    ],
)
def test_columns_are_stations_where_nothing_speaks_against_it(table, header, column, depth):
    tables = opened(table(header, DAY + ",{c},{x}"), column=column)
    assert tables.ids == header.split(",")[1:]
    assert_soil(daily(tables)[tables.ids[1]], 7)
    assert list(tables.soil_columns.values()) == [(depth, depth)] * bool(depth)


def test_a_wide_table_names_the_columns_that_it_leaves_out(table, tmp_path):
    path, log = table("date,A,B,C,battery,remarks", DAY + ",{c},,-9999,3.9,cloudy"), Log()
    places = write(tmp_path, {"places.csv": "station,lon,lat,height_ft\nA,1,2,100\n"}) / "places.csv"
    tables = opened(path, stations=[places], log=log)
    assert tables.places.elevation.to_dict() == {"A": pytest.approx(30.48)}
    assert [note.split(": ")[1] for note in log.notes] == ["B, C.", "battery."]


@pytest.mark.parametrize("header", ["site,probe", "sensor_id,site"])
def test_sensors_side_by_side_are_never_averaged(table, header):
    tables = opened(table(f"{header},time,soil", f"A,1,{DAY} 00:00,{{c}}\nA,2,{DAY} 00:30,{{x}}"))
    assert_soil(daily(tables)["A 1"])
    assert_soil(daily(tables)["A 2"], 7)


def test_a_column_that_tells_the_rows_of_a_time_apart_names_stations(table):
    assert_soil(daily(opened(table("farm,date,soil", f"A,{DAY},{{c}}\nB,{DAY},{{x}}"))).B, 7)
    assert opened(table("copy,date,soil", f"A,{DAY},{{c}}\nB,{DAY},{{c}}")).ids == ["a"]
    assert opened(table("site,date,value", f"PAR,{DAY},{{c}}\nTS1,{DAY},{{x}}")).ids == ["PAR", "TS1"]
    with pytest.raises(InputError, match="a row for each statistic in kind"):
        opened(table("kind,date,soil", f"mean,{DAY},{{c}}\nmax,{DAY},{{x}}"))


def test_files_named_for_their_months_are_one_station(tmp_path):
    rows = PLAIN.splitlines(keepends=True)
    months = {"fern_2023-02.csv": "".join(rows[:10]), "fern_2023-03.csv": "".join(rows[:1] + rows[10:])}
    tables = opened(write(tmp_path, months | {"scan_2001.csv": PLAIN, "scan_2002.csv": PLAIN}))
    assert tables.ids == ["fern", "scan_2001", "scan_2002"]
    assert_soil(daily(tables).fern)


def test_a_blank_between_spaces_is_refused(table):
    path = table("date tair soil", DAY + " {x:5} {c:5}")
    path.write_text(path.read_text().replace(" 13.0", "     ", 1))
    with pytest.raises(InputError, match=r"Line 2 of a\.csv has fewer cells"):
        opened(path)


def test_units_of_weather_are_read_with_their_prefixes(table):
    tables = opened(table("date,tmean,Wind speed [mi/h],Solar radiation (kW/m²)", DAY + ",{c},3,0.2"))
    wind, sun = (next(tables.written(role)) for role in ("wind", "rs"))
    assert (wind.unit, sun.unit, sun.value[0]) == ("mph", "W/m2", 200)


def test_equal_depths_line_up_across_files_and_sensors_take_turns(tmp_path):
    first = "station,date,soil_5cm,soil_20cm\n" + lines(f"A,{DAY},{{c}},1.5")
    second = "station,time,depth_mm,temp\n" + lines(f"A,{DAY} 12:00,50,{{x}}\nB,{DAY},50,{{x}}")
    tables = opened(write(tmp_path, {"a.csv": first, "b.csv": second}), log=(log := Log()))
    assert list(tables.soil_columns) == ["soil_5cm", "soil_20cm"]
    assert_soil(daily(tables).B, 7)
    np.testing.assert_allclose(daily(tables).A[:-1], SOIL[:-1])
    assert "At A, temp of b.csv was left out" in log.notes[0]


def test_one_name_at_several_depths_is_several_series(tmp_path):
    head = "station,date,soil_temp\n"
    deep, top = head + lines(f"A,{DAY},{{x}}"), "Depth: 5 cm\n" + head + lines(f"A,{DAY},{{c}}")
    tables = opened(write(tmp_path, {"at_30cm.csv": deep, "top.csv": top}))
    assert tables.soil_columns == {"soil_temp at 30 cm": (30, 30), "soil_temp": (5, 5)}
    assert_soil(daily(tables))
    assert_soil(daily(tables, "soil_temp at 30 cm"), 7)


def test_two_loggers_of_one_site_are_not_averaged(tmp_path):
    head, stamp = "Site: Fern\ntime,soil\n", DAY + " {t:%H:%M},"
    both = {"a.csv": head + lines(stamp + "{c}", (0, 12, 23)), "b.csv": head + lines(stamp + "{x}", (6, 18))}
    assert_soil(daily(opened(write(tmp_path, both))))


def test_a_stated_depth_picks_its_rows_and_both_signs_are_refused(table):
    path = table("date,depth_cm,temp", f"{DAY},5,{{x}}\n{DAY},20,{{c}}")
    for variable in (None, "temp"):
        tables = opened(path, column=["soil.depth=20"], variable=variable)
        assert list(tables.soil_columns.values()) == [(20, 20)]
        assert_soil(daily(tables))
    with pytest.raises(InputError, match="both positive and negative"):
        opened(table("date,depth_cm,temp", f"{DAY},5,{{x}}\n{DAY},-20,{{c}}"))


def test_the_statistic_chooses_among_the_columns_of_a_depth(table):
    path = table(
        "date,SoilT_5cm_Max,SoilT_5cm_Avg,SoilT_5cm_Min,SoilT_9cm_Max", DAY + ",{x},{c},{low},{high}"
    )
    tables = opened(path)
    assert list(tables.soil_columns) == ["SoilT_5cm_Avg", "SoilT_9cm_Max"]
    for statistic, offset in {"mean": 0, "max": 7, "min": -2}.items():
        assert_soil(daily(tables, statistic=statistic), offset)
        assert next(tables.written("soil", "SoilT_5cm_Avg", statistic)).statistic == statistic
    assert next(tables.written("soil", "SoilT_9cm_Max")).statistic == "max"


@pytest.mark.parametrize(
    ("names", "column", "expected"),
    [
        ("soil,tmean_C,g_C", [], "FCC"),
        ("soil_C,tmean_C,g_C", [], "FFC"),
        ("soil_C,tmean,g", [], "FFF"),
        ("soil,tmean,g_C", ["soil.unit=K", "guidance.unit=F"], "KFF"),
    ],
)
def test_units_belong_to_each_column(table, names, column, expected):
    soil, _, guidance = names.split(",")
    tables = opened(table(f"date,{names}", DAY + ",1,2,3"), units="F", column=column)
    asked = (("soil", soil), ("tmean", None), ("guidance", guidance))
    assert "".join(next(tables.written(role, name)).unit for role, name in asked) == expected


def test_corrections_name_the_new_roles(table):
    path = table("y,j,z,what,v,h", "{t:%Y,%j},4,X1,{tenths},100\n{t:%Y,%j},4,X2,3,100")
    column = ["year=y", "doy=j", "parameter=what", "value=v", "soil=X1", "soil.scale=0.1", "soil.depth=12"]
    tables = opened(path, column=[*column, "elevation=h", "elevation.unit=ft"])
    assert_soil(daily(tables))
    assert (tables.soil_columns, tables.places.elevation.iloc[0]) == ({"X1": (12, 12)}, pytest.approx(30.48))


def test_a_publishers_flag_marks_a_reading_as_bad(table):
    path = table(
        "Stn Id,CIMIS Region,Date,Avg Air Temp (C),qc,Avg Soil Temp (C),qc", f"9,Fern,{DAY},{{x}},R,{{c}},Y"
    )
    assert_soil(daily(opened(path)))
    assert (daily(opened(path), role="tmean") == -np.inf).all(axis=None)


def test_a_folder_or_zip_gives_its_readings_and_nothing_else(tmp_path):
    folder = write(
        tmp_path / "in",
        {
            "README.txt": "Read me",
            "notes.txt": "Dug in by hand, in May\nsee the map, the log, and the photos, too\n",
            "north/2022/log.csv": PLAIN,
            "north/2023/log.csv": PLAIN,
            "south/2023/log.csv": PLAIN,
            "south/moisture.csv": "date,vwc\n" + lines(DAY + ",0.3"),
            "south/legend.csv": "code,meaning\nA,1\n",
            "south/chart.csv": "date,observed,forecast,lower,upper\n" + lines(DAY + ",1,2,3,4"),
        },
    )
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for path in folder.rglob("*.*"):
            archive.write(path, path.relative_to(folder))
    for source in (folder, tmp_path / "in.zip"):
        assert is_table(source)
        assert opened(source, stations=[""]).ids == ["north/log", "south/log"]
    assert opened(folder / "south/chart.csv").ids == ["chart"]
    assert opened(write(folder, {"own.csv": PLAIN})).ids == ["own"]


def test_a_zip_past_the_limit_is_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", PLAIN)
    monkeypatch.setattr("soilcast.plugin.engine.read.archives.MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="would unpack"):
        opened(tmp_path / "a.zip")


def test_rasters_beside_a_readme_are_no_tables(tmp_path):
    assert is_table(write(tmp_path, {"a.txt": PLAIN, "LICENSE": "words"}))
    assert not is_table(write(tmp_path, {"gfs.t00z.pgrb2.0p25.f006": "GRIB"}))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("README.txt", "words")
        archive.writestr("data.nc", "CDF")
    assert not is_table(tmp_path / "a.zip")


def test_columns_that_change_within_a_file_are_refused(tmp_path):
    text = "date,soil,tmean\n" + lines(DAY + ",{c},{x}") + "date,tmean,soil\n2023-04-01,12,5\n"
    with pytest.raises(InputError, match="columns change in line 38"):
        opened(write(tmp_path, {"a.csv": text}))
