"""Which parts of a job's output bear on how it ended, or on how one of its steps did."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from harbor_slurm.cases.output import steps
from harbor_slurm.cases.output.job_errors import Hits
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.digest import Digest
from harbor_slurm.parsers.last_error import GENERAL
from harbor_slurm.signatures import library

ENDED_FROM_OUTSIDE = ("TIMEOUT", "CANCELLED", "PREEMPTED", "DEADLINE")
LONG_BEFORE = 300  # seconds before the end, at which another command's own error is no reason for it


class Ending(NamedTuple):
    digests: list[Digest]
    by_the_script: bool  # and by no step that it launched
    earlier: list[tuple[Step, Hits]]  # the failed steps that the script went on from, each with its own errors
    survived: Hits  # the errors of other commands, after which the job ran on until it was ended


class StepOutput:
    """`errors` gives the hits that count in some digests."""

    def __init__(self, attempt: Attempt, digests: list[Digest], errors: Callable[[Sequence[Digest]], Hits]) -> None:
        self._attempt, self.digests, self._errors = attempt, digests, errors
        self._writers = steps.writers(attempt, digests)

    def writer(self, digest: Digest) -> Step | None:
        return self._writers.get(id(digest))

    def own_errors(self, digests: Sequence[Digest]) -> Hits:
        """Those that are the program's own doing."""
        return [pair for pair in self._errors(digests) if pair[1].name in _tenants_faults()]

    def of_step(self, step: Step) -> list[Digest]:
        """What no failed step's report closes is the last step's, if the job ended with that."""
        own, rest = self._written_by(step), self._written_by(None)
        if step.id in steps.SLURMS_OWN:
            return self._without_other_commands(rest, step)
        if steps.launched(self._attempt)[-1:] == [step] and step.state != "COMPLETED":
            own += [digest for digest in rest if not self._ends_the_script(digest)]
        return self._without_other_commands(own, step)

    def of_job(self) -> Ending:
        """A step that the script went on from is left out, unless its error may be the machine's."""
        last, rest = steps.failed_step(self._attempt), self._written_by(None)
        if last and (last.id == "batch" or any(map(self._ends_the_script, rest))):
            last = None
        over, earlier = set[str](), []
        for step in steps.launched(self._attempt):
            failed = steps.has_failed(step, self._attempt)
            if (
                (steps.is_before(step, last) or (failed and step is not last and self._is_its_own(last)))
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
        survived = self._survived(kept) if self._attempt.state in ENDED_FROM_OUTSIDE and not last else []
        gone = {id(hit) for _, hit in survived}
        kept = [
            replace(digest, hits=[hit for hit in digest.hits if id(hit) not in gone]) if gone else digest
            for digest in kept
        ]
        return Ending(kept, last is None, earlier, survived)

    def _is_its_own(self, step: Step) -> bool:
        return bool(self.own_errors(self._written_by(step)))

    def _survived(self, digests: list[Digest]) -> Hits:
        """A rank that fails can leave the others waiting until Slurm ends them. A lone program cannot."""
        errors = self._errors(digests)
        if any(hit.role == "echo" or hit.rank is not None or hit.task is not None for _, hit in errors):
            return []
        stops = {id(digest): hit.line for digest, hit in reversed(errors) if hit.name.startswith("slurm.")}
        return [(digest, hit) for digest, hit in self.own_errors(digests) if hit.line < stops.get(id(digest), 2**62)]

    def _written_by(self, step: Step | None) -> list[Digest]:
        return [digest for digest in self.digests if self.writer(digest) is step]

    def _follows_a_report(self, digest: Digest) -> bool:
        reported = (other.file for other in self.digests if other.exits and self.writer(other))
        return not digest.exits and digest.file in reported

    def _ends_the_script(self, digest: Digest) -> bool:
        """After its last failed step, it has an error of the kind on which a program stops."""
        hits = self._errors([digest]) if self._follows_a_report(digest) else []
        return any(hit.fatal and hit.role != "teardown" and hit.name.startswith("job.") for _, hit in hits)

    def _without_other_commands(self, digests: list[Digest], last: Step | None) -> list[Digest]:
        """A script's other commands have logs too. Their own errors count only for want of a better reason."""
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
    faults = (
        signature
        for signature in library.as_shipped()
        if signature.owner == "tenant" and signature.role == "fault" and not signature.ending
    )
    return frozenset(condition.event for signature in faults for condition in signature.conditions if condition.event)


def _without_mild_errors(digest: Digest) -> Digest:
    return replace(digest, hits=[hit for hit in digest.hits if hit.fatal or hit.name not in GENERAL])
