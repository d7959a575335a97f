"""Guidance, as inputs of the default model's guided network.

That network corrects the unguided forecast. At each lead it weighs a few terms, each a guess in °C of
what the weather will do to the soil. With no guidance it is silent.
"""

from enum import IntEnum
from typing import NamedTuple, cast

import numpy as np
from numba import njit

from ...common.limits import USUAL_LEADS
from ..core.guidance import Ahead
from . import response
from .columns import as_numbers
from .components import squash
from .drivers import SKY, sky, snow_cover, snow_depths
from .expected import SKILL, Expected, Said, Standing, expect
from .features import refit_days, tame
from .seasons import fit_seasons, harmonics
from .sites import Sites

_MEMORIES = np.array([0.0, 0.5, 0.8, 0.95], np.float32)  # of soil that is ever slower to follow the air
_NOT_COVER = (np.arange(response.FORCING) != response.COVER).astype(np.float32)


@as_numbers
class Term(IntEnum):
    """Each one's column. Stored models depend on this order, and on that of `Cue`."""

    RESPONSE, LITERAL_RESPONSE, DRIFT, UNGUIDED, SCALE = range(5)
    AIR_0, AIR_1, AIR_2, AIR_3, LITERAL_AIR, QUICK_GAP, SLOW_GAP = range(5, 12)
    LAST_MISS, BIAS_CHANGE, RANGE, SUN, RAIN, FROST, FIRST_NEWS, WEEKS_NEWS = range(12, 20)
    TO_ZERO = 20


@as_numbers
class Cue(IntEnum):
    """What else tells it how to weigh them."""

    LEAD, FIRST_LEADS, TRUST, RECENT_TRUST, COVERED, LEVEL, SIGN, AIR_LEVEL, COVER, SPREAD = range(10)


TERM_COUNT, CUE_COUNT, STANDING_COUNT = len(Term), len(Cue), 11


class Guided(NamedTuple):
    """Over the history's last days."""

    standing: np.ndarray  # (site, day, STANDING_COUNT)
    terms: np.ndarray  # (site, day, lead, TERM_COUNT), in units of the unguided forecast's spread
    cues: np.ndarray  # (site, day, lead, CUE_COUNT)


class _Parts(NamedTuple):
    """Over (site, day), and most over lead."""

    air: Expected
    forcing: np.ndarray  # the believed weather less the unguided, but the snow's cover as it is
    response: response.Response
    today: np.ndarray
    scale: np.ndarray
    change: np.ndarray
    spread: np.ndarray


def _air_normal(air: np.ndarray, dates: np.ndarray, days: int, leads: int) -> np.ndarray:
    refits, last = refit_days(dates), np.arange(len(dates) - days, len(dates))
    fits = np.pad(fit_seasons(air, dates, refits)[0], ((0, 0), (1, 0), (0, 0)), constant_values=np.nan)
    basis = harmonics(dates[last[0]] + np.arange(days + leads))
    ahead = np.lib.stride_tricks.sliding_window_view(basis, leads + 1, axis=0)
    return (fits[:, np.searchsorted(refits, last, side="right"), None] @ ahead)[:, :, 0].astype(np.float32)


def _expected(sites: Sites, guidance: Ahead) -> dict[str, Expected]:
    missing, (_, days, leads) = np.full_like(sites.soil.filled, np.nan), guidance.range.shape

    def said(ahead: np.ndarray, today: np.ndarray, kind: str) -> Said:
        skill = np.ones_like(SKILL[kind]) if guidance.observed else SKILL[kind]
        ahead, today, spans = (np.ascontiguousarray(v, np.float32) for v in (ahead, today, guidance.range))
        return Said(ahead, today, spans, skill, guidance.has_runs and not guidance.observed)

    air = sites.air.observed if sites.air else missing
    words = said(guidance.weather["tmean"], guidance.today["tmean"], "air")
    found = {"air": expect(air, words, _air_normal(air, sites.dates, days, leads))}
    today = sky(guidance.today)
    for name, ahead in sky(guidance.weather).items():
        found[name] = expect(sites.sky.get(name, missing), said(ahead, today[name], "sky"))
    return found


def _forcing(sites: Sites, guidance: Ahead, expected: dict[str, Expected]) -> tuple[np.ndarray, np.ndarray]:
    """The past weather, and that ahead as believed, taken literally, and unguided."""
    air, shape = expected["air"], guidance.range.shape
    past = np.zeros((*air.past.shape, response.FORCING), np.float32)
    ahead = np.zeros((3, *shape, response.FORCING), np.float32)
    past[..., response.AIR] = air.past
    ahead[..., response.AIR] = air.believed, air.literal, air.unguided
    for column, name in enumerate(SKY, response.RANGE):
        if found := expected.get(name):
            past[..., column] = np.nan_to_num(found.past - found.level)
            level = np.where(found.standing[..., :1], found.level[:, -shape[1] :, None], found.unguided)
            ahead[:2, ..., column] = np.nan_to_num(found.believed - level)
            ahead[2, ..., column] = np.nan_to_num(found.unguided - level)
    snow = np.zeros_like(air.past) if sites.snow is None else np.nan_to_num(sites.snow)
    missing = np.full(shape, np.nan, np.float32)
    said = [guidance.weather.get("snow", missing), air.believed, guidance.weather.get("precip", missing)]
    series = (np.ascontiguousarray(values).reshape(-1, shape[2]) for values in said)
    coming = snow_depths(snow[:, -shape[1] :].ravel(), *series)
    past[..., response.COVER], ahead[..., response.COVER] = (
        snow_cover(snow),
        snow_cover(coming).reshape(shape),
    )
    season = harmonics(sites.dates[0] + np.arange(len(sites.dates) + shape[2]))[:, 1:3]
    past[..., response.COS :] = season[: len(sites.dates)]
    ahead[..., response.COS :] = season[np.arange(-shape[1], 0)[:, None] + np.arange(1 - shape[2], 1)]
    return past, ahead


