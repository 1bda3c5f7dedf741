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
        {place for candidate in matches.found if candidate.signature.gathers for place in candidate.lifted_from},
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
        return [
            event
            for event in events
            if event.part not in hidden and (event.part in ranks or _node_of(event) not in others)
        ]

    for gone in (theirs, theirs - ranks, theirs - ranks - signs, set()):
        hidden = gone | (theirs - ranks)
        yield replace(
            case,
            events=own(case.events, hidden),
            earlier=own(case.earlier, hidden),
            parts=[part for part in case.parts if part.id not in gone],
            links=[link for link in case.links if link.a not in gone and link.b not in gone],
            series=[series for series in case.series if series.part not in gone],
            trends=[series for series in case.trends if series.part not in gone],
            expected=[expected for expected in case.expected if expected.part not in gone],
            gaps=[gap for gap in case.gaps if gap.part not in gone],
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

    shown_on = {incident.id: incident.nodes for incident in chronicle.incidents}
    history = [
        replace(entry, evidence=[finding(item, shown_on.get(entry.incident or 0, ())) for item in entry.evidence])
        for entry in chronicle.history
        if entry.node in (None, *nodes)
    ]
    return replace(chronicle, incidents=list(map(incident, chronicle.incidents)), history=history)
