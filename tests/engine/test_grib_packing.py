"""CCSDS packing, which the GDAL of rasterio's Windows wheels lacks, and how GRIB messages are found."""

import struct
from itertools import product

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import soilcast
from imagecodecs import aec_encode
from soilcast.plugin.common.errors import InputError
from soilcast.plugin.engine.read.rasters import bands, ccsds, messages
from synthetic_rasters import CORNER, DAYS, LON, assert_read, celsius, grib1, grib2

SOIL, AIR = (2, 0, 2, 106, 2, 0, 106, 2, 10), (0, 0, 0, 103, 0, 2, 255, 0, 0)
TITLE = "Soil temperature 0–10 cm"
# 280 K and then a quarter more in each of 3 × 4 cells, as ecCodes 2.42 packs them.
BY_ECCODES = bytes.fromhex(
    "47524942ffffc00200000000000000ee00000015010062000004000107e801010c000000020000004803000000000c000000"
    "0006ffffffffffffffffffffffffffffff000000040000000300000000ffffffff02faf080009896803002f34f6000a40830"
    "0003d0900003d09000000000220400000000808b00ff80000000010000000001ffffffffffffffffffffff00000019050000"
    "000c002a438c0000800e000010000e2000800000000606ff0000003c07c00002108421084210fffff8000000000000000000"
    "0000000000000000000000000000000000000000000000000000000000000000000037373737"
)


@pytest.fixture(autouse=True)
def gdal_as_on_windows(monkeypatch):
    """Every way to open a raster ends in this constructor."""
    opened = rasterio.DatasetReader.__init__

    def refusing(raster, *arguments, **options):
        opened(raster, *arguments, **options)
        assert all(raster.tags(band, ns="GRIB").get("DRS_DRTN") != "42" for band in raster.indexes)

    monkeypatch.setattr(rasterio.DatasetReader, "__init__", refusing)


def section(number, body):
    return struct.pack(">IB", 5 + len(body), number) + body


def split(message):
    found, at = {}, 16
    while at < len(message) - 4:
        size = int.from_bytes(message[at : at + 4], "big")
        found[message[at + 4]], at = message[at : at + size], at + size
    return found


def field(kelvin, bits=16, flags=14, cut=None):
    """Sections 5 to 7, from values in the file's order. NaN makes a bitmap."""
    present = np.isfinite(kelvin).ravel()
    values, scale = kelvin.ravel()[present], max(0, bits - 4)
    least = np.float32(np.floor(values.min()))
    whole = ((values - least) * 2**scale).round().astype(f">u{1 if bits <= 8 else 2 if bits <= 16 else 4}")
    options = {"bitspersample": bits, "flags": flags & 8 | 4, "blocksize": 32, "rsi": 128}
    stream = aec_encode(whole.tobytes(), **options) if bits else b""
    packing = struct.pack(">IHfHHBBBBH", len(values), 42, least, 0x8000 | scale, 0, bits, 0, flags, 32, 128)
    bitmap = b"\xff" if present.all() else b"\0" + np.packbits(present).tobytes()
    return section(5, packing) + section(6, bitmap) + section(7, stream[:cut])


def message(day, *fields, grid=None):
    """`fields` are pairs of a product and its sections 5 to 7. GDAL writes rows from the south."""
    models = [grib2(np.zeros((3, 4)), day, each) for each, _ in fields]
    body = split(models[0])[1] + (grid or split(models[0])[3])
    body += b"".join(split(model)[4] + data for model, (_, data) in zip(models, fields, strict=True))
    return models[0][:8] + struct.pack(">Q", 20 + len(body)) + body + b"7777"


def soil_messages(**options):
    days = zip(DAYS, celsius() + 273.15, strict=True)
    return [message(day, (SOIL, field(kelvin[::-1], **options))) for day, kelvin in days]


def values_of(tmp_path, content):
    """By variable, as (reading, row, column) in the order that GDAL gives."""
    (path := tmp_path / "packed.grib").write_bytes(content)
    rasters = bands.OpenRasters()
    try:
        parts = bands.open_bands(path, path.name, rasters)
        return {p.name: p.fetch(np.arange(len(p.times)), slice(0, 3), slice(0, 4)) for p in parts}
    finally:
        rasters.close()


