"""A self-contained HTML report. All text is escaped here, so callers pass it as it is."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ...common.about import version
from ...common.manifest import ramp_colours

# Okabe and Ito's colour-blind-safe set.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
CHART_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.prop_cycle": cycler(color=COLOURS * 3) + cycler(marker=[m for m in "os^" for _ in COLOURS]),
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "date.converter": "concise",
    "text.parse_math": False,  # a $ in a user's name is a $
    "svg.fonttype": "none",  # the browser has fonts for every script
}
_HEADINGS = {
    **{name: name.upper() for name in ("rmse", "mae", "mse", "imf")},
    **{
        name: name.capitalize()
        for name in ("model", "skill", "bias", "forecast", "period", "step", "days", "offset", "scatter")
    },
    **{"lead": "Ahead", "n": "Pairs", "persistence_rmse": "Persistence's RMSE", "r2": "R²", "mape": "MAPE %"},
    **{"coverage": "In 90% interval", "error": "Expected error", "lower": "90% lower", "upper": "90% upper"},
    **{"valid_date": "Date", "station_id": "Station"},
}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff }
body { max-width: 62em; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ddd } img { max-width: 100% } .wide { overflow-x: auto }
table { border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums; margin: .8em 0 }
th, td { padding: .2em .7em; text-align: left; border-bottom: 1px solid #e4e4e4 }
.number { text-align: right }
.note { border-left: 4px solid #e69f00; background: #fff8e8; padding: .4em .8em }
footer { color: #666; margin-top: 3em }
"""


def colour_map(ramp: str) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list(ramp, ramp_colours(ramp))


class Report:
    def __init__(self, title: str, summary: str, notes: Sequence[str]) -> None:
        self._title, self._parts = title, [f"<h1>{escape(title)}</h1>"]
        self.text(summary)
        self._parts += [f'<p class="note">{escape(note)}</p>' for note in notes]

    def section(self, heading: str, text: str = "") -> None:
        self._parts.append(f"<h2>{escape(heading)}</h2>")
        self.text(text)

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>" if text else "")

    def table(self, frame: pd.DataFrame, style: str = ".3f") -> None:
        def cell(tag: str, value: Any, numeric: bool) -> str:
            text = (
                ("–" if np.isnan(value) else format(value, style)) if isinstance(value, float) else str(value)
            )
            return f'<{tag} class="{"number" if numeric else "text"}">{escape(text)}</{tag}>'

        numeric = [kind.kind in "fi" for kind in frame.dtypes]
        rows = [
            ("th", [_HEADINGS.get(name, name) for name in frame.columns]),
            *(("td", row) for row in frame.itertuples(index=False)),
        ]
        body = "".join(
            f"<tr>{''.join(cell(tag, *pair) for pair in zip(row, numeric, strict=True))}</tr>"
            for tag, row in rows
        )
        self._parts.append(f'<div class="wide"><table>{body}</table></div>')

    @contextmanager
    def chart(self, description: str, height: float = 3.2) -> Iterator[Figure]:
        with mpl.rc_context(CHART_STYLE):
            figure, file = Figure((10, height), layout="constrained"), io.BytesIO()
            yield figure
            figure.savefig(file, format="svg", dpi=130, metadata={"Date": None})
        source = base64.b64encode(file.getvalue()).decode()
        self._parts.append(f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{source}">')

    def save(self, path: Path) -> None:
        head = f'<meta charset="utf-8"><title>{escape(self._title)}</title><style>{_STYLE}</style>'
        body = "\n".join([*self._parts, f"<footer>Made by SoilCast {version()}.</footer>"])
        text = f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}</body></html>\n'
        path.write_text(text, "utf-8", "replace")
