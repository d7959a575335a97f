"""What grows at each place."""

import re

import numpy as np
import pandas as pd

from ...common.errors import hint, name_some
from ...jobs.shared import COVERS
from ..core.places import Places, Stations
from ..core.progress import Log
from .tables.places import COVER_COLUMNS

# Plain words, and the IGBP's codes.
_WORDS = {
    "bare": r"bare|barren|fallow|bsv",
    "grass": r"grass(lands?)?|sod|turf|lawn|pasture|meadow|gra",
    "crop": r"crop(s|lands?)?|arable|cro|cvm",
    "forest": r"forests?|wood(s|lands?)|[ed][nb]f|mf",
}


def _meant(text: str) -> str | None:
    words = re.findall("[a-z]+", text.lower())
    found = [cover for cover in COVERS if any(re.fullmatch(_WORDS[cover], word) for word in words)]
    return found[0] if len(found) == 1 and not {"no", "non", "not"} & set(words) else None


def read_cover(places: Places, stated: str | None, log: Log) -> np.ndarray:
    """Over (row, column): the stated cover, or else each station's own, or None."""
    cover = np.full(places.shape, stated, object)
    if not isinstance(places, Stations):
        return cover
    names = {re.sub("[^a-z]", "", str(name).lower()): name for name in places.frame}
    texts = places.frame[[names[name] for name in COVER_COLUMNS if name in names]]
    unknown, overruled = [], []
    for row, (station, *cells) in enumerate(texts.itertuples()):
        said = next((str(cell).strip() for cell in cells if pd.notna(cell) and str(cell).strip()), "")
        own = _meant(said)
        if not stated:
            cover[row] = own
            unknown += [f"{station} ({said})"] if said and not own else []
        elif own and own != stated:
            overruled.append(station)
    if unknown:
        log.note(f"The cover is none of {', '.join(COVERS)}, so it counts as unstated: {name_some(unknown)}.")
    if overruled:
        log.note(f"The cover is taken as {stated}{hint('cover')}, not their own, at {name_some(overruled)}.")
    return cover


def cover_coords(places: Places) -> dict[str, tuple[str, list[str]]]:
    """What a Dataset of stations must hold for their covers to be read from it again."""
    covers = [cover or "" for cover in read_cover(places, None, Log())[:, 0]]
    return {"cover": ("station_id", covers)} if any(covers) else {}
