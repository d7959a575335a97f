"""The default model: a network for any site, calibrated on its past, then guided, then given a shape."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...common.card import Card
from ...common.limits import USUAL_LEADS
from .calibration import Calibration, Guess
from .components import squash, trailing_components
from .context import CONTEXT_COUNT, site_context
from .features import FEATURE_COUNT, Features, site_features
from .graph import Graph
from .guided import Cue, Guided, guided_inputs
from .leaning import kept_share
from .mixture import Mixture
from .reweighing import reweighed, tapered
from .series import Series
from .shape import GUIDED_COUNT, Finished, reading_step, shape_inputs
from .sites import Sites, as_heard, batches
from .surroundings import block_shifts, shifts_at
from .tile import Prediction, Record, Tile
from .uncertainty import Rehearsal

ADAPTIVE = "adaptive"
ALL_INPUTS = ("soil", "air", "weather", "depths")  # and guidance, once it has learned that
# Sites and days at once, so that the layers stay in the processor's cache: the site's, and each lead's.
_SITE_ROWS, _RUN_ROWS = 3000, 400


def mode_count(card: Card) -> int:
    return 2 * (card.settings["imfs"] + 1) + 1


def mode_inputs(soil: Series, sites: np.ndarray, days: np.ndarray, card: Card) -> np.ndarray:
    """Each past-only EEMD component's value and slope today, then a one to say that they are there."""
    if not card.decomposition:
        return np.zeros((len(sites), mode_count(card)), np.float32)
    parts = trailing_components(soil.filled, sites, days, card, 2)
    parts /= soil.scale[sites, days, None, None]
    present = np.ones((len(sites), 1), np.float32)
    return np.hstack([squash(parts[..., 1]), squash(parts[..., 1] - parts[..., 0]), present])


class Unguided(NamedTuple):
    """A batch of sites, forecast without guidance or EEMD from each day on from `first`."""

    features: Features
    context: np.ndarray | None
    calibration: Calibration
    first: int
    change: np.ndarray  # (site, day, lead), °C
    spread: np.ndarray

    def since(self, day: int) -> tuple[slice, slice]:
        return slice(None), slice(day - self.first, None)

    def misses(self, soil: Series) -> np.ndarray:
        """What came, less the forecast; NaN from a day with no reading."""
        days = np.arange(self.first, soil.observed.shape[1])
        return soil.ahead(days, self.change.shape[2]) - soil.observed[:, days, None] - self.change

    def rows(self, days: np.ndarray) -> np.ndarray:
        rows = self.features.rows[:, days]
        if self.context is None:
            return np.pad(rows, ((0, 0), (0, 0), (0, CONTEXT_COUNT)))
        return np.concatenate([rows, self.context[:, days]], axis=-1)


def _in_celsius(sites: Sites, calibration: Calibration, change: np.ndarray, days: np.ndarray) -> np.ndarray:
    kept = kept_share(sites.soil, sites.latitude, days, change.shape[2])
    return kept * sites.soil.scale[:, days, None] * calibration.apply(change, days)


def _first_guided(sites: Sites, issues: np.ndarray) -> int:
    if sites.guidance and sites.guidance.knows_its_past:
        return len(sites.dates) - len(sites.guidance.days)
    return int(issues[0])


def guided_feed(
    plain: Unguided, inputs: Guided, days: np.ndarray, chosen: np.ndarray
) -> dict[str, np.ndarray]:
    """For the `chosen` pairs of site and one of `days`."""
    site = np.concatenate([plain.rows(days), inputs.standing], axis=-1)
    return {"guided_site": site[chosen], "terms": inputs.terms[chosen], "cues": inputs.cues[chosen]}


