"""One model's days in the terms of another, whose grid, height and soil differ."""

import numpy as np

_DAY_LEFT = 0.5 ** (1 / 15)  # the offset changes with the season
_PRIOR_DAYS, _PRIOR_SCATTER = 0.5, 1.0
UNKNOWN_OFFSET = 2.0  # °C of doubt, where the two share no day


class Join:
    """Over (day, site). What it knows on a day rests on the days that both had by then."""

    def __init__(self, own: np.ndarray, other: np.ndarray) -> None:
        apart = (other - own).astype(np.float64)
        change = np.diff(apart, axis=0, prepend=np.nan)
        sums = np.nan_to_num([np.isfinite(apart), apart, apart**2, np.isfinite(change), change**2])
        for day in range(1, len(apart)):
            sums[:, day] += _DAY_LEFT * sums[:, day - 1]
        days, total, squares, pairs, changes = sums
        self._mean = total / np.maximum(days, 1e-12)
        scatter = np.maximum(squares - self._mean * total, 0)
        self._variance = (scatter + _PRIOR_DAYS * _PRIOR_SCATTER**2) / (days + _PRIOR_DAYS)
        # The correlation of a day's difference with the next, from how little it changes between them.
        self._memory = np.where(pairs > 2, 1 - changes * days / (2 * pairs * scatter + 1e-9), 0).clip(0, 0.99)
        self._days, self._apart = days, apart
        self._shared = np.maximum.accumulate(np.where(np.isfinite(apart), np.arange(len(apart))[:, None], -1))

    def offset(self, known: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to take from the other on the `wanted` days, as seen from the `known` ones, and its doubt.

        It starts from the last shared day's difference, so that there is no step, and fades to the mean.
        """
        shared = self._shared[known.clip(0)]
        mean, variance, memory, days, last = (
            np.take_along_axis(values, shared.clip(0), 0)
            for values in (self._mean, self._variance, self._memory, self._days, self._apart)
        )
        left, some = memory ** (wanted[:, None] - shared), (shared >= 0) & (known >= 0)[:, None]
        of_the_mean = (1 - left) ** 2 / np.maximum(days * (1 - memory) / (1 + memory), 1)
        doubt = np.sqrt(variance * (1 - left**2 + of_the_mean))
        return np.where(some, mean + left * (last - mean), 0), np.where(some, doubt, UNKNOWN_OFFSET)
