"""The times of a NetCDF variable, and which statistic its values are."""

import re
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ..runs import LEAD_NAME, RUN_NAME, lead_seconds, plain
from .cf import MARK, attribute, bounds_of, by_name, find
from .names import EXTREMES, statistic_in
from .periods import NO_TIME, Bounds, Timing, a_day_apart, likeliest, timing

_METHODS = {"maximum": "max", "minimum": "min", "mean": "mean", "point": "instant"}  # CF's
_LOOSE_METHODS = {"average": "mean", "avg": "mean", "instantaneous": "instant"}
_STEP_TYPES = {"max": "max", "min": "min", "avg": "mean", "instant": "instant"}  # cfgrib's
_STEP_UNITS = r"(day|hour|minute|(nano)?second)s?|[hs]"
_REDUCED = r"(?:daily_reduce\([^)]*how=|\bday)(mean|avg|min|max)\b"  # by the Climate Data Store, or by CDO


def cell_methods(statistic: str) -> str:
    return "time: " + next(method for method, ours in _METHODS.items() if ours == statistic)


def stated_statistic(methods: str, time: str = "time") -> str | None:
    """From CF's `cell_methods`. The mean of maxima is still no mean of the day."""
    found = re.findall(rf"(?:time|{re.escape(time.lower())}): *(?:\w+: *)*(\w+)", methods.lower())
    statistics = [(_METHODS | _LOOSE_METHODS).get(method, method) for method in reversed(found)]
    return min(statistics, key=lambda statistic: statistic not in ("min", "max"), default=None)


def _step_of(data: xr.Dataset) -> xr.DataArray | None:
    """Without a unit of time, a `horizon` may be the soil's, and a `step` beside `time` anything."""
    bare = "lead" if "time" in data.variables else "lead|step"
    for name, each in data.variables.items():
        named = re.fullmatch(LEAD_NAME, plain(name)) or attribute(each, "standard_name") == "forecast_period"
        timed = each.dtype.kind == "m" or re.fullmatch(_STEP_UNITS, attribute(each, "units").lower())
        if named and (timed or (each.ndim < 2 and each.dtype.kind in "fiu" and re.search(bare, plain(name)))):
            return data[name]
    return None


def run_of(data: xr.Dataset) -> xr.DataArray | None:
    """When a forecast was made. cfgrib calls that `time`."""
    names = [
        name
        for name, each in data.variables.items()
        if re.fullmatch(RUN_NAME, plain(name))
        or attribute(each, "standard_name") == "forecast_reference_time"
    ]
    if "time" in data.variables and (step := _step_of(data)) is not None:
        names += ["time"] if "valid_time" in data.variables or set(step.dims) - set(data.time.dims) else []
    return next(
        (data[name] for name in names if data[name].ndim < 2 and _holds_dates(data.variables[name])), None
    )


def issued_over(data: xr.Dataset, sizes: Mapping[Hashable, int]) -> np.ndarray | None:
    """The run at each position on those dimensions."""
    if (run := run_of(data)) is None or not set(run.dims) <= sizes.keys():
        return None
    return xr.Variable(run.dims, _dates(run).reshape(run.shape)).set_dims(dict(sizes)).to_numpy()


def with_valid_time(data: xr.Dataset) -> xr.Dataset:
    """A forecast may give only when it was made and its steps, or have its runs and times as two axes."""
    made, step = run_of(data), _step_of(data)
    if made is None or made.dtype.kind != "M":
        return data
    named = (data[name] for name in ("valid_time", "time", "valid_date", "date") if name in data.variables)
    valid = next((each for each in named if each.name != made.name and each.dtype.kind == "M"), None)
    if valid is not None and set(made.dims) <= set(valid.dims):
        return data.assign_coords(valid_time=valid.variable) if valid.name == "valid_date" else data
    if valid is not None:
        times = valid.variable.to_base_variable().set_dims({**made.sizes, **valid.sizes})
        data = data.drop_vars([valid.name]).assign_coords(valid=times)
        return data.rename_dims({"valid_time": "step"} if "valid_time" in data.dims else {}).rename(
            valid="valid_time"
        )
    if step is None:
        return data
    if step.dtype.kind != "m":
        units = attribute(step, "units").lower()
        known = re.fullmatch(_STEP_UNITS, units)
        unit = pd.Timedelta(1, units) if known else None
        step = (
            step * (unit or pd.Timedelta(seconds=lead_seconds(step.name, step.to_numpy()))).to_timedelta64()
        )
    return data.assign_coords(valid_time=(made + step).variable)


def time_of(data: xr.Dataset, within: Collection[Hashable]) -> Hashable | None:
    dated = [
        name
        for name, each in data.variables.items()
        if each.ndim == 1 and each.dims[0] in within and _holds_dates(each)
    ]
    named = by_name(data, "time", within)
    if named is not None and (named in dated or not dated or data[named].ndim > 1):
        return named
    return min(dated, key=lambda name: name not in data.dims) if dated else find(data, "time", within)


def _holds_dates(variable: xr.Variable) -> bool:
    return variable.dtype.kind == "M" or (
        variable.dtype == object and variable.size > 0 and hasattr(variable.values.flat[0], "calendar")
    )


