"""Training examples for each of the default model's site networks, made by the steps that come before it."""

from collections.abc import Callable, Sequence

import numpy as np

from ...common.card import Card
from ...common.limits import MAX_LEADS
from ..core.progress import Log
from ..models.adaptive import Adaptive, guided_feed, mode_inputs
from ..models.context import CONTEXT_COUNT, site_context
from ..models.features import site_features
from ..models.guided import Cue, guided_inputs
from ..models.sites import Sites, batches
from .cuts import Draw, Records, cuts

Examples = dict[str, np.ndarray]  # a network's inputs by name, with an `outcome` and what weighs its misses
Maker = Callable[[Sites, np.ndarray, np.random.Generator], Examples]  # from the (site, day) that may be used

_ROWS_A_SITE, _SHAPE_DAYS, _LEADS_A_ROW = 150, 400, 6
_EARLY_LEADS = 1 / (4 + np.arange(MAX_LEADS))  # which matter most


def draw_examples(records: Sequence[Records], draw: Draw, make: Maker, seed: int, log: Log) -> Examples:
    rng, drawn, count = np.random.default_rng(seed), [], 0
    for number, tile in enumerate(cuts(records, draw, rng)):
        for sites in batches(tile):
            usable = (sites.soil.age <= 3) & (sites.soil.readings >= 20) & (sites.dates >= draw.first)
            usable[:, -1] = False
            if sites.guidance:
                usable &= sites.dates >= sites.guidance.days[0]
            if usable.any():
                drawn.append(make(sites, usable, rng))
                count += len(drawn[-1]["outcome"])
        log.progress(min(1, count / draw.size), "Preparing examples")
        if count >= draw.size or number > 20 + draw.size // 50:  # a record may hold next to nothing
            break
    return {
        name: np.concatenate([each.pop(name) for each in drawn]) for name in list(drawn[0] if drawn else ())
    }


def _some(usable: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return usable & (rng.random(usable.shape) < _ROWS_A_SITE * len(usable) / max(usable.sum(), 1))


def _against_usual(spread: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """A miss counts against the site's usual spread, not that of a quiet spell."""
    squares, usable = spread**2, usable[..., None]
    usual = (squares * usable).sum(axis=1, keepdims=True) / np.maximum(usable.sum(axis=1, keepdims=True), 1)
    return (squares / (usual + 1e-6)).astype(np.float32)


def _few_leads(examples: Examples, rng: np.random.Generator) -> Examples:
    """Leads pass through the same layers, so a few of each row teach as much as all."""
    outcome = examples["outcome"]
    order = rng.exponential(size=outcome.shape) / _EARLY_LEADS + 1e6 * np.isnan(outcome)
    at = np.arange(len(outcome))[:, None], order.argsort(axis=1)[:, :_LEADS_A_ROW]
    some = np.isfinite(outcome).any(axis=1)
    return {
        name: (values if name.endswith("site") else values[at])[some] for name, values in examples.items()
    }


def local_examples(card: Card, sites: Sites, usable: np.ndarray, rng: np.random.Generator) -> Examples:
    soil, context, chosen = sites.soil, site_context(sites), _some(usable, rng)
    scale, count = soil.scale[chosen][:, None], int(chosen.sum())
    ahead = soil.ahead(np.arange(len(sites.dates)), MAX_LEADS)[chosen]
    # Half go without EEMD, as the past days that calibrate a forecast do.
    split, (at, days) = rng.random(count) < 0.5, np.nonzero(chosen)
    found = mode_inputs(soil, at[split], days[split], card)
    modes = np.zeros((count, found.shape[1]), np.float32)
    modes[split] = found
    return {
        "site": site_features(soil, sites.air, sites.dates, sites.latitude).rows[chosen],
        "modes": modes,
        "context": np.zeros((count, CONTEXT_COUNT), np.float32) if context is None else context[chosen],
        "outcome": (ahead - soil.filled[chosen][:, None]) / scale,
        "scale": scale,
        "weight": _against_usual(soil.scale[..., None], usable)[chosen],
    }


def _no_surroundings(sites: Sites) -> np.ndarray:
    return np.zeros((*sites.soil.filled.shape, MAX_LEADS), np.float32)


def guided_examples(model: Adaptive, sites: Sites, usable: np.ndarray, rng: np.random.Generator) -> Examples:
    first = max(int(usable.any(axis=0).argmax()), len(sites.dates) - _SHAPE_DAYS)
    plain, days = model.unguided(sites, _no_surroundings(sites), first), np.arange(first, len(sites.dates))
    inputs, usable = guided_inputs(sites, plain.change, plain.spread), usable[:, first:]
    outcome = np.where(
        inputs.cues[..., Cue.RECENT_TRUST] > 0, plain.misses(sites.soil) / plain.spread, np.nan
    )
    chosen = usable & (rng.random(usable.shape) < 0.7)
    found = {"outcome": outcome[chosen], "weight": _against_usual(plain.spread, usable)[chosen]}
    return _few_leads(guided_feed(plain, inputs, days, chosen) | found, rng)


def shape_examples(model: Adaptive, sites: Sites, usable: np.ndarray, rng: np.random.Generator) -> Examples:
    days = np.flatnonzero(usable.any(axis=0))[-_SHAPE_DAYS:]
    issues = np.union1d(days[rng.random(len(days)) < 0.6], [len(sites.dates) - 1])
    found, _, feed = model.finished(sites, _no_surroundings(sites), issues)
    outcome = (sites.soil.ahead(issues, MAX_LEADS) - found.forecast).reshape(-1, MAX_LEADS)
    return _few_leads(feed | {"outcome": np.where(usable[:, issues].reshape(-1, 1), outcome, np.nan)}, rng)
