"""Writes docs/options.md from the jobs' descriptions."""

from soilcast.plugin.common.about import ROOT
from soilcast.plugin.jobs import JOBS
from soilcast.plugin.jobs.description import Job, Option
from soilcast.plugin.jobs.forecasts import Forecast
from soilcast.plugin.jobs.shared import Temperatures

_HEAD = """# Options

Made from `plugin/jobs` by `make reference`. In [Python](python.md), `--issue-date` is `issue_date=`.

Every command takes `--out DIR` for its results, and `--json` to report progress as lines of JSON.
Every algorithm takes `FOLDER`. `AREA` has a twin `EXTENT`, and in `today` also `POINT`.
A backtest's `MODEL` has a twin `OTHERS`. Those with a `SOURCE` take `LOGIN`,
an authentication entry with the service's key or token.
"""


def _rows(job: type[Job], options: list[Option]) -> list[str]:
    rows = ["| command | algorithm | meaning |", "|---|---|---|"]
    for option in options:
        flag = "INPUT" if option.name == "inputs" else option.flag
        flag += f"`, `--no-{flag[2:]}" if option.default is True else ""
        offered = any(option.name not in (*algorithm.omits, "cache") for algorithm in job.algorithms)
        parameter = f"`{option.parameter}`" if offered else ""
        rows.append(
            f"| `{flag}` | {parameter} | {option.explanation}{' Required.' if option.required else ''} |"
        )
    return rows


def reference() -> str:
    shared = list(Temperatures.options().values())
    lines = [_HEAD, "## Reading an input", "", *_rows(Forecast, shared)]
    for job in JOBS:
        options = list(job.options().values())
        lacking = ", ".join(f"`{option.flag}`" for option in shared if option.name not in job.options())
        reads = f" It takes the options of an input{f', but for {lacking}' if lacking else ''}."
        lines += ["", f"## {job.command}", "", f"{job.summary[0].upper()}{job.summary[1:]}."]
        lines[-1] += reads if "inputs" in job.options() else ""
        if own := [option for option in options if option not in shared]:
            lines += ["", *_rows(job, own)]
        lines.append("")
        for algorithm in job.algorithms:
            outputs = ", ".join(f"`{each.parameter}` ({each.file})" for each in algorithm.destinations)
            lines.append(f"- `soilcast:{algorithm.id}`{f' gives {outputs}' if outputs else ''}.")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (ROOT / "docs" / "options.md").write_text(reference(), encoding="utf-8")
