"""Climatology: three annual harmonics a site, fitted to the past only."""

import numpy as np
from numba import njit

TERMS = 7
YEAR_DAYS = 365.2425
_READINGS_A_MONTH = 5  # in each calendar month, or the fit is free to swing where it has none


def harmonics(dates: np.ndarray) -> np.ndarray:
    """(..., 7): one, then the cosine and sine of one, two and three turns a year."""
    angle = 2 * np.pi * dates.astype("datetime64[D]").astype(np.float64) / YEAR_DAYS
    return np.stack(
        [np.ones_like(angle), *(wave(k * angle) for k in (1, 2, 3) for wave in (np.cos, np.sin))], -1
    )


def fit_seasons(observed: np.ndarray, dates: np.ndarray, until: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (site, fit, 7) and the RMS departure from them (site, fit), for each rising day
    index in `until`. NaN until a site has readings in all twelve months."""
    return _fit(observed, harmonics(dates), dates.astype("datetime64[M]").astype(np.int64) % 12, until)


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def solve(matrix: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """Solve a small positive definite system given by its lower triangle, which is overwritten."""
    size = len(right)
    for i in range(size):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = 1 / np.sqrt(total) if i == j else total * matrix[j, j]
        total = right[i]
        for k in range(i):
            total -= matrix[i, k] * out[k]
        out[i] = total * matrix[i, i]
    for i in range(size - 1, -1, -1):
        total = out[i]
        for k in range(i + 1, size):
            total -= matrix[k, i] * out[k]
        out[i] = total * matrix[i, i]


@njit(cache=True, nogil=True)
def _fit(
    observed: np.ndarray, basis: np.ndarray, months: np.ndarray, until: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    fits = np.full((len(observed), len(until), TERMS), np.nan)
    departure = np.full((len(observed), len(until)), np.nan)
    work = np.empty((TERMS, TERMS))
    for site in range(len(observed)):
        gram, right, seen = np.zeros((TERMS, TERMS)), np.zeros(TERMS), np.zeros(12, np.int64)
        squares, day = 0.0, 0
        for fit, last in enumerate(until):
            while day <= last:
                value = np.float64(observed[site, day])
                if not np.isnan(value):
                    seen[months[day]] += 1
                    squares += value * value
                    for i in range(TERMS):
                        right[i] += basis[day, i] * value
                        for j in range(i + 1):
                            gram[i, j] += basis[day, i] * basis[day, j]
                day += 1
            if seen.min() >= _READINGS_A_MONTH:
                work[:] = gram
                solve(work, right, fits[site, fit])
                departure[site, fit] = np.sqrt(max(squares - (fits[site, fit] * right).sum(), 0) / gram[0, 0])
    return fits, departure
