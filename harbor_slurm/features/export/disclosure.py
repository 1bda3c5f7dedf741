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
    aliases = Aliases(one.case for one in subject.cases)
    for one in subject.cases:
        due = Conclusion.of(one.diagnosis)
        if not caller.is_admin:
            one.case = without_neighbours(one.case, signatures)
            if one.case.peer_nodes and not caller.sees(privacy.NODES):
                one.case = _without_witnesses(one, signatures)
        hidden = (lambda _: True) if redact else _strangers_mounts(store, one)
        if redact:
            one.case = redacted(one.case, aliases, signatures, kernel_lines=subject.kind != "job")
        else:
            one.case = renamed(one.case, aliases, hidden)
        if due.part and hidden(due.part):
            due = replace(due, part=aliases.place(due.part))
        one.diagnosis = diagnose(one.case, signatures)
        if Conclusion.of(one.diagnosis) != due:
            raise Refused(
                f"the verdict on {one.title} rests on something that this pack must leave out; "
                "an admin can export it with --no-redact"
            )
    if redact and subject.chronicle:
        diagnoses = [one.diagnosis for one in subject.cases]
        subject.chronicle = HistoryRedaction(aliases, signatures, diagnoses).chronicle(subject.chronicle)


def _without_witnesses(one: Judged, signatures: Sequence[Signature]) -> Case:
    nodes = {part.node for part in one.case.parts if part.node} - set(one.case.peer_nodes)
    case = other_nodes.only_of(nodes, one.case, signatures)
    if case is None or case.peer_nodes:
        raise Refused(
            f"the verdict on {one.title} rests on other nodes, which Slurm's PrivateData hides; an admin can export it"
        )
    return case


def _strangers_mounts(store: Store, one: Judged) -> Callable[[str], bool]:
    """Tells of a part whether it is one. An automounted home is named after its user."""
    parts = {part.id: part for part in one.case.parts}
    used = {place for place, path in Dependencies(one.case.links).paths(JOB).items() if relation(path) == "uses"}
    used |= {
        part.id
        for part in one.case.parts
        if part.kind == "mount"
        and one.attempt
        and is_the_jobs(store, one.attempt, one.diagnosis, (part.id, part.device))
    }
    return lambda place: (place not in parts or parts[place].kind in ("mount", "fs")) and place not in used
