"""The services that data is fetched from, and the cache of it."""

from __future__ import annotations

import os
from pathlib import Path

BUCKET, API, FREE_API, CDS = "bucket", "api", "free-api", "cds"
BUCKET_VARIABLE, API_VARIABLE, KEY_VARIABLE = "SOILCAST_BUCKET", "SOILCAST_API", "OPEN_METEO_API_KEY"
CACHE_VARIABLE, CACHE_FILE = "SOILCAST_CACHE", "open-meteo.sqlite"
CACHE_BYTES = 2 * 10**9
CREDIT_LINK = "https://open-meteo.com/"
CREDIT = (
    "Weather data by Open-Meteo.com (CC BY 4.0), from ECMWF. Contains modified Copernicus Climate Change "
    "Service information."
)


def bucket_address() -> str:
    return (os.environ.get(BUCKET_VARIABLE) or "https://openmeteo.s3.amazonaws.com").rstrip("/")


def cache_folder(named: str | None) -> Path:
    return Path(named or os.environ.get(CACHE_VARIABLE) or "~/.cache/soilcast").expanduser()
