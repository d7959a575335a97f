"""forecasts at stations and dates that were left out of training"""

from backtests import RELEASE, Pairs, covers, ratios
from common import table
from folds import by_release, left_out, stations

TESTS = {
    "ERA5 cold points": ("era5-cold-points", "stl1", ()),
    "… with the next depth and snow": ("era5-cold-points", "stl1", ("weather", "depths")),
    "USCRN, soil alone": ("uscrn", "ts_5cm", ()),
    "… with air": ("uscrn", "ts_5cm", ("air",)),
    "… with other depths": ("uscrn", "ts_5cm", ("depths",)),
    "… with all weather and depths": ("uscrn", "ts_5cm", ("air", "weather", "depths")),
    "USCRN 20 cm, soil alone": ("uscrn", "ts_20cm", ()),
    "… with other depths, too": ("uscrn", "ts_20cm", ("depths",)),
}


def main() -> None:
    rows = []
    for title, test in TESTS.items():
        days = stations(*test[:2]).source.issue_days()
        issues = days[int(0.8 * len(days)) : -1]
        found = Pairs.of(left_out(*test), issues, leads=21).scores()
        before = Pairs.of(by_release(*test), issues).scores()
        rows.append(
            [title, issues[0], ratios(found, (1, 3, 5, 10, 21)), covers(found), ratios(before, (1, 3, 5, 10))]
        )
    table(["RMSE ÷ persistence's", "from", "1, 3, 5, 10 and 21 days", "90% interval covers", RELEASE], rows)
