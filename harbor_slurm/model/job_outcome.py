"""How a run of a job stands or ended, whichever scheduler ran it."""

from enum import Enum


class Outcome(str, Enum):
    """The state of a job, or of one of its steps, in terms that every scheduler's back end maps its own to.

    Each value is the word by which signatures, log patterns and stored records name that outcome. Compare members, and
    show people the scheduler's own word, which a record keeps in `state`.
    """

    PENDING = "PENDING"
    STARTING = "CONFIGURING"
    RUNNING = "RUNNING"
    SUSPENDED = "SUSPENDED"
    STOPPING = "COMPLETING"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"
    TIMED_OUT = "TIMEOUT"
    MISSED_DEADLINE = "DEADLINE"
    OUT_OF_MEMORY = "OUT_OF_MEMORY"
    NODE_FAILURE = "NODE_FAIL"
    BOOT_FAILURE = "BOOT_FAIL"
    CANCELLED = "CANCELLED"
    PREEMPTED = "PREEMPTED"
    REQUEUED = "REQUEUED"
    REQUEUED_AND_HELD = "SPECIAL_EXIT"
    RESIZED = "RESIZING"  # the job goes on in a new record, with other nodes
    MOVED = "REVOKED"  # another cluster of a federation took the job
    UNKNOWN = "UNKNOWN"  # loose files do not say how the job ended
    OTHER = "OTHER"  # the run is over, in a way that has no member here

    def __str__(self) -> str:
        return self.value

    @classmethod
    def of(cls, word: str) -> "Outcome":
        """Returns the outcome that this word names, or OTHER."""
        return _BY_WORD.get(word, cls.OTHER)

    @property
    def finished(self) -> bool:
        """Whether the run is over."""
        return self not in _UNFINISHED

    @property
    def is_failure(self) -> bool:
        """Whether the run ended before its work was done, by anyone's doing."""
        return self.finished and self not in (Outcome.COMPLETED, Outcome.RESIZED, Outcome.MOVED)


_BY_WORD = {outcome.value: outcome for outcome in Outcome}
_UNFINISHED = frozenset({Outcome.PENDING, Outcome.STARTING, Outcome.RUNNING, Outcome.SUSPENDED, Outcome.STOPPING})
