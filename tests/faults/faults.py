"""The faults. Each is a generator that injects its fault, yields while the fault lasts, and undoes it."""

import os
import shutil
import stat
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.faults.stage import program

MOMENTS = ("before", "starting", "running", "ending", "after")  # of the round's jobs
WRITEBACK = 30  # seconds after which Linux has written a file by itself
FLOOD = 20_000  # lines a second


@dataclass(frozen=True)
class Fault:
    name: str
    play: Callable  # takes the stage, the host and a random generator
    moments: tuple = MOMENTS
    may_lose: frozenset = frozenset()  # of what was never acknowledged: "hooks", "output", "events"


def killed(stage, host, rng):
    stage.site.signal(host, program(host), "KILL")
    yield
    stage.start(host)
    stage.wait_for(host)


def killed_and_restarted(stage, host, rng):
    """As systemd would."""
    stage.site.signal(host, program(host), "KILL")
    stage.start(host)
    yield
    stage.wait_for(host)


def hung(daemon, stage, host, rng):
    stage.site.signal(host, daemon, "STOP")
    yield
    stage.site.signal(host, daemon, "CONT")


def munged_down(stage, host, rng):
    stage.site.signal(host, "harbor-munged", "KILL")
    yield
    stage.start_munged(host)


def slurmdbd_down(stage, host, rng):
    stage.site.signal(host, "slurmdbd", "TERM")
    yield
    stage.site.daemon(host, "slurmdbd", "slurmdbd", "-D")
    stage.site.wait_for_port(6819)


def disk_full(stage, host, rng):
    """Whatever Harbor frees is taken too."""
    filler, over = stage.state(host) / "filler", threading.Event()

    def fill():
        with open(filler, "ab", buffering=0) as file:
            while not over.wait(0.02):
                with suppress(OSError):
                    file.write(bytes(1 << 20))

    room = os.statvfs(stage.state(host))
    with open(filler, "wb") as file, suppress(OSError):
        os.posix_fallocate(file.fileno(), 0, max(room.f_bavail - 16, 1) * room.f_bsize)
    (filling := threading.Thread(target=fill)).start()
    yield
    over.set()
    filling.join()
    filler.unlink()


def power_cut(stage, node, rng):
    site = stage.site
    disk = os.open(stage.state(node), os.O_RDONLY)  # which keeps the tmpfs alive
    site.power_cut(node)
    cut = time.time()
    yield
    site.machines[node].reboot()
    site.start_host(node)
    stage.equip(node)
    shutil.copytree(f"/proc/self/fd/{disk}", stage.state(node), dirs_exist_ok=True)
    os.close(disk)
    for path in sorted(stage.state(node).rglob("*")):
        if path.is_file() and path.stat().st_mtime > cut - WRITEBACK and not path.stat().st_mode & stat.S_ISVTX:
            _tear(path, rng)
    stage.start(node)
    site.start_slurmd(node)
    stage.wait_for(node)


def _tear(path: Path, rng):
    data = path.read_bytes()
    kept = data[: rng.randint(0, len(data))]
    torn = rng.choice([None, b"", kept, kept.ljust(len(data), b"\0"), data])
    path.unlink() if torn is None else path.write_bytes(torn)


def clock_apart(stage, node, rng):
    """MUNGE, and so Slurm, stops working at five minutes. The clock is set right when the jobs are over."""
    stage.set_clock(node, rng.choice((-1, 1)) * rng.randint(20, 280))
    yield
    stage.set_clock(node, 0)


def kernel_log_flood(stage, node, rng):
    """Of the simulated machine's log: noise, a user's forgeries, and the echoes of a killed program."""
    kmsg, over = stage.site.machines[node].host_root / "dev/kmsg", threading.Event()
    xid = f"NVRM: Xid (PCI:{rng.choice(stage.site.machines[node].gpus).address})"
    texts = [(4, "audit: backlog limit exceeded")] * 8 + [(12, f"{xid}: 79, GPU has fallen off the bus.")]
    texts.append((4, f"{xid}: 45, pid=1, name=python, Ch 00000008"))

    def flood():
        sequence = int(time.monotonic() * 1e6)
        while not over.wait(0.1):
            now, lines = int(time.monotonic() * 1e6), texts * (FLOOD // 10 // len(texts))
            with open(kmsg, "ab", buffering=0) as file:
                records = (f"{level},{sequence + i},{now},-;{text}\n" for i, (level, text) in enumerate(lines))
                file.write("".join(records).encode())
            sequence += len(lines)

    (flooding := threading.Thread(target=flood)).start()
    yield
    over.set()
    flooding.join()


def spool_spoiled(stage, node, rng):
    """Copies of old bundles come back, whole or damaged."""
    own = sorted(path for path, one in stage.acknowledged().items() if one.node == node and path.suffix == ".bundle")
    for number, path in enumerate(rng.choices(own, k=8) if own else ()):
        data = path.read_bytes()
        spoiled = rng.choice([data, data, data[: len(data) // 2], data[:-9] + bytes(9)])
        draft = stage.state(node) / "node/spool/.copy"
        draft.write_bytes(spoiled)
        draft.rename(draft.with_name(f"{number:020d}-1.job"))
    yield


def on_the_way(how, stage, host, rng):
    stage.misbehave(how)
    yield
    stage.misbehave("")


IN_FLIGHT, ALL_UNSENT = frozenset({"hooks", "output"}), frozenset({"hooks", "output", "events"})
OF_A_NODE = [
    Fault("recorder killed", killed, may_lose=IN_FLIGHT),
    Fault("recorder killed and restarted", killed_and_restarted, may_lose=IN_FLIGHT),
    Fault("recorder hung", partial(hung, "recorder"), may_lose=IN_FLIGHT),
    Fault("disk full", disk_full),
    Fault("power cut", power_cut, ("running", "ending", "after"), ALL_UNSENT),
    Fault("munged down", munged_down),
    Fault("munged hung", partial(hung, "harbor-munged")),
    Fault("clock apart", clock_apart, ("before",)),
    Fault("clock set during the job", clock_apart, ("starting", "running", "ending"), ALL_UNSENT),
    Fault("kernel log flood", kernel_log_flood),
    Fault("old and damaged bundles in the spool", spool_spoiled),
]
OF_THE_HEAD = [
    Fault("server killed", killed),
    Fault("server killed and restarted", killed_and_restarted),
    Fault("server hung", partial(hung, "server")),
    Fault("disk full", disk_full),
    Fault("munged down", munged_down),
    Fault("munged hung", partial(hung, "harbor-munged")),
    Fault("slurmdbd down", slurmdbd_down),
    Fault("slurmdbd hung", partial(hung, "slurmdbd")),
]
OF_THE_WAY = [
    Fault(name, partial(on_the_way, how), MOMENTS[:4])
    for how, name in {
        "busy": "503 from a busy server",
        "late": "bundles late, reversed and doubled",
        "unanswered": "acknowledgements lost",
        "corrupt": "uploads corrupted",
        "ahead": "nodes a version ahead",
        "later-format": "nodes a format ahead",
        "behind": "nodes a version behind",
    }.items()
]
