"""What is usual at each place, from its years up to the issue date."""

import numpy as np

from ..core.calendar import day_range
from ..core.history import Opened, Source
from ..core.progress import Log
from ..models.seasons import fit_seasons, harmonics
from ..models.series import Series
from .hemisphere import southern
from .outlook import Outlook

ALWAYS, NEVER = 0, 999  # usual dates are otherwise days of the year
NORMAL_YEARS = 30
_SPRING_DAYS, _COVERED = 240, 0.8


def usual_dates(
    soil: np.ndarray, days: np.ndarray, south: np.ndarray, threshold: float, spell: int
) -> np.ndarray:
    """The median over years of the first warm spell after midwinter, for (day, site) temperatures."""
    out = np.full(soil.shape[1], np.nan)
    for sites, midwinter in ((~south, 14), (south, 195)):  # 15 January and 15 July
        firsts = []
        for year in np.unique(days.astype("datetime64[Y]")):
            start = int((year.astype("datetime64[D]") + midwinter - days[0]).astype(int))
            # An unfinished spring would only count if it was early.
            if start < 0 or start + _SPRING_DAYS > len(days):
                continue
            season = soil[start : start + _SPRING_DAYS, sites]
            warm = np.lib.stride_tricks.sliding_window_view(season > threshold, spell, axis=0).all(axis=2)
            first = np.where(warm.any(axis=0), warm.argmax(axis=0), np.inf)
            firsts.append(np.where(np.isfinite(season).mean(axis=0) >= _COVERED, first, np.nan))
        if firsts and sites.any():
            median = np.nanquantile(np.minimum(firsts, NEVER), 0.5, axis=0, method="higher")
            out[sites] = np.select(
                [median == 0, median == NEVER], [ALWAYS, NEVER], (median + midwinter) % 365 + 1
            )
    return out


def normal_days(source: Source, issue: np.datetime64) -> np.ndarray:
    return day_range(max(source.first_day, issue - 365 * NORMAL_YEARS), issue)


def normals(
    opened: Opened, outlook: Outlook, threshold: float, spell: int, log: Log
) -> tuple[np.ndarray, np.ndarray]:
    """Climatology on the valid dates, and the usual date of the first warm spell. NaN with under a year."""
    (source, area), days = opened, normal_days(opened.source, outlook.issue)
    cube = source.load(days, outlook.issue, area.window, log).soil
    normal, usual = np.full_like(outlook.forecast, np.nan), np.full_like(outlook.latest, np.nan)
    offset = np.broadcast_to(outlook.offset, usual.shape)
    for window in area.window.pieces(4_000_000 // len(days)):
        at = window.within(area.window).slices
        wanted = np.isfinite(outlook.latest[at])
        soil = (cube.read(window) + offset[at])[:, wanted]
        fits, _ = fit_seasons(Series.of(soil).observed, days, np.array([len(days) - 1]))
        normal[(slice(None), *at)][:, wanted] = harmonics(outlook.dates) @ fits[:, 0].T
        south = southern(source.places.part(window).lon_lat()[1][wanted], soil, days)
        usual[at][wanted] = usual_dates(soil, days, south, threshold, spell)
    return normal, usual
