"""Matches every signature on every part of a case."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harbor_slurm.engine.bounds import Bounds
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.conditions import Match, PartEvidence, match
from harbor_slurm.model.case import Case
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Part, Scalar, Series
from harbor_slurm.model.signature import Signature


def index(case: Case) -> dict[str, PartEvidence]:
    """Returns the case's evidence by part.

    On a node that is evaluated as it is now, a state or a gauge counts only by its last reading.
    """
    by_part: dict[str, PartEvidence] = defaultdict(PartEvidence)
    followed = {part.id for part in case.parts if part.node in case.followed}
    for series in case.series:
        evidence = by_part[series.part]
        if series.part in followed and (declared := reading(series.name)).kind != "counter" and not declared.rate:
            evidence.lead_up[series.name].append(series)
            series = Series(series.part, series.name, series.source, series.boot, series.points[-1:])
        evidence.series[series.name].append(series)
    for event in case.events:
        by_part[event.part].events[event.name].append(event)
    for series in case.trends:
        by_part[series.part].trends[series.name].append(series)
    for expected in case.expected:
        by_part[expected.part].expected[expected.name] = expected
    for gap in case.gaps:
        by_part[gap.part].unread_sources.add(gap.name)
    for part in case.parts:
        if part.node:
            by_part[part.id].unread_sources |= by_part[part.node].unread_sources
    return by_part


def match_all(case: Case, signatures: Sequence[Signature]) -> list[Candidate]:
    """Returns a candidate for each signature that holds on each part, in the order of the parts."""
    matched = list(_matches(case, signatures))
    ends = _cable_ends(case) if matched else {}
    candidates = [
        Candidate(
            signature,
            part,
            result,
            case.clock_offsets.get(part.node or "", 0),
            case.trust_job_logs,
            ends.get(part.id, {}),
        )
        for signature, part, result in matched
    ]
    return _moved_to_the_links_device(candidates, case)


def _matches(case: Case, signatures: Sequence[Signature]) -> Iterator[tuple[Signature, Part, Match]]:
    by_part, bounds = index(case), Bounds()
    by_kind = defaultdict(list)
    for signature in signatures:
        for name in signature.kinds:
            by_kind[name].append(signature)
    for part in case.parts:
        evidence = by_part[part.id]
        present = evidence.series.keys() | evidence.events.keys() | evidence.trends.keys()
        for signature in by_kind[part.kind]:
            if signature.inputs.isdisjoint(present) or not signature.when:
                continue
            if bounds.may_hold(signature.when, evidence) and (result := match(signature, evidence)).truth:
                yield signature, part, result


def _cable_ends(case: Case) -> dict[str, dict[str, Scalar]]:
    """Returns, for each part at an end of a cable, the template word that names the other end."""
    names = {part.id: part.device or part.id for part in case.parts}
    ends: dict[str, dict[str, Scalar]] = {}
    for link in case.links:
        if link.relation == "cabled_to" and link.a in names and link.b in names:
            ends[link.a], ends[link.b] = {"far_end": names[link.b]}, {"near_end": names[link.a]}
    return ends


def _moved_to_the_links_device(candidates: list[Candidate], case: Case) -> list[Candidate]:
    """Moves a port's candidates to the only device below it, since a link's errors may be counted at either end."""
    if not any(kind(candidate.part.kind).link_end for candidate in candidates):
        return candidates
    parts, below = {part.id: part for part in case.parts}, defaultdict(set)
    for link in case.links:
        if link.relation == "via" and link.a in parts:
            below[link.b].add(link.a)
    kept: dict[tuple[str, str], Candidate] = {}
    for candidate in candidates:
        if kind(candidate.part.kind).link_end and len(below[candidate.part.id]) == 1:
            device = parts[min(below[candidate.part.id])]
            candidate = candidate if kind(device.kind).link_end else replace(candidate, part=device)
        kept.setdefault((candidate.signature.id, candidate.part.id), candidate)
    return list(kept.values())
