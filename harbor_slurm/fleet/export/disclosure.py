"""Cuts a pack's contents down to what its reader may see, and makes sure that no verdict changes by that."""

from collections.abc import Sequence

from msgspec.structs import replace

from harbor_slurm.diagnosis.engine import diagnose
from harbor_slurm.diagnosis.signature import Signature
from harbor_slurm.errors import Refused
from harbor_slurm.explain.pack import Conclusion
from harbor_slurm.fleet.export.aliases import Aliases
from harbor_slurm.fleet.export.neighbours import without_neighbours
from harbor_slurm.fleet.export.redacted_chronicle import ChronicleRedaction
from harbor_slurm.fleet.export.redaction import redacted
from harbor_slurm.fleet.export.subjects import Subject


def withhold(subject: Subject, signatures: Sequence[Signature], to_an_admin: bool, redact: bool) -> None:
    """Each diagnosis is made again from what is left, so its sentences hold nothing that its case does not."""
    if to_an_admin and not redact:
        return
    aliases = Aliases(one.case for one in subject.cases)
    for one in subject.cases:
        due = Conclusion.of(one.diagnosis)
        if not to_an_admin:
            one.case = without_neighbours(one.case, one.diagnosis, None if redact else aliases, signatures)
        if redact:
            one.case, due = (
                redacted(one.case, aliases, signatures),
                replace(due, part=due.part and aliases.place(due.part)),
            )
        one.diagnosis = diagnose(one.case, signatures)
        if Conclusion.of(one.diagnosis) != due:
            raise Refused(
                f"the verdict on {one.title} rests on something that this pack must leave out; "
                "an admin can export it without --redact"
            )
    if redact and subject.chronicle:
        diagnoses = [one.diagnosis for one in subject.cases]
        subject.chronicle = ChronicleRedaction(aliases, signatures, diagnoses).chronicle(subject.chronicle)
