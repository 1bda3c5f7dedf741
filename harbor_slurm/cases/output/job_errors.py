"""Decides which errors in a job's output count: not those that it outlived, nor those of which another says more."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from harbor_slurm.model.digest import Digest, Hit, Stamp
from harbor_slurm.parsers.errors.error_reasons import Reason, reason_of
from harbor_slurm.parsers.errors.last_error import ERROR, EXCEPTION, GENERAL, OWN_ERROR, RELATED, SYMPTOM
from harbor_slurm.parsers.log_patterns.patterns import OF_A_JOB, SIGNALS

Dater = Callable[[Stamp | None], float | None]
Hits = list[tuple[Digest, Hit]]
LONG_AFTER = 2400  # longer than the usual timeouts, after which the other ranks speak
LASTING = "job.nan_loss"  # the job goes on, and it is still wrong
MOST_WORDINGS = 100
_SAY_LITTLE = (Reason.PEER, Reason.UNSTATED, Reason.PASSED_ON)
SCRIPT_GOES_ON = 60  # lines after an error, in which a word of success may be the script's and not the program's


class JobErrors:
    """Sorts a job's errors into those that are `counted` as evidence and those that are only `quoted`."""

    def __init__(self, digests: Sequence[Digest], date: Dater, since: float) -> None:
        """`date` turns a line's stamp into a time. Whatever is from before `since` was an earlier attempt's."""
        self._date = date
        hits = [(digest, hit) for digest in digests for hit in digest.hits if hit.name.startswith(OF_A_JOB)]
        hits = [(digest, hit) for digest, hit in hits if (date(hit.stamp or hit.after) or since) >= since]
        finished = {id(digest): hit.line for digest, hit in hits if hit.name == "job.finished"}
        hits = [(digest, hit) for digest, hit in hits if not _precedes_success(hit, finished.get(id(digest), -1))]
        related = [(digest, hit) for digest, hit in hits if hit.name == RELATED]
        hits = [(digest, hit) for digest, hit in hits if hit.role != "context"]
        self._torn_down = any(hit.role == "teardown" or hit.name.startswith("slurm.") for _, hit in hits)
        self._has_last_cause = any(hit.role == "cause" and hit.name != ERROR and not hit.outlived for _, hit in hits)
        hits = [(digest, hit) for digest, hit in hits if self._was_not_outlived(digest, hit)]
        others = _Others(hits)
        redundant = [(digest, hit) for digest, hit in hits if hit.name in GENERAL and others.say_more(digest, hit)]
        dropped = {id(hit) for _, hit in redundant}
        redundant += self._after_the_first([(digest, hit) for digest, hit in hits if id(hit) not in dropped])
        dropped = {id(hit) for _, hit in redundant}
        self.counted: Hits = [(digest, hit) for digest, hit in hits if id(hit) not in dropped]
        # To be shown beside whatever leads.
        self.quoted: Hits = redundant + related + _other_wordings(self.counted) if self.counted else []
        self.finished = bool(finished) and not self.counted

    def _after_the_first(self, hits: Hits) -> Hits:
        """Returns the program's own errors in other files that are unlike its first.

        Counted, they would make one finding, whose count would say that the first came so often.
        """
        own = [(digest, hit) for digest, hit in hits if hit.name in (EXCEPTION, OWN_ERROR) and not hit.pattern]
        first = min(own, key=lambda pair: self._date(pair[1].stamp or pair[1].after) or 1e11, default=None)
        kind = first and first[1].fields.get("type")
        return [
            (digest, hit) for digest, hit in own if first and digest is not first[0] and hit.fields.get("type") != kind
        ]

    def _was_not_outlived(self, digest: Digest, hit: Hit) -> bool:
        """Whether an error still counts.

        Progress after it shows that it was handled, unless a dying job flushed that.
        """
        if hit.name == LASTING:
            return hit.line > digest.lines - 50
        if not hit.outlived or hit.name.startswith("slurm."):
            return True
        own, last = self._date(hit.stamp or hit.after), self._date(digest.last)
        long_before_the_end = own is not None and last is not None and last - own > LONG_AFTER
        return self._torn_down and not self._has_last_cause and not long_before_the_end


