"""From the paths that users give to opened variables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....common.errors import InputError
from ....common.sources import is_zarr, split_source
from ...core.workspace import Workspace, openable
from ..archives import check_count, unpack
from ..memory import as_dataset, source_name
from .bands import OpenRasters, open_bands
from .formats import is_netcdf, is_raster, rasters_in, signature
from .names import UNNAMED, depth_label, is_soil
from .netcdf import open_netcdf, parts_of
from .part import Part
from .results import ERROR, ESTIMATE, OwnResultError, observations

Variables = dict[str, list[Part]]


def open_variables(sources: Sequence[Any], workspace: Workspace) -> Variables:
    """Every variable of every file, folder, zip and object in memory."""
    rasters, results = OpenRasters(), []
    workspace.callback(rasters.close)
    in_memory = [source for source in sources if not isinstance(source, str)]
    parts = [part for data in in_memory for part in parts_of(as_dataset(data, UNNAMED), source_name(data))]
    for source in dict.fromkeys(split_source(source)[0] for source in sources if isinstance(source, str)):
        for path, shown in _files(source, workspace):
            try:
                parts += (
                    open_netcdf(path, shown, workspace)
                    if is_netcdf(path)
                    else open_bands(path, shown, rasters)
                )
            except OwnResultError:
                results.append(shown)
        if parts and parts[-1].result == ESTIMATE and source.is_file():
            parts += _errors_beside(source, {part.path for part in parts}, rasters)
    if not (parts := observations(parts, results)):
        names = ", ".join(map(source_name, sources))
        raise InputError(f"{names} holds no raster variables. Pick an ERA5 download or a dated stack.")
    variables = defaultdict(list)
    for part in _depths_apart(parts):
        variables[part.key].append(part)
    return dict(variables)


def without_fetched_runs(variables: Variables) -> Variables:
    """A forecast from today leaves its guidance beside its history, and only that is observations."""
    kept = {
        key: [p for p in parts if not (p.credit and p.issued is not None)] for key, parts in variables.items()
    }
    if not any(kept.values()):
        raise OwnResultError(next(iter(variables.values()))[0].path)
    return {key: parts for key, parts in kept.items() if parts}


def _errors_beside(estimate: Path, opened: set[str], rasters: OpenRasters) -> list[Part]:
    """In error.tif, or under the estimate's own name with that word for its."""
    for name in (estimate.name.replace(ESTIMATE, ERROR), f"{ERROR}.tif"):
        if name not in opened and (path := estimate.with_name(name)).is_file():
            with suppress(InputError):  # the usual error then stands in, with a note
                return [part for part in open_bands(openable(path), name, rasters) if part.result == ERROR]
    return []


def _depths_apart(parts: list[Part]) -> Iterator[Part]:
    """With a file for each depth, all may use one name."""
    depths = defaultdict(set)
    for part in parts:
        if part.depth and is_soil(part.name, part.description):
            depths[part.name].add(part.depth)
    for part in parts:
        if part.depth and len(depths[part.name]) > 1:
            yield replace(part, name=f"{part.name}[depth={depth_label(part.depth)}]")
        else:
            yield part


def named_variable(source: Any) -> str | None:
    return split_source(source)[1] if isinstance(source, str) else None


def _files(path: Path, workspace: Workspace) -> list[tuple[Path, str]]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir() and not is_zarr(path):
        found = rasters_in(path)
        if not found:
            raise InputError(
                f"{path} holds no NetCDF, GRIB, GeoTIFF or zip files. Pick the folder that does."
            )
        check_count(len(found), path)
        return [file for child in found for file in _files(child, workspace)]
    path = openable(path)
    if path.is_file() and signature(path).startswith(b"PK\x03\x04"):
        return _unpack(path, workspace)
    return [(path, path.name)]


def _unpack(path: Path, workspace: Workspace) -> list[tuple[Path, str]]:
    if not (members := unpack(path, workspace.new_folder(), is_raster)):
        raise InputError(f"{path.name} holds no NetCDF, GRIB or GeoTIFF files. Pick a zip that does.")
    return [(members[name], f"{name} in {path.name}") for name in sorted(members)]
