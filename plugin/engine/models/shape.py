"""What the default model's last network reads, to give a finished forecast its distribution."""

from typing import NamedTuple

import numpy as np
from numba import njit

from . import context
from .components import squash
from .features import Feature
from .series import Series

COMPONENTS = 3  # two about the forecast, and one where ice holds the soil
_FEATURES = [
    *(Feature.CHANGE_0, Feature.CHANGE_1, Feature.MEAN_3, Feature.MEAN_15, Feature.MEAN_120),
    *(Feature.ANOMALY, Feature.NORMAL_IN_10, Feature.HAS_NORMAL, Feature.SCALE, Feature.QUICK_SCALE),
    *(Feature.SLOW_SCALE, Feature.LAG_1, Feature.LEVEL, Feature.SEASON_COS, Feature.SEASON_SIN),
    *(Feature.READINGS, Feature.AGE, Feature.HAS_AIR, Feature.AIR_GAP, Feature.AIR_LEVEL, Feature.DAMPING),
]
_CONTEXT = [context.SNOW, context.DEEPEST + context.Level.KNOWN, context.DEEPEST + context.Level.SIGN]
_WINTER_COUNT = 8
SITE_COUNT, GUIDED_COUNT = len(_FEATURES) + len(_CONTEXT) + _WINTER_COUNT + 2, 4
LEAD_COUNT = 10 + GUIDED_COUNT


class Finished(NamedTuple):
    """Over (site, issue date, lead)."""

    forecast: np.ndarray
    error: np.ndarray  # as its past misses here suggest
    stretch: np.ndarray  # how much those misses widened the network's own guess; NaN without any
    unguided: np.ndarray  # the forecast without guidance
    # Then by GUIDED_COUNT: that there is guidance, that it was rehearsed, the trust in it, and its air.
    guided: np.ndarray


def reading_step(soil: Series, issues: np.ndarray) -> np.ndarray:
    """Over (site, issue date): 0.1 where nearly all readings so far were in tenths of a degree, else 0."""
    tenths = soil.observed * 10
    rounded = (np.abs(tenths - np.rint(tenths)) < 1e-3).cumsum(axis=1, dtype=np.int32)[:, issues]
    return np.where(rounded > 0.9 * soil.readings[:, issues], np.float32(0.1), np.float32(0))


def shape_inputs(
    soil: Series, rows: tuple[np.ndarray, np.ndarray | None], issues: np.ndarray, found: Finished
) -> dict[str, np.ndarray]:
    """`rows` are the features and the context on the issue dates."""
    forecast, error, stretch, unguided, guided = found
    today, scale, winters = (
        soil.filled[:, issues, None],
        soil.scale[:, issues, None],
        _winters(soil)[:, issues],
    )
    features, more = rows
    others = np.zeros((*today.shape[:2], len(_CONTEXT))) if more is None else more[..., _CONTEXT]
    site = [features[..., _FEATURES], others, winters, np.tanh(today / 2), np.tanh(today * 3)]
    plateau, lead = winters[..., :1], np.broadcast_to(np.arange(forecast.shape[2]), forecast.shape)
    by_lead = [lead / 10 - 1, 2 * 0.5**lead, np.log(error), np.log(error / scale) - 0.5]
    by_lead += [
        np.isnan(stretch),
        2 * np.nan_to_num(np.log(stretch)),
        np.tanh((forecast - plateau) / error / 3) * 2,
    ]
    by_lead += [
        np.tanh(forecast / 2),
        squash((forecast - today) / error),
        squash((forecast - unguided) / error),
    ]
    anchors = np.broadcast_arrays(error, today - forecast, plateau - forecast, -forecast)
    arrays = {
        "shape_site": np.concatenate(site, axis=-1),
        "shape_lead": np.concatenate([np.stack(by_lead, axis=-1), guided], axis=-1),
        "anchors": np.stack(anchors, axis=-1),
    }
    return {name: v.reshape(-1, *v.shape[2:]).astype(np.float32) for name, v in arrays.items()}


@njit(cache=True, nogil=True, error_model="numpy")
def _winters(soil: Series) -> np.ndarray:
    """How each site has behaved near 0 °C so far. First comes the reading at which ice holds its sensor."""
    out = np.zeros((*soil.filled.shape, _WINTER_COUNT), np.float32)
    for site in range(len(out)):
        held = total = cold = frozen = deep = lately = frost = 0.0
        lowest = 10.0
        for day in range(1, out.shape[1]):
            value = soil.observed[site, day]
            if not np.isnan(value):
                still = abs(value) < 1.2 and abs(value - soil.observed[site, day - 1]) < 0.06
                if still:
                    held, total = 0.98 * held + 1, 0.98 * total + value
                if value < 3:
                    cold, frozen = 0.995 * cold + 1, 0.995 * frozen + (value <= 0)
                    deep = 0.995 * deep + (value < -1.5)
                lowest, lately = min(lowest, value), 0.85 * lately + (0.3 if still else 0)
                frost = 0.97 * frost + 0.03 * min(value, 0.0)
            row = out[site, day]
            row[0], row[1], row[2] = total / (held + 2), held / (held + 10), cold / (cold + 30)
            row[3], row[4] = 2 * frozen / (cold + 5), 2 * deep / (cold + 5)
            row[5], row[6], row[7] = lowest / (2 + abs(lowest)), lately, 2 * frost / (1 - frost)
    return out
