"""Synthetic files in many forms, each of which holds the same series."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from table_samples import DAYS, SOIL, assert_soil, daily, default_soil, lines, opened, write

DAY = "{t:%Y-%m-%d}"
STAMP = "{t:%Y-%m-%d %H:%M:%S}"
FOUR, ENDING = (0, 6, 12, 18), (6, 12, 18, 24)
ISO = DAYS.strftime("%Y-%m-%d").tolist()
PAIRS = list(zip(ISO, SOIL.tolist(), strict=True))

# By the file's name: its text, the station, the depth in cm, and any longitude, latitude and height.
FORMS = {
    "head.csv": (
        "# Site: Low Moor\n# Latitude: 53°15'N, Longitude: 7.75 W\n# Elevation (ft): 1000\n"
        "# Sensor depth: 4 in\n# Units: F\nwhen,temp\n" + lines(DAY + ",{f}"),
        "Low Moor",
        10.2,
        (-7.75, 53.25, 304.8),
    ),
    "title.csv": ("Soil temperature at 20 cm (°F)\n\nDate,Reading\n" + lines(DAY + ",{f}"), "title", 20),
    "legend.txt": (
        "# A = Air temperature (0.1 °C)\n# B = Soil temperature at 30 cm (0.1 °C)\n# YYYYMMDD A B\n"
        + lines("{t:%Y%m%d} 150 {tenths}"),
        "legend",
        30,
    ),
    "merged.csv": (
        ",Soil temperature (°F),,Moisture,\nDate,10 cm,30 cm,10 cm,30 cm\n"
        + lines(DAY + ",{f},50.5,0.3,0.2"),
        "merged",
        10,
    ),
    "depth-row.csv": (
        "Date,T1,T2\nDepth (cm),40,15\nUnit,°C,°F\n" + lines(DAY + ",{x},{f}"),
        "depth-row",
        15,
    ),
    "two-row-names.txt": (
        "\t\tTemp\tHi\tLow\tOut\tIn\tSoil 1\tSoil 1\nDate\tTime\tOut\tTemp\tTemp\tHum\tTemp\tMoist.\tTemp.\n"
        + lines("{t:%m/%d/%y}\t{t:%I:%M %p}\t{x}\t{x}\t{x}\t80\t21.5\t14\t{c}", FOUR)
        .replace(" AM", " a")
        .replace(" PM", " p"),
        "two-row-names",
        None,
    ),
    "units-in-cells.csv": ("Time,Temperature\n" + lines(STAMP + ",{f} °F", FOUR), "units-in-cells", None),
    "unit-column.csv": (
        "Part Number: DS1921G-F5\nMission Start: Mon Feb 20 00:00:00 EST 2023\nHigh Alarm: 85 °C\n\n"
        "Date/Time,Unit,Value\n" + lines("{t:%d/%m/%y %I:%M:%S %p},F,{f}", FOUR),
        "unit-column",
        None,
    ),
    "labelled.csv": (
        '#,Date-Time (EST),"Temp, °F (LBL: Soil 5cm)","Temp, °F (LBL: Air)",Light (lux)\n'
        + lines("{n},{t:%m/%d/%Y %H:%M:%S},{f},60.1,{n}0", FOUR),
        "labelled",
        5,
    ),
    "tables-above.csv": (
        "Station name;Network\nFernby;Main\n\nFrom;Elevation (m);Latitude;Longitude\n"
        "1990-01-01 00:00:00;31.0;59.1;15.1\n2005-01-01 00:00:00;35.0;59.25;15.5\n\n"
        "Datum;Tid (UTC);Marktemperatur 10 cm;Kvalitet;;Note:\n" + lines(DAY + ";{t:%H:%M:%S};{c};G", FOUR),
        "tables-above",
        10,
        (15.5, 59.25, 35),
    ),
    "second-table.csv": (
        "time,soil_temperature_6cm (°C)\n"
        + lines(STAMP + ",{c}", FOUR)
        + "\ntime,temperature_2m_max (°C)\n"
        + lines(DAY + ",{x}"),
        "second-table",
        6,
    ),
    "times.csv": ("date,time,soil\n" + lines(DAY + ",1899-12-31 {t:%H:%M},{c}", FOUR), "times", None),
    "total.csv": ("date,depth_cm,soil\n" + lines(DAY + ",50,{c}") + "Total,4,9\n", "total", 50),
    "unix.csv": ("id,ts,value\n" + lines("{n},{unix}000,{c}", FOUR), "unix", None),
    "no-header.csv": (lines(STAMP + ",{c}", FOUR), "no-header", None),
    "day-2400.csv": ("Year,Day,Hour,SoilT_10cm\n" + lines("{day:%Y},{day:%j},2400,{c}"), "day-2400", 10),
    "hours-to-24.csv": ("date,hour,Tsoil_0.1m\n" + lines("{day:%Y%m%d},{h},{c}", ENDING), "hours-to-24", 10),
    "parts.csv": (
        "Observation station,Year,Month,Day,Hour,Minute,Ground temperature 50 mm [°C]\n"
        + lines("Fernby,{t:%Y,%b,%d,%H},30,{c}", FOUR),
        "Fernby",
        5,
    ),
    "end-stamps.csv": ("TIMESTAMP_END,soil_5cm\n" + lines("{t:%Y%m%d%H%M},{c}", ENDING), "end-stamps", 5),
    "bare-numbers.csv": ("date,ST_5,ST_10,ST_20\n" + lines(DAY + ",{c},{x},{x}"), "bare-numbers", 5),
    "extremes.csv": (
        '"Station","Date","Max 5cm Soil Temp","Min 5cm Soil Temp"\n"id","date","deg C","deg C"\n'
        + lines('"frn01","{t:%m/%d/%Y}",{high},{low}'),
        "frn01",
        5,
    ),
    "by-depth.csv": (
        "site,date,depth_from_m,depth_to_m,temperature_F\n"
        + lines(f"A,{DAY},0.2,0.3,50\nA,{DAY},0,0.1,{{f}}"),
        "A",
        5,
    ),
    "by-height.csv": ("date,depth,temp\n" + lines(f"{DAY},-1 m,{{x}}\n{DAY},-10 cm,{{c}}"), "by-height", 10),
    "by-sensor.csv": (
        "time,sensor,value,unit\n" + lines(f"{DAY},battery,3.9,V\n{DAY},soil_temp_10cm,{{f}},°F"),
        "by-sensor",
        10,
    ),
    "history.csv": (
        "entity_id,state,last_changed\n"
        + lines("sensor.bed_moisture,31,{t:%Y-%m-%dT%H:%M:%S}.000Z")
        + lines("sensor.bed_soil_temperature,{c},{t:%Y-%m-%dT%H:%M:%S}.000Z"),
        "history",
        None,
    ),
    "influx.csv": (
        "#group,false,false,true,true,false,false,true,true\n"
        "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string\n"
        "#default,mean,,,,,,,\n,result,table,_start,_stop,_time,_value,_field,_measurement\n"
        + lines(",,0,2023-01-01T00:00:00Z,2024-01-01T00:00:00Z,{t:%Y-%m-%dT%H:%M:%SZ},{c},soil_temp,garden"),
        "influx",
        None,
    ),
    "AMF_XX-Fen_BASE_HH.csv": (
        "# Site: XX-Fen,,,,\n# Version: 1-5,,,,\nTIMESTAMP_START,TIMESTAMP_END,TA_1_1_1,TS_1_2_1,TS_1_1_1\n"
        + lines("{t:%Y%m%d%H%M},209901010000,{x},{x},{c}", FOUR),
        "XX-Fen",
        None,
    ),
    "uurgeg.txt": (
        "# SOURCE: a service\n# STN         LON(east)   LAT(north)  ALT(m)      NAME\n"
        "# 998         4.5       52.5      -3.30       Fern Dijk\n"
        "# 999         5.5       51.5      2.00        Varen\n"
        "# STN,YYYYMMDD,HH,  TB1, TXB1\n#\n" + lines("  998,{day:%Y%m%d},{h},{tenths},300", ENDING),
        "998",
        5,
        (4.5, 52.5, -3.3),
    ),
    "midas.csv": (
        "Conventions,G,BADC-CSV,1\ntitle,G,soil\nlocation,G,51.5,-1.25\nheight,G,63,m\n"
        + "".join(f"long_name,c{n},Something to the nearest 0.1 deg C,1\n" for n in range(30))
        + "long_name,q10cm_soil_temp,10 cm soil temperature to the nearest 0.1 deg C,degC\ndata\n"
        "ob_time,id,id_type,src_id,q10cm_soil_temp,q10cm_soil_temp_q,meto_stmp_time\n"
        + lines(STAMP + ",17,DCNN,605,{c},6,2023-12-01 09:00:00", (9,))
        + "end data\n",
        "605",
        10,
        (-1.25, 51.5, 63),
    ),
    "H_99.csv": (
        "NUM_POSTE;NOM_USUEL;LAT;LON;ALTI;AAAAMMJJHH;T;QT;T10;QT10;TNSOL;U\n"
        + lines("09001001;FOUGERE;43.5;1.5;400;{t:%Y%m%d%H};{x};1;{c};1;{low};80", FOUR),
        "09001001",
        10,
        (1.5, 43.5, 400),
    ),
    "0923rd.txt": (lines("{t:%Y},{t:%j},9" + ",20.5" * 9 + ",{high},{low},{c}" + ",11.5" * 13), "9", 10.2),
    "CRNS0101-05-2023-XX.txt": (
        lines(
            "09999 20990101 0000 {t:%Y%m%d %H%M} 3 -99.25 40.25 {x} 0.0 0 0 {x} C 0 60 0 0.25 {c} 9 0 1.5 0",
            ENDING,
        ),
        "09999",
        5,
        (-99.25, 40.25),
    ),
    "USC00999998.csv": (
        lines(
            "USC00999998,{t:%Y%m%d},SN11,{tenths},,,7,\nUSC00999998,{t:%Y%m%d},SX11,{tenths},,,7,\n"
            "USC00999998,{t:%Y%m%d},PRCP,3,,,7,"
        ),
        "USC00999998",
        5,
    ),
    "records.json": (
        json.dumps(
            {
                "latitude": 50.5,
                "longitude": 9.5,
                "units": {"st": "degF"},
                "data": [{"day": d, "st": c * 1.8 + 32} for d, c in PAIRS],
            }
        ),
        "records",
        None,
        (9.5, 50.5),
    ),
    "channel.json": (
        json.dumps(
            {
                "channel": {"field1": "Battery", "field2": "Soil temperature 10 cm"},
                "feeds": [
                    {"created_at": d, "entry_id": 1, "field1": "3.9", "field2": str(c)} for d, c in PAIRS
                ],
            }
        ),
        "channel",
        10,
    ),
    "by-date.json": (
        json.dumps(
            {
                "geometry": {"coordinates": [20.75, 45.25, 80]},
                "properties": {"parameter": {"S1": {d.replace("-", ""): c for d, c in PAIRS}}},
                "parameters": {"S1": {"units": "C", "longname": "Soil temperature at 7 cm"}},
            }
        ),
        "by-date",
        7,
        (20.75, 45.25, 80),
    ),
    "nested.json": (
        json.dumps(
            {
                "data": [
                    {
                        "sourceId": "SN1",
                        "referenceTime": f"{d}T00:00:00.000Z",
                        "observations": [
                            {"elementId": name, "value": value, "unit": "degC", "level": {"value": level}}
                            for name, value, level in (
                                ("air_temperature", 20, 2),
                                ("soil_temperature", 1, 50),
                                ("soil_temperature", c, 10),
                            )
                        ],
                    }
                    for d, c in PAIRS
                ]
            }
        ),
        "SN1",
        10,
    ),
    "0923rh.txt": (lines("{day:%Y},{day:%j},{h}" + ",20.5" * 5 + ",{c}" + ",11.5" * 9, ENDING), "09", 10.2),
    "klima.csv": ("time,station,tl,ts,tb10\n" + lines(STAMP + ",105,{x},{x},{c}", FOUR), "105", 10),
    "next-midnight.csv": (
        "TIMESTAMP,STATION,SOILTMP5AVG655,SOILTMP5AVG\n" + lines(STAMP + ",Fern,{x},{c}", (24,)),
        "Fern",
        5,
    ),
    "names-above.csv": (
        "Fern,Soil Temp,Temperature,RH\n,*F,*F,%\nDate and Time,TMPA,TMP,HMD\n"
        + lines(STAMP + ",{f},60.5,55", FOUR),
        "names-above",
        None,
    ),
    "aligned.txt": (
        "Timestamp            Air Temp   Soil Temp 4 in\n                         degC        degF\n"
        + lines(STAMP + " {x:9} {f:11}", FOUR),
        "aligned",
        10.2,
    ),
    "two-mm.txt": ("YY MM DD hh mm ST10cm\n" + lines("{t:%Y %m %d %H} 30 {c}", FOUR), "two-mm", 10),
    "floats.csv": ("year,month,day,soil\n" + lines("{t:%Y.0,%m.0,%d.0},{c}"), "floats", None),
    "clocks.csv": ("Time (UTC),Time (local),soil\n" + lines("2099-01-01," + STAMP + ",{c}"), "clocks", None),
    "c-stamp.csv": ("date,soil\n" + lines("{t:%a %b %d %H:%M:%S %Y},{c}", FOUR), "c-stamp", None),
    "air-title.csv": ("Air temperature in °F\ndate,air,soil\n" + lines(DAY + ",50.5,{c}"), "air-title", None),
    "tenths.csv": ("# Temperatures in 0.1 °C\ndate,soil\n" + lines(DAY + ",{tenths}"), "tenths", None),
    "height.csv": ("Soil temperature, Fern (350 m)\ndate,value\n" + lines(DAY + ",{c}"), "height", None),
    "by-level.csv": ("date,level_cm,temp\n" + lines(f"{DAY},20,{{x}}\n{DAY},5,{{c}}"), "by-level", 5),
    "sorted.csv": (
        "time,sensor,value\n" + lines(STAMP + ",battery,3.9", FOUR) + lines(STAMP + ",soil_temp,{c}", FOUR),
        "sorted",
        None,
    ),
    "lists.json": (
        json.dumps(
            {"sites": [{"id": "A", "lat": 1, "lon": 2, "data": {"time": ISO, "soil": SOIL.tolist()}}]}
        ),
        "A",
        None,
        (2, 1),
    ),
    "pairs.json": (json.dumps({"depth": {"value": 4, "unit": "in"}, "data": PAIRS}), "pairs", 10.2),
    "filled.csv": ("date,NEE_f,Tsoil_f\n" + lines(DAY + ",1.5,{c}"), "filled", None),
    "profile.csv": ("Date/Depth (cm),20,4\n" + lines(DAY + ",{x},{c}"), "profile", 4),
    "rows.json": (json.dumps([["date", "soil"], *PAIRS]), "rows", None),
    "days.json": (json.dumps({d: {"soil": c} for d, c in PAIRS}), "days", None),
    "lines.jsonl": (lines('{{"time": "' + DAY + '", "probe": {{"soil_temp_5cm": {c}}}}}'), "lines", 5),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_series(tmp_path, name):
    text, station, depth, *place = FORMS[name]
    tables = opened(write(tmp_path, {name: text}) / name)
    assert tables.ids == [station]
    assert_soil(daily(tables))
    found = tables.soil_columns.get(default_soil(tables))
    assert (found and np.mean(found)) == depth
    known = tables.places.reindex(columns=["lon", "lat", "elevation"]).iloc[0].dropna()
    assert known.tolist() == pytest.approx(place[0] if place else [])


@pytest.mark.parametrize(
    ("other", "soil", "depth"),
    [
        ("Tmin 5cm", "Soil 10cm", 10),
        ("T_5cm", "T_-10cm", 10),
        ("TA_5cm (°C)", "TS_10cm", 10),
        ("Soil 5cm (W/m2)", "X10cm", 10),
        ("soil surface temp", "soil temp", None),
        ("Normal soil temp 5cm", "Soil temp 10cm", 10),
        ("Air.Temp", "Soil.Temp.5cm", 5),
        ("Soil 1 ft", "Soil 1/2 in", 1.3),
        ("SoilTMP40_100cm", "SoilTMP10_40cm", 25),
    ],
)
def test_the_soil_column_and_its_depth_are_told_by_their_names(tmp_path, other, soil, depth):
    tables = opened(write(tmp_path, {"a.csv": f"date,{other},{soil}\n" + lines(DAY + ",{x},{c}")}))
    assert default_soil(tables) == soil
    assert (tables.soil_columns[soil] and np.mean(tables.soil_columns[soil])) == depth


@pytest.mark.parametrize(
    ("head", "cells"),
    [
        ("Latitude (S),Longitude (deg W),", "33.5,70.6,"),
        ("lat,lon,", "33°30'S,70.6W,"),
        ("# lat: the station's latitude\nlat,lon,", "-33.5,-70.6,"),
        ("Lat: 33 30 S\nLon: W 70.6\n", ""),
        ("Lat/Lon: −33.5, −70.6\n", ""),
        ("Location: 33.5°S, 70.6°W\n", ""),
    ],
)
def test_south_and_west_are_negative_however_they_are_written(tmp_path, head, cells):
    tables = opened(write(tmp_path, {"a.csv": f"{head}date,soil\n" + lines(cells + DAY + ",{c}")}))
    assert tables.places[["lon", "lat"]].iloc[0].tolist() == pytest.approx([-70.6, -33.5])


def test_minutes_since_the_date_in_the_head(tmp_path):
    head = " 101 ! a notice\n  2 {:%Y %m %d} 00 00 00\n STID  STNM  TIME  TAIR  TS05  TB05\n"
    files = {
        f"{day:%Y%m%d}fern.mts": head.format(day)
        + "".join(f" FERN 9 {m} 20.5 {c} 30.5\n" for m in (0, 720, 1435))
        for day, c in zip(DAYS, SOIL, strict=True)
    }
    assert_soil(daily(opened(write(tmp_path, files))))


@pytest.mark.parametrize("name", ["datetime", "time", "when", None])
@pytest.mark.parametrize("zone", [None, "Pacific/Auckland"])
def test_a_dataframes_time_has_any_name_and_keeps_its_own_clock(name, zone):
    frame = pd.DataFrame({"soil_5cm": SOIL}, DAYS.tz_localize(zone).rename(name))
    assert_soil(daily(opened(frame)))
    assert_soil(daily(opened(frame.reset_index())))


@settings(max_examples=60)
@given(
    name=st.sampled_from(["Soil Temp {}", "soil_temperature_{}", "{} SoilT_Avg", "TSOIL{}", "T_{}", "{}"]),
    depth=st.sampled_from([("15cm", 15), ("0.15m", 15), ("150 mm", 15), ("6in", 15.2), ("10-20cm", 15)]),
    unit=st.sampled_from([("°C", "c"), ("degF", "f"), ("Fahrenheit", "f"), ("0.1 °C", "tenths")]),
    unit_in=st.sampled_from(["name", "row", "legend"]),
    stamp=st.sampled_from(
        ["%Y-%m-%dT%H:%M", "%d.%m.%Y %H:%M", "%m/%d/%y %I:%M %p", "%y/%m/%d %H:%M", "%Y%m%d%H"]
    ),
    others=st.lists(st.sampled_from(["BattV", "Soil Moisture 15cm", "Logger Temp", "AirTC"]), unique=True),
    separator=st.sampled_from(",;\t"),
    title=st.sampled_from(["", "Trial 12, north field\n", "# exported 2024-01-05\n\n"]),
)
def test_the_parts_of_a_form_combine(
    tmp_path_factory, name, depth, unit, unit_in, stamp, others, separator, title
):
    name = name.format(depth[0])
    head = [["Date Time", *others, f"{name} ({unit[0]})" if unit_in == "name" else name]]
    head += [["", *("-" for _ in others), unit[0]]] if unit_in == "row" else []
    text = title + (f"{name} = in {unit[0]}\n" if unit_in == "legend" else "")
    text += "".join(separator.join(row) + "\n" for row in head)
    text += lines(separator.join([f"{{t:{stamp}}}", *("{x}" for _ in others), f"{{{unit[1]}}}"]), (0, 12))
    tables = opened(write(tmp_path_factory.mktemp("form"), {"a.csv": text}) / "a.csv")
    assert [np.mean(each) for each in tables.soil_columns.values()] == [depth[1]]
    assert_soil(daily(tables))


def test_json_keys_name_stations_or_parameters(tmp_path):
    def read(*keys):
        tables = {key: [{"date": d, "value": c + i} for d, c in PAIRS] for i, key in enumerate(keys)}
        return daily(opened(write(tmp_path, {"a.json": json.dumps(tables)})))

    assert_soil(read("Alder", "Birch").Birch, 1)
    assert_soil(read("battery", "soil_temp"), 1)
