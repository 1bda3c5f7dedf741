"""Evaluates a signature's condition on one part: true, false or unknown, with the evidence."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, takewhile

from harbor_slurm.model.case import Expected
from harbor_slurm.model.diagnosis import Evidence, iso
from harbor_slurm.model.layers import Layer
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Event, Point, RankLocation, Scalar, Series
from harbor_slurm.model.signature import Signature
from harbor_slurm.model.signature_conditions import (
    EXPECTED,
    AllOf,
    AnyOf,
    Changed,
    Condition,
    EventSeen,
    Fell,
    Lasted,
    Level,
    Not,
    Rose,
    Trend,
)
from harbor_slurm.model.signature_values import seconds

HISTORY, HISTORY_POINTS = 600, 8  # seconds of a gauge's past that a finding shows, and in how many points
DAY = 86_400
FEW_READINGS, FRACTION_OF_A_SHORT_RUN = 2, 0.15
MANY, LEAST_FRACTION = 100, 0.25  # a count this large stands for a rate, so a shorter time needs less of it


@dataclass
class PartEvidence:
    """All that is known of one part, by the name of the reading or event."""

    series: dict[str, list[Series]] = field(default_factory=lambda: defaultdict(list))
    events: dict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))
    trends: dict[str, list[Series]] = field(default_factory=lambda: defaultdict(list))
    # Where `series` has only a state's or a gauge's last reading, this has the minutes up to it.
    lead_up: dict[str, list[Series]] = field(default_factory=lambda: defaultdict(list))
    expected: dict[str, Expected] = field(default_factory=dict)
    unread_sources: set[str] = field(default_factory=set)


@dataclass
class Match:
    """The result of a condition. `truth` is None if it is unknown, and the other fields count only if it is true."""

    truth: bool | None
    onset: float = 0  # when it was first seen
    earliest: float | None = None  # it began after this; None if it held from the first reading on
    last: float = 0
    evidence: list[Evidence] = field(default_factory=list)
    words: dict[str, Scalar] = field(default_factory=dict)  # values for the signature's text templates
    says: str | None = None
    layer: Layer | None = None
    basis: str = "machine"
    latest: float | None = None  # it began before this, where `onset` is a guess
    had_impact: bool | None = None  # whether the readings show that it held the part back
    untied: bool = False  # as for an event: it may belong to another job or time
    past: bool = False  # as for an event: a reboot or reset has followed
    ranks: list[RankLocation] = field(default_factory=list)


def match(signature: Signature, seen: PartEvidence) -> Match:
    """Evaluates a signature's `when` and `unless` on one part, and adds the readings that it `shows`."""
    result = evaluate(signature.when, seen) if signature.when else Match(False)
    if not result.truth:
        return result
    if signature.unless and evaluate(signature.unless, seen).truth:
        return Match(False)
    result.had_impact = evaluate(signature.slows.when, seen).truth if signature.slows.when else None
    for name in signature.shows:
        samples = [(point, series) for series in seen.series.get(name, ()) for point in series.points]
        if samples:
            (time, value), series = min(samples, key=lambda pair: abs(pair[0][0] - result.onset))
            item = Evidence(name, value, None, series.source, iso(time))
            item.history = _history(series, time) if reading(name).kind == "gauge" else []
            result.evidence.append(item)
            result.words.setdefault(name.replace(".", "_"), reading(name).show(value))
    return result