def guided_inputs(sites: Sites, change: np.ndarray, spread: np.ndarray) -> Guided:
    """`change` and `spread` are the unguided forecast's on the history's last days, in °C."""
    guidance, soil, last = cast("Ahead", sites.guidance), sites.soil, slice(-change.shape[1], None)
    expected = {name: found.on(last) for name, found in _expected(sites, guidance).items()}
    past, ahead = _forcing(sites, guidance.part(days=last), expected)
    change, spread = np.ascontiguousarray(change), np.ascontiguousarray(spread)
    found = response.respond(soil, past, ahead, sites.dates.astype(np.int64) % 4 == 0)
    tie, ones = Standing(*np.moveaxis(expected["air"].standing, -1, 0)), np.ones_like(found.days)
    columns = [tie.anchored, tie.compared, tie.usual_miss > 0, squash(tie.usual_miss), found.unexplained]
    columns += [found.days / (found.days + 40), found.days / (found.days + 400), guidance.observed * ones]
    columns += [(expected[name].trust[..., 0] > 0) if name in expected else 0 * ones for name in SKY]
    out = Guided(
        np.stack(columns, axis=-1, dtype=np.float32),
        np.zeros((*change.shape, TERM_COUNT), np.float32),
        np.zeros((*change.shape, CUE_COUNT), np.float32),
    )
    today, scale = (np.ascontiguousarray(values[:, last]) for values in (soil.filled, soil.scale))
    news = ahead[0] - ahead[2] * _NOT_COVER
    _by_lead(_Parts(expected["air"], news, found, today, scale, change, spread), out)
    return out


@njit(cache=True, nogil=True, error_model="numpy")
def _by_lead(parts: _Parts, out: Guided) -> None:
    air, forcing, (responses, fitted_days, _), today, scale, change, spread = parts
    means = np.zeros(TERM_COUNT, np.float32)  # each term that soil follows with a delay
    for site in range(len(today)):
        for day in range(today.shape[1]):
            if np.isnan(air.believed[site, day, 0]):
                continue
            fitted, standing = fitted_days[site, day] > 0, air.standing[site, day]
            means[:], recent, covered = 0, 0.0, 0.0
            # Where its bias is not known yet, a run that starts far from today's weather betrays it.
            opening, unsure = forcing[site, day, :USUAL_LEADS, response.AIR], 1 - standing[1]
            means[Term.FIRST_NEWS], means[Term.WEEKS_NEWS] = unsure * opening[0], unsure * opening.mean()
            # Deep or shielded soil moves little for a degree of air.
            gain = min(scale[site, day], 2.0) / 2 + 0.05
            for lead in range(change.shape[2]):
                terms, cues = out.terms[site, day, lead], out.cues[site, day, lead]
                news = forcing[site, day, lead]
                believed, trust = air.believed[site, day, lead], air.trust[site, day, lead]
                for k, memory in enumerate(_MEMORIES):
                    means[Term.AIR_0 + k] += (1 - memory) * (news[response.AIR] - means[Term.AIR_0 + k])
                doubted, gap = air.literal[site, day, lead] - believed, believed - today[site, day]
                means[Term.LITERAL_AIR] += 0.4 * (doubted - means[Term.LITERAL_AIR])
                means[Term.QUICK_GAP] += 0.4 * (gap / 2 - means[Term.QUICK_GAP])
                means[Term.SLOW_GAP] += 0.08 * (gap / 2 - means[Term.SLOW_GAP])
                means[Term.LAST_MISS], means[Term.BIAS_CHANGE] = standing[2] * 0.85**lead, standing[3]
                for k in range(3):
                    means[Term.RANGE + k] += 0.5 * (news[response.RANGE + k] - means[Term.RANGE + k])
                frost = min(believed, 0.0) - min(air.unguided[site, day, lead], 0.0)
                means[Term.FROST] += 0.35 * (frost - means[Term.FROST])
                for k in range(Term.AIR_0, Term.TO_ZERO):
                    terms[k] = gain * means[k]
                own, first = change[site, day, lead], responses[0, site, day, lead]
                if fitted:
                    terms[Term.RESPONSE] = first - responses[2, site, day, lead]
                    terms[Term.LITERAL_RESPONSE] = responses[1, site, day, lead] - first
                    terms[Term.DRIFT] = responses[2, site, day, lead] - own
                level = today[site, day] + own + (terms[Term.RESPONSE] if fitted else terms[Term.AIR_1])
                terms[Term.UNGUIDED], terms[Term.SCALE] = own, spread[site, day, lead]
                terms[Term.TO_ZERO] = -level * np.exp(-level * level / 16)
                for k in range(TERM_COUNT):
                    terms[k] = min(max(terms[k] / spread[site, day, lead], -12.0), 12.0)
                recent, covered = recent + 0.3 * (trust - recent), 0.8 * covered + (0.2 if trust else 0)
                cues[Cue.LEAD], cues[Cue.FIRST_LEADS] = lead / 10 - 1, 2 * 0.5**lead
                cues[Cue.TRUST], cues[Cue.RECENT_TRUST], cues[Cue.COVERED] = 2 * trust, 2 * recent, covered
                cues[Cue.LEVEL], cues[Cue.SIGN] = tame(level / 8), level / (1 + abs(level))
                cues[Cue.AIR_LEVEL], cues[Cue.COVER] = tame(believed / 8), 2 * news[response.COVER]
                cues[Cue.SPREAD] = np.log(spread[site, day, lead])
