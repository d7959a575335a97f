"""The default model's four networks, exported side by side in one file."""

import torch
from torch import nn
from torch.nn.functional import gelu, linear, relu, softplus

from ...common.limits import MAX_LEADS, USUAL_LEADS
from ..models import shape
from ..models.context import CONTEXT_COUNT
from ..models.features import FEATURE_COUNT
from ..models.guided import CUE_COUNT, STANDING_COUNT, TERM_COUNT
from ..models.surroundings import CHANNELS

_DILATIONS = (1, 2, 4, 3, 1)
REACH = sum(_DILATIONS)
INPUTS = {
    "local": ("site", "modes", "context"),
    "around": ("field",),
    "guided": ("guided_site", "terms", "cues"),
    "shape": ("shape_site", "shape_lead", "anchors"),
}
OUTPUTS = ["change", "spread", "shift", "correction", "narrowing", "weight", "centre", "width"]


def _silent(layer: nn.Linear) -> nn.Linear:
    for values in layer.parameters():
        nn.init.zeros_(values)
    return layer


def _softplus(values: torch.Tensor) -> torch.Tensor:
    """ONNX Runtime's own is not vectorised, and took longer than the widest layer."""
    return torch.maximum(values, torch.log(1 + torch.exp(values.clamp(max=20))))


class SiteNetwork(nn.Module):
    """The scaled change at each lead, and a guess of its error. One row of zeros may stand for absent
    modes or context."""

    def __init__(self, modes: int, width: int) -> None:
        super().__init__()
        self.width, self.dropout = width, nn.Dropout(0.3)  # sites share their weather, soon learned by heart
        # Each input feeds the first layer and, directly, the change.
        self.site = nn.Linear(FEATURE_COUNT, width + MAX_LEADS)
        self.modes, self.context = (
            nn.Linear(n, width + MAX_LEADS, bias=False) for n in (modes, CONTEXT_COUNT)
        )
        self.second = nn.Linear(width, width)
        self.change, self.spread = _silent(nn.Linear(width, MAX_LEADS)), nn.Linear(width, MAX_LEADS)
        with torch.no_grad():
            for layer in (self.site, self.modes, self.context):
                layer.weight.uniform_(-0.12, 0.12)
                for values in layer.parameters():
                    values[width:] = 0

    def forward(
        self, site: torch.Tensor, modes: torch.Tensor, context: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        """It runs for every past day of every place, so it is written to export as few passes over the rows:
        weights are cut and joined, not results, and each sum goes into a product as its bias."""
        width, weight = self.width, self.site.weight.T
        bias = self.modes(modes) + self.context(context) + self.site.bias
        state = relu(torch.addmm(bias[:, :width], site, weight[:, :width]))
        state = self.dropout(state + relu(self.second(state)))
        heads = (
            torch.cat([self.change.weight, self.spread.weight]),
            torch.cat([self.change.bias, self.spread.bias + 1]),
        )
        change, spread = linear(state, *heads).split(MAX_LEADS, 1)
        return change + torch.addmm(bias[:, width:], site, weight[:, width:]), _softplus(spread) + 0.05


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


class _ByLead(nn.Module):
    """The same layers for each lead, so that none reads a later one. It starts out saying nothing."""

    def __init__(self, site: int, lead: int, outputs: int, width: int) -> None:
        super().__init__()
        self.site = nn.Sequential(nn.Linear(site, width), nn.ReLU(), nn.Dropout(0.4), nn.Linear(width, width))
        self.lead, self.second = nn.Linear(lead, width), nn.Linear(width, width)
        self.head = _silent(nn.Linear(width, outputs))

    def forward(self, site: torch.Tensor, lead: torch.Tensor) -> torch.Tensor:
        state = relu(self.site(site)[:, None] + self.lead(lead))
        return self.head(state + relu(self.second(state)))


class GuidedNetwork(nn.Module):
    """Weighs the guidance's terms. Its correction and the spread that is left are in unguided spreads."""

    def __init__(self) -> None:
        super().__init__()
        site = FEATURE_COUNT + CONTEXT_COUNT + STANDING_COUNT
        self.body = _ByLead(site, TERM_COUNT + CUE_COUNT, TERM_COUNT + 1, 64)

    def forward(
        self, site: torch.Tensor, terms: torch.Tensor, cues: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        found = self.body(site, torch.cat([2 * torch.tanh(terms / 2), cues], 2))
        return 0.3 * (found[..., 1:] * terms).sum(2), softplus(found[..., 0] + 0.5) + 0.03


class ShapeNetwork(nn.Module):
    """The weights, centres and widths of a mixture about a forecast, in °C."""

    def __init__(self) -> None:
        super().__init__()
        self.body = _ByLead(shape.SITE_COUNT, shape.LEAD_COUNT, 3 * shape.COMPONENTS + 1, 48)

    def forward(
        self, site: torch.Tensor, lead: torch.Tensor, anchors: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        found, (error, today, plateau, zero) = self.body(site, lead), anchors.split(1, 2)
        odds, centres, widths, leaning = found.split([3, 3, 3, 1], 2)
        widths = torch.exp(3 * torch.tanh(widths / 3))
        # Ice holds soil at the reading that it has, if that is near 0 °C, or else at the site's usual one.
        near = torch.sigmoid(leaning) * torch.exp(-((today - zero) ** 2) / 8)
        held = near * today + (1 - near) * plateau + 0.3 * centres[..., 2:]
        # It can only do so within the forecast's reach.
        reach = (plateau / (4 * error + 1)) ** 2
        odds = torch.cat([odds[..., :1] + 1, odds[..., 1:2], 2 * odds[..., 2:] - 2 - 4 * reach], 2)
        return (
            torch.softmax(odds, 2),
            torch.cat([error * centres[..., :2], held], 2),
            torch.cat(
                [error * widths[..., :1] * 0.8, error * widths[..., 1:2] * 1.35, 0.2 * widths[..., 2:]], 2
            )
            + 0.02,
        )


class AdaptiveNetwork(nn.Module):
    def __init__(self, modes: int, width: int) -> None:
        super().__init__()
        self.local, self.around = SiteNetwork(modes, width), FieldNetwork()
        self.guided, self.shape = GuidedNetwork(), ShapeNetwork()

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """From `INPUTS`, in their order, to `OUTPUTS`."""
        local, around = self.local(*inputs[:3]), self.around(inputs[3])
        return *local, around, *self.guided(*inputs[4:7]), *self.shape(*inputs[7:])

    def load_first_format(self, stored: dict[str, torch.Tensor]) -> None:
        """Takes over the site and field networks of card format 1. Later leads start as its last."""

        def longer(name: str) -> torch.Tensor:
            return stored[f"local.{name}"][torch.arange(MAX_LEADS).clamp(max=USUAL_LEADS - 1)]

        first = torch.cat([stored["local.first.weight"], longer("direct.weight")])
        own = {
            name: values for name, values in stored.items() if name.startswith(("around.", "local.second"))
        }
        own |= {
            f"local.{n}.{part}": longer(f"{n}.{part}")
            for n in ("change", "spread")
            for part in ("weight", "bias")
        }
        own["local.site.weight"], own["local.modes.weight"] = (
            first[:, :FEATURE_COUNT],
            first[:, FEATURE_COUNT:],
        )
        own["local.site.bias"] = torch.cat([stored["local.first.bias"], torch.zeros(MAX_LEADS)])
        own["local.context.weight"] = torch.zeros_like(self.local.context.weight)
        self.load_state_dict(self.state_dict() | own)
