"""Finds the ranks that never joined a collective from the counters that PyTorch's watchdogs print, without dumps.

After a timeout every rank prints what it last enqueued and completed, but only for the default group. So nothing
follows where another group timed out, in which a rank may be waiting, or a transfer, which is counted apart.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from harbor_slurm.model.digest import Digest

_OF_A_TRANSFER = re.compile("OpType=(?:SEND|RECV|COALESCED)")


def with_absent_ranks(digests: Sequence[Digest]) -> Sequence[Digest]:
    """Returns the digests, with one more hit if some ranks never joined the collective that timed out."""
    symptoms = [(digest, hit) for digest in digests for hit in digest.hits if hit.role == "echo"]
    timeouts = [hit.fields for _, hit in symptoms if "timed_out_work" in hit.fields]
    if not timeouts or any(fields.get("group") != 0 for fields in timeouts):
        return digests
    if any(_OF_A_TRANSFER.search(hit.quote) for _, hit in symptoms) or any(map(_says_more, digests)):
        return digests
    first = min((work for fields in timeouts if isinstance(work := fields["timed_out_work"], int)), default=0)
    idle = [
        (digest, hit)
        for digest, hit in symptoms
        if hit.rank is not None and hit.fields.get("enqueued") == hit.fields.get("completed") == first - 1
    ]
    if not idle:
        return digests
    digest, hit = idle[0]
    ranks = sorted({hit.rank for _, hit in idle if hit.rank is not None})
    absent = replace(hit, name="job.rank_absent", role="cause", fields={"dump": "idle"}, count=1, ranks=ranks)
    return [replace(digest, hits=[*digest.hits, absent]) if other is digest else other for other in digests]


def _says_more(digest: Digest) -> bool:
    """Whether the digest is from flight-recorder dumps, which show every group."""
    return any(hit.ranks or hit.name == "job.collective_stuck" for hit in digest.hits)
