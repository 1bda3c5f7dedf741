"""The `rejected` field of a diagnosis: why each candidate fell, in a bounded form that is safe to show."""

from collections import defaultdict
from collections.abc import Container, Mapping

from harbor_slurm.engine import wording
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.verdict import Rejected
from harbor_slurm.model.diagnosis import Rejection, RejectionReason

MOST_REJECTIONS = 12  # a diagnosis is stored for every job


def rejections(rejected: Mapping[Candidate, Rejected], visible: Container[Candidate]) -> tuple[list[Rejection], int]:
    """Returns one entry for each signature and reason, in the order given, and the number of entries that were cut.

    A candidate that is not `visible` gets no entry, and no other entry names it.
    """
    groups: dict[tuple[str, RejectionReason], list[Candidate]] = defaultdict(list)
    for candidate, why in rejected.items():
        if candidate in visible:
            groups[candidate.signature.id, why.reason].append(candidate)
    entries = []
    for first, *others in list(groups.values())[:MOST_REJECTIONS]:
        reason, winner = rejected[first]
        by = winner.signature if winner and winner in visible else None
        entries.append(
            Rejection(
                signature=first.signature.id,
                title=first.signature.title,
                reason=reason,
                summary=wording.rejection(reason, by.title if by else None),
                by=by.id if by else None,
                node=first.node if all(other.node == first.node for other in others) else None,
                count=1 + len(others),
            )
        )
    return entries, len(groups) - len(entries)
