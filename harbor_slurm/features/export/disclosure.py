"""Cuts a pack's contents down to what its reader may see, and makes sure that no verdict changes by that."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.diagnosis.pipeline import diagnose
from harbor_slurm.diagnosis.user_views import is_the_jobs
from harbor_slurm.features.export import other_nodes
from harbor_slurm.features.export.aliases import Aliases, renamed
from harbor_slurm.features.export.neighbours import without_neighbours
from harbor_slurm.features.export.redacted_history import HistoryRedaction
from harbor_slurm.features.export.redaction import redacted
from harbor_slurm.features.export.subjects import DiagnosedCase, Subject
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.dependencies import Dependencies, relation
from harbor_slurm.model.pack import Conclusion
from harbor_slurm.model.signature import Signature
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import Refused


def withhold(store: Store, subject: Subject, signatures: Sequence[Signature], caller: Caller, redact: bool) -> None:
    """Redacts a subject in place. Raises Refused if that would change a verdict.

    Each diagnosis is made again from what is left, so its sentences hold nothing that its case does not."""
    if caller.is_admin and not redact:
        return
    aliases = Aliases(item.case for item in subject.cases)
    for item in subject.cases:
        original = Conclusion.of(item.diagnosis)
        if not caller.is_admin:
            item.case = without_neighbours(item.case, signatures)
            if item.case.peer_nodes and not caller.sees(privacy.NODES):
                item.case = _without_peer_nodes(item, signatures)
        hidden = (lambda _: True) if redact else _is_anothers_mount(store, item)
        if redact:
            item.case = redacted(item.case, aliases, signatures, kernel_lines=subject.kind != "job")
        else:
            item.case = renamed(item.case, aliases, hidden)
        if original.part and hidden(original.part):
            original = replace(original, part=aliases.location(original.part))
        item.diagnosis = diagnose(item.case, signatures)
        if Conclusion.of(item.diagnosis) != original:
            raise Refused(
                f"the verdict on {item.title} rests on something that this pack must leave out; "
                "an admin can export it with --no-redact"
            )
    if redact and subject.history:
        diagnoses = [item.diagnosis for item in subject.cases]
        subject.history = HistoryRedaction(aliases, signatures, diagnoses).history(subject.history)


def _without_peer_nodes(item: DiagnosedCase, signatures: Sequence[Signature]) -> Case:
    nodes = {part.node for part in item.case.parts if part.node} - set(item.case.peer_nodes)
    case = other_nodes.only_of(nodes, item.case, signatures)
    if case is None or case.peer_nodes:
        raise Refused(
            f"the verdict on {item.title} rests on other nodes, which Slurm's PrivateData hides; an admin can export it"
        )
    return case


def _is_anothers_mount(store: Store, item: DiagnosedCase) -> Callable[[str], bool]:
    """Returns a test of whether a part is a mount that the job did not use. A home's mount is named after its user."""
    parts = {part.id: part for part in item.case.parts}
    used = {location for location, path in Dependencies(item.case.links).paths(JOB).items() if relation(path) == "uses"}
    used |= {
        part.id
        for part in item.case.parts
        if part.kind == "mount"
        and item.attempt
        and is_the_jobs(store, item.attempt, item.diagnosis, (part.id, part.device))
    }
    return lambda location: (location not in parts or parts[location].kind in ("mount", "fs")) and location not in used
