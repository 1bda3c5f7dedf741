"""Cuts a job's case down to what its owner may see: nothing of other tenants, on its nodes or on peer nodes."""

from collections.abc import Sequence

from msgspec.structs import replace

from harbor_slurm.diagnosis.process_names import without_process
from harbor_slurm.features.export.redaction import EventRedactor
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.dependencies import Dependencies, relation
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.records import Event
from harbor_slurm.model.signature import Signature


def without_neighbours(case: Case, signatures: Sequence[Signature]) -> Case:
    """Drops other jobs' allocations, and takes the text out of any event that could name another tenant's process."""
    parts, redactor = {part.id: part for part in case.parts}, EventRedactor(signatures)
    used = {location for location, path in Dependencies(case.links).paths(JOB).items() if relation(path) == "uses"}
    theirs = {part.id for part in case.parts if part.kind == "allocation" and part.id not in used}

    def may_read(event: Event) -> bool:
        """As in the job's report: a system log's line can name any process, unless the part was the job's alone."""
        part = parts.get(event.part)
        if part is None or part.node in case.peer_nodes:
            return False
        if not event.name.startswith(("kernel.", "service.")):
            return True
        return kind(part.kind).quotable or (part.id in used and part.kind != "node")

    def unnamed(event: Event) -> Event:
        """Any tenant's process can meet the error of a drive or a mount."""
        is_shared = event.name.startswith("kernel.") and kind(parts[event.part].kind).quotable
        return replace(event, quote=without_process(event.quote)) if is_shared and event.quote else event

    def shown(events: list[Event]) -> list[Event]:
        own = (event for event in events if event.part not in theirs)
        return [unnamed(event) if may_read(event) else redactor.event(event) for event in own]

    return replace(
        case,
        parts=[part for part in case.parts if part.id not in theirs],
        links=[link for link in case.links if theirs.isdisjoint((link.a, link.b))],
        series=[series for series in case.series if series.part not in theirs],
        trends=[series for series in case.trends if series.part in parts and series.part not in theirs],
        expected=[expected for expected in case.expected if expected.part in parts and expected.part not in theirs],
        gaps=[gap for gap in case.gaps if gap.part not in theirs],
        events=shown(case.events),
        earlier=shown(case.earlier),
    )
