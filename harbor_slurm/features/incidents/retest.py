"""Tests the very reading that failed again, in newer evidence."""

from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.incidents.identity import locations_of
from harbor_slurm.model.diagnosis import Evidence
from harbor_slurm.model.incident import Retest
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.model.records import Point
from harbor_slurm.model.signature_conditions import Above
from harbor_slurm.store.incidents import IncidentRecord


def current_match(record: IncidentRecord, matches: Matches) -> Candidate | None:
    """Returns the match of the incident's fault, if the case shows that fault."""
    locations = {*record.locations, record.incident.finding.part}
    return next(
        (
            candidate
            for candidate in matches.candidates
            if candidate.signature.tag == record.tag
            and candidate.signature.effect != "warns"
            and not locations.isdisjoint([candidate.part.id, *locations_of(candidate)])
        ),
        None,
    )


def failed_readings(record: IncidentRecord, matches: Matches) -> list[Evidence]:
    """Returns the readings that proved the fault, without those that only gave context.

    Where only a log showed the fault, a flag that means the same stands in for it.
    """
    finding = record.incident.finding
    signature = next((signature for signature in matches.signatures if signature.id == finding.signature), None)
    decided = signature.inputs if signature and not signature.gathers else {item.name for item in finding.evidence}
    items = {item.name: item for item in reversed(finding.evidence) if item.name in decided}
    for name in signature.shows if signature else ():
        if name in items and reading(name).rated and items[name].expected is None:
            del items[name]
    if signature and items.keys().isdisjoint(READINGS):
        limits = (condition.reading for condition in signature.conditions if isinstance(condition, Above))
        flags = [name for name in limits if reading(name).unit == "flag"]
        flags = [name for name in flags if any(latest(matches, location, name) for location in record.locations)]
        items |= {name: Evidence(name, None, 0, "", None) for name in flags[:1]}
    return list(items.values())[::-1]


def decisive(record: IncidentRecord, matches: Matches) -> list[Evidence]:
    """Returns the failed readings that can show a repair on an idle node. Counters and GPU throttling cannot."""
    finding = record.incident.finding
    throttles = finding.effect == "slows" and (finding.layer == "gpu" or bool(finding.model and finding.uuid))
    return [
        item
        for item in failed_readings(record, matches)
        if (kind := reading(item.name)).kind == "state" and (kind.rated or not throttles)
    ]


def latest(matches: Matches, location: str, name: str) -> Point | None:
    """Returns a reading's latest value, with its time by the server's clock."""
    points = [
        series.points[-1]
        for series in matches.case.series
        if (series.part, series.name) == (location, name) and series.points
    ]
    time, value = max(points, default=(0, 0))
    return (time - matches.case.clock_offsets.get(location.partition("/")[0], 0), value) if points else None


def _expected(matches: Matches, location: str, item: Evidence) -> float | None:
    """Returns the value that the reading has to reach.

    An admin may have accepted less. A new part has no history, so it is held to what the old one was.
    """
    now = next(
        (expected for expected in matches.case.expected if (expected.part, expected.name) == (location, item.name)),
        None,
    )
    if now and reading(item.name).rated:
        return now.value if now.origin in ("accepted", "configuration") else max(now.value, item.expected or 0)
    return item.expected


def unread(record: IncidentRecord, matches: Matches, since: float) -> list[str]:
    """Returns the names of the decisive readings that have not been taken since then."""
    return [
        item.name
        for item in decisive(record, matches)
        if not any((latest(matches, location, item.name) or (0, 0))[0] > since for location in record.locations)
    ]


def reads_well(record: IncidentRecord, matches: Matches, since: float) -> bool:
    """Returns whether every decisive reading has been taken since then, and is as it should be.

    A silent signature is not enough: it is also silent where it cannot tell, as of an idle link's speed.
    """
    items = decisive(record, matches)
    if not items or unread(record, matches, since):
        return False
    for item in items:
        for location in record.locations:
            if point := latest(matches, location, item.name):
                expected = _expected(matches, location, item)
                if reading(item.name).rated and expected is not None:
                    well = point[1] >= expected
                else:
                    well = point[1] == 0 if item.value is None else point[1] != item.value
                if not well:
                    return False
    return True


def before_and_after(record: IncidentRecord, matches: Matches, since: float) -> list[Retest]:
    """Returns each failed reading with its worst value since then."""
    retests = []
    for item in failed_readings(record, matches):
        points = [
            point
            for location in record.locations
            if (point := latest(matches, location, item.name)) and point[0] > since
        ]
        worst = min if reading(item.name).rated else max
        after = worst(value for _, value in points) if points else None
        retests.append(Retest(item.name, item.value, after, _expected(matches, record.locations[0], item)))
    return retests
