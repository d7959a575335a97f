"""Which days go into one request."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Piece:
    """Days of one calendar quarter.

    A request costs 2 × variables × days, of at most 400. Two variables cost 372 if all of 3 × 31 days count.
    """

    days: np.ndarray
    variables: tuple[str, ...]

    def dates(self) -> dict[str, str | list[str]]:
        """The store takes each day with each month, and drops what no calendar has."""
        years, months, days = zip(*(str(day).split("-") for day in self.days), strict=True)
        return {"year": years[0], "month": sorted(set(months)), "day": sorted(set(days))}

    def halves(self) -> list["Piece"]:
        months = by_month(self.days)
        middle = sum(map(len, months[: len(months) // 2])) or len(self.days) // 2
        return [Piece(half, self.variables) for half in np.split(self.days, [middle])]


def by_month(days: np.ndarray) -> list[np.ndarray]:
    months = days.astype("datetime64[M]")
    return [days[months == month] for month in np.unique(months)]


def by_quarter(days: np.ndarray, variables: tuple[str, ...]) -> list[Piece]:
    """Requests for these days and no others, so a month that is wanted in part mostly goes alone."""
    groups: list[np.ndarray] = []
    for month in by_month(days):
        if groups and _fit_one_request(joined := np.concatenate([groups[-1], month])):
            groups[-1] = joined
        else:
            groups.append(month)
    return [Piece(group, variables) for group in groups]


def _fit_one_request(days: np.ndarray) -> bool:
    months = days.astype("datetime64[M]")
    each = np.unique(months)[:, None]
    asked = each + np.unique(days - months)
    return np.ptp(months.astype(int) // 3) == 0 and (asked < each + 1).sum() == len(days)
