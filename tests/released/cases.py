"""The commands whose results are pinned. They run in the folder that `write_inputs` fills."""

import re

ISSUE = "--issue-date 2024-04-10"  # twenty days before the inputs end

# Everything that these write is pinned.
PRODUCTS = {
    "forecast-grid": f"forecast grid.nc {ISSUE}",
    "forecast-month": "forecast month.nc --leads 3",
    "forecast-south": "forecast south.nc --leads 3",
    "forecast-guidance": f"forecast short.nc {ISSUE} --guidance guidance.nc",
    "forecast-observed": f"forecast short.nc {ISSUE} --leads 3 --guidance short.nc --guidance-observed",
    "forecast-probes": f"forecast short.nc {ISSUE} --leads 3 --probes probes.csv",
    "forecast-box": "forecast short.nc --leads 3 --area=-29.1,44.4,-28.4,45.1",
    "forecast-polygons": "forecast short.nc --leads 3 --area fields.geojson",
    "forecast-level": "forecast levels.nc --leads 3 --variable stl2 --area=-29,45,-28.9,45.1",
    "forecast-stations": f"forecast stations.csv {ISSUE}",
    "forecast-stations-guidance": f"forecast recent.csv {ISSUE} --guidance guidance.csv",
    "forecast-stations-column": f"forecast recent.csv {ISSUE} --leads 3 --guidance tmean",
    "forecast-stations-rasters": "forecast recent.csv --leads 3 --rasters",
    "forecast-stations-cell": "forecast recent.csv --leads 2 --rasters --cell 20 --reach 45",
    "forecast-stations-area": "forecast recent.csv --leads 3 --variable soil_20cm --area=-30,44,-28,46",
    "forecast-stations-corrected": "forecast logger.csv --leads 3 --stations places.csv --date-order mdy "
    "--column station=Site --column date=Day --column soil=Probe --column soil.unit=F",
    "backtest-grid": "backtest grid.nc --start 2024-02-01 --leads 5 --threshold 5",
    "backtest-models": "backtest short.nc --model conv2d --model soilcast --every 3 --end 2024-04-01 "
    "--leads 3",
    "backtest-stations": "backtest stations.csv",
    "backtest-observed": "backtest recent.csv --leads 3 --guidance tmean --guidance-observed",
    "decide-grid": "decide grid.nc --issue-date 2024-04-02 --threshold 4 --confidence 60 "
    "--fields fields.geojson",
    "decide-crop": "decide short.nc --crop maize --leads 5 --probes probes.csv",
    "decide-fahrenheit": f"decide short.nc {ISSUE} --leads 5 --fahrenheit --threshold 43 --base 35 --days 2 "
    "--confidence 60 --fields fields.geojson",
    "decide-stations": "decide stations.csv --issue-date 2024-04-02 --threshold 3 --fields fields.geojson",
    "chart-grid": f"chart short.nc {ISSUE} --lon=-28.4 --lat 45.1 --threshold 6",
    "chart-stations": "chart recent.csv --lon=-28.4 --lat 44.45 --fahrenheit",
    "probes": "probes short.nc --probes probes.csv",
    "frost-grid": "frost levels.nc",
    "frost-south": "frost south.nc",
    "frost-stations": "frost stations.csv",
    "estimate-stations": "estimate weather.csv",
    "estimate-extremes": "estimate extremes.csv --depth 20 --start 2024-04-01",
    "estimate-grid": "estimate short.nc --depth 10 --start 2024-04-21",
    "estimate-hourly": "estimate hourly.nc --depth 0 --area=-29.1,44.4,-28.4,45.1",
    "compare-time": "compare recent.csv --area=-30,44.9,-27,46 --zones zones.geojson --zone-field zone "
    "--threads 1",
    "compare-stations": "compare recent.csv --area=-30,45.4,-27,46 --split station --zone-field koppen "
    "--covariates elevation,rh --threads 1",
    "carbon-short": "carbon plots.csv --variable soc --group plot --unit t/ha",
    "carbon-long": "carbon respiration.csv --variable flux",
    "carbon-steps": "carbon incubation.csv --order sample --until 150 --leads 3",
    "carbon-compare": "carbon-compare respiration.csv --variable flux --model soil-respiration --model trend "
    "--leads 3",
    "clip": "clip short.nc --area fields.geojson",
    **{
        f"decompose-{method}": f"decompose short.nc --method {method} --imfs 4 --trials 6 --seed 3"
        for method in ("emd", "eemd", "ceemdan")
    },
    "decompose-stations": "decompose recent.csv",
    "inspect-grid": "inspect levels.nc",
    "inspect-stations": "inspect stations.csv",
    "inspect-weather": "inspect weather.csv --holds weather",
    "inspect-hourly": "inspect hourly.nc --holds weather",
    "inspect-series": "inspect plots.csv --holds series",
    "batch": "batch stacks --backtest --leads 1",
    "sample": "sample",
}

_CONVOLUTIONAL = [prefix + name for prefix in ("", "eemd-") for name in ("conv2d", "conv3d", "convlstm")]
_WEATHER = ("mean-temperature", "daily-extremes", "extremes-and-humidity")
_ESTIMATORS = [f"{depth}-cm-from-{name}" for depth in (0, 5, 10, 20, 50) for name in _WEATHER]
_FORECAST, _ESTIMATE = "forecast short.nc --model", "estimate weather.csv --model"
_CARBON = "carbon respiration.csv --variable flux --series ridge --model"

STORED_FORECASTERS = ("adaptive", "conv2d", "conv3d", "convlstm")

# Of these, the numbers and the model's card are pinned. The layout of their files is pinned above.
MODELS = {
    **{name: f"{_FORECAST} {name}" for name in ("soilcast", "soilcast-0.1", "persistence", *_CONVOLUTIONAL)},
    "climatology": "forecast grid.nc --model climatology",
    **{name: f"{_ESTIMATE} {name}" for name in (*_ESTIMATORS, "0-cm-from-all-weather", "from-weather")},
    **{
        f"series-{name}": f"{_CARBON} {name}" for name in ("soil-respiration", "persistence", "trend", "mean")
    },
    **{f"stored-{name}": f"{_FORECAST} models/{name}.onnx" for name in STORED_FORECASTERS},
    "stored-adaptive-guided": f"forecast short.nc {ISSUE} --guidance guidance.nc --leads 10 "
    "--model models/adaptive.onnx",
    "stored-adaptive-decided": "decide stations.csv --issue-date 2024-04-02 --threshold 3 "
    "--model models/adaptive.onnx",
    **{f"stored-{name}": f"{_ESTIMATE} models/{name}.onnx" for name in ("xgboost", "forest", "m5p")},
    **{f"stored-{name}": f"{_CARBON} models/{name}.onnx" for name in ("hybrid", "lstm")},
}

CASES = PRODUCTS | {f"model-{name}": command for name, command in MODELS.items()}


# By a pattern of the fact's name, after its case's. Most values differ between CPUs by under 0.00002.
_TOLERANCES = {
    r"csv coverage": 0.006,  # an observation may lie on its interval's edge
    r"^compare-": 0.02,  # it grows trees, and a split may tip either way
    r"chance_|mape|fields\.csv": 0.015,  # in per cent, or rounded to two decimals
    r"estimate\.gpkg": 0.0015,  # rounded to three
    r"": 0.0003,
}


def tolerance(fact):
    return next(value for pattern, value in _TOLERANCES.items() if re.search(pattern, fact))
