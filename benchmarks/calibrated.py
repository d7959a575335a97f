"""the six convolutional networks, plain and calibrated, with all history and with a month of it"""

from unittest.mock import patch

import numpy as np
from backtests import backtest, inputs_of
from common import table
from soilcast.plugin.common.card import Card
from soilcast.plugin.engine.core.calendar import day_range
from soilcast.plugin.engine.core.history import Opened
from soilcast.plugin.engine.core.workspace import Workspace
from soilcast.plugin.engine.models import convolutional
from soilcast.plugin.engine.models.convolutional import ARCHITECTURES, network_inputs
from soilcast.plugin.engine.models.forecasters import load_model
from soilcast.plugin.engine.models.series import Series
from soilcast.plugin.engine.products.scores import Sums, scores

# The first issue date, and the days between issue dates with all history and with a month.
TESTS = {
    "us-1deg.nc": ("2018-01-01", 12, 26),
    "era5land-hawaii.nc": ("2018-04-01", 3, 7),
    "era5-skt-bangladesh": ("2018-01-01", 2, 4),
}
NAMES = [prefix + name for prefix in ("", "eemd-") for name in ARCHITECTURES]
MONTH = 30


def sums(opened: Opened, issues: np.ndarray) -> np.ndarray:
    """Over (network, plain or calibrated, field of Sums, lead)."""
    models = [load_model(name + form) for name in NAMES for form in ("-plain", "")]
    kept: dict[tuple[object, ...], tuple[np.ndarray, np.ndarray]] = {}

    def shared(series: Series, days: np.ndarray, card: Card) -> tuple[np.ndarray, np.ndarray]:
        """The EEMD networks all have the same inputs, which take most of the time."""
        key = (card.window, *days, series.filled[:, days].tobytes())
        if key not in kept:
            kept[key] = network_inputs(series, days, card)
        return kept[key]

    with patch.object(convolutional, "network_inputs", shared):
        found = [each.over(0) for each in backtest(opened, issues, models).by_date]
    return np.reshape(found, (len(NAMES), 2, len(Sums._fields), -1))


def cells(total: np.ndarray) -> list[str]:
    plain, calibrated = (scores(Sums(*each)) for each in total)
    ratios = [
        ", ".join(f"{1 - v:.2f}" for v in each["skill"][[0, 2, 4, 9]]) + f" ({1 - each['skill'].min():.3f})"
        for each in (plain, calibrated)
    ]
    return [*ratios, f"{calibrated['coverage'].mean():.0%}"]


def main() -> None:
    with Workspace() as workspace:
        for grid, (start, every, month_every) in TESTS.items():
            source, _ = opened = inputs_of(f"grids/{grid}", workspace).history()
            dates = day_range(np.datetime64(start), source.last_day() - 10)
            whole = sums(opened, dates[::every])
            month = np.zeros_like(whole)
            for issue in dates[::month_every]:
                source.first_day = issue - MONTH + 1
                month += sums(opened, np.array([issue]))
            print(f"\n{grid}: {len(dates[::every])} dates, and {len(dates[::month_every])} with a month")
            header = ["1, 3, 5 and 10 days (worst lead)", "plain", "calibrated", "covers"]
            table(
                [*header, "a month: plain", *header[2:]],
                [[name, *cells(whole[i]), *cells(month[i])] for i, name in enumerate(NAMES)],
            )
