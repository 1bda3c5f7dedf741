"""Merges like candidates. Repetition adds no weight, and what many parts show may belong to a part that they share."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from harbor_slurm.engine import wording
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.conditions import Match
from harbor_slurm.model.case import UNNAMED, Case
from harbor_slurm.model.dependencies import Dependencies
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.records import Scalar
from harbor_slurm.model.signature import Gathers, Signature
from harbor_slurm.model.signature_values import seconds

AT_ONCE = 10.0  # seconds
MOST_EVIDENCE = 16


def dedupe_ranks(candidates: list[Candidate]) -> list[Candidate]:
    """Keeps one candidate, the first, for each thing that many ranks say.

    It names no node if ranks on several nodes said it at once, or if it is a symptom: such a rank was only waiting.
    """
    kept, groups = [], defaultdict(list)
    for candidate in candidates:
        if kind(candidate.part.kind).process:
            groups[candidate.signature.id].append(candidate)
        else:
            kept.append(candidate)
    for group in groups.values():
        first = _first(group)
        total = sum(item.count or 0 for candidate in group for item in candidate.match.evidence)
        evidence = [replace_fields(item, count=total) for item in first.match.evidence[:1]]
        nodes = {candidate.part.node for candidate in group if candidate.earliest <= first.latest + AT_ONCE}
        nameless = len(nodes - {None, UNNAMED}) > 1 or first.signature.role == "echo"
        part = replace_fields(first.part, node=None, attrs={}) if nameless else first.part
        ranks = [location for candidate in group for location in candidate.match.ranks]
        kept.append(replace(first, part=part, match=replace(first.match, evidence=evidence, ranks=ranks)))
    return kept


def group_by_node(candidates: list[Candidate], case: Case, spared: Container[Candidate]) -> list[Candidate]:
    """Replaces the like candidates on several devices of a node by one on the node, unless they are `spared`."""
    nodes = {part.node: part for part in case.parts if kind(part.kind).whole_node}
    groups: dict[tuple[str, str | None], list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        if candidate.signature.says_several and candidate.part.node in nodes and candidate not in spared:
            groups[candidate.signature.id, candidate.part.node].append(candidate)
    merged, replaced = [], set[Candidate]()
    for (_, node), group in groups.items():
        if len(group) > 1:
            first = _first(group)
            match = _joined(group, {"count": len(group)}, first.signature.says_several)
            merged.append(replace(first, part=nodes[node], match=match, member_parts=_parts_of(group)))
            replaced.update(group)
    return [candidate for candidate in candidates if candidate not in replaced] + merged


def group_by_shared_part(
    candidates: list[Candidate], case: Case, signatures: Sequence[Signature], dependencies: Dependencies
) -> dict[Candidate, list[Candidate]]:
    """Returns a new candidate for each shared part whose nodes show the same at once, with those signs."""
    parts = {part.id: part for part in case.parts}
    kinds = {part.id: part.kind for part in case.parts}
    by_node: dict[str | None, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        by_node[candidate.part.node].append(candidate)
    groups = {}
    for signature in signatures:
        if (rule := signature.gathers) is None:
            continue
        by_shared_part: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            for part in shared_parts(candidate, signature, dependencies, kinds):
                if not _has_local_cause(candidate, by_node[candidate.part.node], rule):
                    by_shared_part[part].append(candidate)
        for part, group in by_shared_part.items():
            sharing = {parts[other].node for other in dependencies.dependents(part) if other in parts} - {None}
            spans = [(sign.earliest, max(sign.last, sign.latest), sign.node or "") for sign in group]
            if signs := [group[i] for i in together(rule, spans, len(sharing))]:
                nodes = sorted({sign.node or "" for sign in signs})
                match = _joined(signs, {"count": len(nodes), "nodes": wording.some_nodes(nodes)})
                offset, members = _first(signs).clock_offset, _parts_of(signs)
                groups[Candidate(signature, parts[part], match, offset, case.trust_job_logs, member_parts=members)] = (
                    signs
                )
    return groups


def shared_parts(
    candidate: Candidate, signature: Signature, dependencies: Dependencies, kinds: Mapping[str, str]
) -> list[str]:
    """Returns the parts on which `signature` would count this candidate as a sign."""
    rule = signature.gathers
    if not (rule and candidate.signature.tag in rule.tags and candidate.node) or candidate.log_only:
        return []
    reached = {*dependencies.paths(candidate.part.id), *dependencies.direct(candidate.node, "in")}
    return [part for part in reached if kinds.get(part) in signature.kinds]


def together(rule: Gathers, spans: list[tuple[float, float, str]], sharing: int) -> list[int]:
    """Returns the indices of the spans that hold when the most nodes have one, or none if those are too few.

    A span is a start, an end and a node. `sharing` is the number of nodes that depend on the shared part.
    """
    slack, most, when = seconds(rule.within), 0, 0.0
    changes = [(start, False, node) for start, end, node in spans if start <= end + slack]
    changes += [(end + slack, True, node) for start, end, node in spans if start <= end + slack]
    holding: Counter[str] = Counter()
    for moment, ends, node in sorted(changes):
        holding[node] += -1 if ends else 1
        if not holding[node]:
            del holding[node]
        if len(holding) > most:
            most, when = len(holding), moment
    best = [i for i, (start, end, _) in enumerate(spans) if start <= when <= end + slack]
    return best if most >= max(rule.nodes, rule.fraction * sharing) else []


def _has_local_cause(candidate: Candidate, on_its_node: list[Candidate], rule: Gathers) -> bool:
    """Returns whether a fault on its own node accounts for it. A hot GPU beside a dead fan says nothing of the room."""
    return any(
        other.signature.role == "fault"
        and other.signature.tag not in rule.tags
        and any(edge.tag == candidate.signature.tag for edge in other.signature.causes)
        for other in on_its_node
    )


def _first(group: list[Candidate]) -> Candidate:
    return min(group, key=lambda candidate: candidate.onset)


def _parts_of(group: list[Candidate]) -> tuple[str, ...]:
    return tuple(candidate.part.id for candidate in group)


def _joined(group: list[Candidate], words: dict[str, Scalar], says: str | None = None) -> Match:
    """Returns one match for the group. It begins with the first, ends with the last, and quotes each once."""
    first = _first(group)
    impacts = [candidate.match.had_impact for candidate in group if candidate.match.had_impact is not None]
    return replace(
        first.match,
        evidence=[item for candidate in group[:MOST_EVIDENCE] for item in candidate.match.evidence[:1]],
        words=first.match.words | words,
        last=max(candidate.last for candidate in group) + first.clock_offset,
        says=says,
        had_impact=max(impacts, default=None),
    )
