"""A job's case as its owner may have it: with nothing of the other tenants on its nodes, or on the witnesses."""

from collections.abc import Sequence

from msgspec.structs import replace

from harbor_slurm.diagnosis.paths import Dependencies, relation
from harbor_slurm.diagnosis.result import Diagnosis
from harbor_slurm.diagnosis.signature import Signature
from harbor_slurm.evidence.case import JOB, Case
from harbor_slurm.evidence.kinds import kind
from harbor_slurm.evidence.records import Event
from harbor_slurm.fleet.export.aliases import Aliases, renamed
from harbor_slurm.fleet.export.redaction import Wordless


def without_neighbours(
    case: Case, diagnosis: Diagnosis, aliases: Aliases | None, signatures: Sequence[Signature]
) -> Case:
    """`aliases` is None where every mount is about to be renamed anyway."""
    parts, wordless = {part.id: part for part in case.parts}, Wordless(signatures)
    used = {place for place, path in Dependencies(case.links).paths(JOB).items() if relation(path) == "uses"}
    reported = {one.part for one in (diagnosis.cause, *diagnosis.suspects, *diagnosis.also, *diagnosis.chain) if one}
    theirs = {part.id for part in case.parts if part.kind == "allocation" and part.id not in used}

    def may_read(event: Event) -> bool:
        """As in the job's report: a system log's line can name any process, unless the part was the job's alone."""
        part = parts.get(event.part)
        if part is None or part.node in case.witnesses:
            return False
        if not event.name.startswith(("kernel.", "service.")):
            return True
        return kind(part.kind).quotable or (part.id in used and part.kind != "node")

    def shown(events: list[Event]) -> list[Event]:
        return [event if may_read(event) else wordless.event(event) for event in events if event.part not in theirs]

    def is_a_strangers_mount(place: str) -> bool:
        """An automounted home is named after its user."""
        part = parts.get(place)
        return (part is None or part.kind in ("mount", "fs")) and place not in used and place not in reported

    case = replace(
        case,
        parts=[one for one in case.parts if one.id not in theirs],
        links=[one for one in case.links if theirs.isdisjoint((one.a, one.b))],
        series=[one for one in case.series if one.part not in theirs],
        trends=[one for one in case.trends if one.part in parts and one.part not in theirs],
        expected=[one for one in case.expected if one.part in parts and one.part not in theirs],
        gaps=[one for one in case.gaps if one.part not in theirs],
        events=shown(case.events),
        earlier=shown(case.earlier),
    )
    return renamed(case, aliases, is_a_strangers_mount) if aliases else case
