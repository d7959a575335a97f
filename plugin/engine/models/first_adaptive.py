"""Runs the adaptive models of card format 1 that users have trained. Their numbers must not change."""

from dataclasses import dataclass

import numpy as np

from ...common.limits import USUAL_LEADS
from ..core.guidance import Ahead
from .adaptive import Adaptive, mode_count, mode_inputs
from .calibration import Calibration, Guess
from .components import squash
from .features import FEATURE_COUNT, site_features
from .mixture import Mixture
from .series import Series
from .sites import Sites
from .tile import Prediction
from .uncertainty import Rehearsal

_OFFSET_DAYS = 30


def _without_offset(guidance: Ahead, air: Series | None, dates: np.ndarray, issues: np.ndarray) -> np.ndarray:
    """Over (site, issue date, lead). Another model's hills give it an offset, which shared days reveal."""
    at = np.searchsorted(guidance.days, dates[issues])
    ahead = guidance.weather["tmean"][:, at, :USUAL_LEADS]
    if air is None or guidance.observed:
        return ahead
    offsets = guidance.today["tmean"] - air.observed[:, np.searchsorted(dates, guidance.days)]
    for i, day in enumerate(at):
        recent = offsets[:, max(0, day + 1 - _OFFSET_DAYS) : day + 1]
        ahead[:, i] -= (np.nansum(recent, axis=1) / (np.isfinite(recent).sum(axis=1) + 1))[:, None]
    return ahead


def _guidance_inputs(
    ahead: np.ndarray, soil: Series, air: Series | None, at: tuple[np.ndarray, np.ndarray], observed: bool
) -> np.ndarray:
    """From (pair, lead) air temperatures `at` pairs of site and day, NaN where there are none.

    `observed` ones have no error.
    """
    sites, days = at
    today = np.full(len(sites), np.nan, np.float32)
    if air is not None:
        today = np.where(air.readings[sites, days] >= 5, air.observed[sites, days], np.nan)
    steps = np.diff(ahead, axis=1, prepend=today[:, None])
    groups = (ahead - today[:, None], ahead - soil.filled[sites, days, None], 2 * steps)
    exact = np.broadcast_to(observed, len(sites))[:, None]
    return np.hstack(
        [*(np.nan_to_num(squash(group / 5)) for group in groups), np.isfinite(ahead), exact]
    ).astype(np.float32)


@dataclass
class FirstAdaptive(Adaptive):
    def _plain(self, rows: np.ndarray, modes: np.ndarray | None = None) -> list[np.ndarray]:
        flat = rows.reshape(-1, FEATURE_COUNT)
        modes = np.zeros((len(flat), mode_count(self.card)), np.float32) if modes is None else modes
        outputs = self.graph.run(["change", "spread"], site=flat, modes=modes)
        return [values.reshape(*rows.shape[:2], -1) for values in outputs]

    def forecast(self, sites: Sites, shift: np.ndarray, issues: np.ndarray) -> Prediction:
        soil, dates = sites.soil, sites.dates
        features, rehearsal = (
            site_features(soil, sites.air, dates, sites.latitude),
            Rehearsal(soil, dates, issues),
        )
        days = rehearsal.days

        def celsius(change: np.ndarray, days: np.ndarray) -> np.ndarray:
            return soil.filled[:, days, None] + soil.scale[:, days, None] * change

        # The network also works without EEMD, which every past day could not afford.
        change, spread = self._plain(features.rows)
        calibration = Calibration.fit(soil, features, Guess(change, shift, spread), dates, days[0])
        own_error, factor = spread[:, days] * soil.scale[:, days, None], self.card.settings["error_factor"]
        past = rehearsal.with_error(
            celsius(calibration.apply(change[:, days], days), days), own_error, factor
        )
        today = features.rows[:, issues]
        pairs = np.repeat(np.arange(len(today)), len(issues)), np.tile(issues, len(today))
        with_modes = self._plain(today, mode_inputs(soil, *pairs, self.card))[0]
        found = past._replace(forecast=celsius(calibration.apply(with_modes, issues), issues))
        if sites.guidance is None:
            return found
        ahead, observed = _without_offset(sites.guidance, sites.air, dates, issues), sites.guidance.observed
        inputs = _guidance_inputs(ahead.reshape(-1, self.card.leads), soil, sites.air, pairs, observed)
        rows = np.hstack([today.reshape(-1, FEATURE_COUNT), inputs])
        outputs = self.graph.run(["guided_change", "guided_spread"], guided=rows)
        guided, narrower = (values.reshape(found.forecast.shape) for values in outputs)
        # There is no past guidance to rehearse on. The guided network is taken to misjudge its error
        # here by as much as the unguided one does on its own, without surroundings or calibration.
        alone = rehearsal.with_error(celsius(change[:, days], days), own_error, factor).error
        error = np.where(np.isnan(ahead), found.error, alone * narrower / spread[:, issues])
        return found._replace(
            forecast=np.where(np.isnan(ahead), found.forecast, celsius(guided, issues)),
            mixture=Mixture.normal(error),
        )
