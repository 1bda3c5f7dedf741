"""Puts together what a job's nodes read of its output, and casts doubt on whatever may be another job's."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from harbor_slurm.cases.node_windows import allocations_on
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.bundle import JobOutput
from harbor_slurm.model.digest import Digest, Output, Stamp, numbers_in
from harbor_slurm.parsers.redaction.secrets import scrub
from harbor_slurm.store.store import Store

UNREAD = "no node has read it"
SLACK, LATEST = 15, 900
READ_WITHIN = 5  # seconds after a job's end, as a rule
MOST_CONCURRENT, MOST_GAPS = 50, 20


class _Reading(NamedTuple):
    node: str
    clock_offset: float
    read: JobOutput


def stored_output(store: Store, attempt: Attempt) -> JobOutput | None:
    """Returns the attempt's output, or None if no node has read it."""
    if not (every := _readings(store, attempt)):
        return None
    whole = [reading for reading in every if not reading.read.output.partial][:1]
    readings = whole + list({reading.node: reading for reading in every[::-1] if reading.read.output.partial}.values())
    first = readings[0].read.output
    output = Output(
        gaps=[UNREAD] * (first.partial or (first.interim and attempt.finished)), unwritable=first.unwritable
    )
    output.gaps += list(dict.fromkeys(gap for reading in readings for gap in reading.read.output.gaps))[:MOST_GAPS]
    by_content = defaultdict(list)
    for reading in readings:
        for digest in reading.read.output.digests:
            digest = (
                digest if digest.key or digest.world else scrub(digest)
            )  # in older digests, fewer secrets were removed
            by_content[_content(digest)].append((reading, digest))
    for (reading, digest), *others in by_content.values():
        host = reading.node if digest.written_here and not any(other.written_here for _, other in others) else None
        output.digests.append(_with_origin(digest, host, reading.clock_offset))
    _add_doubts(store, attempt, output.digests)
    return replace(readings[0].read, output=output)


def _readings(store: Store, attempt: Attempt) -> list[_Reading]:
    """Returns each node's reading of the output, the fullest and the nearest to the end first.

    A requeue keeps the job's id, so each reading goes to the attempt that ended just before it.
    """
    start, end, nodes = attempt.start or 0, _end_of(attempt), set(attempt.nodes)
    if not (stored := [(node, read) for node, read in store.evidence.outputs(attempt.job_id) if node in nodes]):
        return []
    later = [other.end for other in store.attempts.with_job_id(attempt.job_id) if other.end and other.end > end]
    offsets = {node: offset for node, _, offset, _ in allocations_on(store, attempt, {node for node, _ in stored})}
    readings = []
    for node, read in stored:
        at, is_interim = read.time - offsets[node], read.output.interim
        is_in_time = start <= at <= end if is_interim else max(start, end - SLACK) <= at <= end + LATEST
        if is_in_time and (is_interim or all(abs(at - end) <= abs(at - other) for other in later)):
            readings.append(
                (is_interim, not read.output.digests, abs(at - end), node, _Reading(node, offsets[node], read))
            )
    return [entry[-1] for entry in sorted(readings, key=lambda entry: entry[:-1])]


def _end_of(attempt: Attempt) -> int:
    return attempt.end if attempt.finished and attempt.end else 10**10


def _content(digest: Digest) -> tuple[object, ...]:
    """Returns a key that is equal for digests of one shared file, but not for local files of the same name."""
    return digest.file, digest.key, digest.span, digest.world, *(hit.quote for hit in digest.hits[-3:])


def _with_origin(digest: Digest, host: str | None, clock_offset: float) -> Digest:
    """Gives the hits in a task's own file the host that wrote it, and the time of its last write."""
    if not (digest.redirected and digest.written):
        return digest
    written = max(digest.written - clock_offset, 0)
    by_then = Stamp(min(written + 1, 9e9), "date", 0)
    hits = [replace(hit, host=hit.host or host, after=hit.after or by_then) for hit in digest.hits]
    return replace(digest, hits=hits, written=written)


def _add_doubts(store: Store, attempt: Attempt, digests: list[Digest]) -> None:
    @cache
    def concurrent() -> list[Attempt]:
        """Returns the owner's other jobs that ran meanwhile."""
        start, end = attempt.start or 0, _end_of(attempt) + READ_WITHIN
        others = (stored.attempt for stored in store.attempts.between(start, end, attempt.owner, MOST_CONCURRENT))
        others = (other for other in others if other.job_id != attempt.job_id and other.start and other.start <= end)
        return [other for other in others if other.end != start or other.start == start]

    @cache
    def by_file_key() -> dict[int, Attempt]:
        outputs = ((attempt, reading.read.output) for attempt in concurrent() for reading in _readings(store, attempt))
        return {
            digest.key: attempt
            for attempt, output in outputs
            for digest in output.digests
            if digest.key and not digest.written_here
        }

    hung = any(hit.name == "job.collective_timeout" for digest in digests if not digest.world for hit in digest.hits)
    for at, digest in enumerate(digests):
        if digest.doubt or _is_named_for(attempt, digest.file) or all(hit.role == "context" for hit in digest.hits):
            continue
        doubt = ""
        if digest.world:
            doubt = _doubt_of_dumps(attempt, digest, [] if hung else concurrent())
        elif digest.guessed and (near := _near(digest, attempt, concurrent())):
            doubt = f"the script has only a part of its name, and job {near[0].id} ran meanwhile"
        elif sharer := by_file_key().get(digest.key) or _sibling(attempt, digest, concurrent()):
            doubt = f"job {sharer.id} wrote to the same file meanwhile"
        digests[at] = replace(digest, doubt=doubt)


def _is_named_for(attempt: Attempt, path: str) -> bool:
    """Whether the path holds the job's id. An array's own id is not enough, though one task has it too."""
    numbers = numbers_in(path, attempt.workdir)
    id_parts = {attempt.family, attempt.task, attempt.component} - {""}
    return id_parts <= numbers or attempt.job_id in numbers - {attempt.family}


def _sibling(attempt: Attempt, digest: Digest, concurrent: list[Attempt]) -> Attempt | None:
    """Returns another task of the same array that may have written to this file.

    Tasks share their stdout unless its name tells them apart, and one that still runs has not been read.
    """
    task = attempt.task
    if not task or digest.redirected or {task, attempt.job_id} & numbers_in(digest.file, attempt.workdir):
        return None
    return next((other for other in concurrent if other.family == attempt.family), None)


def _near(digest: Digest, attempt: Attempt, concurrent: list[Attempt]) -> list[Attempt]:
    """Returns those of the other jobs that are as likely to write where this file lies."""
    is_elsewhere = not digest.file.startswith(f"{attempt.workdir}/")
    return [
        other
        for other in concurrent
        if is_elsewhere or not other.workdir or digest.file.startswith(f"{other.workdir}/")
    ]


def _doubt_of_dumps(attempt: Attempt, digest: Digest, concurrent: list[Attempt]) -> str:
    """Returns why flight-recorder dumps may be another job's, or an empty text.

    PyTorch's default name for a dump names no job. NCCL takes one GPU for each rank.
    """

    def fits(job: Attempt) -> bool:
        return digest.world == job.gpus if job.gpus else digest.world <= job.cpus

    if not fits(attempt):
        had = f"{attempt.gpus} GPU(s)" if attempt.gpus else f"{attempt.cpus} CPU(s)"
        return f"these flight-recorder dumps are of {digest.world} ranks, and the job had {had}"
    other = next(filter(fits, _near(digest, attempt, concurrent)), None)
    return f"these flight-recorder dumps fit job {other.id} as well" if other else ""
