"""When the soil is warm enough, or cold enough: by place, and by field under each one's own rule."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from ...common.errors import Answer, ChoiceError, InputError, hint
from ...jobs.decisions import Decide
from ..core.places import Places
from ..core.progress import Log
from ..read.inputs import Inputs
from .answers import Answers, Found, daily
from .decision_maps import decision_maps
from .decision_words import summary
from .fields import field_means, field_weights, touched
from .outlook import Outlook, make_outlook, plan_outlook
from .result import Result, labelled, prefixed
from .rollout import Rollout
from .rules import Question, Rule, is_near, measured_for, question_of
from .water import water_maps

FROST_NOTE = (
    "Frost chances are of daily means. Nights are colder, so the surface can freeze on days that show none."
)


@dataclass(kw_only=True)
class Decision(Result):
    question: Question
    by_field: xr.Dataset
    summary: list[str]  # the findings that answer the question
    titled: Callable[[str], str]  # adds what every title must say

    def whole(self) -> xr.Dataset:
        return self.data.assign(prefixed(self.by_field, "field"))


class _Deciding:
    """A forecast for each depth and reading that the rules need."""

    def __init__(self, question: Question, inputs_for: Callable[[Rule], Inputs], log: Log) -> None:
        self._question, self._inputs_for = question, inputs_for
        self.rollout: Rollout
        self.by_field: Found = {}
        self.texts: dict[Rule, str] = {}
        measures: dict[tuple[Any, ...], list[Rule]] = defaultdict(list)
        self._jobs: dict[Rule, Any] = {}
        alike: dict[tuple[Any, ...], Any] = {}  # each field may have a threshold of its own
        for rule in question.rules:
            if (reading := (rule.depth, rule.exact, rule.statistic)) not in alike:
                alike[reading] = _measured(rule, inputs_for(rule))
            job = self._jobs[rule] = alike[reading]
            measures[job.depth, job.statistic].append(rule)
        main, *others = measures.values()
        self.rollout, self.outlook, self.found = self._answer(main, log.share(0, len(measures)), None)
        for number, rules in enumerate(others, 1):
            self._answer(rules, log.share(number, len(measures)), self.outlook.issue)

    def _plan(self, rule: Rule, issue: np.datetime64 | None) -> tuple[Rollout, Inputs]:
        job = self._jobs[rule] if issue is None else replace(self._jobs[rule], leads=self.rollout.leads)
        (inputs := self._inputs_for(rule)).turn_to(job)
        rollout = plan_outlook(job, inputs)
        if issue is not None and rollout.issues[0] != issue:  # its sensor ends on another day
            rollout = plan_outlook(inputs.turn_to(replace(job, issue_date=str(issue))), inputs)
        if issue is None and rule.days > rollout.leads:
            raise InputError(
                f"{rule.days} days in a row do not fit in a forecast of {rollout.leads}. Ask for fewer, or "
                "for more days ahead."
            )
        return rollout, inputs

    def _answer(
        self, rules: list[Rule], log: Log, issue: np.datetime64 | None
    ) -> tuple[Rollout, Outlook, Found]:
        """The places get the first rule's answers, unless an `issue` date shows that they have theirs."""
        rollout, inputs = self._plan(rules[0], issue)
        outlook = make_outlook(rollout, replace(inputs, log=log), log.part(0.03, 0.8), chances=True)
        answers = Answers(rollout, outlook, by_lead(inputs.job, outlook.issue) or 0)
        water = {name: each.values.reshape(rollout.leads, -1) for name, each in water_maps(rollout).items()}
        rows, weights = self._fields_by_rule(set(rules), rollout.opened.places, answers.known)
        asked = [answers.of_fields(rule, weights[rule]) for rule in rows]
        dates = answers.dates(asked + [answers.of_places(rules[0])] * (issue is None), log.part(0.8, 1))
        for (rule, own), found in zip(rows.items(), dates, strict=False):
            cells, shares = touched(weights[rule])
            wet = {name: field_means(shares, values[:, cells]) for name, values in water.items()}
            self._keep(own, found | answers.daily_by_field(rule, weights[rule]) | wet)
        for rule in rules:
            self.texts[rule] = rule.text(outlook.quantity, log.display)
            _note_depth(rule, outlook, log)
        if issue is not None:
            return rollout, outlook, {}
        return rollout, outlook, dates[-1] | daily(rules[0], answers.ahead, answers.normal) | water

    def _fields_by_rule(
        self, rules: set[Rule], places: Places, known: np.ndarray
    ) -> tuple[dict[Rule, list[int]], dict[Rule, Any]]:
        """The rows of the fields that have each, and their weights."""
        question, rows = self._question, defaultdict[Rule, list[int]](list)
        wanted = [row for row in range(len(question.own)) if question.for_field(row) in rules]
        if not wanted:
            return {}, {}
        for row in wanted:
            rows[question.for_field(row)].append(row)
        weights, order = field_weights(question.fields.iloc[wanted], places, known), np.array(wanted)
        return rows, {rule: weights[np.searchsorted(order, own)] for rule, own in rows.items()}

    def _keep(self, rows: list[int], found: Found) -> None:
        for name, values in found.items():
            if name not in self.by_field:
                self.by_field[name] = np.full(
                    (*values.shape[:-1], len(self._question.own)), np.nan, np.float32
                )
            self.by_field[name][..., rows] = values


