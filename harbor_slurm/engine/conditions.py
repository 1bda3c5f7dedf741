"""Evaluates a signature's condition on one part: true, false or unknown, with the evidence."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, takewhile

from harbor_slurm.model.case import Expected
from harbor_slurm.model.diagnosis import Evidence, iso
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Event, Point, RankPlace, Scalar, Series
from harbor_slurm.model.signature import EXPECTED, LEVELS, Condition, Layer, Signature, seconds

HISTORY, HISTORY_POINTS = 600, 8
DAY = 86_400
FEW_READINGS, SHARE_OF_A_SHORT_RUN = 2, 0.15
MANY, LEAST_SHARE = 100, 0.25  # a count this large stands for a rate, so a shorter time needs less of it


@dataclass
class PartEvidence:
    series: dict[str, list[Series]] = field(default_factory=lambda: defaultdict(list))
    events: dict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))
    trends: dict[str, list[Series]] = field(default_factory=lambda: defaultdict(list))
    # Where `series` has only a state's or a gauge's last reading: the minutes up to it.
    lead_up: dict[str, list[Series]] = field(default_factory=lambda: defaultdict(list))
    expected: dict[str, Expected] = field(default_factory=dict)
    unread_sources: set[str] = field(default_factory=set)


@dataclass
class Match:
    truth: bool | None
    onset: float = 0  # first seen
    earliest: float | None = None  # it began after this; None if it held from the first reading on
    last: float = 0
    evidence: list[Evidence] = field(default_factory=list)
    words: dict[str, Scalar] = field(default_factory=dict)
    says: str | None = None
    layer: Layer | None = None
    basis: str = "machine"
    latest: float | None = None  # it began before this, where `onset` is a guess
    bit: bool | None = None  # whether the readings show that it held the part back
    untied: bool = False  # as for an event
    past: bool = False
    ranks: list[RankPlace] = field(default_factory=list)


def match(signature: Signature, seen: PartEvidence) -> Match:
    found = evaluate(signature.when, seen) if signature.when else Match(False)
    if not found.truth:
        return found
    if signature.unless and evaluate(signature.unless, seen).truth:
        return Match(False)
    found.bit = evaluate(signature.slows_if, seen).truth if signature.slows_if else None
    for name in signature.shows:
        readings = [(point, series) for series in seen.series.get(name, ()) for point in series.points]
        if readings:
            (time, value), series = min(readings, key=lambda pair: abs(pair[0][0] - found.onset))
            item = Evidence(name, value, None, series.source, iso(time))
            item.history = _history(series, time) if reading(name).kind == "gauge" else []
            found.evidence.append(item)
            found.words.setdefault(name.replace(".", "_"), reading(name).show(value))
    return found


def _history(series: Series, until: float) -> list[tuple[str, float]]:
    points = [point for point in series.points if until - HISTORY <= point[0] <= until]
    picked = points[:: -max(len(points) // HISTORY_POINTS, 1)][:HISTORY_POINTS][::-1]
    return [(iso(time), value) for time, value in picked] if len({value for _, value in picked}) > 1 else []


def evaluate(condition: Condition, seen: PartEvidence) -> Match:
    operator = condition.operator
    if condition.any:
        found = _any([evaluate(inner, seen) for inner in condition.any])
    elif condition.all:
        found = _all([evaluate(inner, seen) for inner in condition.all])
    elif condition.not_:
        found = Match(_not(evaluate(condition.not_, seen).truth))
    elif condition.event:
        found = _event(condition, condition.event, seen)
    elif condition.trend:
        found = _trend(condition, seen.trends.get(condition.trend, []), seen.series.get(condition.trend, []))
    else:
        inner = condition.lasted or condition
        timed = bool(condition.lasted and seen.lead_up and not condition.or_ongoing)
        seen = replace(seen, series=seen.series | seen.lead_up) if timed else seen
        every = seen.series.get(inner.reading or "", ())
        if timed and inner.reading in seen.lead_up:
            found = _across_sources([_lasts(inner, series, seen, seconds(condition.at_least)) for series in every])
        elif inner.operator in LEVELS:
            found = _across_sources(
                [_level(inner, series, seen, condition if condition.lasted else None) for series in every]
            )
        else:
            found = _across_sources(
                [(_rose if operator == "rose" else _changed)(condition, series) for series in every]
            )
    found.says, found.layer = found.says or condition.says, found.layer or condition.layer
    return found


def _not(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _either(truths: list[bool | None]) -> bool | None:
    return True if True in truths else None if None in truths else False


def _both(truths: list[bool | None]) -> bool | None:
    return False if False in truths else None if None in truths else True


def _any(matches: list[Match]) -> Match:
    """The first true branch words the finding; the earliest one with a known beginning dates it."""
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
        ranks=[place for match in true for place in match.ranks],
        basis="machine" if any(match.basis == "machine" for match in true) else "job",
    )


def _all(matches: list[Match]) -> Match:
    truth = _both([match.truth for match in matches])
    if not truth:
        return Match(truth)
    latest = max(matches, key=lambda match: match.onset)
    return replace(
        latest,
        evidence=[item for match in matches for item in match.evidence],
        untied=any(match.untied for match in matches),
        past=any(match.past for match in matches),
        ranks=[place for match in matches for place in match.ranks],
        words={key: value for match in reversed(matches) for key, value in match.words.items()},
        says=next((match.says for match in matches if match.says), None),
        basis="job" if any(match.basis == "job" for match in matches) else "machine",
    )


def _across_sources(matches: list[Match]) -> Match:
    """Sources of one reading stand in for each other: any that can judge it is enough."""
    judged = [match for match in matches if match.truth is not None]
    return _any(judged) if judged else Match(None)


def _event(condition: Condition, name: str, seen: PartEvidence) -> Match:
    source = name.partition(".")[0]
    events = [
        event
        for event in seen.events.get(name, ())
        if all(event.fields.get(key) in values for key, values in condition.where.items())
        and not any(event.fields.get(key) in values for key, values in condition.besides.items())
    ]
    wordings: Counter[frozenset[object]] = Counter()  # one mishap can be logged in several ways
    for event in events:
        wordings[frozenset(event.fields.items())] += event.count
    if max(wordings.values(), default=0) < max(condition.times, 1):
        return Match(None if source in seen.unread_sources else False)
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
        ranks=[place for event in events for place in event.ranks],
        basis="machine" if any(event.basis == "machine" for event in events) else "job",
    )


def of_event(event: Event) -> Evidence:
    at, source = None if event.between else iso(event.time), event.name.partition(".")[0]
    item = Evidence(event.name, event.fields.get("code"), None, source, at, quote=event.quote)
    item.file, item.line, item.context = event.file, event.line, event.context
    return item


def _level(condition: Condition, series: Series, seen: PartEvidence, lasted: Condition | None) -> Match:
    truths = _at_each_time(condition, series, seen)
    judged = [point for point in series.points if truths.get(point[0]) is not None]
    before: Point | None = None
    # What cannot be judged breaks a run: two blips are not one long spell.
    for holds, group in groupby(series.points if lasted else judged, key=lambda point: bool(truths.get(point[0]))):
        run = list(group)
        if holds and (lasted is None or _long_enough(run, before, series, lasted)):
            compared = condition.off_expected or condition.limit == EXPECTED
            found = _seen(series, run[0], before, seen.expected.get(series.name) if compared else None)
            if reading(series.name).rate:  # its first interval can hold healthy time too
                typical = _seen(series, (run[0][0], _middle(run)), None, seen.expected.get(series.name))
                found.evidence, found.words = typical.evidence, typical.words
            found.last = max(time for time, _ in judged if truths[time])
            return found
        before = run[-1]
    return Match(False if judged else None)


def _lasts(condition: Condition, series: Series, seen: PartEvidence, needed: float) -> Match:
    """It holds now, and has for that long. Links train, and power dips, for seconds on a healthy machine."""
    truths = _at_each_time(condition, series, seen)
    spell = list(takewhile(lambda point: truths.get(point[0]), reversed(series.points)))
    if not spell:
        return Match(truths.get(series.points[-1][0]))
    if spell[0][0] - spell[-1][0] < needed:
        return Match(None)
    compared = condition.off_expected or condition.limit == EXPECTED
    return _seen(series, spell[0], None, seen.expected.get(series.name) if compared else None)


def _long_enough(run: list[Point], before: Point | None, series: Series, lasted: Condition) -> bool:
    """A short job cannot show minutes of anything, and hooks alone give a reading at each end."""
    points = series.points
    if run[-1] is points[-1] and (lasted.or_ongoing or len(points) <= FEW_READINGS):
        return True
    span, length = points[-1][0] - points[0][0], run[-1][0] - run[0][0]
    if reading(series.name).rate:  # each point stands for the time since the one before
        length += run[0][0] - before[0] if before else span / max(len(points) - 1, 1)
    needed = seconds(lasted.at_least)
    return length >= needed or (not lasted.or_ongoing and length > 0 and length >= SHARE_OF_A_SHORT_RUN * span)


def _middle(points: list[Point]) -> float:
    return sorted(value for _, value in points)[len(points) // 2]


def _at_each_time(condition: Condition, beside: Series, seen: PartEvidence) -> dict[float, bool | None]:
    """Only readings of one sample are combined: load from one moment says nothing of a link at another."""

    def values(name: str) -> dict[float, float]:
        same = (
            series
            for series in seen.series.get(name, ())
            if (series.source, series.boot) == (beside.source, beside.boot)
        )
        return {time: value for series in same for time, value in series.points}

    if condition.not_:
        return {time: _not(truth) for time, truth in _at_each_time(condition.not_, beside, seen).items()}
    if inner := condition.all or condition.any:
        branches = [_at_each_time(other, beside, seen) for other in inner]
        join = _both if condition.all else _either
        return {time: join([branch.get(time) for branch in branches]) for time, _ in beside.points}

    name = condition.reading or ""
    points = values(name)
    if condition.limit in (None, EXPECTED):
        expected, bounds = seen.expected.get(name), [] if condition.floor is None else [condition.floor]
        if expected and (expected.origin in condition.origin or not condition.origin):
            limits = dict.fromkeys(points, max([expected.value * condition.scale, *bounds]))
        else:  # an expectation of another kind is not unknown: this signature just has nothing to say
            limits = dict.fromkeys(points, float("inf" if condition.above else "-inf")) if expected else {}
    elif isinstance(condition.limit, str):
        limits = {time: limit * condition.scale for time, limit in values(condition.limit).items()}
    else:
        limits = dict.fromkeys(points, condition.limit or 0)
    guard = _at_each_time(condition.while_, beside, seen) if condition.while_ else None
    return {
        time: value > limits[time] if condition.above else value < limits[time]
        for time, value in points.items()
        if time in limits and (guard is None or guard.get(time))
    }


def _rose(condition: Condition, series: Series) -> Match:
    """A counter's change is the sum of its rises. A fall is a reset: it erases no rise, and hides others."""
    steps = list(pairwise(series.points))
    rises = [(before, after) for before, after in steps if after[1] > before[1]]
    enough = condition.by_at_least
    if condition.within and steps:
        span, seen_for = seconds(condition.within), series.points[-1][0] - series.points[0][0]
        enough *= min(max(seen_for / span, LEAST_SHARE), 1) if enough >= MANY else 1
        rises = _from_the_first_burst(rises, span, enough)
    total = sum(after[1] - before[1] for before, after in rises)
    if rises and total >= enough:
        before, after = rises[0]
        found = _seen(series, (after[0], before[1] + total), before, None)
        found.last = rises[-1][1][0]
        found.words["rise"] = reading(series.name).show(total)
        return found
    stuck = bool(steps) and series.points[-1][1] == reading(series.name).ceiling
    return Match(None if not steps or stuck or any(after[1] < before[1] for before, after in steps) else False)