def _other_wordings(hits: Hits) -> Hits:
    """Returns differently worded lines of one error, since a finding quotes only its first and another may tell more.

    Of symptoms, only one that gives a reason can.
    """
    first: dict[tuple[str, str], tuple[Digest, Hit]] = {}
    for digest, hit in hits:
        if hit.role in ("cause", "echo") and hit.pattern and len(first) < MOST_WORDINGS:
            first.setdefault((hit.name, re.sub(r"[\da-f]", "", hit.quote)[-30:]), (digest, hit))
    counts = Counter(name for name, _ in first)
    several = [pair for (name, _), pair in first.items() if counts[name] > 1]
    return [(digest, hit) for digest, hit in several if hit.role == "cause" or reason_of(hit.quote) not in _SAY_LITTLE]


def _precedes_success(hit: Hit, finished: int) -> bool:
    """Whether the program went on from this error to say, at line `finished`, that it had finished."""
    stopped_it = hit.fatal and not hit.outlived and finished - hit.line < SCRIPT_GOES_ON
    return hit.line <= finished and hit.name != LASTING and not stopped_it


def _is_mild(general: Hit) -> bool:
    """Whether a general error may not have stopped the program. An exception in an older digest has no reason."""
    return not general.fatal and "reason" in general.fields


class _Others:
    """The errors that patterns recognised, beside which a general error may add nothing."""

    def __init__(self, hits: Hits) -> None:
        known = [(digest, hit) for digest, hit in hits if hit.name not in (*GENERAL, LASTING) or hit.pattern]
        known = [(digest, hit) for digest, hit in known if hit.name != LASTING and hit.role != "teardown"]
        self._roles = {
            "slurm" if hit.name.startswith("slurm.") else hit.role for _, hit in known if hit.name not in SIGNALS
        }
        self._any_signal = any(hit.name in SIGNALS for _, hit in known)
        self._any_fatal = any(
            hit.name in GENERAL and hit.name not in (ERROR, SYMPTOM) and not _is_mild(hit) for _, hit in hits
        )
        self._first_teardown = {id(digest): hit.line for digest, hit in reversed(hits) if hit.role == "teardown"}
        self._in_file: dict[int, list[Hit]] = {}
        for digest, hit in known:
            self._in_file.setdefault(id(digest), []).append(hit)

    def say_more(self, digest: Digest, general: Hit) -> bool:
        """Whether a recognised error makes this general one redundant."""
        if general.pattern:
            return False
        near, mild = self._in_file.get(id(digest), []), _is_mild(general)
        went_on = "went_on" in general.fields and general.fields.get("level") == "fatal"
        if went_on and any(hit.line > general.line and hit.role == "cause" for hit in near):
            return True
        if mild and (self._roles - {"echo"} or self._any_fatal):
            return True
        if teardown := self._first_teardown.get(id(digest)):  # the launcher's own prose, or the script's next command
            says_little = general.name == ERROR or general.fields.get("level") == "trouble"
            if general.fields.get("reason") == "passed_on" or (mild and says_little and general.line > teardown):
                return True
        if general.name in (ERROR, SYMPTOM):
            if "cause" in self._roles or self._any_signal:
                return True
            stands = general.name == ERROR and not mild and general.fields.get("reason") != "passed_on"
            return "echo" in self._roles and (not stands or any(_follows(general, other, 40) for other in near))
        return any(_says_more(other, general, mild) for other in near)


def _follows(general: Hit, other: Hit, within: int) -> bool:
    """Whether the general error comes soon after the other, in the same process as far as labels tell."""
    return -8 <= general.line - other.line <= within and other.rank in (general.rank, None)


def _says_more(other: Hit, own: Hit, mild: bool) -> bool:
    """Whether a recognised error says more than one that gives the program's own reason."""
    later = other.line > own.line
    if other.name.startswith("slurm.") or other.outlived:
        return False
    if other.role == "echo":
        return mild and ("went_on" in own.fields if later else own.line - other.line <= 12)
    if other.name in SIGNALS and later:
        return mild and (other.name == "job.killed" or other.line - own.line > 10)
    return _follows(own, other, 200) or (later and "went_on" in own.fields and other.rank == own.rank)
