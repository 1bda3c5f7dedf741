"""Which of the errors in a job's output count: not those that it outlived, nor those of which another says more."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from harbor_slurm.model.digest import Digest, Hit, Stamp
from harbor_slurm.parsers.error_reasons import Reason, reason_of
from harbor_slurm.parsers.last_error import ECHO, ERROR, EXCEPTION, GENERAL, OWN_ERROR, RELATED
from harbor_slurm.parsers.patterns import OF_A_JOB, SIGNALS

Dater = Callable[[Stamp | None], float | None]
Hits = list[tuple[Digest, Hit]]
LONG_AFTER = 2400  # longer than the usual timeouts, after which the other ranks speak
LASTING = "job.nan_loss"  # the job goes on, and it is still wrong
MOST_WORDINGS = 100
_SAY_LITTLE = (Reason.PEER, Reason.UNSTATED, Reason.PASSED_ON)
SCRIPT_GOES_ON = 60  # lines after an error, in which a word of success may be the script's and not the program's


class JobErrors:
    def __init__(self, digests: Sequence[Digest], date: Dater, since: float) -> None:
        """What is from before `since` was an earlier attempt's."""
        self._date = date
        hits = [(d, hit) for d in digests for hit in d.hits if hit.name.startswith(OF_A_JOB)]
        hits = [(d, hit) for d, hit in hits if (date(hit.stamp or hit.after) or since) >= since]
        finished = {id(d): hit.line for d, hit in hits if hit.name == "job.finished"}
        hits = [(d, hit) for d, hit in hits if not _is_behind_it(hit, finished.get(id(d), -1))]
        related = [(d, hit) for d, hit in hits if hit.name == RELATED]
        hits = [(d, hit) for d, hit in hits if hit.role != "context"]
        self._torn_down = any(hit.role == "teardown" or hit.name.startswith("slurm.") for _, hit in hits)
        self._has_last_cause = any(hit.role == "cause" and hit.name != ERROR and not hit.outlived for _, hit in hits)
        hits = [(d, hit) for d, hit in hits if self._was_not_outlived(d, hit)]
        others = _Others(hits)
        unsaid = [(d, hit) for d, hit in hits if hit.name in GENERAL and others.say_more(d, hit)]
        dropped = {id(hit) for _, hit in unsaid}
        unsaid += self._after_the_first([(d, hit) for d, hit in hits if id(hit) not in dropped])
        dropped = {id(hit) for _, hit in unsaid}
        self.counted: Hits = [(d, hit) for d, hit in hits if id(hit) not in dropped]
        # To be shown beside whatever leads.
        self.quoted: Hits = unsaid + related + _other_wordings(self.counted) if self.counted else []
        self.finished = bool(finished) and not self.counted

    def _after_the_first(self, hits: Hits) -> Hits:
        """Unlike errors in several files would make one finding, whose count says that the first came so often."""
        own = [(d, hit) for d, hit in hits if hit.name in (EXCEPTION, OWN_ERROR) and not hit.pattern]
        first = min(own, key=lambda pair: self._date(pair[1].stamp or pair[1].after) or 1e11, default=None)
        kind = first and first[1].fields.get("type")
        return [(d, hit) for d, hit in own if first and d is not first[0] and hit.fields.get("type") != kind]

    def _was_not_outlived(self, digest: Digest, hit: Hit) -> bool:
        """Progress after an error shows that it was handled, unless that is buffered output from a dying job."""
        if hit.name == LASTING:
            return hit.line > digest.lines - 50
        if not hit.outlived or hit.name.startswith("slurm."):
            return True
        own, last = self._date(hit.stamp or hit.after), self._date(digest.last)
        long_before_the_end = own is not None and last is not None and last - own > LONG_AFTER
        return self._torn_down and not self._has_last_cause and not long_before_the_end


def _other_wordings(hits: Hits) -> Hits:
    """A finding quotes its first line, and another may tell more. Of echoes, only one that gives a reason can."""
    first: dict[tuple[str, str], tuple[Digest, Hit]] = {}
    for digest, hit in hits:
        if hit.role in ("cause", "echo") and hit.pattern and len(first) < MOST_WORDINGS:
            first.setdefault((hit.name, re.sub(r"[\da-f]", "", hit.quote)[-30:]), (digest, hit))
    counts = Counter(name for name, _ in first)
    several = [pair for (name, _), pair in first.items() if counts[name] > 1]
    return [(d, hit) for d, hit in several if hit.role == "cause" or reason_of(hit.quote) not in _SAY_LITTLE]


def _is_behind_it(hit: Hit, finished: int) -> bool:
    """Of a program that says at this line that it has finished."""
    stopped_it = hit.fatal and not hit.outlived and finished - hit.line < SCRIPT_GOES_ON
    return hit.line <= finished and hit.name != LASTING and not stopped_it


def _is_mild(general: Hit) -> bool:
    """An exception in a digest that an earlier release stored has no `fatal`, and no reason."""
    return not general.fatal and "reason" in general.fields


class _Others:
    """What patterns found, beside which the general error may add nothing."""

    def __init__(self, hits: Hits) -> None:
        known = [(d, hit) for d, hit in hits if hit.name not in (*GENERAL, LASTING) or hit.pattern]
        known = [(d, hit) for d, hit in known if hit.name != LASTING and hit.role != "teardown"]
        self._roles = {
            "slurm" if hit.name.startswith("slurm.") else hit.role for _, hit in known if hit.name not in SIGNALS
        }
        self._any_signal = any(hit.name in SIGNALS for _, hit in known)
        self._any_fatal = any(
            hit.name in GENERAL and hit.name not in (ERROR, ECHO) and not _is_mild(hit) for _, hit in hits
        )
        self._first_teardown = {id(d): hit.line for d, hit in reversed(hits) if hit.role == "teardown"}
        self._in_file: dict[int, list[Hit]] = {}
        for digest, hit in known:
            self._in_file.setdefault(id(digest), []).append(hit)

    def say_more(self, digest: Digest, general: Hit) -> bool:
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
        if general.name in (ERROR, ECHO):
            if "cause" in self._roles or self._any_signal:
                return True
            stands = general.name == ERROR and not mild and general.fields.get("reason") != "passed_on"
            return "echo" in self._roles and (not stands or any(_follows(general, other, 40) for other in near))
        return any(_says_more(other, general, mild) for other in near)


def _follows(general: Hit, other: Hit, within: int) -> bool:
    """In the same process, as far as labels tell. Its message may go on for some lines."""
    return -8 <= general.line - other.line <= within and other.rank in (general.rank, None)


def _says_more(other: Hit, own: Hit, mild: bool) -> bool:
    """Than an error that gives the program's own reason."""
    later = other.line > own.line
    if other.name.startswith("slurm.") or other.outlived:
        return False
    if other.role == "echo":
        return mild and ("went_on" in own.fields if later else own.line - other.line <= 12)
    if other.name in SIGNALS and later:
        return mild and (other.name == "job.killed" or other.line - own.line > 10)
    return _follows(own, other, 200) or (later and "went_on" in own.fields and other.rank == own.rank)
