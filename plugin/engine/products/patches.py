"""The order of a rollout's tiles, and which of them share their surroundings.

On a fine grid the surroundings are many times as large as a tile, and took longer than its own cells.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import zip_longest

from ..core.parallel import Shared
from ..core.window import Window
from .cutter import Patch


def in_patches(land: Mapping[Window, int], side: float, threads: int) -> Iterator[tuple[Window, Patch]]:
    """Each tile with its patch, of up to `side` cells either way. `land` counts the tiles' known cells.

    Most land goes first, so that no thread is left with a long tile at the end.
    """
    top, left = min(core.top for core in land), min(core.left for core in land)
    # Whole tiles, or the smaller ones at the edges would join a patch that is too large already.
    height, width = (size * max(1, side // size) for size in map(max, *(c.shape for c in land), (0, 0)))
    groups: dict[Hashable, list[Window]] = defaultdict(list)
    for core in sorted(land, key=lambda core: -land[core]):
        groups[((core.top - top) // height, (core.left - left) // width) if land[core] else core].append(core)
    ordered = [*groups.values()]
    # As many patches take turns as there are threads: few then wait for another, and few are in memory.
    for first in range(0, len(ordered), threads):
        for turn in zip_longest(*map(_patched, ordered[first : first + threads])):
            yield from filter(None, turn)


def _patched(cores: list[Window]) -> list[tuple[Window, Patch]]:
    tops, bottoms, lefts, rights = zip(*cores, strict=True)
    window = Window(min(tops), max(bottoms), min(lefts), max(rights))
    patch = Patch(window, Shared() if len(cores) > 1 else None)
    return [(core, patch) for core in cores]
