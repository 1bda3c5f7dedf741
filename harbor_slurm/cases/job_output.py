"""Adds what a job, or one of its steps, printed to its case."""

from collections.abc import Sequence

from msgspec.structs import replace

from harbor_slurm.cases.output.endings import CANNOT_OPEN, how_it_ended
from harbor_slurm.cases.output.hidden_failures import ends_in_an_error
from harbor_slurm.cases.output.host_resolver import short
from harbor_slurm.cases.output.job_text import JobText
from harbor_slurm.cases.output.steps import failed_step
from harbor_slurm.cases.step_output import StepOutput
from harbor_slurm.cases.stored_output import LATEST as LATEST
from harbor_slurm.cases.stored_output import SLACK, UNREAD, stored_output
from harbor_slurm.model.attempt import SCRIPT_STEP, Attempt, Step
from harbor_slurm.model.bundle import JobOutput
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.digest import Digest, Output, Stamp
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.records import Event, Gap, Scalar
from harbor_slurm.parsers.text import stamps
from harbor_slurm.store.store import Store

MOST_DOUBTS = 5


class OutputEvidence:
    """A job's output as evidence. `more` is further output that the person who asks has given, as with `--log`."""

    def __init__(
        self, store: Store, attempt: Attempt, step: Step | None, now: float, more: Output | None = None
    ) -> None:
        self._attempt, self._step = attempt, step
        self._read = stored_output(store, attempt) if attempt.start and (attempt.finished or step) else None
        stored = self._read.output if self._read else Output()
        # A file that is given stands in for what a node read of it, unless the node told its steps apart.
        given = {digest.file for digest in more.digests} if more else set()
        split = {digest.file for digest in stored.digests if digest.exits and not digest.doubt}
        kept = [digest for digest in stored.digests if digest.file not in given - split]
        self._more = [digest for digest in more.digests if digest.file not in split] if more else []
        self._doubtful, sure = (
            [digest for digest in kept if digest.doubt],
            [digest for digest in kept if not digest.doubt],
        )
        is_read = self._read and (attempt.finished or self._read.time + SLACK >= ((step and step.end) or now))
        self._gaps = (stored.gaps if is_read or more else [_unread(attempt)]) + (more.gaps if more else [])
        self._unwritable, self._end = stored.unwritable, (step or attempt).end or attempt.end or int(now)
        self._zone = _zone(self._read, sure + self._more, attempt)
        self.steps = StepOutput(attempt, sure, lambda digests: self._text(digests).hits)

    def add_ending(self, case: Case) -> None:
        """Marks a completed job as failed if its output ends in an error.

        A script that goes on after its program has failed exits with 0, so the scheduler sees nothing wrong.
        """
        if case.failed or (case.outcome is not Outcome.COMPLETED and not self._more):
            return
        digests = (self.steps.of_step(self._step) if self._step else self.steps.digests) + self._more
        for digest in (digest for digest in digests if any(hit.role != "context" for hit in digest.hits)):
            counts = not digest.redirected or (not digest.conditional and self.steps.own_errors([digest]))
            if counts and ends_in_an_error(digest, self._text([digest]).hits, digests):
                case.events.append(Event(JOB, "slurm.output_in_error", self._end, {"state": case.ended_as.lower()}))
                case.failed = True
                return

    def add_gaps(self, case: Case) -> None:
        """For a job that seems to have gone well, notes output that is still unread or may be another job's."""
        if self._attempt.finished and not self._read:
            case.gaps.append(Gap(JOB, "output", self._attempt.start or 0, self._end, UNREAD))
        self._add_doubts(case)

    def add_to(self, case: Case) -> None:
        """For a job that failed, adds the errors in its output to the case."""
        attempt, run = self._attempt, self._step or self._attempt
        case.gaps += [Gap(JOB, "output", run.start or 0, self._end, reason) for reason in self._gaps]
        failed = self._step or failed_step(attempt) or attempt
        if failed.signal == CANNOT_OPEN and (trouble := self._unwritable):
            fields: dict[str, Scalar] = {"path": trouble.path, "why": trouble.why, "own": int(trouble.own)}
            case.events.append(Event(JOB, "job.output_not_created", failed.start or self._end, fields, basis="job"))
        by_short_name = {short(node): node for node in attempt.nodes}

        def node_of(host: str | None) -> str | None:
            """Returns the node for a host that the output names. The job is believed only about its own nodes."""
            return run.nodes[0] if len(run.nodes) == 1 else by_short_name.get(host or "")

        ports = {
            (part.node, str(part.device)): part.id.partition("/")[2]
            for part in case.parts
            if part.node and part.kind == "nic"
        }
        text = self._text((self.steps.of_step(self._step) if self._step else self._add_steps(case)) + self._more)
        text.add_to(case, node_of, ports)
        case.gaps += text.gaps()
        self._add_doubts(case)

    def _add_steps(self, case: Case) -> list[Digest]:
        """Adds the failures that the job went on from, and returns the output that bears on its end."""
        attempt, ending = self._attempt, self.steps.of_job()
        has_a_script = any(step.is_script for step in attempt.steps)
        if case.job and ending.by_the_script and has_a_script and attempt.outcome is Outcome.FAILED:
            case.job.failed_step = SCRIPT_STEP
        for step, errors in ending.earlier[:1]:
            event = Event(JOB, "job.earlier_step_failed", step.end or self._end, basis="job")
            for digest, hit in errors[:1]:
                event.quote, event.file, event.line = hit.quote, digest.file, hit.line
            event.fields = {"step": attempt.id_of(step), "how": how_it_ended(step)}
            event.fields["error"] = f": {event.quote}" if event.quote else ""
            event.fields["more"] = f" (as did {len(ending.earlier) - 1} more)" if ending.earlier[1:] else ""
            case.events.append(event)
        for digest, hit in ending.survived[:1] if not ending.earlier else ():
            event = self._text([digest]).event(digest, hit, JOB)
            case.events.append(replace(event, name="job.earlier_error", fields={"error": hit.quote}, context=[]))
        return ending.digests

    def _text(self, digests: Sequence[Digest]) -> JobText:
        def date(stamp: Stamp | None) -> float | None:
            if stamp and stamp.offset is not None:
                return stamps.resolve(stamp, self._end, zone=0)
            time = stamps.resolve(stamp, self._end)
            return None if time is None or self._zone is None else time - self._zone

        since = ((self._step or self._attempt).start or 0) - SLACK
        return JobText(digests, date, self._end, self._end, since=since)

    def _add_doubts(self, case: Case) -> None:
        """Quotes, in a gap, the last error of each file that may be another job's."""
        for digest in self._doubtful[:MOST_DOUBTS]:
            text = self._text([digest])
            for _, hit in [pair for pair in text.hits if pair[1].role != "teardown"][-1:]:
                reason = f"{digest.file} was not counted: {digest.doubt}. It says: {hit.quote}"
                case.gaps.append(Gap(JOB, "output", 0, 0, reason))


def _unread(attempt: Attempt) -> str:
    return UNREAD if attempt.finished else f"{UNREAD} yet; `--log FILE` reads a file now"


def _zone(read: JobOutput | None, digests: Sequence[Digest], attempt: Attempt) -> int | None:
    """Returns the UTC offset of the job's timestamps, or None if it cannot be told.

    A job logs in the node's zone, or from a container in UTC. The one that puts its last line within its run is taken.
    """
    start, end = attempt.start or 0, attempt.end or 1e10
    undated = (digest.last for digest in digests if digest.last and digest.last.offset is None)
    last = max((stamps.resolve(stamp, attempt.end or start) or 0 for stamp in undated), default=0)
    zones = (read.utc_offset if read else 0, 0)
    return next((zone for zone in zones if not last or start - SLACK <= last - zone <= end + LATEST), None)
