"""Whether one candidate can have led to another, by the `causes` of its signature."""

from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.model.case import UNNAMED
from harbor_slurm.model.signature import Causes
from harbor_slurm.model.signature_values import seconds


def causes(a: Candidate, b: Candidate) -> bool:
    """Returns whether a's signature says that it leads to b, and b is within its scope and its time."""
    return any(rule.tag == b.signature.tag and holds(rule, a, b) for rule in a.signature.causes)


def holds(rule: Causes, a: Candidate, b: Candidate) -> bool:
    """Returns whether b, which has the rule's tag, is where and when this rule of a's says that it would be."""
    if a is b or a.relation is None or not _in_scope(rule, a, b):
        return False
    counts_from = a.latest if a.signature.effect == "slows" and not rule.during else a.last
    return (
        b.latest >= a.earliest - seconds(rule.lead)
        and b.earliest <= counts_from + seconds(rule.within)
        and (rule.after is None or b.earliest >= a.latest + seconds(rule.after))
    )


def stands_for(a: Candidate, b: Candidate) -> bool:
    """Returns whether a report of a makes one of b needless: a led to b on the same node, and not the reverse."""
    return b.signature.tag != a.signature.tag and a.part.node == b.part.node and causes(a, b) and not causes(b, a)


def _in_scope(rule: Causes, a: Candidate, b: Candidate) -> bool:
    if rule.scope == "job":
        return b.relation is not None
    same_part = a.part.id == b.part.id
    if rule.scope == "part":
        return same_part
    may_be_same_node = b.part.node in (a.part.node, UNNAMED, None) or a.part.node == UNNAMED
    if rule.scope == "node":
        return may_be_same_node
    return same_part or (may_be_same_node and b.part.id in a.serves)