def _history(series: Series, until: float) -> list[tuple[str, float]]:
    """Returns a few points from the minutes before `until`, or none if the value did not move."""
    points = [point for point in series.points if until - HISTORY <= point[0] <= until]
    picked = points[:: -max(len(points) // HISTORY_POINTS, 1)][:HISTORY_POINTS][::-1]
    return [(iso(time), value) for time, value in picked] if len({value for _, value in picked}) > 1 else []


def evaluate(condition: Condition, seen: PartEvidence) -> Match:
    """Returns whether the condition holds on one part, and if so since when and by what evidence."""
    match condition:
        case AnyOf():
            result = _any([evaluate(inner, seen) for inner in condition.conditions])
        case AllOf():
            result = _all([evaluate(inner, seen) for inner in condition.conditions])
        case Not():
            result = Match(_not(evaluate(condition.condition, seen).truth))
        case EventSeen():
            result = _event(condition, seen)
        case Trend():
            result = _trend(condition, seen)
        case Lasted():
            result = _lasted(condition, seen)
        case Level():
            result = _across_sources([_level(condition, series, seen) for series in _series(condition, seen)])
        case Rose():
            result = _across_sources([_rose(condition, series) for series in _series(condition, seen)])
        case Changed() | Fell():
            result = _across_sources([_changed(condition, series) for series in _series(condition, seen)])
    result.says, result.layer = result.says or condition.says, result.layer or condition.layer
    return result


def _series(condition: Level | Rose | Trend | Changed | Fell, seen: PartEvidence) -> list[Series]:
    return seen.series.get(condition.reading, [])


def _not(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _either(truths: list[bool | None]) -> bool | None:
    return True if True in truths else None if None in truths else False


def _both(truths: list[bool | None]) -> bool | None:
    return False if False in truths else None if None in truths else True


def _any(matches: list[Match]) -> Match:
    """Joins the branches of `any`. The first true one words the finding, and the earliest known onset dates it."""
    true = [match for match in matches if match.truth]
    if not true:
        return Match(_either([match.truth for match in matches]))
    first = min(true, key=lambda match: (match.earliest is None, match.onset))
    return replace(
        true[0],
        onset=first.onset,
        earliest=first.earliest,
        latest=first.latest,
        last=max(match.last for match in true),
        evidence=[item for match in true for item in match.evidence],
        untied=all(match.untied for match in true),
        past=all(match.past for match in true),
        ranks=[rank for match in true for rank in match.ranks],
        basis="machine" if any(match.basis == "machine" for match in true) else "job",
    )


def _all(matches: list[Match]) -> Match:
    """Joins the branches of `all`. The finding begins when the last of them does."""
    truth = _both([match.truth for match in matches])
    if not truth:
        return Match(truth)
    latest = max(matches, key=lambda match: match.onset)
    return replace(
        latest,
        evidence=[item for match in matches for item in match.evidence],
        untied=any(match.untied for match in matches),
        past=any(match.past for match in matches),
        ranks=[rank for match in matches for rank in match.ranks],
        words={key: value for match in reversed(matches) for key, value in match.words.items()},
        says=next((match.says for match in matches if match.says), None),
        basis="job" if any(match.basis == "job" for match in matches) else "machine",
    )


def _across_sources(matches: list[Match]) -> Match:
    """Joins the results from each source of one reading. One source that gives an answer is enough."""
    known = [match for match in matches if match.truth is not None]
    return _any(known) if known else Match(None)


def _event(condition: EventSeen, seen: PartEvidence) -> Match:
    events = [
        event
        for event in seen.events.get(condition.event, ())
        if all(event.fields.get(key) in values for key, values in condition.where.items())
        and not any(event.fields.get(key) in values for key, values in condition.besides.items())
    ]
    wordings: Counter[frozenset[object]] = Counter()  # one error can be logged in several ways
    for event in events:
        wordings[frozenset(event.fields.items())] += event.count
    if max(wordings.values(), default=0) < max(condition.times, 1):
        return Match(None if condition.event.partition(".")[0] in seen.unread_sources else False)
    events.sort(key=lambda event: (event.untied, event.time))
    by_code: dict[Scalar | None, Evidence] = {}
    for event in events:
        code = event.fields.get("code")
        item = by_code.setdefault(code, of_event(event))
        item.count = (item.count or 0) + event.count
    first = events[0]
    return Match(
        True,
        onset=first.time,
        earliest=first.between[0] if first.between else first.time,
        latest=first.between[1] if first.between else None,
        last=max(event.between[1] if event.between else event.last or event.time for event in events),
        evidence=list(by_code.values()),
        words=dict(first.fields),
        untied=first.untied,
        past=all(event.past for event in events),
        ranks=[rank for event in events for rank in event.ranks],
        basis="machine" if any(event.basis == "machine" for event in events) else "job",
    )


def of_event(event: Event) -> Evidence:
    """Returns the event as a finding's evidence."""
    at, source = None if event.between else iso(event.time), event.name.partition(".")[0]
    item = Evidence(event.name, event.fields.get("code"), None, source, at, quote=event.quote)
    item.file, item.line, item.context = event.file, event.line, event.context
    return item


def _lasted(condition: Lasted, seen: PartEvidence) -> Match:
    level = condition.level
    if seen.lead_up and not condition.or_ongoing:
        seen = replace(seen, series=seen.series | seen.lead_up)
        if level.reading in seen.lead_up:
            needed = seconds(condition.at_least)
            return _across_sources([_still_holds(level, series, seen, needed) for series in _series(level, seen)])
    return _across_sources([_level(level, series, seen, condition) for series in _series(level, seen)])


def _level(condition: Level, series: Series, seen: PartEvidence, lasted: Lasted | None = None) -> Match:
    """Finds the first run of samples that are past the limit, and that is as long as `lasted` asks."""
    truths = _at_each_time(condition, series, seen)
    known = [point for point in series.points if truths.get(point[0]) is not None]
    before: Point | None = None
    # A sample with no answer breaks a run, so that two blips are not taken for one long spell.
    for holds, group in groupby(series.points if lasted else known, key=lambda point: bool(truths.get(point[0]))):
        run = list(group)
        if holds and (lasted is None or _long_enough(run, before, series, lasted)):
            expected = seen.expected.get(series.name)
            result = _true_at(series, run[0], before, expected if condition.limit == EXPECTED else None)
            if reading(series.name).rate:  # its first interval can hold healthy time too
                typical = _true_at(series, (run[0][0], _median(run)), None, expected)
                result.evidence, result.words = typical.evidence, typical.words
            result.last = max(time for time, _ in known if truths[time])
            return result
        before = run[-1]
    return Match(False if known else None)


def _still_holds(condition: Level, series: Series, seen: PartEvidence, needed: float) -> Match:
    """True if the condition holds at the last sample, and has for `needed` seconds. Unknown if it has for less.

    On a healthy machine links train, and power dips, for seconds at a time.
    """
    truths = _at_each_time(condition, series, seen)
    spell = list(takewhile(lambda point: truths.get(point[0]), reversed(series.points)))
    if not spell:
        return Match(truths.get(series.points[-1][0]))
    if spell[0][0] - spell[-1][0] < needed:
        return Match(None)
    return _true_at(series, spell[0], None, seen.expected.get(series.name) if condition.limit == EXPECTED else None)


def _long_enough(run: list[Point], before: Point | None, series: Series, lasted: Lasted) -> bool:
    """Whether a run of samples satisfies `lasted`.

    Less is asked of a short job, which cannot show minutes of anything, and of hooks, which read only at each end.
    """
    points = series.points
    if run[-1] is points[-1] and (lasted.or_ongoing or len(points) <= FEW_READINGS):
        return True
    span, length = points[-1][0] - points[0][0], run[-1][0] - run[0][0]
    if reading(series.name).rate:  # each point stands for the time since the one before
        length += run[0][0] - before[0] if before else span / max(len(points) - 1, 1)
    needed = seconds(lasted.at_least)
    return length >= needed or (not lasted.or_ongoing and length > 0 and length >= FRACTION_OF_A_SHORT_RUN * span)


def _median(points: list[Point]) -> float:
    return sorted(value for _, value in points)[len(points) // 2]


def _at_each_time(condition: Condition | Level, beside: Series, seen: PartEvidence) -> dict[float, bool | None]:
    """Returns the condition's truth at each time that the source of `beside` took a sample.

    Only readings of one sample are combined, since load at one moment says nothing of a link at another.
    """

    def values(name: str) -> dict[float, float]:
        same = (
            series
            for series in seen.series.get(name, ())
            if (series.source, series.boot) == (beside.source, beside.boot)
        )
        return {time: value for series in same for time, value in series.points}

    if isinstance(condition, Not):
        return {time: _not(truth) for time, truth in _at_each_time(condition.condition, beside, seen).items()}
    if isinstance(condition, AllOf | AnyOf):
        branches = [_at_each_time(inner, beside, seen) for inner in condition.conditions]
        join = _both if isinstance(condition, AllOf) else _either
        return {time: join([branch.get(time) for branch in branches]) for time, _ in beside.points}

    assert isinstance(condition, Level)  # `while` takes nothing else
    points, is_upper = values(condition.reading), condition.is_upper
    if condition.limit == EXPECTED:
        expected, bounds = seen.expected.get(condition.reading), [] if condition.floor is None else [condition.floor]
        if expected and (expected.origin in condition.origin or not condition.origin):
            limits = dict.fromkeys(points, max([expected.value * condition.scale, *bounds]))
        else:  # an expected value of another origin makes the condition false, not unknown
            limits = dict.fromkeys(points, float("inf" if is_upper else "-inf")) if expected else {}
    elif isinstance(condition.limit, str):
        limits = {time: limit * condition.scale for time, limit in values(condition.limit).items()}
    else:
        limits = dict.fromkeys(points, condition.limit)
    guard = _at_each_time(condition.while_, beside, seen) if condition.while_ else None
    return {
        time: value > limits[time] if is_upper else value < limits[time]
        for time, value in points.items()
        if time in limits and (guard is None or guard.get(time))
    }


def _rose(condition: Rose, series: Series) -> Match:
    """Adds up a counter's rises. A fall is a reset, which erases no rise but may hide some."""
    steps = list(pairwise(series.points))
    rises = [(before, after) for before, after in steps if after[1] > before[1]]
    enough = condition.by_at_least
    if condition.within and steps:
        span, seen_for = seconds(condition.within), series.points[-1][0] - series.points[0][0]
        enough *= min(max(seen_for / span, LEAST_FRACTION), 1) if enough >= MANY else 1
        rises = _from_the_first_burst(rises, span, enough)
    total = sum(after[1] - before[1] for before, after in rises)
    if rises and total >= enough:
        before, after = rises[0]
        result = _true_at(series, (after[0], before[1] + total), before, None)
        result.last = rises[-1][1][0]
        result.words["rise"] = reading(series.name).show(total)
        return result
    stuck = bool(steps) and series.points[-1][1] == reading(series.name).ceiling
    return Match(None if not steps or stuck or any(after[1] < before[1] for before, after in steps) else False)


def _from_the_first_burst(rises: list[tuple[Point, Point]], span: float, enough: float) -> list[tuple[Point, Point]]:
    """Returns the rises from the first stretch of `span` seconds in which they add up to `enough`.

    A rise between two samples that are further apart than `span` counts only in proportion.
    """
    amounts = [(after[1] - before[1]) * min(1, span / max(after[0] - before[0], 1e-3)) for before, after in rises]
    first, total = 0, 0.0
    for last, amount in enumerate(amounts):
        total += amount
        while first < last and rises[last][1][0] - rises[first][0][0] > span:
            total -= amounts[first]
            first += 1
        if total >= enough:
            while total - amounts[first] >= enough:  # a trickle before the burst is not its beginning
                total -= amounts[first]
                first += 1
            return rises[first:]
    return []


def _trend(condition: Trend, seen: PartEvidence) -> Match:
    """Adds up a counter's rises over all boots, in the time up to the newest reading.

    That reading may be in no trend yet, as the first of a boot is not, so the part's current series count too.
    """
    name = condition.reading
    trends = seen.trends.get(name, [])
    steps = [(series, *step) for series in trends for step in pairwise(series.points)]
    if not steps:
        return Match(None)
    span = seconds(condition.within or "0s")
    newest = max(series.points[-1][0] for series in (*trends, *_series(condition, seen)) if series.points)
    rises = sorted(
        (after[0], after[1] - before[1], series.source)
        for series, before, after in steps
        if after[1] > before[1] and before[0] >= newest - span - DAY / 24
    )
    # Days count from the first rise, so that the time of day decides nothing.
    days = len({(time - rises[0][0] + DAY / 2) // DAY for time, _, _ in rises})
    total = sum(rise for _, rise, _ in rises)
    if total < condition.by_at_least or days < condition.on_days:
        return Match(False)
    item = Evidence(name, total, None, rises[0][2], iso(rises[-1][0]), rising_since=iso(rises[0][0]))
    return Match(True, rises[0][0], None, rises[-1][0], [item], {"rise": reading(name).show(total), "days": days})


def _changed(condition: Changed | Fell, series: Series) -> Match:
    only_down = isinstance(condition, Fell)
    for before, after in pairwise(series.points):
        if after[1] < before[1] if only_down else after[1] != before[1]:
            return _true_at(series, after, before, None)
    return Match(False if len(series.points) > 1 else None)


def _true_at(series: Series, point: Point, before: Point | None, expected: Expected | None) -> Match:
    """Returns a true match whose evidence is this sample."""
    time, value = point
    show = reading(series.name).show
    item = Evidence(series.name, value, None, series.source, iso(time))
    words: dict[str, Scalar] = {"value": show(value)}
    if before:
        item.before = before[1]
        words["before"] = show(before[1])
    if expected:
        item.expected, item.expected_from, item.peers = expected.value, expected.origin, expected.peers
        if expected.last_reached is not None and expected.last_reached <= time:
            item.last_as_expected = iso(expected.last_reached)
        words["expected"] = show(expected.value)
    return Match(True, time, before[0] if before else None, time, [item], words)