def _from_the_first_burst(rises: list[tuple[Point, Point]], span: float, enough: float) -> list[tuple[Point, Point]]:
    """A rise over a longer time than the span counts only by its share."""
    shares = [(b[1] - a[1]) * min(1, span / max(b[0] - a[0], 1e-3)) for a, b in rises]
    first, total = 0, 0.0
    for last, share in enumerate(shares):
        total += share
        while first < last and rises[last][1][0] - rises[first][0][0] > span:
            total -= shares[first]
            first += 1
        if total >= enough:
            while total - shares[first] >= enough:  # a trickle before it is not its beginning
                total -= shares[first]
                first += 1
            return rises[first:]
    return []


def _trend(condition: Condition, every: list[Series], current: list[Series]) -> Match:
    """Over boots, in the time up to the newest reading. A boot's first is in no trend yet."""
    steps = [(series, *step) for series in every for step in pairwise(series.points)]
    if not steps:
        return Match(None)
    span = seconds(condition.within or "0s")
    newest = max(series.points[-1][0] for series in (*every, *current) if series.points)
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
    name, show = condition.trend or "", reading(condition.trend or "").show
    item = Evidence(name, total, None, rises[0][2], iso(rises[-1][0]), rising_since=iso(rises[0][0]))
    return Match(True, rises[0][0], None, rises[-1][0], [item], {"rise": show(total), "days": days})


def _changed(condition: Condition, series: Series) -> Match:
    for before, after in pairwise(series.points):
        if after[1] < before[1] if condition.fell else after[1] != before[1]:
            return _seen(series, after, before, None)
    return Match(False if len(series.points) > 1 else None)


def _seen(series: Series, point: Point, before: Point | None, expected: Expected | None) -> Match:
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
