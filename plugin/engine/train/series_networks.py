"""CEEMDAN-LSTM-CNN and its two baselines. Each maps (case, part, step) to every part's next change."""

import torch
from torch import nn
from torch.nn.functional import max_pool1d, pad, relu

from ...jobs.designs import VARIANTS, Variant


def _quiet(layer: nn.Linear) -> nn.Linear:
    """A head that starts at no change, so that training starts from persistence."""
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class ModeNetwork(nn.Module):
    def __init__(self, variant: Variant, steps: int, shrink: int) -> None:
        super().__init__()
        units, filters, self.variant = variant.units // shrink, variant.filters // shrink, variant
        self.recurrent = nn.LSTM(1, units, variant.recurrent_layers, batch_first=True)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(size, filters, variant.kernel) for size in (units, filters)[: variant.convolutions]
        )
        self.dropout = nn.Dropout(0.2)
        self.head = _quiet(nn.Linear(filters * (steps // variant.pooling), 1))

    def forward(self, recent: torch.Tensor) -> torch.Tensor:
        state = self.dropout(self.recurrent(recent[..., None])[0]).transpose(1, 2)
        kernel = self.variant.kernel
        for layer in self.convolutions:
            state = relu(layer(pad(state, ((kernel - 1) // 2, kernel // 2))))
        return self.head(self.dropout(max_pool1d(state, self.variant.pooling)).flatten(1))


class Hybrid(nn.Module):
    """One network for each IMF."""

    def __init__(self, variant: Variant, imfs: int, steps: int, shrink: int) -> None:
        super().__init__()
        self.modes = nn.ModuleList(ModeNetwork(variant, steps, shrink) for _ in range(imfs))

    def forward(self, recent: torch.Tensor) -> torch.Tensor:
        return torch.cat([network(recent[:, k]) for k, network in enumerate(self.modes)], 1)


class DeepLSTM(nn.Module):
    def __init__(self, shrink: int) -> None:
        super().__init__()
        sizes = [1, *(units // shrink for units in (50, 100, 200, 300))]
        self.layers = nn.ModuleList(nn.LSTM(sizes[i], sizes[i + 1], batch_first=True) for i in range(4))
        self.dropout = nn.Dropout(0.2)
        self.dense, self.head = nn.Linear(sizes[-1], 100 // shrink), _quiet(nn.Linear(100 // shrink, 1))

    def forward(self, recent: torch.Tensor) -> torch.Tensor:
        state = recent.transpose(1, 2)
        for layer in self.layers:
            state = self.dropout(layer(state)[0])
        return self.head(relu(self.dense(state[:, -1])))


class ConvolutionThenLSTM(nn.Module):
    def __init__(self, shrink: int) -> None:
        super().__init__()
        filters, units = 128 // shrink, 64 // shrink
        self.convolution = nn.Conv1d(1, filters, 1)
        self.recurrent = nn.LSTM(filters, units, batch_first=True, bidirectional=True)
        self.finish = nn.Sequential(
            nn.BatchNorm1d(2 * units), nn.Dropout(0.1), _quiet(nn.Linear(2 * units, 1))
        )

    def forward(self, recent: torch.Tensor) -> torch.Tensor:
        _, (last, _) = self.recurrent(relu(self.convolution(recent)).transpose(1, 2))
        return self.finish(torch.cat([last[0], last[1]], 1))


def series_network(design: str, imfs: int, steps: int, shrink: int) -> nn.Module:
    if design in VARIANTS:
        return Hybrid(VARIANTS[design], imfs, steps, shrink)
    return DeepLSTM(shrink) if design == "lstm" else ConvolutionThenLSTM(shrink)