@dataclass
class Adaptive:
    card: Card
    graph: Graph
    halo: int = 0
    years: int = 6

    @property
    def reach(self) -> int:
        return self.card.settings["reach"]

    @property
    def device(self) -> str:
        return self.graph.device

    def predict(self, tile: Tile, issues: np.ndarray) -> Prediction:
        around = block_shifts(self.graph, tile.blocks) if tile.blocks and self.reach else None
        leads, pieces = min(max(tile.leads, USUAL_LEADS), self.card.leads), []
        for sites in batches(tile):
            shift = np.zeros((*sites.soil.filled.shape, leads), np.float32)
            if around and tile.in_blocks is not None:  # which tell nothing of later leads
                shifts_at(*around, tile.in_blocks[sites.at], shift)
            (first, _), *others = as_heard(sites, issues)
            pieces.append(self.forecast(first, shift, issues))
            for other, where in others:
                pieces[-1].take(self.forecast(other, shift, issues), where)
        return Prediction.joined(pieces)

    def forecast(self, sites: Sites, shift: np.ndarray, issues: np.ndarray) -> Prediction:
        """`shift` is what the surroundings add, over (site, day, lead)."""
        found, record, feed = self.finished(sites, shift, issues)
        parts = self._run(["weight", "centre", "width"], feed)
        weight, centre, width = (values.reshape(*found.forecast.shape, -1) for values in parts)
        step = np.repeat(reading_step(sites.soil, issues)[..., None, None], shift.shape[2], axis=2)
        mixture = Mixture(weight, centre, width, step)
        return Prediction(found.forecast, mixture, np.isnan(found.stretch), record)

    def unguided(self, sites: Sites, shift: np.ndarray, first: int) -> Unguided:
        soil, leads = sites.soil, shift.shape[2]
        features = site_features(soil, sites.air, sites.dates, sites.latitude, leads)
        context = site_context(sites)
        # The network also works without EEMD, which every past day could not afford.
        change, spread = self._local(features.rows, context, None, leads)
        calibration = Calibration.fit(soil, features, Guess(change, shift, spread), sites.dates, first)
        days, scale = np.arange(first, len(sites.dates)), soil.scale[:, first:, None]
        change = _in_celsius(sites, calibration, np.ascontiguousarray(change[:, first:]), days)
        return Unguided(features, context, calibration, first, change, scale * spread[:, first:])

    def finished(
        self, sites: Sites, shift: np.ndarray, issues: np.ndarray
    ) -> tuple[Finished, np.ndarray, dict[str, np.ndarray]]:
        """All but the shape, with the record of past forecasts and what the shape's network reads."""
        soil, leads, rehearsal = sites.soil, shift.shape[2], Rehearsal(sites.soil, sites.dates, issues)
        plain = self.unguided(sites, shift, min(rehearsal.days[0], _first_guided(sites, issues)))
        rehearsed = plain.since(rehearsal.days[0])
        past, spread = soil.filled[:, rehearsal.days, None] + plain.change[rehearsed], plain.spread[rehearsed]
        stretch, record = rehearsal.stretch(past, spread), rehearsal.record(past, spread)

        rows = plain.features.rows[:, issues]
        context = None if plain.context is None else plain.context[:, issues]
        pairs = np.repeat(np.arange(len(rows)), len(issues)), np.tile(issues, len(rows))
        change = self._local(rows, context, mode_inputs(soil, *pairs, self.card), leads)[0]
        unguided = soil.filled[:, issues, None] + _in_celsius(sites, plain.calibration, change, issues)
        at, told = issues - plain.first, np.zeros((*unguided.shape, GUIDED_COUNT), np.float32)
        forecast, spread = unguided, plain.spread[:, at]

        if sites.guidance:
            correction, narrower, cues = self._guided(sites, plain, issues)
            active, measured = np.isfinite(correction[:, at]), np.zeros(unguided.shape, bool)
            forecast = unguided + np.nan_to_num(correction[:, at])
            spread = np.where(active, narrower[:, at], spread)
            if sites.guidance.knows_its_past:
                guided = past + correction[rehearsed], narrower[rehearsed]
                measured = active & np.isfinite(stretched := rehearsal.stretch(*guided))
                stretch = np.where(measured, stretched, stretch)
                record = Record.preferring(rehearsal.record(*guided), record)
            told[..., 0], told[..., 1], told[..., 2:] = active, measured, cues * active[..., None]

        usual = np.array(self.card.settings["error_factor"][:leads], np.float32)
        error = spread * np.where(np.isnan(stretch), usual, stretch)
        found = Finished(forecast, error, stretch, unguided, told)
        return found, record, shape_inputs(soil, (rows, context), issues, found)

    def _guided(self, sites: Sites, plain: Unguided, issues: np.ndarray) -> tuple[np.ndarray, ...]:
        """What guidance adds and the spread that it leaves, on `plain`'s days and NaN where it is silent;
        and what the shape's network is told of it on the issue days."""
        first = _first_guided(sites, issues)
        last = plain.since(first)
        inputs = guided_inputs(sites, plain.change[last], plain.spread[last])
        active = inputs.cues[..., Cue.RECENT_TRUST] > 0
        found, chosen = np.full((2, *plain.change.shape), np.nan, np.float32), active.max(axis=2)
        if chosen.any():
            feed = guided_feed(plain, inputs, np.arange(first, len(sites.dates)), chosen)
            for whole, values in zip(found, self._run(["correction", "narrowing"], feed), strict=True):
                whole[last][chosen] = np.where(active[chosen], values, np.nan)
        correction, spread = found * plain.spread
        correction[last] = tapered(correction[last], inputs.cues[..., Cue.RECENT_TRUST])
        if sites.guidance and sites.guidance.knows_its_past:
            correction = reweighed(correction, spread, plain.misses(sites.soil))
        return correction, spread, inputs.cues[:, issues - first][..., [Cue.RECENT_TRUST, Cue.AIR_LEVEL]]

    def _local(
        self, rows: np.ndarray, context: np.ndarray | None, modes: np.ndarray | None, leads: int
    ) -> list[np.ndarray]:
        feed = {"site": rows.reshape(-1, FEATURE_COUNT)}
        feed |= {} if context is None else {"context": context.reshape(-1, CONTEXT_COUNT)}
        feed |= {} if modes is None else {"modes": modes}
        outputs = self._run(["change", "spread"], feed, _SITE_ROWS, leads)
        return [values.reshape(*rows.shape[:2], leads) for values in outputs]

    def _run(
        self, outputs: list[str], feed: dict[str, np.ndarray], step: int = _RUN_ROWS, leads: int | None = None
    ) -> list[np.ndarray]:
        starts = range(0, len(next(iter(feed.values()))), step)
        pieces = [self.graph.run(outputs, **{n: v[i : i + step] for n, v in feed.items()}) for i in starts]
        return [np.concatenate([v[:, :leads] for v in values]) for values in zip(*pieces, strict=True)]
