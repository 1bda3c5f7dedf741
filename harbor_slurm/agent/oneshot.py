"""The program that a hook starts when no recorder answers.

It reads the GPUs, releases the hook, and does the rest detached. Until the hook is released it imports little more than
the GPU vendor's binding. prolog/common.sh sets the order of its arguments.
"""

from __future__ import annotations

import fcntl
import os
import sys
import time

from harbor_slurm.agent import snapshot
from harbor_slurm.agent.gpu_access import GPU_LOCK, REST
from harbor_slurm.collectors.child import Child
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.gpus.backend import for_node
from harbor_slurm.gpus.base import GpuBackend


def main() -> None:
    config_path, state_dir, seconds, *words = sys.argv[1:]
    os.setsid()  # Slurm ends what stays in the hook's process group
    os.chdir("/")
    hook, called = words[0], float(words[1])
    now = time.time()
    left = float(seconds) - 0.1 - (now - called if "." in words[1] else 0)  # old bash tells whole seconds
    if hook not in ("prolog", "epilog"):
        _release_hook()
    settings = _settings(config_path)
    backend = for_node()
    is_off = _is_off(backend.source.encode(), settings)
    samples = [] if is_off else read_gpus(backend, f"{state_dir}/node/{GPU_LOCK}", hook, max(left, 0.1))
    words += os.environ.pop("HARBOR_JOB", "").encode(errors="replace").decode().split("\t")
    if hook == "prolog" and len(words) == 15 and (words[13].strip("0") or any(words[11:13])):
        words.append("null" if _is_off(b"read_job_output", settings) else _sizes_of_its_output(words, now + left))
    _release_hook()

    from harbor_slurm.agent import worker

    worker.run(config_path, words, samples, now)


def _sizes_of_its_output(words: list[str], until: float) -> str:
    """Measures the output files of a job that names its own or is run again, if there is time for the imports."""
    if time.time() > until - 1:
        return "null"
    import msgspec

    from harbor_slurm.agent.output import sizes
    from harbor_slurm.schedulers.runtime_backend import job_runtime

    if call := job_runtime().parse_event(words):
        sizes.note(call, min(until - time.time(), sizes.LONGEST_WAIT))
    return msgspec.json.encode(call and call.sizes).decode()


def _settings(config_path: str) -> bytes:
    """Returns the configuration's text without comments and spaces.

    A YAML parser would take longer than the reading.
    """
    try:
        with open(os.open(config_path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            lines = file.read(1 << 20).replace(b"\0", b"").lower().splitlines()
    except (OSError, AttributeError):
        return b""
    return b"".join(line.partition(b"#")[0].translate(None, b" \t'\"") for line in lines)


def _is_off(key: bytes, settings: bytes) -> bool:
    return any(key + b":" + word in settings for word in (b"off", b"false", b"no"))


def read_gpus(backend: GpuBackend, lock_path: str, hook: str, seconds: float) -> list[Sample]:
    """Takes one full sample, and holds the hook for no longer than `seconds`.

    The GPUs may be reset after an Epilog. So an Epilog ends any slow reading, and a health check soon after reads none.
    """
    collector = backend.collector()
    until = time.monotonic() + seconds
    last_epilog = _last_epilog(lock_path, is_now=hook == "epilog")
    if hook == "healthcheck" and 0 <= time.time() - last_epilog < REST:
        return []
    try:
        lock = _wait_for_lock(lock_path, until)
    except TimeoutError:
        return [snapshot.unanswered(backend.source, f"an earlier reading of {backend.label} has not ended")]
    try:
        child = Child(collector, lock)
    except OSError as error:
        return [snapshot.unstarted(backend.source, error)]
    finally:
        if lock is not None:
            os.close(lock)  # the child has it now, for as long as it lives
    child.ask(ReadRequest())
    if not child.wait(until - time.monotonic()) and hook != "epilog":
        _release_hook()
        while not (child.wait(0.1) or child.hung() or _last_epilog(lock_path) != last_epilog):
            pass
    return snapshot.finish(child, backend.source)


def _last_epilog(lock_path: str, is_now: bool = False) -> float:
    """Returns the time of the last Epilog. It is kept as the lock file's time, which a full disk cannot prevent."""
    try:
        if is_now:
            os.utime(lock_path, follow_symlinks=False)
        return os.stat(lock_path).st_mtime
    except OSError:
        return 0


def _wait_for_lock(path: str, until: float) -> int | None:
    """Returns the locked file, or None if there is none. With one reader at a time, a hung driver traps one process."""
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    while True:
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return fd
        except BlockingIOError:
            if time.monotonic() >= until:
                raise TimeoutError from None
            time.sleep(0.005)


def _release_hook() -> None:
    """Closes our output, for whose end the hook waits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