def test_ccsds_is_read_in_batches_from_any_path_and_never_shown_to_gdal(tmp_path, monkeypatch):
    monkeypatch.setattr(ccsds, "_BATCH_BANDS", 7)
    path = tmp_path / "prévision 土.grib2"
    path.write_bytes(b"HTXA50 ECMF 010000\r\r\n" + b"\0\0".join(soil_messages()))
    with pytest.raises((AssertionError, OSError)):
        rasterio.open(path)
    assert_read(soilcast.read(path), TITLE)


def test_a_message_that_eccodes_packed(tmp_path):
    (values,) = values_of(tmp_path, BY_ECCODES).values()
    np.testing.assert_array_equal(values.ravel(), 280 + np.arange(12) / 4)


def test_every_width_with_any_byte_order(tmp_path):
    kelvin, cases = 270.0 + np.arange(12).reshape(3, 4), list(product([4, 8, 12, 16, 17, 24, 25], [14, 8, 4]))
    fields = [field(kelvin[::-1], *case) for case in cases] + [field(np.full(12, 275.0), bits=0)]
    (values,) = values_of(tmp_path, message(DAYS[0], *[(SOIL, each) for each in fields])).values()
    np.testing.assert_array_equal(values, [kelvin] * len(cases) + [np.full((3, 4), 275.0)])


def test_a_later_field_with_a_bitmap_beside_the_first_edition(tmp_path):
    kelvin = 270.0 + np.arange(12).reshape(3, 4)
    land = np.where(kelvin % 5, kelvin, np.nan)
    both = message(DAYS[0], (AIR, field(kelvin[::-1] + 3)), (SOIL, field(land[::-1])))
    found = values_of(tmp_path, both + grib1(kelvin + 1, DAYS[1], 0, 0, 0))
    np.testing.assert_allclose(np.concatenate(list(found.values())), [kelvin + 3, land, kelvin + 1])


def test_a_globe_from_0_to_360_is_turned_as_gdal_turns_it(tmp_path):
    corners = struct.pack(">IIBIIIIB", 60_000_000, 45_000_000, 48, 0, 315_000_000, 90_000_000, 30_000_000, 0)
    globe = split(grib2(np.zeros((3, 4)), DAYS[0], SOIL))[3][:46] + corners
    kelvin = 270.0 + np.arange(12).reshape(3, 4)
    (values,) = values_of(tmp_path, message(DAYS[0], (SOIL, field(kelvin)), grid=globe)).values()
    np.testing.assert_array_equal(values[0], np.roll(kelvin, 2, axis=1))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda whole: whole + whole[:-9], "its last message is incomplete"),
        (lambda whole: whole + whole[:-9] + whole, "message 2 is incomplete"),
        (lambda whole: whole + message(DAYS[1], (SOIL, field(celsius()[0] + 273, cut=6))), "too few values"),
    ],
)
def test_damage_is_refused(tmp_path, spoil, reason):
    (tmp_path / "cut.grib").write_bytes(spoil(message(DAYS[0], (SOIL, field(celsius()[0] + 273)))))
    with pytest.raises(InputError, match=f"cut.grib is cut off or damaged .*{reason}"):
        soilcast.read(tmp_path / "cut.grib").load()


@pytest.mark.parametrize("size", [(2, 2), (4, 3)])
def test_soil_keeps_its_own_grid_after_a_message_on_another(tmp_path, size):
    """As when ERA5's waves, at 0.5°, come first. GDAL would put all on the first message's grid."""
    with rasterio.MemoryFile() as source, rasterio.MemoryFile() as coarse:
        with source.open("MEM", *size, 1, "EPSG:4326", CORNER * CORNER.scale(2), "float64") as raster:
            rasterio.shutil.copy(raster, coarse.name, "GRIB")
        soil = [grib2(kelvin, day, SOIL) for day, kelvin in zip(DAYS, celsius() + 273.15, strict=True)]
        (tmp_path / "two.grib").write_bytes(b"".join([bytes(coarse.getbuffer()), *soil]))
    assert_read(found := soilcast.read(tmp_path / "two.grib"), TITLE)
    np.testing.assert_allclose(found.longitude, LON)


def test_a_geotiff_that_speaks_of_grib_holds_no_messages(tmp_path):
    (path := tmp_path / "made.tif").write_bytes(b"II*\0 made from GRIB\0\0\0\1" + bytes(99))
    assert messages.messages_in(path, path.name) == []
