"""`soilcast batch`"""

import argparse
import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from ...common.about import version
from ...common.catalogue import DEFAULT_MODEL, find_model
from ...common.errors import InputError
from ...common.limits import MAX_LEADS
from ...common.manifest import RUN_FILE, Layer, own_files, read_run
from ...common.sources import GRID_SUFFIXES
from ..cli import execute, explain
from ..core.progress import Log
from ..read.shapes import read_shapes
from ..write.maps import write_csv
from ..write.output import Output
from .options import day, whole

_PASSED_ON = ("variable", "area", "model", "leads", "issue_date", "threads", "scheduler")
_DONE_FILE = ".batch.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs", nargs="+", metavar="INPUT", help="folders in which each file, and each folder, is one stack"
    )
    add("--variable", metavar="NAME")
    add("--area", help="a vector file, or west,south,east,north in degrees")
    add("--model", default=DEFAULT_MODEL)
    add("--issue-date", type=day, help="default: each stack's last complete day")
    add("--leads", type=whole(1, MAX_LEADS), default=MAX_LEADS)
    add("--backtest", action="store_true", help="also backtest each stack's last year")
    add("--threads", type=whole(1, 1024))
    add("--scheduler", metavar="ADDRESS")


def _stacks(folders: list[str], out: Path) -> dict[str, Path]:
    """By the name of their results' folder."""
    stacks: dict[str, Path] = {}
    for folder in map(Path, folders):
        if not folder.is_dir() or folder.resolve() == out.resolve():
            raise InputError(f"{folder} must be a folder of stacks, and not the folder for results.")
        for path in sorted(folder.iterdir()):
            is_result = path.is_dir() and (
                out.resolve().is_relative_to(path.resolve()) or (path / RUN_FILE).exists()
            )
            if (
                not path.name.startswith(".")
                and not is_result
                and (path.is_dir() or path.suffix.lower() in GRID_SUFFIXES)
            ):
                name = path.name.replace(".", "_")
                stacks[f"{name}_{len(stacks)}" if name in stacks else name] = path
    if not stacks:
        raise InputError(f"{', '.join(folders)} holds no stacks. Pick the folder that does.")
    return stacks


def _stamps(path: Path) -> list[list[Any]]:
    """Name, size and time of change of a file, or of those in a folder."""
    files = (
        sorted(child for child in path.rglob("*") if child.is_file() and child.suffix != ".xml")
        if path.is_dir()
        else [path]
    )
    return [[file.name, file.stat().st_size, file.stat().st_mtime_ns] for file in files]


def _run_once(arguments: list[str], folder: Path, stamp: Any, log: Log) -> bool:
    """False if `folder` holds this very job's results already."""
    with suppress(OSError, ValueError):
        files = own_files(folder)
        if (
            json.loads((folder / _DONE_FILE).read_text("utf-8")) == stamp
            and files
            and all((folder / name).exists() for name in files)
        ):
            return False
    execute(
        [arguments[0], f"--out={folder}", *arguments[1:]],
        lambda event: log.progress(event["progress"], folder.name) if "progress" in event else None,
    )
    (folder / _DONE_FILE).write_text(json.dumps(stamp), "utf-8")
    return True


def run(options: argparse.Namespace, output: Output, log: Log) -> None:
    card, _ = find_model(options.model, "forecast")  # a wrong name should fail once, not for every stack
    stacks, rows = _stacks(options.inputs, options.out), []
    passed = {
        name: f"--{name.replace('_', '-')}={value}"
        for name in _PASSED_ON
        if (value := getattr(options, name)) is not None
    }
    shapes = read_shapes(options.area).to_crs(4326).to_wkb(hex=True) if options.area else []
    settings = [
        version(),
        card.to_json(),
        hashlib.sha256("".join(shapes).encode()).hexdigest(),
        *(passed.get(name) for name in ("variable", "leads", "issue_date")),
    ]
    for number, (name, path) in enumerate(stacks.items()):
        part, folder = log.part(number / len(stacks), (number + 1) / len(stacks)), options.out / name
        row: dict[str, Any] = {"stack": path.name, "status": "failed"}
        try:
            stamp = [settings, _stamps(path)]
            fresh = _run_once(
                ["forecast", *passed.values(), "--", str(path)],
                folder,
                stamp,
                part.part(0, 0.3 if options.backtest else 1),
            )
            record = read_run(folder)
            row |= {"folder": name, "issue_date": record["issue_date"], "message": " ".join(record["notes"])}
            output.record.setdefault("parts", []).append(name)
            if options.backtest:
                words = [word for option, word in passed.items() if option != "issue_date"]
                fresh |= _run_once(
                    ["backtest", *words, "--", str(path)], folder / "backtest", stamp, part.part(0.3, 1)
                )
                output.record["parts"].append(f"{name}/backtest")
                scores = (
                    pd.read_csv(folder / "backtest" / "scores.csv").drop_duplicates("lead").set_index("lead")
                )
                row |= {
                    f"{column}_day{lead}": scores[column][lead]
                    for lead in (1, 3, 5)
                    if lead in scores.index
                    for column in ("rmse", "persistence_rmse")
                }
            row["status"] = "done" if fresh else "done earlier"
        except Exception as error:  # whatever one stack does, the others must still run
            row["message"] = explain(error) or f"Unexpected failure: {error!r}"
            log.note(f"{path.name} failed. {row['message']}")
        rows.append(row)
    summary = pd.DataFrame(rows)
    if (summary.status == "failed").all():
        raise InputError(f"All {len(rows)} stack(s) failed. The first: {rows[0]['message']}")
    write_csv(output.folder / "summary.csv", summary)
    output.layers.append(Layer("summary.csv", "Summary", units=""))
    output.conclude(
        "Batch",
        [", ".join(f"{count} {status}" for status, count in summary.status.value_counts().items()) + "."],
        log,
    )
