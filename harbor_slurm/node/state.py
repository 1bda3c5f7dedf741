"""Where and how a node keeps its files."""

import fcntl
import os
from contextlib import suppress
from typing import TypeVar

import msgspec

T = TypeVar("T")


class NodeDir:
    """`state_dir/node`. The hooks know two of these paths: `recorder` and `nvml.lock`."""

    def __init__(self, state_dir: str) -> None:
        self.root = root = os.path.join(state_dir, "node")
        self.endpoint = f"{root}/recorder"
        self.nvml_lock = f"{root}/nvml.lock"
        self.recorder_lock = f"{root}/recorder.lock"
        self.worker_lock = f"{root}/worker.lock"
        self.uplink_lock = f"{root}/uplink.lock"
        self.reports_socket = f"{root}/reports.sock"
        self.inventory = f"{root}/inventory.v1.json"
        self.cursor = f"{root}/kernel-cursor.v1.json"
        self.name = f"{root}/name.v1.json"
        self.orders = f"{root}/orders.v1.json"  # with no server, what its reply would be
        self.era = f"{root}/era.v1.json"
        self.followed = f"{root}/followed.v1.json"
        self.slurm_calls = f"{root}/slurm-calls.v1.json"
        self.jobs = f"{root}/jobs.v1"
        self.ring = f"{root}/ring.v1"
        self.spool = f"{root}/spool"

    def prepare(self) -> None:
        os.makedirs(self.root, 0o755, exist_ok=True)
        for private in (self.jobs, self.ring, self.spool):
            os.makedirs(private, 0o700, exist_ok=True)
        if not os.path.exists(self.nvml_lock):
            os.close(os.open(self.nvml_lock, os.O_CREAT | os.O_RDONLY, 0o600))
            os.utime(self.nvml_lock, (0, 0))  # its time is that of the last one-shot Epilog


def write_atomically(path: str, data: bytes, mode: int = 0o600) -> None:
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name}.{os.getpid()}")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, mode), "wb") as file:
            os.fchmod(file.fileno(), mode)
            file.write(data)
        os.replace(temporary, path)
    except OSError:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def remember(path: str, value: object, mode: int = 0o600) -> bool:
    """Saves what can be learned again. A full disk must not stop the recording."""
    try:
        write_atomically(path, msgspec.json.encode(value), mode)
    except OSError:
        return False
    return True


def recall(path: str, shape: type[T]) -> T | None:
    try:
        with open(path, "rb") as file:
            return msgspec.json.decode(file.read(), type=shape)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None


def lock(path: str, wait: bool = False) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if another process has it."""
    fd = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        os.close(fd)
        return None
    return fd
