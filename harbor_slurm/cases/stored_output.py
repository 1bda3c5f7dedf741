"""What a job's nodes read of its output, put together, with a doubt on whatever may be another job's."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from harbor_slurm.cases.node_windows import stays_on
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.bundle import JobOutput
from harbor_slurm.model.digest import Digest, Output, Stamp, numbers_in
from harbor_slurm.parsers.secrets import scrub
from harbor_slurm.store.store import Store

UNREAD = "no node has read it"
SLACK, LATEST = 15, 900
READ_WITHIN = 5  # seconds after a job's end, as a rule
MOST_RIVALS, MOST_GAPS = 50, 20


class _Reading(NamedTuple):
    node: str
    clock_offset: float
    read: JobOutput


def stored_output(store: Store, attempt: Attempt) -> JobOutput | None:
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
            digest = digest if digest.key or digest.world else scrub(digest)  # an earlier release removed less
            by_content[_content(digest)].append((reading, digest))
    for (reading, digest), *others in by_content.values():
        host = reading.node if digest.written_here and not any(other.written_here for _, other in others) else None
        output.digests.append(_placed(digest, host, reading.clock_offset))
    _add_doubts(store, attempt, output.digests)
    return replace(readings[0].read, output=output)


def _readings(store: Store, attempt: Attempt) -> list[_Reading]:
    """The fullest and nearest first. A requeue keeps the id, so each goes to the attempt that ended just before it."""
    start, end, nodes = attempt.start or 0, _end_of(attempt), set(attempt.nodes)
    if not (stored := [(node, read) for node, read in store.evidence.outputs(attempt.job_id) if node in nodes]):
        return []
    later = [other.end for other in store.attempts.with_job_id(attempt.job_id) if other.end and other.end > end]
    offsets = {node: offset for node, _, offset, _ in stays_on(store, attempt, {node for node, _ in stored})}
    readings = []
    for node, read in stored:
        at, is_interim = read.time - offsets[node], read.output.interim
        is_its = start <= at <= end if is_interim else max(start, end - SLACK) <= at <= end + LATEST
        if is_its and (is_interim or all(abs(at - end) <= abs(at - other) for other in later)):
            readings.append(
                (is_interim, not read.output.digests, abs(at - end), node, _Reading(node, offsets[node], read))
            )
    return [entry[-1] for entry in sorted(readings, key=lambda entry: entry[:-1])]


def _end_of(attempt: Attempt) -> int:
    return attempt.end if attempt.finished and attempt.end else 10**10


def _content(digest: Digest) -> tuple[object, ...]:
    """Several nodes may read one shared file, or each a file of the same name on its own disk."""
    return digest.file, digest.key, digest.span, digest.world, *(hit.quote for hit in digest.hits[-3:])


def _placed(digest: Digest, host: str | None, clock_offset: float) -> Digest:
    """A task's own file tells where its lines were printed, and by when."""
    if not (digest.redirected and digest.written):
        return digest
    written = max(digest.written - clock_offset, 0)
    by_then = Stamp(min(written + 1, 9e9), "date", 0)
    hits = [replace(hit, host=hit.host or host, after=hit.after or by_then) for hit in digest.hits]
    return replace(digest, hits=hits, written=written)


def _add_doubts(store: Store, attempt: Attempt, digests: list[Digest]) -> None:
    @cache
    def rivals() -> list[Attempt]:
        """The owner's other jobs that ran meanwhile."""
        start, end = attempt.start or 0, _end_of(attempt) + READ_WITHIN
        others = (stored.attempt for stored in store.attempts.between(start, end, attempt.owner, MOST_RIVALS))
        others = (other for other in others if other.job_id != attempt.job_id and other.start and other.start <= end)
        return [other for other in others if other.end != start or other.start == start]

    @cache
    def of_rivals() -> dict[int, Attempt]:
        outputs = ((attempt, reading.read.output) for attempt in rivals() for reading in _readings(store, attempt))
        return {
            it.key: attempt for attempt, output in outputs for it in output.digests if it.key and not it.written_here
        }

    hung = any(hit.name == "job.collective_timeout" for digest in digests if not digest.world for hit in digest.hits)
    for at, digest in enumerate(digests):
        if digest.doubt or _is_named_for(attempt, digest.file) or all(hit.role == "context" for hit in digest.hits):
            continue
        doubt = ""
        if digest.world:
            doubt = _doubt_of_dumps(attempt, digest, [] if hung else rivals())
        elif digest.guessed and (near := _near(digest, attempt, rivals())):
            doubt = f"the script has only a part of its name, and job {near[0].id} ran meanwhile"
        elif sharer := of_rivals().get(digest.key) or _sibling(attempt, digest, rivals()):
            doubt = f"job {sharer.id} wrote to the same file meanwhile"
        digests[at] = replace(digest, doubt=doubt)


def _is_named_for(attempt: Attempt, path: str) -> bool:
    """An array's own id is also that of one of its tasks."""
    numbers = numbers_in(path, attempt.workdir)
    return set(re.split("[_+]", attempt.id)) <= numbers or attempt.job_id in numbers - {attempt.family}


def _sibling(attempt: Attempt, digest: Digest, rivals: list[Attempt]) -> Attempt | None:
    """An array's tasks share their stdout unless its name tells them apart. One that still runs has not been read."""
    task = attempt.id.partition("_")[2]
    if not task or digest.redirected or {task, attempt.job_id} & numbers_in(digest.file, attempt.workdir):
        return None
    return next((rival for rival in rivals if rival.family == attempt.family), None)


def _near(digest: Digest, attempt: Attempt, rivals: list[Attempt]) -> list[Attempt]:
    """Those that are as likely to write where it lies."""
    is_outside = not digest.file.startswith(f"{attempt.workdir}/")
    return [rival for rival in rivals if is_outside or not rival.workdir or digest.file.startswith(f"{rival.workdir}/")]


def _doubt_of_dumps(attempt: Attempt, digest: Digest, rivals: list[Attempt]) -> str:
    """PyTorch's default name for a dump tells no job. NCCL takes one GPU for each rank."""

    def fits(job: Attempt) -> bool:
        return digest.world == job.gpus if job.gpus else digest.world <= job.cpus

    if not fits(attempt):
        had = f"{attempt.gpus} GPU(s)" if attempt.gpus else f"{attempt.cpus} CPU(s)"
        return f"these flight-recorder dumps are of {digest.world} ranks, and the job had {had}"
    rival = next(filter(fits, _near(digest, attempt, rivals)), None)
    return f"these flight-recorder dumps fit job {rival.id} as well" if rival else ""
