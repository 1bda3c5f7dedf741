"""Finds a job that counts as completed but ended in an error, which its script then passed over."""

from collections.abc import Sequence

from harbor_slurm.cases.output.job_errors import Hits
from harbor_slurm.model.digest import Digest, Hit
from harbor_slurm.parsers.errors.last_error import RELATED
from harbor_slurm.parsers.log_patterns.positions import WENT_ON
from harbor_slurm.parsers.text import error_lines
from harbor_slurm.parsers.text.error_lines import Kind, Level

FLUSHED_WITHIN = 2.0  # seconds after its error, in which a dying program writes what it had buffered
CLOSING_WORDS = 3  # lines


def ends_in_an_error(digest: Digest, errors: Hits, every: Sequence[Digest]) -> bool:
    """Whether the last thing that this file shows is an error. `errors` are the hits that count in it.

    The job's stdout, among `every` digest, may show that it worked on after the end of its stderr.
    """
    delays = [
        other.written - digest.written
        for other in every
        if other.written and digest.written and not other.redirected and _shows_work(other)
    ]
    delay = max(delays, default=0)
    last = [hit for _, hit in errors if _is_the_end(digest, hit) and not (delay > 0 and "caught" in hit.fields)]
    return bool(last) and delay <= FLUSHED_WITHIN


def _shows_work(digest: Digest) -> bool:
    return sum(error_lines.kind_of(line) is Kind.PROGRESS for line in digest.tail) >= WENT_ON


def _is_the_end(digest: Digest, hit: Hit) -> bool:
    """Whether nothing of the program's follows this error.

    A kill does not count: a script that stops a helper of its own makes the shell say `Killed`, and a launcher
    `Terminated`.
    """
    if hit.outlived or hit.name == "job.killed" or digest.world:
        return False
    if hit.role == "teardown":
        error = error_lines.error_in(hit.quote)
        return bool(error and error.level >= Level.EXCEPTION)
    if hit.fatal or any(other.name == RELATED and other.fatal and other.line > hit.line for other in digest.hits):
        return True
    is_an_error = hit.fields.get("level") == "error" or (bool(hit.pattern) and hit.role == "cause")
    after = digest.lines - hit.line
    closing = digest.tail[max(len(digest.tail) - after, 0) :] if after else []
    return is_an_error and len(closing) == after <= CLOSING_WORDS and all(map(_is_the_scripts, closing))


def _is_the_scripts(line: str) -> bool:
    """Whether the line may be the script's closing words."""
    return error_lines.went_well(line) or error_lines.kind_of(line) is Kind.NEUTRAL
