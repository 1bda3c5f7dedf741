"""Tells which boot a node is in, and whether it is starting or stopping."""

import os

from harbor_slurm.collectors.files import read_number, read_text

STARTS_WITHIN = 600  # seconds after a boot in which a driver may still be built, or a file system mounted


def boot_id(host_root: str) -> str:
    path = "proc/sys/kernel/random/boot_id"
    return read_text(os.path.join(host_root, path)) or read_text(f"/{path}") or "unknown"


def uptime(host_root: str) -> float:
    seconds = read_number(f"{host_root.rstrip('/')}/proc/uptime")
    return float("inf") if seconds is None else seconds


def is_booting(host_root: str) -> bool:
    return uptime(host_root) < STARTS_WITHIN


def is_shutting_down(host_root: str) -> bool:
    """Looks for the file that systemd-user-sessions.service writes before any remote file system is unmounted."""
    return "going down" in (read_text(f"{host_root.rstrip('/')}/run/nologin") or "")
