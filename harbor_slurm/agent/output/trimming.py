"""Cuts what was read of a job's output down to what a node sends, and takes secrets out of it."""

from collections import defaultdict
from collections.abc import Sequence

from harbor_slurm.model.digest import Digest, Hit, Output
from harbor_slurm.parsers.errors.last_error import RELATED
from harbor_slurm.parsers.logs import rank_lines
from harbor_slurm.parsers.numbers import whole
from harbor_slurm.parsers.redaction.secrets import scrub

FIRST_HITS, LAST_HITS, MOST_RANK_LINES = 20, 5, 1200
MOST_TAILS = 3


def trimmed(output: Output) -> Output:
    """Returns the output cut down and without secrets. It is the last step in the owner's process."""
    _trim(output.digests)
    return scrub(output)


def _trim(digests: Sequence[Digest]) -> None:
    """Keeps the first and the last hits of each kind, and only counts the rest."""
    for digest in digests:
        by_name: dict[str, list[Hit]] = defaultdict(list)
        for hit in digest.hits:
            by_name[hit.name].append(hit)
        digest.hits = by_name.pop(rank_lines.EVENT, [])
        for name, hits in by_name.items():
            counted = sum(hit.count for hit in hits[FIRST_HITS:-LAST_HITS])
            hits[0].count += counted
            digest.hits += hits[:FIRST_HITS] + hits[FIRST_HITS:][-LAST_HITS:]
            if counted and hits[0].role == "cause":
                digest.gaps.append(f"{counted:,} further {name} lines were only counted")
    error_hits = [hit for digest in digests for hit in digest.hits if hit.name != rank_lines.EVENT]
    ranks = {rank for hit in error_hits for rank in (hit.rank, *hit.ranks)} - {None}
    tasks, peers = {hit.task for hit in error_hits} - {None}, {hit.fields.get("peer") for hit in error_hits} - {None}

    def is_needed(line: Hit) -> bool:
        own = {line.rank, whole(line.fields.get("comm_rank"))}
        return bool(own & ranks) or line.task in tasks or line.fields.get("address") in peers

    for digest in digests:
        lines = sorted((hit for hit in digest.hits if hit.name == rank_lines.EVENT), key=is_needed, reverse=True)
        digest.hits = [hit for hit in digest.hits if hit.name != rank_lines.EVENT] + lines[:MOST_RANK_LINES]
        digest.hits.sort(key=lambda hit: hit.line)
        for hit in digest.hits:
            hit.quote = hit.quote if hit.role != "context" or hit.name == RELATED else ""
        if digest.redirected and not digest.step:  # it may be any command's, and holds nothing that is known to matter
            digest.tail = []
    for digest in [digest for digest in digests if digest.redirected][MOST_TAILS:]:
        digest.tail = []
