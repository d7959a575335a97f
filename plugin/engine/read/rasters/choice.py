"""Which of a raster input's variables is the soil temperature to use."""

from collections.abc import Callable

from ....common.errors import Answer, ChoiceError, InputError, hint, name_some
from ....common.quantities import AIR, LAND_MASK, from_sowing_depth
from ...core.progress import Log
from ...core.units import temperature_unit
from .files import Variables
from .names import EXTREMES, UNNAMED, is_other_quantity, is_soil, known_name, statistic_in
from .part import Part
from .periods import OF_A_TEMPERATURE
from .results import DAILY

_NEAR_CM = 10  # a known depth further than this from the usual one does not beat an unknown one
_WEATHER = (AIR, LAND_MASK, "d2m", "u10", "v10", "ssrd", "ssrd_sum", "tmax", "tmin")
_MOST_ANSWERS = 6


def _rank(part: Part) -> tuple[float, ...]:
    """Known depths from the usual one outwards, then numbered layers from the top, then the rest."""
    if part.depth:
        return 0, round(from_sowing_depth(part.depth), 2), part.depth[1]
    return (2,) if part.layer is None else (1, part.layer)


def forecastable(variables: Variables) -> list[str]:
    """Soil temperatures, the default first, then skin temperature; failing those, likely variables."""
    firsts = {key: part for key, (part, *_) in variables.items() if part.statistic in OF_A_TEMPERATURE}
    degrees = [key for key, part in firsts.items() if not part.units or temperature_unit(part.units)]
    soil = [
        key for key, part in firsts.items() if part.name != "skt" and is_soil(part.name, part.description)
    ]
    soil = [key for key in soil if key in degrees] or soil
    skin = [key for key, part in firsts.items() if part.name == "skt"]
    unlabelled = [
        key
        for key, part in firsts.items()
        if part.name not in _WEATHER
        and not is_other_quantity(part.name)
        and (part.name == UNNAMED or (key in degrees and not part.description))
    ]
    return sorted(soil, key=lambda key: (_rank(firsts[key]), key)) + skin or unlabelled


def candidates(variables: Variables, wanted: str | None) -> list[str]:
    """The soil temperatures, or the depths and statistics of the wanted variable."""
    listed = name_some(list(variables), 12)
    if wanted:
        name, statistic = known_name(wanted).lower(), statistic_in(wanted)
        # stl1_max is one statistic of stl1, while stl1 is all of them.
        derived = [key for key, (part, *_) in variables.items() if key != part.name]
        found = [key for key in derived if key.lower() == wanted.lower()] or [
            key
            for key, (part, *_) in variables.items()
            if name in (part.name.lower(), part.name.lower().split("[")[0])
            and part.statistic in OF_A_TEMPERATURE
            and (statistic not in EXTREMES or part.statistic == statistic)
        ]
        if not found:
            raise InputError(f"The input has no variable {wanted}. It has {listed}.")
        return sorted(found, key=lambda key: _rank(variables[key][0]))
    if not (found := forecastable(variables)):
        raise InputError(
            f"The input holds no soil temperature, only {listed}. Download soil_temperature_level_1, "
            f"or name the variable to use{hint('variable')}."
        )
    return [key for key in found if variables[key][0].name != "skt"] or found


def settle_statistic(variables: Variables, keys: list[str], asked: str | None, *, named: bool) -> str:
    """An extreme stands in for the mean only where it was named, or is what an earlier run was asked for."""
    held = {str(variables[key][0].statistic) for key in keys}
    if asked in EXTREMES or not held <= EXTREMES.keys():
        return asked or "mean"
    if not asked and len(held) == 1 and (named or variables[keys[0]][0].result == DAILY):
        return held.pop()
    extremes = " and ".join(EXTREMES[each] for each in sorted(held))
    raise ChoiceError(
        f"{variables[keys[0]][0].path} holds the soil's {extremes}, by its name or attributes, and no mean. "
        f"Use means, or ask for that statistic{hint('statistic', min(held))}.",
        {"variables": keys},
        [Answer(f"Daily {EXTREMES[each]}", "statistic", each) for each in sorted(held)],
    )


def serving(variables: Variables, keys: list[str], statistic: str, gives: Callable[[str], bool]) -> list[str]:
    """Those that give the statistic. A file's own extreme is truer than that of its readings."""
    parts = {key: variables[key][0] for key in keys}
    plain = [key for key in keys if parts[key].statistic not in EXTREMES]
    if statistic == "mean":
        return plain
    own = [key for key in keys if parts[key].statistic == statistic and gives(key)]
    ranks = [_rank(parts[key]) for key in own]
    return [
        key for key in keys if key in own or (key in plain and _rank(parts[key]) not in ranks and gives(key))
    ]


def nearest_usual(variables: Variables, keys: list[str], has_data: Callable[[str], bool], log: Log) -> str:
    """`keys` are in order of preference."""
    if len(keys) == 1:
        return keys[0]
    usable = next(filter(has_data, keys), None)
    key = usable or keys[0]
    part, later = variables[key][0], keys[keys.index(key) + 1 :]
    rank, ranks = _rank(part), {other: _rank(variables[other][0]) for other in later}
    far = part.depth is not None and rank[1] > _NEAR_CM
    rivals = [o for o in later if (ranks[o] == rank or (far and ranks[o][0])) and (not usable or has_data(o))]
    if rivals:
        options = [key, *rivals]
        raise ChoiceError(
            f"The input leaves a choice of {name_some(options)}. Name one{hint('variable')}.",
            {"variables": keys},
            [Answer(each, "variable", each) for each in options if len(options) <= _MOST_ANSWERS],
        )
    if key != keys[0]:
        log.note(f"{keys[0]} has too little data up to the issue date, so {key} was used.")
    if not part.depth:
        log.note(f"The input gives no depths for its soil layers. {key} was used, as the first of them.")
    log.info(f"Using {key}; the input also has {name_some([other for other in keys if other != key])}.")
    return key
