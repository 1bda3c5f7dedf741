"""The scheduler seam on a node: when jobs start and end, and their GPUs, cgroups and logs.

`runtime_backend.py` chooses the back end, which must pass `tests/support/contracts/job_runtime.py`. The recorder keeps
this in memory, so it imports nothing of the seam's server side.

A *pattern* is a path with fields in it: `%j` the job, `%s` a step, `%J` both, `%t` a task, `%x` the job's name, `%u`
its user, `%A` and `%a` an array and its index, and `%*` any name.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple, Protocol

import msgspec
from msgspec import Meta, Struct

from harbor_slurm.model.job_key import JobId
from harbor_slurm.model.records import Scalar, Time
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

Path = Annotated[str, Meta(max_length=4096)]
Relation = Literal["uses", "shares", "may_use"]  # of a job to its GPUs: alone, with other jobs, or not known
TORCHRUNS_LOGS = "%*/attempt_%t/%t/std%*.log"  # torch/distributed/elastic/multiprocessing/api.py, 2.13


class Size(Struct, array_like=True):
    """How long one file was, with what is needed to tell whether it has been rewritten since."""

    bytes: Annotated[int, Meta(ge=0, lt=2**62)]
    written: Annotated[str, Meta(max_length=24)]  # in nanoseconds
    check: Annotated[int, Meta(ge=0, lt=2**32)]  # a CRC of its last bytes


class Sizes(Struct):
    """The sizes, before a job began, of the files that may be its stdout and stderr."""

    by_inode: Annotated[dict[Annotated[str, Meta(max_length=24)], Size], Meta(max_length=200)] = {}
    whole: bool = True  # every such file is listed, so any other did not exist


class JobEvent(Struct):
    """Something that the scheduler tells a node. A job's start is saved, so the keys are a stored format."""

    hook: str  # prolog (a job starts), epilog (it ends), unkillable (it will not end) or healthcheck
    called: float
    node: str
    job: JobId  # empty for a health check
    gpu_ids: str  # the scheduler's own, with commas between them
    visible: str  # the GPUs as the job's programs are told of them
    config: str = msgspec.field(name="slurm_conf")  # the path of the scheduler's configuration
    uid: int | None = None
    gid: int | None = None
    nodes: str = ""  # a hostlist
    workdir: str = ""
    outputs: tuple[str, str] = ("", "")  # the patterns that the job asked for, for stdout and stderr
    restarted: bool = False
    failed: bool | None = None  # at its end: the job, or one of its steps, has an exit code other than 0
    sizes: Sizes | None = None  # the agent adds this and the next
    began: float | None = None  # at its end: when it started

    def __post_init__(self) -> None:
        self.job = str(self.job)

    @property
    def starts_or_ends_a_job(self) -> bool:
        """Whether this is a Prolog or an Epilog."""
        return self.hook in ("prolog", "epilog")

    def hosts(self) -> list[str]:
        """Returns the job's nodes, or the first of a long list. It is empty if the scheduler did not tell."""
        try:
            return hostlist.expand(self.nodes)
        except BadInput:
            return []


class Caller(Protocol):
    """Whoever reported an event. It holds the job back until it is released."""

    def keep_waiting(self) -> None:
        """Tells it that the event has arrived, and that `release` follows."""

    def release(self) -> None:
        """Lets the job go on."""


class EventSource(Protocol):
    """Where a resident agent hears of events."""

    def publish(self) -> None:
        """Makes sure that the scheduler can reach this source. The agent calls it at every tick."""

    def fileno(self) -> int:
        """Returns a descriptor that is readable when there are events."""

    def receive(self) -> list[tuple[JobEvent, Caller]]:
        """Returns the events that have arrived, without blocking."""

    def close(self) -> None:
        """Stops listening."""


class NodeGpus(NamedTuple):
    """What the agent knows of its node's GPUs."""

    node: str
    labels: Mapping[str, Mapping[str, Scalar]]  # by location, in PCI order; lost GPUs too
    config: str = ""  # as the last event had it. Empty: look for it
    needs_a_driver: bool = False  # also true if the wrong driver has taken every GPU, so that `labels` is empty
    most_given: int = 0  # the highest id in an event since the boot, plus one


@dataclass(frozen=True)
class ConfiguredGpus:
    """What the scheduler believes of a node's GPUs. None stands for "it does not say"."""

    count: int | None = None
    managed: bool | None = None  # whether it hands out GPUs at all
    driver: str | None = None  # their kernel module; empty for one that Harbor does not know


class GpuAssignments(Protocol):
    """Maps the scheduler's GPU ids to devices. It may keep what it has read of the scheduler's configuration."""

    def refresh(self) -> None:
        """Has the configuration read again when it is next needed."""

    def configured(self, node: str, config: str) -> ConfiguredGpus | None:
        """Returns what the configuration says of the node, or None if it cannot be read now."""

    def devices(self, gpu_ids: str, visible: str, gpus: NodeGpus) -> tuple[list[str], Relation]:
        """Returns the locations of a job's GPUs. It never guesses: in doubt, it returns all as `may_use`."""


