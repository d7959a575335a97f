"""Days that were fetched before, a file a month."""

import hashlib
import os
from pathlib import Path

import numpy as np
import xarray as xr

from ...core.netcdf_paths import to_write
from ...core.workspace import openable
from .pieces import by_month

REVISION_DAYS = 92  # ERA5 may revise a day until about three months after it


class Cache:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = openable(folder)

    def path(self, name: object) -> Path:
        return self.folder / f"{name}.nc"

    def _load(self, name: object) -> xr.Dataset | None:
        try:
            return xr.load_dataset(self.path(name), engine="netcdf4")
        except OSError:  # not there yet, or damaged: either way it is fetched
            return None

    def has(self, name: str) -> bool:
        return self._load(name) is not None

    def lacking(self, days: np.ndarray, today: np.datetime64) -> np.ndarray:
        """Those of `days` that are new, or may have been revised since they were fetched."""
        return np.concatenate([self._lacking_in_month(month, today) for month in by_month(days)])

    def _lacking_in_month(self, days: np.ndarray, today: np.datetime64) -> np.ndarray:
        if (month := self._load(days[0].astype("datetime64[M]"))) is None:
            return days
        have, fetched = (month[name].to_numpy().astype("datetime64[D]") for name in ("valid_time", "fetched"))
        return np.setdiff1d(days, have[(fetched >= have + REVISION_DAYS) | (today < have + REVISION_DAYS)])

    def add_days(self, data: xr.Dataset, today: np.datetime64) -> None:
        name = data.valid_time.to_numpy()[0].astype("datetime64[M]")
        data = data.assign(fetched=("valid_time", np.full(data.sizes["valid_time"], today, "datetime64[ns]")))
        if (month := self._load(name)) is not None:
            data = xr.concat([data, month.drop_encoding()], "valid_time")
            data = data.drop_duplicates("valid_time").sortby("valid_time")
        self.save(name, data)

    def save(self, name: object, data: xr.Dataset) -> None:
        partial = self.folder / f"{os.getpid()}.partial"
        with to_write(partial) as safe:
            data.to_netcdf(safe, engine="netcdf4")
        partial.replace(self.path(name))

    def _job_files(self) -> dict[Path, str]:
        return {path: path.read_text("ascii", "ignore") for path in sorted(self.folder.glob("*.job"))}

    def jobs(self) -> list[str]:
        """The store's ids of the requests that earlier runs left there."""
        return [job for job in self._job_files().values() if job]

    def remember(self, job: str) -> None:
        (self.folder / f"{hashlib.sha256(job.encode()).hexdigest()[:16]}.job").write_text(job, "ascii")

    def forget(self, job: str) -> None:
        for path, held in self._job_files().items():  # by content: older caches name the files otherwise
            if held == job:
                path.unlink(missing_ok=True)
