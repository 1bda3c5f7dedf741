"""The scheduler seam: what Harbor reads from a scheduler, and what an operator does through it.

`JobSource` only reads, and is all that the server has. `NodeControl` acts with the rights of whoever runs the command.
Any method raises Unreachable if the scheduler does not answer. Times are seconds since the epoch.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.util.process import Output

TIMEOUT = 30.0  # seconds that a call waits for the scheduler, unless it is given another limit
NODE_VARIABLE = "HARBOR_TASK_NODE"  # holds the node's name in a command that is run there through the scheduler
# What a scheduler can hide from ordinary users.
PRIVATE_KINDS = frozenset({"accounts", "events", "jobs", "nodes", "partitions", "reservations", "usage", "users"})


class NodeState(Struct):
    """Whether the scheduler would start a job on a node."""

    name: str
    drained: bool  # cordoned: its jobs go on, and no new one starts
    reason: str
    by: str = ""  # who gave the reason
    since: int | None = None  # and when
    down: bool = False
    powered_down: bool = False  # by power saving, or on its way down or up


class RunningJob(Struct):
    """A job that holds a node at present."""

    id: str
    user: str
    name: str
    since: int | None


class Reservation(Struct):
    """Nodes that are set aside, at present or in the future."""

    name: str
    nodes: list[str]
    start: int
    end: int
    maintenance: bool  # it is meant to stay empty
    burn_in: bool = False  # Harbor made it, to keep users off a node that it tests under load


class QueuedJob(NamedTuple):
    """When a job could have started, and when it did."""

    partition: str
    eligible: int  # after its dependencies, holds and begin time
    start: int | None  # None: it still waits
    end: int | None
    reservation: str = ""
    nodes: tuple[str, ...] = ()  # only for a job in a reservation


class Booking(NamedTuple):
    """A period for which nodes were reserved for jobs. A reservation that is changed or repeated has several."""

    name: str
    start: int
    end: int
    nodes: list[str]


class QueueStats(NamedTuple):
    """The demand for the cluster in some period."""

    jobs: list[QueuedJob]
    bookings: list[Booking]


class PrivacySetting(NamedTuple):
    """One of the settings by which a site hides things from ordinary users."""

    read: Callable[[], frozenset[str]]  # returns the PRIVATE_KINDS that it hides, or raises Unreachable
    may_hide: frozenset[str]  # assumed to be hidden until it has been read


class JobRef(NamedTuple):
    """A job id as a user typed it, taken apart."""

    job_id: str  # to look up with `attempts_of`
    member: str = ""  # the suffix that picks one task or component
    step: str | None = None


class JobNotation(Protocol):
    """How a scheduler's users name jobs and their states. No method calls the scheduler."""

    def parse_id(self, text: str) -> JobRef:
        """Takes apart a job id as a user types it. Raises BadInput, with examples, if it is none."""

    def parse_states(self, words: Sequence[str]) -> set[str]:
        """Returns the values of `Attempt.state` that these names or abbreviations mean, or raises BadInput."""

    def is_member(self, attempt: Attempt, ref: JobRef) -> bool:
        """Whether an attempt that has the id `ref.job_id` is, or includes, the member that `ref` names."""

    def split_jobs(self, attempts: Sequence[Attempt]) -> list[list[Attempt]]:
        """Groups attempts that share an id, given in order of submission, into the jobs that have had that id."""


class JobSource(Protocol):
    """Read-only access to a scheduler's jobs and nodes."""

    @property
    def name(self) -> str:
        """The scheduler's name, for messages."""

    @property
    def notation(self) -> JobNotation:
        """How this scheduler's users name jobs."""

    def attempts_between(self, since: int, until: int, timeout: float, with_steps: bool = True) -> list[Attempt]:
        """Returns every attempt that waited or ran in the period. A long period costs far less without the steps."""

    def attempts_of(self, ids: Sequence[str], timeout: float) -> list[Attempt]:
        """Returns every attempt that ever had one of these ids, with an array's tasks and a job's components."""

    def nodes(self, timeout: float = TIMEOUT) -> dict[str, NodeState]:
        """Returns the state of every node, by name."""

    def running_on(self, node: str) -> list[RunningJob]:
        """Returns the jobs that hold this node."""

    def reservations(self, timeout: float = TIMEOUT) -> list[Reservation]:
        """Returns the reservations that have not ended. Those for maintenance are the site's planned work."""

    def queue_stats(self, since: int, until: int) -> QueueStats:
        """Returns how long the period's jobs waited, and which nodes were reserved for jobs."""

    def privacy_settings(self) -> Sequence[PrivacySetting]:
        """Returns the settings that say what ordinary users may not see. Whatever one of them hides is hidden."""

    def nodes_held_by(self, owner: str) -> set[str]:
        """Returns the nodes on which this principal's jobs run, which the principal may see whatever is hidden."""

    def scheduler_user(self) -> str | None:
        """Returns the id of the principal that the scheduler runs as, who is an admin. None if that is not known."""


class JobNote(NamedTuple):
    """One line to attach to a finished attempt."""

    id: str  # as `Attempt.id`
    job_id: str
    start: int
    line: str


class Annotated(NamedTuple):
    """The ids of the jobs whose notes were written, and of those where writing would have damaged the site's text."""

    written: list[str]
    left_alone: list[str]


class Requeued(NamedTuple):
    """The jobs that are back in the queue."""

    jobs: list[str]
    finish: Callable[[], None]  # waits briefly for them to stop, so that the copies of their logs have the last lines


class NodeTask(NamedTuple):
    """A command that needs a whole node. It finds the node's name in NODE_VARIABLE."""

    command: list[str]
    at_least: int  # seconds that it needs
    limit: int  # seconds after which it is stopped


class TaskResult(NamedTuple):
    """How a `NodeTask` went."""

    output: Output
    taken_out_for: str | None = None  # the reason, if someone drained the node or it went down meanwhile


class NodeControl(Protocol):
    """What an operator does to nodes and jobs. Any method raises Refused if the caller lacks the right."""

    @property
    def automatic_reasons(self) -> Sequence[str]:
        """The reasons that the scheduler itself gives a node during any repair, such as at a reboot."""

    def cordon(self, node: str, reason: str) -> None:
        """Keeps new jobs off a node, and replaces its reason. Its running jobs go on."""

    def uncordon(self, node: str) -> None:
        """Returns a cordoned or down node to service, and clears its reason."""

    def requeue(self, jobs: Sequence[str], say: Callable[[str], None], warn: Callable[[str], None]) -> Requeued:
        """Stops running jobs and puts them back in the queue, reporting on each through `say` or `warn`.

        A job goes on running if it asked not to be requeued, or if its next run would destroy its log.
        """

    def run_on_cordoned(
        self, node: str, task_for: Callable[[int], NodeTask], on_start: Callable[[], None]
    ) -> TaskResult:
        """Runs a task on an idle, cordoned node, which no user's job can reach meanwhile and which stays cordoned.

        `task_for` is given the node's number of GPUs. Any other node is refused. A signal raises KeyboardInterrupt.
        """

    def recover(self, node: str) -> bool:
        """Clears up after a `run_on_cordoned` that was killed, leaving the node cordoned. False if there was none."""

    def annotate(self, notes: Sequence[JobNote]) -> Annotated:
        """Attaches each note to the scheduler's record of its job, in place of Harbor's earlier one.

        A note that is there already, or whose attempt is not its job's last or has not ended, is in neither list.
        """
