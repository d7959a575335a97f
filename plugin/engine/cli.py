"""The `soilcast` command."""

import argparse
import importlib
import io
import json
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from ..common.about import version
from ..common.errors import InputError
from ..common.sources import split_source
from .core.progress import Log
from .write.output import staged_output

COMMANDS = {
    "forecast": "forecast soil temperature, with its expected error",
    "backtest": "score forecasts from past issue dates beside persistence",
    "decide": "map sowing dates, and the chances of warm and of frozen soil",
    "chart": "draw one place's history, forecast and components",
    "probes": "compare a grid with your own stations",
    "estimate": "estimate soil temperature from weather",
    "compare": "score tree models that estimate soil temperature",
    "train-estimator": "train a tree model that estimates soil temperature",
    "carbon": "forecast soil carbon, respiration or any other series",
    "carbon-compare": "train and compare CEEMDAN-LSTM-CNN and its baselines",
    "frost": "map frozen days, freeze-thaw cycles and frost depth",
    "download": "fetch ERA5 soil and air temperature",
    "batch": "forecast every stack in a folder",
    "clip": "cut a daily stack to an area",
    "decompose": "split series into EMD, EEMD or CEEMDAN components",
    "train": "train or fine-tune a model",
    "inspect": "say what an input holds",
    "sample": "write a synthetic sample to try the other commands on",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _parse(argv: Sequence[str]) -> tuple[argparse.Namespace, Any]:
    parser = _Parser(prog="soilcast", description="Soil temperature forecasts with their expected error.")
    parser.add_argument("--version", action="version", version=version())
    commands, module = parser.add_subparsers(dest="command", required=True), None
    for name, text in COMMANDS.items():
        command = commands.add_parser(name, help=text, description=text)
        if argv and argv[0] == name:  # only its imports are paid for
            module = importlib.import_module(f".commands.{name.replace('-', '_')}", __package__)
            module.add_arguments(command)
            command.add_argument(
                "--out", type=Path, required=True, metavar="DIR", help="folder for the results"
            )
            command.add_argument("--json", action="store_true", help="report progress as lines of JSON")
    return parser.parse_args(argv), module


def _print_json(event: dict[str, Any]) -> None:
    try:
        sys.stdout.write(json.dumps(event) + "\n")
        sys.stdout.flush()
    except BrokenPipeError:  # QGIS is gone, and with it the reason to go on
        raise KeyboardInterrupt from None


def _print_text(event: dict[str, Any]) -> None:
    if "progress" not in event:
        print(f"Note: {event['note']}" if "note" in event else event["info"], flush=True)


def execute(argv: Sequence[str], send: Callable[[dict[str, Any]], None] | None = None) -> None:
    options, command = _parse(argv)
    log = Log(send or (_print_json if options.json else _print_text))
    settings = {name: value for name, value in vars(options).items() if name != "json"}
    named = [item for value in settings.values() for item in (value if isinstance(value, list) else [value])]
    protected = [split_source(item)[0] for item in named if isinstance(item, str)]
    with staged_output(options.out, settings, protected, log) as output:
        command.run(options, output, log)
    log.progress(1, "Done")
    log.info(f"Results are in {options.out}.")


def explain(error: Exception) -> str | None:
    """The message for a failure that users can mend; None for a bug."""
    if isinstance(error, MemoryError):
        return "The job ran out of memory. Choose a smaller area or fewer threads."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    return " ".join(str(error).split()) if isinstance(error, InputError) else None


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped run clears up too
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # not every terminal has a ° sign
    # QGIS may hold a NetCDF input open with a lock, which would keep us from reading it.
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # libraries' advice to programmers is no use to users
    try:
        execute(sys.argv[1:])
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        print(f"soilcast: {message}", file=sys.stderr)
        return 2
    return 0
