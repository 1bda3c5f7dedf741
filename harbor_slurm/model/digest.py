"""The digest of a log: the lines that matched a pattern, the error that ended it, and their context."""

import re
import zlib
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from harbor_slurm.model.progress import Progress
from harbor_slurm.model.records import Time

Text = Annotated[str, Meta(max_length=2000)]
Small = Annotated[int, Meta(ge=-(2**62), le=2**62)]
Role = Literal["cause", "echo", "teardown", "context"]


class Stamp(Struct, frozen=True, array_like=True, omit_defaults=True):
    """A time as a log gives it. Dates are wall-clock time read as UTC; one without a year is put in 2000."""

    seconds: Annotated[float, Meta(ge=0, lt=1e10)]
    kind: Literal["date", "yearless", "uptime"]
    offset: Annotated[int, Meta(ge=-86_400, le=86_400)] | None = None  # seconds east of UTC, where the line states it


class Hit(Struct, omit_defaults=True):
    """One kind of line that matters in a log, with how often it came and who printed it."""

    name: Text
    role: Role
    location: Text = field(name="place")  # within a node, or one of `rank`, `peer` and `job`
    line: Small
    quote: Text
    fields: dict[Text, Text | Small] = {}
    count: Small = 1
    stamp: Stamp | None = None
    before: Stamp | None = None  # the nearest stamps on other lines
    after: Stamp | None = None
    host: Text | None = None
    rank: Small | None = None
    local_rank: Small | None = None
    task: Small | None = None
    boot: Small = 0
    persistent: bool = field(default=False, name="standing")  # it reports a state that lasts until a reboot
    outlived: bool = False  # the job went on making progress
    fatal: bool = False  # the line is of a kind after which a program stops, and no warning
    context: list[Text] = []
    pattern: Text = ""  # its id
    ranks: list[Small] = []  # the global ranks that it is about, where no one rank printed it


class Digest(Struct, omit_defaults=True):
    """All that diagnosis needs of one log."""

    file: Text
    kind: Literal["job", "system", "unknown"]
    hits: list[Hit] = []
    first: Stamp | None = None
    last: Stamp | None = None
    hosts: dict[Text, Small] = {}  # in a system log: each host's latest boot
    lines: Small = 0
    tail: list[Text] = []
    gaps: list[Text] = []  # what was counted and not read
    # The rest is what a node knows of the file.
    key: Small = 0  # of its path, which may lose a part along with the secrets
    span: tuple[Small, Small] | None = None  # the bytes that this covers
    written: Time | None = None  # when the last of them came, if that is known
    exits: list[Text] = []  # where it ends in srun's report of a failed step: its codes, or signals
    redirected: bool = False  # it is not the job's stdout or stderr
    step: Text = ""  # that wrote all of it
    written_here: bool = False  # by a process on the node that read it
    guessed: bool = False  # the script has its name only in part, so it can fit another job's file too
    conditional: bool = False  # the command that names it may not have run
    doubt: Text = ""  # why it may be another job's, or an earlier run's
    world: Small = 0  # of flight-recorder dumps: how many ranks their job had


class Unwritable(Struct):
    """Why the job's stdout or stderr could not be created."""

    path: Text
    why: Text
    own: bool  # the path is at fault, and not the file system


class Output(Struct, omit_defaults=True):
    """A job's output as one of its nodes read it. All of it is the job's own word."""

    digests: list[Digest] = []
    gaps: list[Text] = []
    progress: Progress | None = None  # only from a reader; a bundle has its own field
    unwritable: Unwritable | None = None
    interim: bool = False  # it was read when a step had failed, and the job went on
    partial: bool = False  # another node reads the job's stdout and stderr


def file_key(path: str) -> int:
    """Returns the number by which a log of progress names its file."""
    return zlib.crc32(path.encode(errors="surrogateescape"))


def numbers_in(path: str, workdir: str) -> set[str]:
    """Returns the numbers in a file's path that could be its job's id.

    The folders above and a rank's number are not.
    """
    own = path[len(workdir) :] if workdir and path.startswith(f"{workdir}/") else "/".join(path.split("/")[-3:])
    return {digits.lstrip("0") or "0" for digits in re.findall(r"\d+", re.sub(r"rank_?\d+|attempt_\d+/\d+", "", own))}
