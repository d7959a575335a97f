"""The kinds of model that can be trained."""

from typing import NamedTuple


class Variant(NamedTuple):
    change: str
    units: int = 128
    recurrent_layers: int = 1
    filters: int = 512
    kernel: int = 3
    pooling: int = 1
    convolutions: int = 1


VARIANTS = {
    "hybrid-1": Variant("base"),
    "hybrid-2": Variant("larger LSTM", units=256),
    "hybrid-3": Variant("two LSTM layers", recurrent_layers=2),
    "hybrid-4": Variant("fewer filters", filters=256),
    "hybrid-5": Variant("kernel 2", kernel=2),
    "hybrid-6": Variant("pooling 2", pooling=2),
    "hybrid-7": Variant("two convolutions", convolutions=2),
    "hybrid-8": Variant("2, 4, 5 and 6 together", units=256, filters=256, kernel=2, pooling=2),
}
DESIGNS = {
    **{name: f"CEEMDAN-LSTM-CNN {name[-1]} ({variant.change})" for name, variant in VARIANTS.items()},
    "lstm": "LSTM",
    "cnn-lstm": "CNN-LSTM",
}
PRESETS = {"quick": 8, "paper": 1}  # what the paper's layer widths are divided by
TREE_METHODS = {"xgboost": "XGBoost", "forest": "Random forest", "m5p": "M5P"}
ARCHITECTURE_TITLES = {"adaptive": "Adaptive", "conv3d": "Conv3D", "conv2d": "Conv2D", "convlstm": "ConvLSTM"}
