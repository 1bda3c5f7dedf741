"""Takes what happened on other nodes out of a node's or an incident's pack: a job's other nodes, and peer nodes."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harbor_slurm.diagnosis.pipeline import diagnose, examine
from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.features.export.api import History
from harbor_slurm.model.case import UNNAMED, Case
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.incident import Incident
from harbor_slurm.model.pack import Conclusion
from harbor_slurm.model.records import Event
from harbor_slurm.model.signature import Signature


def only_of(nodes: set[str], case: Case, signatures: Sequence[Signature]) -> Case | None:
    """Returns the smallest cut of a case that keeps its verdict, or None if that rests on another node's events."""
    matches = examine(case, signatures)
    original = Conclusion.of(conclude(matches))
    signs = {part for candidate in matches.candidates if candidate.signature.gathers for part in candidate.member_parts}
    cuts = _smallest_first(nodes, case, signs)
    return next((cut for cut in cuts if Conclusion.of(diagnose(cut, signatures)) == original), None)


def _smallest_first(nodes: set[str], case: Case, signs: set[str]) -> Iterator[Case]:
    """Yields cuts that keep more and more of the other nodes, though never their machines' events.

    The verdict may need what the job printed there, then the readings of the parts that are `signs` of a shared fault,
    then all their readings, to show that this node stands out."""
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
            sources={node: sources for node, sources in case.sources.items() if node not in gone},
            clock_offsets={node: offset for node, offset in case.clock_offsets.items() if node not in gone},
        )


def _node_of(event: Event) -> str:
    return event.part.partition("/")[0]


def history_of(nodes: set[str], history: History) -> History:
    """Drops the entries, the evidence and the links of a chain that come from other nodes."""

    def cut_finding(finding: Finding, shown_on: Sequence[str]) -> Finding:
        # A shared part's evidence is a line from each node that showed the fault, and does not say which node.
        is_own = finding.node in nodes if finding.node else nodes.issuperset(shown_on)
        return finding if is_own else replace(finding, evidence=[])

    def cut_incident(incident: Incident) -> Incident:
        chain = [hop for hop in incident.chain if hop.node in nodes or not (hop.node or hop.evidence)]
        return replace(incident, finding=cut_finding(incident.finding, incident.nodes), chain=chain)

    shown_on = {incident.id: incident.nodes for incident in history.incidents}
    entries = [
        replace(entry, evidence=[cut_finding(item, shown_on.get(entry.incident or 0, ())) for item in entry.evidence])
        for entry in history.history
        if entry.node in (None, *nodes)
    ]
    return replace(history, incidents=list(map(cut_incident, history.incidents)), history=entries)