class JobProcess(NamedTuple):
    """The job and the step that a process works for."""

    job: str
    step: str  # a number, unless it is the job's own script


class LogPaths(Struct):
    """Where a job's stdout and stderr go. Root keeps this for the owner's next process, and opens none of the paths."""

    patterns: Annotated[list[Path], Meta(max_length=2)]
    workdir: Path
    started: Time | None
    requeued: bool
    batch_host: Path | None  # the node that runs the job's script
    command: Path = ""  # that script's path
    submitted: Time = 0
    values: Annotated[dict[Path, Path], Meta(max_length=8)] = {}  # of the patterns' fields


@dataclass(frozen=True)
class NamedLog:
    """A file to which one of a job's commands sends output."""

    pattern: str
    appended: bool = False
    by_launcher: bool = False  # the scheduler's launcher creates it, and fails if it cannot
    step: str = ""
    guessed: bool = False  # part of its name is a variable whose value is not known
    conditional: bool = False  # the command may not have run


@dataclass
class LogSources:
    """What a job's script and the scheduler's records add to its `LogPaths`."""

    workdir: str = ""
    start: int | None = None
    values: dict[str, str] = field(default_factory=dict)  # of the patterns' fields
    failed_steps: int = 0
    appends: bool = False  # the scheduler keeps what an output file already holds
    named: list[NamedLog] = field(default_factory=list)
    error: str = ""  # why the records could not be had


# Given the event, the paths if known, the owner's home, and whether the script and the steps may be asked for.
FindLogs = Callable[[JobEvent, LogPaths | None, str, bool, bool], LogSources]


class JobRuntime(ABC):
    """One scheduler, as seen from a node. Only `locate_logs` and the `log_finder` may call the scheduler."""

    name: str  # for messages
    supervisor: bytes  # the name of the root process from which each step's processes descend
    forwarders: tuple[bytes, ...]  # the names of its programs that write a job's output to files
    failed_step_text: bytes  # what it prints in a job's output when a step fails

    @abstractmethod
    def node_name(self) -> str:
        """Returns the scheduler's name for this node, if this process was told it, or else an empty string."""

    @abstractmethod
    def started_for_a_job(self) -> bool:
        """Returns whether the scheduler started this process on a job's behalf."""

    @abstractmethod
    def confined_to_a_job(self) -> bool:
        """Returns whether this process is in a job's cgroup. It then sees only that job's GPUs."""

    @abstractmethod
    def events(self, endpoint_file: str) -> EventSource:
        """Starts listening for the starts and ends of jobs. It may say how to reach it in `endpoint_file`."""

    @abstractmethod
    def parse_event(self, words: list[str]) -> JobEvent | None:
        """Returns the event that a one-shot hook's arguments describe, or None if they make no sense."""

    @abstractmethod
    def gpu_assignments(self, seconds: float | None) -> GpuAssignments:
        """Returns a mapper of GPU ids. None of its calls blocks for over `seconds`; with None, they may."""

    @abstractmethod
    def cgroups(self, root: str) -> list[str] | None:
        """Returns the folder of each job's cgroup under `root`, or None if the scheduler keeps none. It cannot hang."""

    @abstractmethod
    def cgroup_of_process(self, root: str, pid: int) -> str | None:
        """Returns the folder of the job's cgroup that a process is in, or None if it is in no job's."""

    @abstractmethod
    def job_of_cgroup(self, root: str, folder: str) -> str | None:
        """Returns the id of the job that has this cgroup, or None if nothing tells any more."""

    @abstractmethod
    def supervised_by(self, command_line: bytes) -> JobProcess | None:
        """Returns the step that a `supervisor` with this command line runs, or None if it does not say yet."""

    @abstractmethod
    def client_environment(self, event: JobEvent) -> dict[str, str]:
        """Returns the variables with which a process that has become the job's owner can call the scheduler."""

    @abstractmethod
    def locate_logs(self, job: str) -> LogPaths:
        """Asks the scheduler where a job's stdout and stderr go. Raises HarborError if it does not answer."""

    @abstractmethod
    def log_finder(self) -> FindLogs:
        """Imports and returns the function that finds a job's other logs, for a process that is still root."""

    @abstractmethod
    def logs_that_may_exist(self, event: JobEvent) -> list[str]:
        """Returns the patterns of a starting job's output whose files an earlier job or attempt may have left."""

    @abstractmethod
    def files_fitting(self, pattern: str, values: Mapping[str, str]) -> Iterator[str]:
        """Yields the files that a pattern can mean. A field with no value stands for any number, or any name."""
