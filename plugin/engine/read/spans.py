"""Which readings make each day of each run of a weather model, and with what weights.

A frame of readings has a `site`, a `run`, and the `start` and `end` of what each stands for, in seconds.
An instant starts where it ends.
"""

import numpy as np
import pandas as pd

DAY, HOUR = 86400, 3600
LONGEST_STEP = 6 * HOUR  # instants further apart miss the daily cycle
ROW = ["site", "issued", "date"]  # in days: one day's runs have one word on a date
RUN = ["site", "run"]
NOISE = 0.02  # mm or MJ/m², by which packing lets a running total fall
_COVERED = DAY - HOUR  # a run's last hour often goes with its last stamp


def are_daily(readings: pd.DataFrame) -> np.ndarray:
    """Marks the runs that have one stamp a date."""
    dated = readings[[*RUN, "end"]].drop_duplicates().assign(end=lambda frame: frame.end // DAY)
    finer = pd.MultiIndex.from_frame(dated.loc[dated.duplicated(), RUN].drop_duplicates())
    return ~pd.MultiIndex.from_frame(readings[RUN]).isin(finer)


def whole_days(readings: pd.DataFrame, which: np.ndarray) -> pd.DataFrame:
    """Those readings stand for the day of their stamp."""
    first = readings.end // DAY * DAY
    return readings.assign(start=readings.start.mask(which, first), end=readings.end.mask(which, first + DAY))


def step_starts(readings: pd.DataFrame) -> pd.Series:
    """Where each stamp ends a step. A run's first step is as long as its second."""
    ends = readings.sort_values([*RUN, "end"], kind="stable")
    steps = ends.groupby(RUN).end.diff().replace(0, np.nan)
    return readings.end - steps.groupby([ends.site, ends.run]).bfill().fillna(0).astype(np.int64)


def shares(readings: pd.DataFrame, how: str, *, by_stamp: bool = False) -> pd.DataFrame:
    """For each of ROW that is covered, the positions of its `reading`s and their `weight`s.

    `how` is "mean", "sum", "max" or "min". The newest run of a day counts, and the hours that it
    lacks come from those before it. `by_stamp` puts a period on the day of its stamp, so that no day
    waits for a reading of the next.
    """
    frame = readings.assign(reading=np.arange(len(readings))).sort_values([*RUN, "end", "start"])
    frame = frame.drop_duplicates([*RUN, "start", "end"], keep="last")
    if ((frame.start % DAY == 0) & (frame.end - frame.start == DAY)).all():  # as most tables are
        frame = frame.assign(issued=frame.run // DAY, date=frame.start // DAY, weight=1.0)
        return frame.drop_duplicates(ROW, keep="last")[[*ROW, "reading", "weight"]].sort_values(ROW)
    instant = frame.start == frame.end
    periods = _by_date(_steps(frame[~instant], how), by_stamp)
    instants = _instants(frame[instant & (how != "sum")])  # a total over no time says nothing
    parts = [part for part in (periods, instants) if len(part)]
    if not parts:
        return pd.DataFrame(columns=[*ROW, "reading", "weight"], dtype=np.int64)
    frame = _weighed(_newest(pd.concat(parts, ignore_index=True)))
    earlier = frame[frame.less >= 0].assign(reading=lambda some: some.less, gain=lambda some: -some.loss)
    frame = pd.concat([frame, earlier], ignore_index=True)
    return frame.assign(weight=frame.weight * frame.gain)[[*ROW, "reading", "weight"]].sort_values(ROW)


def _steps(periods: pd.DataFrame, how: str) -> pd.DataFrame:
    """Periods that begin together, such as totals since a run began, become the steps between their ends.

    A step's value by the day is `gain` times its reading, less `loss` times the reading `less`.
    """
    steps = periods.drop_duplicates([*RUN, "end"], keep="last")
    before = steps.groupby(RUN).end.shift(fill_value=np.iinfo(np.int64).min).to_numpy()
    begins, less = np.maximum(steps.start, before), np.full(len(steps), -1)
    length, nested = steps.end - begins, before > steps.start.to_numpy()
    if how in ("max", "min"):
        return steps.assign(start=begins, less=less, gain=1.0, loss=0.0)[steps.end - steps.start <= DAY]
    if nested.any():
        wanted = steps.assign(end=before)[nested].drop(columns="reading")
        less[nested] = wanted.merge(periods, how="left").reading.fillna(-1)
    own, other = (DAY, DAY) if how == "sum" else (steps.end - steps.start, begins - steps.start)
    steps = steps.assign(start=begins, less=less, gain=own / length, loss=other / length)
    return steps[(length <= DAY) & (~nested | (less >= 0))]


def _by_date(steps: pd.DataFrame, by_stamp: bool) -> pd.DataFrame:
    """Those that pass midnight are cut there."""
    if by_stamp:
        lag = (steps.end - steps.start).where(lambda length: length < DAY, 0)
        start = steps.start + lag
        steps = steps.assign(start=start, end=np.minimum(steps.end + lag, start // DAY * DAY + DAY))
    midnight = steps.start // DAY * DAY + DAY
    cut = [steps.assign(end=np.minimum(steps.end, midnight)), steps.assign(start=midnight)]
    return pd.concat(cut).query("start < end").assign(instant=False)


def _instants(instants: pd.DataFrame) -> pd.DataFrame:
    """Each holds until the next is due."""
    steps = instants.groupby(RUN).end
    step = (-steps.diff(-1)).fillna(steps.diff()).fillna(HOUR).clip(upper=LONGEST_STEP).astype(np.int64)
    end = np.minimum(instants.end + step, instants.end // DAY * DAY + DAY)
    return instants.assign(end=end, less=-1, gain=1.0, loss=0.0, instant=True)


def _newest(frame: pd.DataFrame) -> pd.DataFrame:
    """With the day of issue that each serves, and the `length` that no newer run has taken."""
    frame = frame.assign(date=frame.start // DAY)
    pieces = frame.groupby([*RUN, "date"], as_index=False).agg(since=("start", "min"), until=("end", "max"))
    heads = pieces.assign(issued=pieces.run // DAY).drop_duplicates(ROW, keep="last")
    partial = heads.loc[heads.until - heads.since < DAY, [*ROW, "run"]].rename(columns={"run": "head"})
    older = partial.merge(pieces).query("run < head").drop(columns="head")
    used = pd.concat([heads, older], ignore_index=True).sort_values("run", ascending=False, kind="stable")
    row = used.groupby(ROW, sort=False).ngroup()
    low = used.since.groupby(row).cummin().groupby(row).shift(fill_value=0)
    high = used.until.groupby(row).cummax().groupby(row).shift(fill_value=0)
    used = used.assign(low=low, high=high).query("since < low or until > high or low == high")
    frame = used.drop(columns=["since", "until"]).merge(frame)
    taken = (np.minimum(frame.end, frame.high) - np.maximum(frame.start, frame.low)).clip(lower=0)
    length = frame.end - frame.start - taken
    kept = np.where(frame.instant, (frame.start < frame.low) | (frame.start >= frame.high), length > 0)
    return frame.assign(length=length)[kept]


def _weighed(frame: pd.DataFrame) -> pd.DataFrame:
    """Forecasts thin out from hourly to six-hourly steps, so an instant counts for the hours around it."""
    frame = frame.sort_values([*ROW, "start"], ignore_index=True)
    row = frame.groupby(ROW, sort=False).ngroup()
    starts = frame.start.groupby(row)
    after = (-starts.diff(-1)).fillna(starts.transform("first") + DAY - frame.start)
    before = after.groupby(row).shift().fillna(after.groupby(row).transform("last"))
    ring, covered = frame.instant.groupby(row).transform("all"), frame.length.groupby(row).transform("sum")
    whole = np.where(ring, after.groupby(row).transform("max") <= LONGEST_STEP, covered >= _COVERED)
    return frame.assign(weight=np.where(ring, (before + after) / (2 * DAY), frame.length / covered))[whole]


def combined(values: np.ndarray, weights: np.ndarray, firsts: np.ndarray, how: str) -> np.ndarray:
    """Of shares in their order, where each row begins at one of `firsts`."""
    if how in ("max", "min"):
        return (np.maximum if how == "max" else np.minimum).reduceat(values, firsts)
    return np.add.reduceat(values * weights.reshape(-1, *[1] * (values.ndim - 1)), firsts)
