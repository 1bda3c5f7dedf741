"""Like findings become one: repetition adds no weight, and what many see may belong to what they share."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from harbor_slurm.engine.conditions import Match
from harbor_slurm.engine.matching import Candidate
from harbor_slurm.model.case import UNNAMED, Case
from harbor_slurm.model.dependencies import Dependencies
from harbor_slurm.model.signature import Gathers, Signature, seconds

AT_ONCE = 10.0
MOST_EVIDENCE = 16


def collapse(found: list[Candidate]) -> list[Candidate]:
    """What many ranks say counts once, for the first. If ranks of several nodes say it at once, it is no node's."""
    groups: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in found:
        if candidate.part.kind == "rank":
            groups[candidate.signature.id].append(candidate)
    kept = [candidate for candidate in found if candidate.part.kind != "rank"]
    for group in groups.values():
        first = min(group, key=lambda candidate: candidate.onset)
        total = sum(item.count or 0 for candidate in group for item in candidate.match.evidence)
        evidence = [replace_fields(item, count=total) for item in first.match.evidence[:1]]
        nodes = {candidate.part.node for candidate in group if candidate.earliest <= first.latest + AT_ONCE}
        # A rank that only echoes was waiting, so its node is not to be named.
        nameless = len(nodes - {None, UNNAMED}) > 1 or first.signature.role == "echo"
        part = replace_fields(first.part, node=None, attrs={}) if nameless else first.part
        ranks = [place for candidate in group for place in candidate.match.ranks]
        kept.append(replace(first, part=part, match=replace(first.match, evidence=evidence, ranks=ranks)))
    return kept


def lift(found: list[Candidate], case: Case) -> list[Candidate]:
    """To the node, where several of its devices show the same."""
    nodes = {part.node: part for part in case.parts if part.kind == "node"}
    groups: dict[tuple[str, str | None], list[Candidate]] = defaultdict(list)
    for candidate in found:
        if candidate.signature.says_lifted and candidate.part.node in nodes and not candidate.gathered_in:
            groups[candidate.signature.id, candidate.part.node].append(candidate)
    lifted, gone = [], set[Candidate]()
    for (_, node), group in groups.items():
        if len(group) > 1:
            first = min(group, key=lambda candidate: candidate.onset)
            match = replace(_joined(group, len(group)), says=first.signature.says_lifted)
            lifted.append(
                replace(first, part=nodes[node], match=match, lifted_from=[candidate.part.id for candidate in group])
            )
            gone.update(group)
    return [candidate for candidate in found if candidate not in gone] + lifted


def gather(
    found: list[Candidate], case: Case, signatures: Sequence[Signature], dependencies: Dependencies
) -> list[Candidate]:
    """Findings on the parts that several nodes share. Their signs stay, marked as such."""
    parts = {part.id: part for part in case.parts}
    kinds, gathered = {part.id: part.kind for part in case.parts}, []
    by_node: dict[str | None, list[Candidate]] = defaultdict(list)
    for candidate in found:
        by_node[candidate.part.node].append(candidate)
    for signature in signatures:
        if (rule := signature.gathers) is None:
            continue
        signs: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in found:
            for place in shared_places(candidate, signature, dependencies, kinds):
                if not _has_local_cause(candidate, by_node[candidate.part.node], rule):
                    signs[place].append(candidate)
        for place, group in signs.items():
            sharing = {parts[other].node for other in dependencies.dependents(place) if other in parts} - {None}
            spans = [
                (candidate.earliest, max(candidate.last, candidate.latest), candidate.node or "") for candidate in group
            ]
            if chosen := [group[i] for i in together(rule, spans, len(sharing))]:
                nodes = {candidate.node or "" for candidate in chosen}
                match = _joined(chosen, len(nodes))
                match.words["nodes"] = ", ".join(sorted(nodes)[:4]) + ", ..." * (len(nodes) > 4)
                offset = min(chosen, key=lambda candidate: candidate.onset).clock_offset
                whole = Candidate(signature, parts[place], match, offset, trusted=case.at_its_word)
                whole.lifted_from = [candidate.part.id for candidate in chosen]
                gathered.append(whole)
                for candidate in chosen:
                    candidate.gathered_in = whole
    return gathered


def shared_places(
    candidate: Candidate, signature: Signature, dependencies: Dependencies, kinds: dict[str, str]
) -> list[str]:
    """The parts on which a gathering signature would count this finding."""
    if (
        not (signature.gathers and candidate.signature.tag in signature.gathers.tags and candidate.node)
        or candidate.hearsay
    ):
        return []
    reached = {*dependencies.paths(candidate.part.id), *dependencies.direct(candidate.node, "in")}
    return [place for place in reached if kinds.get(place) in signature.kinds]


def together(rule: Gathers, spans: list[tuple[float, float, str]], sharing: int) -> list[int]:
    """The most spans that hold at one time, if they are on enough nodes. Each is a start, an end and a node."""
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
    return best if most >= max(rule.nodes, rule.share * sharing) else []


def _has_local_cause(candidate: Candidate, on_its_node: list[Candidate], rule: Gathers) -> bool:
    """A GPU beside a dead fan says nothing of the room."""
    return any(
        other.signature.role == "fault"
        and other.signature.tag not in rule.tags
        and any(causes.tag == candidate.signature.tag for causes in other.signature.causes)
        for other in on_its_node
    )


def _joined(group: list[Candidate], count: int) -> Match:
    first = min(group, key=lambda candidate: candidate.onset)
    return replace(
        first.match,
        evidence=[item for candidate in group[:MOST_EVIDENCE] for item in candidate.match.evidence[:1]],
        words=first.match.words | {"count": count},
        last=max(candidate.last for candidate in group) + first.clock_offset,
        says=None,
        bit=max((candidate.match.bit for candidate in group if candidate.match.bit is not None), default=None),
    )