def _measured(rule: Rule, inputs: Inputs) -> Any:
    try:
        return measured_for(rule, inputs)
    except InputError as error:
        if not rule.by_low or hint("statistic") not in error.args[0]:
            raise
        raise ChoiceError(
            f"“{rule.title}” needs each day's low, and the input has no readings through the day. Choose a "
            f"preset of daily means, or judge by the means, which are warmer{hint('statistic', 'mean')}.",
            {},
            [Answer("Judge by the daily means", "statistic", "mean")],
        ) from None


def by_lead(job: Any, issue: np.datetime64) -> int | None:
    """Of the date that the user named, unless that is past."""
    lead = -1 if job.by is None else int((np.datetime64(job.by) - issue).astype(int))
    return lead if lead >= 0 else None


def _note_depth(rule: Rule, outlook: Outlook, log: Log) -> None:
    found, depth = outlook.quantity, rule.depth
    if depth is not None and found.depth and not is_near(found, depth):
        log.note(
            f"The threshold{f' for {rule.title.lower()}' * bool(rule.title)} holds at "
            f"{log.display.depth_text(depth)}, and this input is at {log.display.depth_text(*found.depth)}."
        )


def _note_cautions(job: Any, outlook: Outlook, shown: Found, log: Log) -> None:
    if outlook.quantity.statistic == "mean":
        log.note(FROST_NOTE)
    if (shown["rough"] == 1).any():
        log.note(
            "With under a year of history, or no readings in some month, there is no normal. Dates beyond "
            "the forecast then lean on the latitude's usual year, and are rough."
        )
    elif np.isnan(shown["usual_date"][np.isfinite(shown["likely_date"])]).any():
        log.note("The usual date needs a whole past season.")
    if job.by is not None and by_lead(job, outlook.issue) is None:
        log.note(f"{job.by} is past, so no chance is given for it{hint('by')}.")


def run(job: Decide, inputs: Inputs, log: Log) -> Result:
    def inputs_for(rule: Rule) -> Inputs:
        inputs.turn_to(job)
        return inputs

    rollout, _, result = decided(job, question_of(job, inputs.features("fields"), log), inputs_for, log)
    late = (np.datetime64("today") - rollout.issues[0]).astype(int)
    if job.issue_date is None and late > 1 and not rollout.source.synthetic:
        log.note(
            f"The data ends {late:,} days ago, so the first dates here are past. Before you act, look at "
            "the chances from today on."
        )
    return result


def decided(
    job: Any, question: Question, inputs_for: Callable[[Rule], Inputs], log: Log
) -> tuple[Rollout, Outlook, Decision]:
    """`inputs_for` gives inputs that hold a rule's reading."""
    done, rule, display = _Deciding(question, inputs_for, log.part(0, 0.97)), question.rule, log.display
    outlook, places, by_field = done.outlook, done.rollout.opened.places, xr.Dataset()
    by = None if by_lead(job, outlook.issue) is None else np.datetime64(job.by)
    data = xr.Dataset()
    for name, each in decision_maps(rule, outlook, done.found, by, display).items():
        axes = outlook.axes if each.values.ndim > 1 else {}
        shaped = each._replace(values=each.values.reshape(*[-1] * bool(axes), *places.shape))
        data = data.assign(labelled(places, axes, {name: shaped}, display))
    shown, said = done.found, [done.texts[rule]] * outlook.latest.size
    if question.fields is not None:
        shown, said = _fields_answers(question, done)
        if empty := int(np.isnan(shown["latest"]).sum()):
            log.note(
                f"{empty:,} field(s) have no land cell or nearby station with a forecast, and are left empty."
            )
        for name, each in decision_maps(rule, outlook, shown, by, display).items():
            values, title, units = each.shown(display)
            by_field[name] = ("lead", "field")[-values.ndim :], values, {"long_name": title, "units": units}
        by_field = by_field.assign(rule=("field", said)).assign_coords(field=question.fields.index.to_numpy())
    _note_cautions(job, outlook, shown, log)
    lines = summary(question, shown, said, places.ids, (outlook.issue, by), display=display)
    subject = rule.title if len({each.title for each in question.rules}) == 1 else ""
    record = outlook.record | {"threshold": rule.threshold, "rules": list(dict.fromkeys(done.texts.values()))}
    decision = Decision(
        outlook.titled(f"{subject or rule.event.capitalize()} outlook from {outlook.issue}"),
        [*lines, *outlook.skill],
        data.assign_coords(outlook.set_aside),
        places,
        record,
        question=question,
        by_field=by_field,
        summary=lines,
        titled=outlook.titled,
    )
    return done.rollout, outlook, decision


def _fields_answers(question: Question, done: _Deciding) -> tuple[Found, list[str]]:
    """A crop with no preset keeps its soil and its weather, but nothing that a threshold decides."""
    lacking = [isinstance(own, str) for own in question.own]
    for name, values in done.by_field.items():
        if name.endswith(("_date", "_above", "_below", "_by", "_setback", "_days")):
            values[..., lacking] = np.nan
    return done.by_field, [
        f"No preset for {o}" if isinstance(o, str) else done.texts[o] for o in question.own
    ]
