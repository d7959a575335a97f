"""The `soilcast` command, made from the jobs' descriptions. Nothing below it knows a flag's spelling."""

import argparse
import atexit
import gc
import io
import json
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from .. import jobs
from ..common.about import version
from ..common.errors import ChoiceError, InputError, Naming, explain
from ..common.manifest import QGIS_VARIABLE
from ..jobs.description import Job, Option
from .core.progress import Log
from .core.workspace import Workspace

_COMMANDS = {job.command: job for job in jobs.JOBS}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _add_option(parser: argparse.ArgumentParser, option: Option) -> None:
    """Values stay text here. The job checks them, as it does for Python and QGIS."""
    facts: dict[str, Any] = {"help": option.explanation.replace("%", "%%")}
    if option.name == "inputs":
        parser.add_argument(option.name, nargs="+", metavar="INPUT", **facts)
        return
    if option.kind == "switch":
        facts["action"] = argparse.BooleanOptionalAction if option.default else "store_true"
    else:
        facts |= {"action": "append" if option.many else "store", "metavar": option.placeholder}
        facts |= {"nargs": len(option.placeholder)} if isinstance(option.placeholder, tuple) else {}
    parser.add_argument(option.flag, dest=option.name, required=option.required, default=None, **facts)


def _parse(argv: Sequence[str]) -> dict[str, Any]:
    parser = _Parser(prog="soilcast", description="Soil temperature forecasts with their expected error.")
    parser.add_argument("--version", action="version", version=version())
    commands = parser.add_subparsers(dest="command", required=True)
    for job in jobs.JOBS:
        command = commands.add_parser(job.command, help=job.summary, description=job.summary)
        for option in job.options().values():
            _add_option(command, option)
        command.add_argument(
            "--out", type=Path, required=not job.prints, metavar="DIR", help="Folder for the results."
        )
        command.add_argument("--json", action="store_true", help="Report progress as lines of JSON.")
    words = list(argv)
    for at in reversed(range(1, len(words))):  # or a western longitude would pass for a flag
        if words[at - 1] == "--area" and re.match(r"-[\d.]", words[at]):
            words[at - 1 : at + 1] = [f"--area={words[at]}"]
    return vars(parser.parse_args(words))


def _naming(argv: Sequence[str]) -> Naming:
    """Advice never names an option that the job lacks."""
    options = _COMMANDS.get(next(iter(argv), ""), Job).options()

    def name(option: str, example: str) -> str:
        if option not in options:
            return ""
        flag = f"{options[option].flag} {example}".strip()
        return options[option].label if os.environ.get(QGIS_VARIABLE) else flag

    return name


def _print_json(event: dict[str, Any]) -> None:
    try:
        print(json.dumps(event), flush=True)
    except BrokenPipeError:  # QGIS is gone, and with it the reason to go on
        raise KeyboardInterrupt from None


def _print_text(event: dict[str, Any]) -> None:
    if "progress" not in event:
        print(f"Note: {event['note']}" if "note" in event else event["info"], flush=True)


def execute(argv: Sequence[str], send: Callable[[dict[str, Any]], None] | None = None) -> None:
    values = _parse(argv)
    command, out, as_json = (values.pop(name) for name in ("command", "out", "json"))
    job = _COMMANDS[command](**values)
    log = Log(send or (_print_json if as_json else _print_text), _naming(argv))
    from .batch import run_batch  # late, so that help and mistakes are quick
    from .runner import compute, save
    from .write.staging import clear_abandoned

    if out is None:
        with Workspace() as workspace:
            for table in compute(job, workspace, log).tables.values():
                log.info(table.round(2).to_string(index=False))
        return
    clear_abandoned(out.absolute().parent, beside=True)
    if isinstance(job, jobs.Batch):
        save(job, out, log, partial(run_batch, out))
    else:
        save(job, out, log)
    log.progress(1, "Done")
    log.info(f"Results are in {out}.")


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped run clears up too
    gc.set_threshold(20_000)  # at the usual 700, collecting takes a tenth of a short run
    atexit.register(gc.freeze)  # and the last collections a sixth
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
        os._exit(130)  # all is cleared up, and Python would wait for a thread that is compiling
    except Exception as error:
        if (message := explain(error, _naming(sys.argv[1:]))) is None:
            raise
        if isinstance(error, ChoiceError) and "--json" in sys.argv:
            _print_json({"answers": error.found.get("answers", [])})
        print(f"soilcast: {message}", file=sys.stderr)
        return 2
    return 0
