"""What a collector may touch: the machine's files, and the tools that the site has installed."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Protocol

from harbor_slurm.collectors.child import Watchdog

USUAL_FOLDERS = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/lpp/mmfs/bin"  # hooks have no PATH
TOOL_SECONDS = 10.0


class ToolFailed(Exception):
    """A tool gave no output. The message is the reason of a gap."""


class ToolTimedOut(ToolFailed):
    pass


class JobCgroups(Protocol):
    """The part of the scheduler's `JobRuntime` that a collector may use."""

    name: str

    def cgroups(self, root: str) -> list[str] | None: ...

    def job_of_cgroup(self, root: str, folder: str) -> str | None: ...


@dataclass(frozen=True)
class Host:
    """The machine as a collector sees it. `agent.registry.host_of` makes the real one."""

    root: str  # where /sys and /proc are, without a last slash
    tools: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the site's command for a tool
    ignored: Sequence[str] = ()  # shell patterns for the names of devices
    gpu_vendor: str = ""  # the PCI vendor id of the GPUs
    jobs: JobCgroups | None = None

    def ignores(self, name: object) -> bool:
        """Returns whether the site's `ignore_devices` covers this name."""
        return any(fnmatchcase(str(name), pattern) for pattern in self.ignored)

    def ignores_port(self, name: str) -> bool:
        """As `ignores`. A port such as `mlx4_0:2` goes by its own name and by its device's."""
        return self.ignores(name) or self.ignores(name.partition(":")[0])

    def command(self, tool: str) -> list[str] | None:
        """Returns the words that start a tool, or None if it is not installed."""
        program, *arguments = self.tools.get(tool) or [tool]
        path = shutil.which(program, path=_path())
        return [path, *arguments] if path else None

    def lacks(self, *tools: str) -> str | None:
        """Returns a reason for `why_absent` if one of these tools is not installed."""
        return next((f"{tool} is not installed" for tool in tools if not self.command(tool)), None)

    def wait(self, seconds: float) -> None:
        """Lets the machine's time pass."""
        time.sleep(seconds)

    def run(self, watchdog: Watchdog, tool: str, *arguments: str, seconds: float = TOOL_SECONDS, feed: str = "") -> str:
        """Returns a tool's output whatever its exit status, since some print good rows and then fail on one."""
        watchdog.beat()
        try:
            process = subprocess.Popen(
                [*(self.command(tool) or [tool]), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | {"LC_ALL": "C", "TZ": "UTC", "PATH": _path()},
                start_new_session=True,
            )
        except OSError as error:
            raise ToolFailed(f"{tool}: {error.strerror}") from None
        try:
            output, errors = process.communicate(feed.encode(), seconds)
        except subprocess.TimeoutExpired:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()  # one that is stuck in the kernel keeps us here, so that no second one starts
            raise ToolTimedOut(f"{tool} did not answer within {seconds:g} s") from None
        if process.returncode and not output.strip():
            why = errors.decode(errors="replace").strip().partition("\n")[0][:200]
            raise ToolFailed(f"{tool}: {why or f'exit status {process.returncode}'}")
        return output.decode(errors="replace")


def _path() -> str:
    own = [folder for folder in os.environ.get("PATH", "").split(":") if folder.startswith("/")]
    return ":".join([*own, USUAL_FOLDERS])
