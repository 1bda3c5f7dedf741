"""A real `harbor serve` on loopback, with a munged of its own."""

import asyncio
import os
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from random import uniform
from typing import Any

from benchmarks.scale.slurm import StandIns
from harbor_slurm.auth import signing
from harbor_slurm.auth.munge import libmunge
from harbor_slurm.client import protocol
from harbor_slurm.config import Settings
from harbor_slurm.server import tls_proxy
from harbor_slurm.server.assembly import ServerContext, create_context
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.store.backend import store_in
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import Unreachable
from tests.support.authority import certify

BIN = Path(sys.executable).parent
TIMEOUT, RETRY = 40, 2  # as on a node


def context_at(store: Store, now: float | None = None) -> ServerContext:
    """Returns a server's context in this process, which saves diagnoses in line. With `now`, its clock stands still."""
    return create_context(Settings(), store, SimulatedScheduler(), time.time if now is None else lambda: now)


class HarborServer:
    """A server's folder, settings and store, with stand-ins for the scheduler's commands."""

    def __init__(self, folder: Path, nodes: Iterable[str], curve: str | None = None) -> None:
        self.folder, self.slurm, self.retries = folder, StandIns(folder / "slurm", nodes), 0
        self.store = store_in(str(folder), durable=False)  # for filling it; the server has its own connection
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._trust = _certify(folder, curve) if curve else None
        tls = bool(curve)
        files = f"tls: {{cert_file: {folder}/lab.pem, key_file: {folder}/lab.key, ca_file: {folder}/lab.pem}}\n" * tls
        (folder / "harbor.yaml").write_text(
            f"{files}server: http{'s' * tls}://127.0.0.1:{self.port}\n"
            f"state_dir: {folder}\nstore_in_memory: true\nmunge_socket: {folder}/munge\n"
            f"node_user: {os.geteuid()}\nserver_user: {os.geteuid()}\nslurm_backend: commands\n"
        )
        self._environment = {"PATH": f"{self.slurm.folder}:/usr/bin:/bin", "HARBOR_CONFIG": f"{folder}/harbor.yaml"}

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Runs the server for the duration of the block."""
        folder = self.folder
        facts = self.store.facts
        for fact, value in ((facts.polled_since, 1), (facts.polled_until, time.time()), (facts.pruned, time.time())):
            fact.set(value)
        (folder / "munge.key").write_bytes(os.urandom(32))
        (folder / "munge.key").chmod(0o600)
        options = {"socket": "munge", "key-file": "munge.key", "pid-file": "munge.pid", "seed-file": "munge.seed"}
        munged = ["/usr/sbin/munged", "-F", "-f", *(f"--{key}={folder}/{name}" for key, name in options.items())]
        with (
            subprocess.Popen(munged, stderr=subprocess.DEVNULL) as self.munged,
            subprocess.Popen([BIN / "harbor", "serve"], env=self._environment) as self.server,
        ):
            try:
                while self.server.poll() is None and not self._listens():
                    time.sleep(0.1)
                yield
            finally:
                self.server.terminate()
                self.server.wait()
                self.munged.terminate()

    def _listens(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return (self.folder / "munge").exists()
        return False

    async def post(self, operation: str, body: bytes) -> Any:
        """Sends a request as a node does, again and again until it is acknowledged."""
        target = f"/v1/{operation}"
        while True:
            signed = libmunge.encode(signing.payload("POST", target, body), os.geteuid(), f"{self.folder}/munge")
            head = f"POST {target} HTTP/1.0\r\nHost: 127.0.0.1:{self.port}\r\n"
            head += f"{signing.HEADER}: {signed}\r\nContent-Length: {len(body)}\r\n\r\n"
            try:
                return await self._exchange(head.encode() + body)
            except (OSError, Unreachable):
                self.retries += 1
                await asyncio.sleep(RETRY * uniform(1, 2))

    async def _exchange(self, request: bytes) -> Any:
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port, ssl=self._trust)
        deadline = asyncio.get_running_loop().call_later(TIMEOUT, writer.transport.abort)
        try:
            writer.write(request)
            return protocol.unwrap((await reader.read()).partition(b"\r\n\r\n")[2], "the server")
        finally:
            deadline.cancel()
            writer.close()

    def run(self, program: str, *words: object) -> tuple[float, str]:
        """Runs one of Harbor's commands, and returns the seconds that it took and what it printed."""
        began = time.monotonic()
        done = subprocess.run(
            [BIN / program, *map(str, words)], env=self._environment, stdout=subprocess.PIPE, check=True
        )
        return time.monotonic() - began, done.stdout.decode()

    def peak_mib(self) -> float:
        statuses = [(folder / "status").read_text() for folder in _with_proxies(self.server)]
        return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024


def _certify(folder: Path, curve: str) -> ssl.SSLContext:
    """Makes a certificate, and returns the nodes' TLS context.

    The nodes offer one curve, since its cost is most of the figure and systems prefer different ones.
    """
    certify(folder, "lab", "-addext", "subjectAltName=IP:127.0.0.1")
    trust = ssl.create_default_context(cafile=folder / "lab.pem")
    trust.set_ecdh_curve(curve)
    return trust


def cpu_seconds(process: subprocess.Popen) -> float:
    stats = [(folder / "stat").read_text().rpartition(")")[2].split() for folder in _with_proxies(process)]
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


def _with_proxies(process: subprocess.Popen) -> list[Path]:
    return [Path(f"/proc/{pid}") for pid in (process.pid, *relays_of(process))]


def relays_of(server: subprocess.Popen) -> list[int]:
    """Returns the process ids of the server's TLS proxies."""
    pids = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended
            is_child = f"\nPPid:\t{server.pid}\n" in (folder / "status").read_text()
            if is_child and tls_proxy.__name__.encode() in (folder / "cmdline").read_bytes():
                pids.append(int(folder.name))
    return pids
