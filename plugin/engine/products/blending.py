"""Our forecast and the weather model's own, weighed by how each has done."""

from typing import NamedTuple

import numpy as np

from ...jobs.shared import Issuing
from ..models.tile import Prediction
from .rollout import Rollout

_FADING = 0.8  # of the two's difference, each day after the weather model's last
_PRIOR_CASES = 4  # that say that ours is right, with the error that it states
_SCALES = (0.4, 4)


def made_for(rollout: Rollout, issue: np.datetime64, job: Issuing) -> str:
    matched = ", matched to probes" if job.probes else ""
    return f"{rollout.models[0].card.name}, {rollout.source.quantity(issue).title}, {issue}{matched}"


def _apart(forecast: np.ndarray, peer: np.ndarray) -> np.ndarray:
    apart, before = peer - forecast, np.zeros(1)
    for lead in range(apart.shape[-1]):
        before = apart[..., lead] = np.where(np.isnan(apart[..., lead]), _FADING * before, apart[..., lead])
    return apart


def blended(own: Prediction, peer: np.ndarray, weight: np.ndarray, scale: np.ndarray) -> Prediction:
    """`weight` and `scale` are by lead, or by issue date and lead."""
    weight, scale = (values[..., : peer.shape[-1]].astype(np.float32) for values in (weight, scale))
    centre, width = (values * scale[..., None] for values in (own.mixture.centre, own.mixture.width))
    forecast = own.forecast + weight * _apart(own.forecast, peer)
    return own._replace(forecast=forecast, mixture=own.mixture._replace(centre=centre, width=width))


class Lessons(NamedTuple):
    """Means over the sites, in units of our stated error. Over (issue date, lead); NaN with no truth."""

    apart: np.ndarray  # the square of the peer less ours
    towards: np.ndarray  # that difference times what ours missed by
    missed: np.ndarray  # the square of that miss, with the truth's own error

    @classmethod
    def of(cls, own: Prediction, peer: np.ndarray, truth: np.ndarray, unseen: np.ndarray) -> "Lessons":
        """`unseen` is the error that the truth shares with the forecast, by site."""
        miss = (truth - own.forecast) / own.error
        apart = np.where(np.isnan(miss), np.nan, _apart(own.forecast, peer) / own.error)
        terms = (apart**2, apart * miss, miss**2 + (unseen[:, None, None] / own.error) ** 2)
        return cls(*(np.nanmean(values, axis=0) for values in terms))

    def taught(self, due: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The peer's weight and the error's scale by lead, from the cases that are marked `due`."""
        known, leads = due & np.isfinite(self.missed), np.arange(1, due.shape[1] + 1)
        count, apart, towards, missed = (
            np.convolve(np.where(known, values, 0).sum(axis=0), (0.25, 0.5, 0.25), "same")
            for values in (1, *self)
        )
        cases = count / (1 + leads)  # a day's forecast shares its weather with the next day's
        weight = cases / (cases + _PRIOR_CASES) * np.clip(towards / (apart + 1e-9), 0, 1)
        left = (missed - 2 * weight * towards + weight**2 * apart + 1e-9) / (count + 1e-9)
        left *= cases + np.minimum(cases, 1)  # one case more, as the weight was fitted to these very misses
        return weight, np.sqrt((left + _PRIOR_CASES) / (cases + _PRIOR_CASES)).clip(*_SCALES)
