"""Tests again the very reading that failed."""

from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.incidents.identity import places_of
from harbor_slurm.model.diagnosis import Evidence
from harbor_slurm.model.incident import Retest
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.model.records import Point
from harbor_slurm.model.signature_conditions import Above
from harbor_slurm.store.incidents import IncidentRecord


def sighting(tracked: IncidentRecord, matches: Matches) -> Candidate | None:
    """The incident's fault, if the case shows it."""
    places = {*tracked.locations, tracked.incident.finding.part}
    return next(
        (
            candidate
            for candidate in matches.found
            if candidate.signature.tag == tracked.tag
            and candidate.signature.effect != "warns"
            and not places.isdisjoint([candidate.part.id, *places_of(candidate)])
        ),
        None,
    )


def failed_readings(tracked: IncidentRecord, matches: Matches) -> list[Evidence]:
    """Less those that only gave context. Where only a log told of it, a flag that tells the same stands in."""
    finding = tracked.incident.finding
    signature = next((signature for signature in matches.signatures if signature.id == finding.signature), None)
    decided = signature.inputs if signature and not signature.gathers else {item.name for item in finding.evidence}
    items = {item.name: item for item in reversed(finding.evidence) if item.name in decided}
    for name in signature.shows if signature else ():
        if name in items and reading(name).rated and items[name].expected is None:
            del items[name]
    if signature and items.keys().isdisjoint(READINGS):
        limits = (condition.reading for condition in signature.conditions if isinstance(condition, Above))
        flags = [name for name in limits if reading(name).unit == "flag"]
        flags = [name for name in flags if any(latest(matches, place, name) for place in tracked.locations)]
        items |= {name: Evidence(name, None, 0, "", None) for name in flags[:1]}
    return list(items.values())[::-1]


def decisive(tracked: IncidentRecord, matches: Matches) -> list[Evidence]:
    """Those that can show a repair on an idle node. A counter cannot, nor can what throttles a GPU."""
    finding = tracked.incident.finding
    throttles = finding.effect == "slows" and (finding.layer == "gpu" or bool(finding.model and finding.uuid))
    return [
        item
        for item in failed_readings(tracked, matches)
        if (kind := reading(item.name)).kind == "state" and (kind.rated or not throttles)
    ]


def latest(matches: Matches, place: str, name: str) -> Point | None:
    """By the server's clock."""
    points = [
        series.points[-1]
        for series in matches.case.series
        if (series.part, series.name) == (place, name) and series.points
    ]
    time, value = max(points, default=(0, 0))
    return (time - matches.case.clock_offsets.get(place.partition("/")[0], 0), value) if points else None


def _expected(matches: Matches, place: str, item: Evidence) -> float | None:
    """An admin may have accepted less. A new part has no past, so what its forerunner was held to still holds."""
    now = next(
        (expected for expected in matches.case.expected if (expected.part, expected.name) == (place, item.name)), None
    )
    if now and reading(item.name).rated:
        return now.value if now.origin in ("accepted", "configuration") else max(now.value, item.expected or 0)
    return item.expected


def unread(tracked: IncidentRecord, matches: Matches, since: float) -> list[str]:
    """The decisive readings that have not been taken since then."""
    return [
        item.name
        for item in decisive(tracked, matches)
        if not any((latest(matches, place, item.name) or (0, 0))[0] > since for place in tracked.locations)
    ]


def reads_well(tracked: IncidentRecord, matches: Matches, since: float) -> bool:
    """Positive proof: a signature is also silent where it cannot judge, as on an idle link's speed."""
    items = decisive(tracked, matches)
    if not items or unread(tracked, matches, since):
        return False
    for item in items:
        for place in tracked.locations:
            if point := latest(matches, place, item.name):
                expected = _expected(matches, place, item)
                if reading(item.name).rated and expected is not None:
                    well = point[1] >= expected
                else:
                    well = point[1] == 0 if item.value is None else point[1] != item.value
                if not well:
                    return False
    return True


def before_and_after(tracked: IncidentRecord, matches: Matches, since: float) -> list[Retest]:
    retests = []
    for item in failed_readings(tracked, matches):
        points = [
            point for place in tracked.locations if (point := latest(matches, place, item.name)) and point[0] > since
        ]
        worst = min if reading(item.name).rated else max
        after = worst(value for _, value in points) if points else None
        retests.append(Retest(item.name, item.value, after, _expected(matches, tracked.locations[0], item)))
    return retests
