"""Which finding explains which."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from harbor_slurm.engine.matching import Candidate
from harbor_slurm.engine.slowdown import SLOWDOWN
from harbor_slurm.model.case import UNNAMED
from harbor_slurm.model.signature import seconds

HANG_ERROR = 120.0  # ranks can reach a collective this long before the one that fails


def is_echo(candidate: Candidate) -> bool:
    return candidate.role == "echo" and candidate.signature.effect == "kills"


def causes(a: Candidate, b: Candidate) -> bool:
    """Whether a's signature says that it leads to b, in scope and in time."""
    on_a_node = a.part.node == b.part.node or UNNAMED in (a.part.node, b.part.node) or b.part.node is None
    in_scope = {"part": a.part.id == b.part.id, "node": on_a_node, "job": b.relation is not None}
    until = a.latest if a.signature.effect == "slows" else a.last
    in_scope["path"] = in_scope["part"] or (on_a_node and b.part.id in a.serves)
    return (a is not b and a.relation is not None) and any(
        rule.tag == b.signature.tag
        and in_scope[rule.scope]
        and b.latest >= a.earliest - seconds(rule.lead)
        and b.earliest <= (a.last if rule.during else until) + seconds(rule.within)
        and (rule.after is None or b.earliest >= a.latest + seconds(rule.after))
        for rule in a.signature.causes
    )


def explains(a: Candidate, b: Candidate) -> bool:
    """A fault explains every echo that did not come before it. A suspicion explains away no fault."""
    if b.gathered_in is a or a.gathered_in is b:
        return b.gathered_in is a
    if b.signature.tag == SLOWDOWN:
        return a.slowed and a.role == "fault"
    follows_anything = is_echo(b) or (b.signature.unspecific and not a.signature.ending)
    if a.role == "fault" and follows_anything and b.latest >= a.earliest - HANG_ERROR:
        return True
    if b.signature.only_if_slow and a.slowed and not a.signature.only_if_slow and a.part.node == b.part.node:
        return a.role == "fault"  # that it straggles is what any fault there looks like
    return (a.role == "fault" or b.role != "fault") and causes(a, b)


def stands_for(a: Candidate, b: Candidate) -> bool:
    """Whether telling of a tells enough of b."""
    return b.signature.tag != a.signature.tag and a.part.node == b.part.node and causes(a, b) and not causes(b, a)


class Reach:
    """The findings that one could cause or explain, without a look at every pair: a fault can be on 3,000 nodes."""

    def __init__(self, found: Sequence[Candidate]) -> None:
        self._by_tag: dict[str, dict[str | None, list[Candidate]]] = defaultdict(lambda: defaultdict(list))
        self._signs: dict[Candidate, list[Candidate]] = defaultdict(list)
        for candidate in found:
            self._by_tag[candidate.signature.tag][candidate.part.node].append(candidate)
            if candidate.gathered_in:
                self._signs[candidate.gathered_in].append(candidate)
        self._follow_anything = [
            candidate
            for candidate in found
            if is_echo(candidate)
            or candidate.signature.unspecific
            or candidate.signature.only_if_slow
            or candidate.signature.tag == SLOWDOWN
        ]

    def caused_by(self, a: Candidate) -> Iterator[Candidate]:
        return (b for b in self._in_scope(a) if causes(a, b))

    def explained_by(self, a: Candidate) -> Iterator[Candidate]:
        """One may come more than once."""
        near = (*self._in_scope(a), *self._signs.get(a, ()), *self._follow_anything)
        return (b for b in near if explains(a, b))

    def _in_scope(self, a: Candidate) -> Iterator[Candidate]:
        for rule in a.signature.causes:
            by_node = self._by_tag.get(rule.tag, {})
            everywhere = rule.scope == "job" or a.part.node == UNNAMED
            for node in by_node if everywhere else {a.part.node, UNNAMED, None} & by_node.keys():
                yield from by_node[node]
