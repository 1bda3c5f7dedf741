"""Cuts a pack's contents down to what its reader may see, and makes sure that no verdict changes by that."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.diagnosis.user_views import is_the_jobs
from harbor_slurm.engine.diagnose import diagnose
from harbor_slurm.features.export import other_nodes
from harbor_slurm.features.export.aliases import Aliases, renamed
from harbor_slurm.features.export.neighbours import without_neighbours
from harbor_slurm.features.export.redacted_history import HistoryRedaction
from harbor_slurm.features.export.redaction import redacted
from harbor_slurm.features.export.subjects import Judged, Subject
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.dependencies import Dependencies, relation
from harbor_slurm.model.pack import Conclusion
from harbor_slurm.model.signature import Signature
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import Refused


def withhold(store: Store, subject: Subject, signatures: Sequence[Signature], caller: Caller, redact: bool) -> None:
    """Each diagnosis is made again from what is left, so its sentences hold nothing that its case does not."""
    if caller.is_admin and not redact:
        return
    aliases = Aliases(judged.case for judged in subject.cases)
    for judged in subject.cases:
        due = Conclusion.of(judged.diagnosis)
        if not caller.is_admin:
            judged.case = without_neighbours(judged.case, signatures)
            if judged.case.peer_nodes and not caller.sees(privacy.NODES):
                judged.case = _without_witnesses(judged, signatures)
        hidden = (lambda _: True) if redact else _strangers_mounts(store, judged)
        if redact:
            judged.case = redacted(judged.case, aliases, signatures, kernel_lines=subject.kind != "job")
        else:
            judged.case = renamed(judged.case, aliases, hidden)
        if due.part and hidden(due.part):
            due = replace(due, part=aliases.place(due.part))
        judged.diagnosis = diagnose(judged.case, signatures)
        if Conclusion.of(judged.diagnosis) != due:
            raise Refused(
                f"the verdict on {judged.title} rests on something that this pack must leave out; "
                "an admin can export it with --no-redact"
            )
    if redact and subject.chronicle:
        diagnoses = [judged.diagnosis for judged in subject.cases]
        subject.chronicle = HistoryRedaction(aliases, signatures, diagnoses).chronicle(subject.chronicle)


def _without_witnesses(judged: Judged, signatures: Sequence[Signature]) -> Case:
    nodes = {part.node for part in judged.case.parts if part.node} - set(judged.case.peer_nodes)
    case = other_nodes.only_of(nodes, judged.case, signatures)
    if case is None or case.peer_nodes:
        raise Refused(
            f"the verdict on {judged.title} rests on other nodes, which Slurm's PrivateData hides; "
            "an admin can export it"
        )
    return case


def _strangers_mounts(store: Store, judged: Judged) -> Callable[[str], bool]:
    """Tells of a part whether it is one. An automounted home is named after its user."""
    parts = {part.id: part for part in judged.case.parts}
    used = {place for place, path in Dependencies(judged.case.links).paths(JOB).items() if relation(path) == "uses"}
    used |= {
        part.id
        for part in judged.case.parts
        if part.kind == "mount"
        and judged.attempt
        and is_the_jobs(store, judged.attempt, judged.diagnosis, (part.id, part.device))
    }
    return lambda place: (place not in parts or parts[place].kind in ("mount", "fs")) and place not in used
