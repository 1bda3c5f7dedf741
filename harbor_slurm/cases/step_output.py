"""Decides which parts of a job's output bear on how it ended, or on how one of its steps did."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from harbor_slurm.cases.output import steps
from harbor_slurm.cases.output.endings import STOPPED
from harbor_slurm.cases.output.job_errors import Hits
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.digest import Digest
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.parsers.errors.last_error import GENERAL
from harbor_slurm.signatures import library

LONG_BEFORE = 300  # seconds before the end, at which another command's own error is no reason for it


class Ending(NamedTuple):
    """The output that bears on a job's end, and the errors that the job went on from."""

    digests: list[Digest]
    by_the_script: bool  # the script itself ended the job, and no step that it launched
    earlier: list[tuple[Step, Hits]]  # the failed steps that the script went on from, each with its own errors
    survived: Hits  # the errors of other commands, after which the job ran on until it was ended


class StepOutput:
    """A job's output, sorted by the step that wrote it. `errors` returns the hits that count in some digests."""

    def __init__(self, attempt: Attempt, digests: list[Digest], errors: Callable[[Sequence[Digest]], Hits]) -> None:
        self._attempt, self.digests, self._errors = attempt, digests, errors
        self._writers = steps.writers(attempt, digests)

    def writer(self, digest: Digest) -> Step | None:
        """Returns the step that wrote this part of the output, if that is known."""
        return self._writers.get(id(digest))

    def own_errors(self, digests: Sequence[Digest]) -> Hits:
        """Returns the errors that are the program's own doing."""
        return [pair for pair in self._errors(digests) if pair[1].name in _tenants_faults()]

    def of_step(self, step: Step) -> list[Digest]:
        """Returns a step's output.

        If the job ended with this step, that includes what no other step is known to own.
        """
        own, rest = self._written_by(step), self._written_by(None)
        if not step.is_launched:
            return self._without_other_commands(rest, step)
        if steps.launched(self._attempt)[-1:] == [step] and step.outcome is not Outcome.COMPLETED:
            own += [digest for digest in rest if not self._ends_the_script(digest)]
        return self._without_other_commands(own, step)

    def of_job(self) -> Ending:
        """Returns what bears on the job's end.

        A step that the script went on from is left out, unless its error may be the machine's.
        """
        last, rest = steps.failed_step(self._attempt), self._written_by(None)
        if last and (last.is_script or any(map(self._ends_the_script, rest))):
            last = None
        over, earlier = set[str](), []
        for step in steps.launched(self._attempt):
            failed = steps.has_failed(step, self._attempt)
            if (
                (steps.is_before(step, last) or (failed and step is not last and self._has_own_errors(last)))
                if last
                else failed
            ):
                own = self.own_errors(digests := self._written_by(step))
                if own or all(hit.role == "teardown" for _, hit in self._errors(digests)):
                    over.add(step.id)
                    earlier += [(step, own)] * failed
        kept = [digest for digest in self.digests if not ((writer := self.writer(digest)) and writer.id in over)]
        if last:  # what a script says of its step's failure adds nothing
            kept = [_without_mild_errors(digest) if self._follows_a_report(digest) else digest for digest in kept]
        kept = self._without_other_commands(kept, last)
        survived = self._survived(kept) if self._attempt.outcome in STOPPED and not last else []
        gone = {id(hit) for _, hit in survived}
        kept = [
            replace(digest, hits=[hit for hit in digest.hits if id(hit) not in gone]) if gone else digest
            for digest in kept
        ]
        return Ending(kept, last is None, earlier, survived)

    def _has_own_errors(self, step: Step) -> bool:
        return bool(self.own_errors(self._written_by(step)))

    def _survived(self, digests: list[Digest]) -> Hits:
        """Returns the errors of lone programs in a job that was stopped later.

        A rank that fails can leave the others waiting until the job is stopped. A lone program cannot.
        """
        errors = self._errors(digests)
        if any(hit.role == "echo" or hit.rank is not None or hit.task is not None for _, hit in errors):
            return []
        stops = {id(digest): hit.line for digest, hit in reversed(errors) if hit.name.startswith("slurm.")}
        return [(digest, hit) for digest, hit in self.own_errors(digests) if hit.line < stops.get(id(digest), 2**62)]

    def _written_by(self, step: Step | None) -> list[Digest]:
        return [digest for digest in self.digests if self.writer(digest) is step]

    def _follows_a_report(self, digest: Digest) -> bool:
        """Whether this output comes after the launcher's report of a failed step, in the same file."""
        reported = (other.file for other in self.digests if other.exits and self.writer(other))
        return not digest.exits and digest.file in reported

    def _ends_the_script(self, digest: Digest) -> bool:
        """Whether the output after the last failed step has an error of the kind on which a program stops."""
        hits = self._errors([digest]) if self._follows_a_report(digest) else []
        return any(hit.fatal and hit.role != "teardown" and hit.name.startswith("job.") for _, hit in hits)

    def _without_other_commands(self, digests: list[Digest], last: Step | None) -> list[Digest]:
        """Leaves out the logs of the script's other commands, unless their errors are the best reason there is."""
        if not any(digest.redirected for digest in digests):
            return digests
        is_explained = bool(self.own_errors([digest for digest in digests if not digest.redirected]))
        end = (last or self._attempt).end or 0

        def is_beside_the_point(digest: Digest) -> bool:
            long_before = not (last and self.writer(digest) is last) and (digest.written or 0) < end - LONG_BEFORE
            causes = (hit.name for hit in digest.hits if hit.role == "cause")
            return (is_explained or long_before) and all(
                cause in GENERAL or cause in _tenants_faults() for cause in causes
            )

        return [digest for digest in digests if not (digest.redirected and is_beside_the_point(digest))]


@cache
def _tenants_faults() -> frozenset[str]:
    """Returns the names of the events that show a fault of the job's own."""
    faults = (
        signature
        for signature in library.as_shipped()
        if signature.owner == "tenant" and signature.role == "fault" and not signature.fallback
    )
    return frozenset(event for signature in faults for event in signature.events)


def _without_mild_errors(digest: Digest) -> Digest:
    return replace(digest, hits=[hit for hit in digest.hits if hit.fatal or hit.name not in GENERAL])
