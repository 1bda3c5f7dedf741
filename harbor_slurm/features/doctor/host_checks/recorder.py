"""Checks that this host's recorder runs, and that its evidence reaches the server."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harbor_slurm.agent import spool, state
from harbor_slurm.collectors.files import read_text
from harbor_slurm.config import Settings
from harbor_slurm.features.doctor.api import Check
from harbor_slurm.features.doctor.host_checks import units
from harbor_slurm.features.doctor.probes import Pending
from harbor_slurm.schedulers.base import NodeState

OVERDUE = 120  # seconds that evidence may wait in the spool


def checks(settings: Settings, nodes: Pending[dict[str, NodeState]]) -> Iterator[Check]:
    """Yields the recorder's checks. A host that is not one of the scheduler's nodes needs no recorder."""
    node_dir = state.NodeDir(settings.state_dir)
    try:
        kept = os.listdir(node_dir.root)
    except PermissionError:
        yield Check("recorder", "unchecked", f"You may not read {node_dir.root}; run this as root.")
        return
    except FileNotFoundError:
        kept = []
    if not kept and settings.server and (name := node_dir.node_name()) not in (known := nodes.or_none() or {}):
        if known:
            yield Check("recorder", "ok", f"None is needed: Slurm has no node {name}.")
        else:
            yield Check("recorder", "unchecked", "None has run here, and Slurm cannot tell whether this is a node.")
        return
    yield _process(node_dir)
    if kept:
        yield from _free_space(node_dir.root, settings.spool_mib)
        yield from _spool(settings, node_dir)


def _process(node_dir: state.NodeDir) -> Check:
    start = f"Run {units.start('record')}"
    if not os.path.exists(node_dir.recorder_lock):
        return Check("recorder", "warning", "None has run here, so only the hooks read this node.", start)
    try:
        pid = Path(node_dir.endpoint).read_text().partition(" ")[0]
    except PermissionError:
        return Check("recorder", "unchecked", "It was started. Only root can see whether it runs, and its spool.")
    except FileNotFoundError:
        fix = f"{start} If the hooks alone are meant, delete {node_dir.recorder_lock}."
        return Check("recorder", "fault", "It has been stopped.", fix)
    # A dead process has no command line, and another may have its number.
    if not pid.isdecimal() or "harbor_slurm" not in (read_text(f"/proc/{pid}/cmdline") or ""):
        return Check("recorder", "fault", "It has died.", start)
    if (read_text(f"/proc/{pid}/stat") or "").rpartition(") ")[2].startswith("T"):
        return Check("recorder", "fault", f"It is suspended (pid {pid}).", "systemctl restart harbor-record.service")
    return Check("recorder", "ok", f"It runs (pid {pid}).")


def _free_space(folder: str, wanted_mib: int) -> Iterator[Check]:
    if (free := shutil.disk_usage(folder).free >> 20) < wanted_mib:
        words, fix = f"{folder} has {free:,} MiB free.", "Make room there, or move state_dir."
        yield Check("recorder", "warning" if free else "fault", words, fix)


def _spool(settings: Settings, node_dir: state.NodeDir) -> Iterator[Check]:
    overdue = 0
    for path in spool.Spool(node_dir.spool, settings.spool_mib).waiting() if settings.server else ():
        with suppress(OSError):
            overdue += time.time() - os.stat(path).st_mtime > OVERDUE
    if overdue:
        words = f"Evidence has waited over {OVERDUE} s to be sent: {overdue:,} in {node_dir.spool}."
        yield Check(
            "recorder", "fault", words, "Repair the way to the server; `journalctl -u harbor-record` tells how."
        )
    if refused := list(Path(node_dir.spool).glob(f"*.{spool.REFUSED}")):
        words = f"The server refused {len(refused):,} of the bundles in {node_dir.spool}."
        yield Check("recorder", "warning", words, f"The recorder's log tells why. Then delete *.{spool.REFUSED} there.")
