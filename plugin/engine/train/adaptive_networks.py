"""The default model's three networks, exported side by side in one file."""

import torch
from torch import nn
from torch.nn.functional import gelu, relu, softplus

from ...common.limits import USUAL_LEADS
from ..models.features import FEATURE_COUNT
from ..models.guided import GUIDANCE_COUNT
from ..models.surroundings import CHANNELS

_DILATIONS = (1, 2, 4, 3, 1)
REACH = sum(_DILATIONS)


class SiteNetwork(nn.Module):
    """The scaled change at each lead, and a guess of its error."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.first, self.second = nn.Linear(inputs, width), nn.Linear(width, width)
        self.change, self.spread = nn.Linear(width, USUAL_LEADS), nn.Linear(width, USUAL_LEADS)
        self.direct = nn.Linear(inputs, USUAL_LEADS, bias=False)
        for layer in (self.change, self.direct):
            nn.init.zeros_(layer.weight)

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        state = relu(self.first(inputs))
        state = self.dropout(state + relu(self.second(state)))
        return self.change(state) + self.direct(inputs), softplus(self.spread(state) + 1) + 0.05


class FieldNetwork(nn.Module):
    """What a block's surroundings add. Unknown blocks are zeroed, so sea looks like the grid's edge."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.first = nn.Conv2d(len(CHANNELS) + 1, width, 1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=d, dilation=d) for d in _DILATIONS)
        self.mixers = nn.ModuleList(nn.Conv2d(width, width, 1) for _ in _DILATIONS)
        self.dropout = nn.Dropout2d(0.2)
        self.head = nn.Conv2d(width, USUAL_LEADS, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, field: torch.Tensor) -> torch.Tensor:
        known = field[:, -1:]
        state = self.first(field) * known
        for layer, mixer in zip(self.layers, self.mixers, strict=True):
            state = state + mixer(self.dropout(gelu(layer(state)))) * known
        return self.head(state)


class AdaptiveNetwork(nn.Module):
    def __init__(self, modes: int, width: int) -> None:
        super().__init__()
        # Sites share their weather, which is soon learned by heart.
        self.local = SiteNetwork(FEATURE_COUNT + modes, width, 0.3)
        self.around = FieldNetwork()
        self.weather = SiteNetwork(FEATURE_COUNT + GUIDANCE_COUNT, 2 * width, 0.0)

    def forward(
        self, site: torch.Tensor, modes: torch.Tensor, field: torch.Tensor, guided: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        return *self.local(torch.cat([site, modes], 1)), self.around(field), *self.weather(guided)