class Clock:
    """A time coordinate. Days that our calendar lacks, such as 30 February, are NaT."""

    def __init__(self, data: xr.Dataset, name: Hashable, shown: str) -> None:
        time = data[name]
        self.dims, self._shape, self._stamps, self._bounds = time.dims, time.shape, _dates(time), None
        if (ends := bounds_of(data, name)) is not None and _holds_dates(ends.variable):
            first, last = ends.to_numpy().reshape(-1, 2).T
            seconds = np.abs(np.nan_to_num(pd.to_timedelta(last - first).total_seconds())).round()
            self._bounds = Bounds(_dates(xr.DataArray(first + (last - first) / 2)), seconds.astype(int))
        self._variables, history = data.data_vars.variables, str(data.attrs.get("history"))
        self._said = {key: _said_by(key, each, str(name)) for key, each in self._variables.items()}
        self._converted = "grib_to_netcdf" in history  # as ERA5's hours once were, with no other trace
        self._resampled = (self._converted or "number" in data.coords) and _is_remade(time)
        # A variable keeps its attributes when its hours are reduced to days, so then the file is heard too.
        self._of_the_file: list[str | None] = []
        if a_day_apart(self._stamps):
            reduced = {each.replace("avg", "mean") for each in re.findall(_REDUCED, history)}
            sources = (each.encoding.get("source") for each in self._variables.values())
            named = statistic_in(Path(next(filter(None, sources), shown)).stem)
            # An extreme that one variable claims says nothing of the others.
            claimed = {each for said in self._said.values() for each in said if each in EXTREMES}
            self._of_the_file = [each for each in (*sorted(reduced), named) if each not in claimed]
            if "time_shift" in time.attrs:  # the Climate Data Store's
                self._of_the_file += [
                    "sum" if re.search(r"how=sum|daily.sum", f"{history} {shown}") else "mean"
                ]

    def timing(self, name: Hashable) -> Timing:
        """Of a variable, with times in the coordinate's shape."""
        stated, *_ = said = list(self._said[name])
        if MARK not in self._variables[name].attrs:
            said += self._of_the_file
            said += ["mean"] if self._bounds and self._bounds.daily and not stated else []
            said += ["instant"] if self._converted else []
            said = [each for each in said if each != "instant" or not self._resampled]
        found = timing(self._stamps, likeliest(said), self._bounds)
        return found._replace(times=found.times.reshape(self._shape))


def _is_remade(time: xr.DataArray) -> bool:
    """xarray's `resample` leaves ERA5's axis its name, but neither its `expver` nor its count of hours
    or seconds. Picking an hour leaves both."""
    in_days = str(time.encoding.get("units", "days")).startswith("days")
    return in_days and "long_name" in time.attrs and "expver" not in time.coords


def _said_by(name: Hashable, variable: xr.Variable, time: str) -> list[str | None]:
    return [
        stated_statistic(attribute(variable, "cell_methods"), time),
        statistic_in(f"{name} {attribute(variable, 'long_name')}"),
        _STEP_TYPES.get(attribute(variable, "GRIB_stepType")),
    ]


def _dates(time: xr.DataArray) -> np.ndarray:
    if isinstance(time.dtype, pd.DatetimeTZDtype):
        zoned = pd.DatetimeIndex(np.atleast_1d(time.data) if not time.ndim else time.to_index())
        # Local midnights name days; other times are moments.
        values = (zoned if zoned.is_normalized else zoned.tz_convert("UTC")).tz_localize(None).to_numpy()
    elif (values := time.to_numpy().ravel()).dtype.kind == "M":
        local = values + _utc_offset(attribute(time, "units"))
        values = local if pd.DatetimeIndex(local).is_normalized else values
    elif attribute(time, "units").startswith("day as %Y%m%d"):  # CDO's absolute time
        days = pd.to_datetime(np.char.mod("%.0f", values // 1), errors="coerce", format="%Y%m%d")
        values = (days + pd.to_timedelta(values % 1, "D").round("min")).to_numpy()
    else:
        # An integer such as 20240131, text, or another calendar's dates.
        text = pd.Series(values.astype(str))
        if hasattr(values[0] if len(values) else None, "calendar"):
            return np.array([_in_our_calendar(each) for each in text])
        parsed = pd.to_datetime(text.where(text.str.len() >= 8), errors="coerce", format="ISO8601", utc=True)
        values = parsed.dt.tz_localize(None).to_numpy()
    return (values + np.timedelta64(500, "ms")).astype("datetime64[s]")


def _utc_offset(units: str) -> np.timedelta64:
    """Of units such as "days since 2000-01-01 00:00 +10:00", which xarray has turned into UTC."""
    found = re.search(r":[\d.]+ ?([+-])(\d\d?):?(\d\d)?$", units)
    minutes = int(f"{found[1]}1") * (60 * int(found[2]) + int(found[3] or 0)) if found else 0
    return np.timedelta64(minutes, "m")


def _in_our_calendar(text: str) -> np.datetime64:
    try:
        return (np.datetime64(text) + np.timedelta64(500, "ms")).astype("datetime64[s]")
    except ValueError:
        return NO_TIME
