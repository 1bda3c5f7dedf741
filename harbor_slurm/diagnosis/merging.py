"""Like findings become one: repetition adds no weight, and what many see may belong to what they share."""

from collections import defaultdict
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from harbor_slurm.diagnosis.findings import Found
from harbor_slurm.diagnosis.paths import Dependencies
from harbor_slurm.evidence.case import UNNAMED, Case

AT_ONCE = 10.0


def collapse(found: list[Found]) -> list[Found]:
    """What many ranks say counts once, for the first. If ranks of several nodes say it at once, it is no node's."""
    groups: dict[str, list[Found]] = defaultdict(list)
    for one in found:
        if one.part.kind == "rank":
            groups[one.signature.id].append(one)
    kept = [one for one in found if one.part.kind != "rank"]
    for group in groups.values():
        first = min(group, key=lambda one: one.onset)
        total = sum(item.count or 0 for one in group for item in one.match.evidence)
        evidence = [replace_fields(item, count=total) for item in first.match.evidence[:1]]
        nodes = {one.part.node for one in group if one.earliest <= first.latest + AT_ONCE}
        # A rank that only echoes was waiting, so its node is not to be named.
        nameless = len(nodes - {None, UNNAMED}) > 1 or first.signature.role == "echo"
        part = replace_fields(first.part, node=None, attrs={}) if nameless else first.part
        kept.append(replace(first, part=part, match=replace(first.match, evidence=evidence)))
    return kept


def lift(found: list[Found], case: Case, dependencies: Dependencies) -> list[Found]:
    """To a shared part that several nodes depend on, or to the node of several devices."""
    parts = {part.id: part for part in case.parts}
    groups: dict[tuple[str, str], list[Found]] = defaultdict(list)
    for one in found:
        if kind := one.signature.lifts_to:
            for place in [one.part.node or ""] if kind == "node" else dependencies.paths(one.part.id):
                if place in parts and parts[place].kind == kind:
                    groups[one.signature.id, place].append(one)
    for (_, place), group in groups.items():
        shared = parts[place].node is None
        if len({one.part.node if shared else one.part.id for one in group}) > 1:
            first = min(group, key=lambda one: one.onset)
            evidence = [item for one in group for item in one.match.evidence[:1]]
            words = first.match.words | {"count": len(group)}
            match = replace(first.match, evidence=evidence, words=words, says=first.signature.says_lifted)
            lifted = replace(
                first, part=parts[place], match=match, proven=shared, lifted_from=[o.part.id for o in group]
            )
            found = [one for one in found if one not in group] + [lifted]
    return found
