"""Trains the default model's networks, one after another, on grids and stations together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from ...common.card import CARD_FORMAT, Card
from ...common.limits import MAX_LEADS, USUAL_LEADS
from ..core.progress import Log
from ..models import guided, shape
from ..models.adaptive import ALL_INPUTS, Adaptive, mode_count
from ..models.context import CONTEXT_COUNT
from ..models.features import FEATURE_COUNT
from ..models.graph import Graph
from ..models.surroundings import CHANNELS
from .adaptive_networks import INPUTS, OUTPUTS, REACH, AdaptiveNetwork
from .cuts import Draw, Records
from .examples import Examples, Maker, draw_examples, guided_examples, local_examples, shape_examples
from .export import Signature, export, load_weights
from .field_training import field_lesson
from .loop import Schedule, fit, split_in_time, tensor
from .site_lessons import lead_weights, lesson, shape_loss, squared_loss
from .validation import validation_scores

MAX_EXAMPLES = 1_500_000
_FEWEST_EXAMPLES = 100


def train_adaptive(
    records: Sequence[Records],
    card: Card,
    schedule: Schedule,
    path: Path,
    log: Log,
    *,
    most: int = MAX_EXAMPLES,
) -> None:
    """The first record's last days are held out of all records, to stop on."""
    training = Training.start(records, card, schedule, path, most)
    training.local(log.part(0, 0.3))
    training.guided(log.part(0.3, 0.55))
    training.shape(log.part(0.55, 0.75))
    training.around(log.part(0.75, 1))
    training.saved()


@dataclass
class Training:
    records: Sequence[Records]
    card: Card
    schedule: Schedule
    path: Path
    network: AdaptiveNetwork
    learn: Draw
    check: Draw

    @classmethod
    def start(
        cls, records: Sequence[Records], card: Card, schedule: Schedule, path: Path, most: int
    ) -> "Training":
        main = records[0].tile
        days = split_in_time(np.flatnonzero(np.isfinite(main.soil).any(axis=(1, 2))), 1)
        learn, held = (main.days[some] for some in days)
        count = min(most, 4 * sum(int(np.isfinite(record.tile.soil).sum()) for record in records) + 20_000)
        torch.manual_seed(schedule.seed)
        network = AdaptiveNetwork(mode_count(card), card.settings["width"])
        if schedule.start:
            load_weights(network, schedule.start, network.load_first_format if card.format == 1 else None)
        if card.format == 1:  # whose guided network is not taken over
            card.inputs = [*ALL_INPUTS]
        card.format, card.leads = CARD_FORMAT, MAX_LEADS
        draws = (
            Draw(min(record.tile.days[0] for record in records), learn[-1], count, vary=True),
            Draw(held[0], held[-1], count // 10, vary=False),
        )
        return cls(records, card, replace(schedule, averaging=0.002, weight_decay=0.1), path, network, *draws)

    def _brief(self, thirds: int) -> Schedule:
        """The site networks have many examples and little weather, and soon learn that by heart."""
        return replace(self.schedule, epochs=-(-self.schedule.epochs * thirds // 3))

    def _drawn(self, make: Maker, share: float, guided: float, log: Log) -> dict[str, Examples]:
        learn, check = (
            each._replace(size=int(share * each.size), guided=guided) for each in (self.learn, self.check)
        )
        seed = self.schedule.seed
        return {
            "learn": draw_examples(self.records, learn, make, seed, log.part(0, 0.55)),
            "check": draw_examples(self.records, check, make, seed, log.part(0.55, 0.6)),
        }

    def local(self, log: Log) -> None:
        drawn, card, network = (
            self._drawn(partial(local_examples, self.card), 1, 0, log),
            self.card,
            self.network.local,
        )
        taught = lesson(
            network, INPUTS["local"], partial(squared_loss, leads=lead_weights(drawn["learn"])), **drawn
        )
        card.training["epochs"], checks = (
            fit(network, taught, self._brief(1), log.part(0.6, 1)),
            drawn["check"],
        )
        with torch.no_grad():
            found = network(*(tensor(checks[name]) for name in INPUTS["local"]))
        # A short record's last days may not reach the longest leads.
        leads = max(USUAL_LEADS, int(np.isfinite(checks["outcome"]).any(axis=0).cumprod().sum()))
        change, spread, outcome = (
            values[:, :leads] * checks["scale"]
            for values in (*(v.cpu().numpy() for v in found), checks["outcome"])
        )
        card.scores, factors = validation_scores(change - outcome, outcome, spread, np.array(self.check[:2]))
        card.settings["error_factor"] = factors + factors[-1:] * (MAX_LEADS - leads)

    def guided(self, log: Log) -> None:
        drawn = self._drawn(partial(guided_examples, self.saved()), 0.6, 1, log)
        if all(len(each.get("outcome", ())) > _FEWEST_EXAMPLES for each in drawn.values()):
            network = self.network.guided
            fit(
                network,
                lesson(network, INPUTS["guided"], squared_loss, **drawn),
                self._brief(1),
                log.part(0.6, 1),
            )
            self.card.inputs = list(dict.fromkeys([*self.card.inputs, "guidance"]))

    def shape(self, log: Log) -> None:
        model = self.saved()
        model.card = replace(self.card, decomposition=None)  # which changes nothing that the shape can see
        drawn = self._drawn(partial(shape_examples, model), 0.5, 0.5 * ("guidance" in self.card.inputs), log)
        network = self.network.shape
        fit(network, lesson(network, INPUTS["shape"], shape_loss, **drawn), self._brief(2), log.part(0.6, 1))

    def around(self, log: Log) -> None:
        blocks, epochs = self.records[0].tile.blocks, self.schedule.epochs
        if blocks and np.isfinite(blocks.soil).any(axis=0).sum() >= 50:
            long = replace(self.schedule, epochs=5 * epochs, patience=2 * epochs, weight_decay=0.25)
            self.network.to(tensor(np.zeros(1)).device)
            fit(
                self.network.around,
                field_lesson(self.network, blocks, self.card, self.check.first),
                long,
                log,
            )
            self.card.settings["reach"] = REACH

    def saved(self) -> Adaptive:
        """As it stands. Each network learns from what the ones before it really give."""
        sizes = {
            "site": (9, FEATURE_COUNT),
            "modes": (9, mode_count(self.card)),
            "context": (9, CONTEXT_COUNT),
            "field": (2, len(CHANNELS) + 1, 9, 11),
            "guided_site": (9, FEATURE_COUNT + CONTEXT_COUNT + guided.STANDING_COUNT),
            "terms": (9, 5, guided.TERM_COUNT),
            "cues": (9, 5, guided.CUE_COUNT),
            "shape_site": (9, shape.SITE_COUNT),
            "shape_lead": (9, 5, shape.LEAD_COUNT),
            "anchors": (9, 5, 4),
        }
        rng = np.random.default_rng(0)
        samples = {name: rng.random(size, np.float32) for name, size in sizes.items()}
        free = {name: [0, 1] if len(size) == 3 else [0] for name, size in sizes.items()}
        free |= {name: [0] if name in ("change", "spread") else [0, 1] for name in OUTPUTS}
        free["field"] = free["shift"] = [0, 2, 3]
        export(self.network, Signature(samples, OUTPUTS, free), self.card, self.path)
        return Adaptive(self.card, Graph.open(self.path))
