"""Writes resources/land.npz from the Natural Earth countries that come with QGIS.

python tools/build_land_mask.py .qgis/share/qgis/resources/data/world_map.gpkg
"""

import sys

import numpy as np
import pyogrio
from rasterio.features import rasterize
from rasterio.transform import from_origin
from soilcast.plugin.engine.read.rasters.coast import MASK, PIXELS_A_DEGREE


def build_land_mask(world_map: str) -> None:
    countries, size = pyogrio.read_dataframe(world_map, layer="countries"), 1 / PIXELS_A_DEGREE
    shape = (180 * PIXELS_A_DEGREE, 360 * PIXELS_A_DEGREE)
    land = rasterize(countries.geometry, shape, transform=from_origin(-180, 90, size, size), dtype="uint8")
    cut = PIXELS_A_DEGREE // 10  # QGIS's copy stops 0.1° short of the date line and the pole
    land = np.pad(land[:-cut, cut:-cut], ((0, cut), (cut, cut)), mode="edge")
    np.savez_compressed(MASK, bits=np.packbits(land, axis=1))


if __name__ == "__main__":
    build_land_mask(sys.argv[1])
    print(f"{MASK}: {MASK.stat().st_size / 1e3:.0f} kB")
