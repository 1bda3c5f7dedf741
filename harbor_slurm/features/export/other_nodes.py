"""A node's or an incident's pack, without what happened on other nodes: a job's peers, and the witnesses."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harbor_slurm.engine.diagnose import conclude, diagnose
from harbor_slurm.engine.matches import examine
from harbor_slurm.features.export.history import History
from harbor_slurm.model.case import UNNAMED, Case
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.incident import Incident
from harbor_slurm.model.pack import Conclusion
from harbor_slurm.model.records import Event
from harbor_slurm.model.signature import Signature


def only_of(nodes: set[str], case: Case, signatures: Sequence[Signature]) -> Case | None:
    """The least that gives the same verdict. None if that rests on another node's events."""
    matches = examine(case, signatures)
    due, signs = (
        Conclusion.of(conclude(matches)),
        {place for one in matches.found if one.signature.gathers for place in one.lifted_from},
    )
    return next(
        (cut for cut in _least_first(nodes, case, signs) if Conclusion.of(diagnose(cut, signatures)) == due), None
    )


def _least_first(nodes: set[str], case: Case, signs: set[str]) -> Iterator[Case]:
    """The verdict may need what the job printed there, the readings of the parts that are `signs` of a shared fault,
    or all their readings, to show that this node stands out."""
    others = {part.node for part in case.parts if part.node} - nodes - {UNNAMED}
    theirs = {part.id for part in case.parts if part.node in others}
    signs = signs | {link.b for link in case.links if link.relation == "cabled_to" and link.a in signs}
    signs |= {part.node for part in case.parts if part.node and part.id in signs}
    ranks = {part.id for part in case.parts if part.kind == "rank"}

    def own(events: list[Event], hidden: set[str]) -> list[Event]:
        return [one for one in events if one.part not in hidden and (one.part in ranks or _node_of(one) not in others)]

    for gone in (theirs, theirs - ranks, theirs - ranks - signs, set()):
        hidden = gone | (theirs - ranks)
        yield replace(
            case,
            events=own(case.events, hidden),
            earlier=own(case.earlier, hidden),
            parts=[one for one in case.parts if one.id not in gone],
            links=[one for one in case.links if one.a not in gone and one.b not in gone],
            series=[one for one in case.series if one.part not in gone],
            trends=[one for one in case.trends if one.part not in gone],
            expected=[one for one in case.expected if one.part not in gone],
            gaps=[one for one in case.gaps if one.part not in gone],
            peer_nodes=[node for node in case.peer_nodes if node not in gone],
            screened=[node for node in case.screened if node not in gone],
            followed=[node for node in case.followed if node not in gone],
            sources={node: told for node, told in case.sources.items() if node not in gone},
            clock_offsets={node: offset for node, offset in case.clock_offsets.items() if node not in gone},
        )


def _node_of(event: Event) -> str:
    return event.part.partition("/")[0]


def chronicle_of(nodes: set[str], chronicle: History) -> History:
    def finding(one: Finding, shown_on: Sequence[str]) -> Finding:
        """A shared part's evidence is a line from each node that showed it, and does not say which."""
        is_own = one.node in nodes if one.node else nodes.issuperset(shown_on)
        return one if is_own else replace(one, evidence=[])

    def incident(one: Incident) -> Incident:
        chain = [hop for hop in one.chain if hop.node in nodes or not (hop.node or hop.evidence)]
        return replace(one, finding=finding(one.finding, one.nodes), chain=chain)

    shown_on = {one.id: one.nodes for one in chronicle.incidents}
    history = [
        replace(entry, evidence=[finding(one, shown_on.get(entry.incident or 0, ())) for one in entry.evidence])
        for entry in chronicle.history
        if entry.node in (None, *nodes)
    ]
    return replace(chronicle, incidents=list(map(incident, chronicle.incidents)), history=history)
