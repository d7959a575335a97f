"""NetCDF, GRIB, GeoTIFF and Zarr."""
