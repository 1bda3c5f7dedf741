"""Learns which shared file systems a node should have, so that one which has gone is noticed.

They are those of /etc/fstab, and those that stayed mounted while no job ran. Automounts and a job's own come and go.
"""

import os
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.files import read_whole
from harbor_slurm.collectors.identity import boot_id, is_shutting_down, uptime
from harbor_slurm.collectors.mount_table import MOST_MOUNTS, SHARED_TYPES, Mount, automounts, mount_table
from harbor_slurm.util.disk import unescape

IDLE_FOR = 60  # seconds; a site's Prolog mounts before Harbor hears of the job, and its Epilog unmounts afterwards
EARLY = 1800  # seconds of uptime; what is mounted later may be an admin's, for a while
SETTLED_AFTER = 86_400
_ON_DEMAND = {"noauto", "x-systemd.automount"}


class _Known(Struct, omit_defaults=True):
    mount: Mount
    kept: bool = False
    in_fstab: bool = False
    seen: bool = False
    missed: bool = False
    settled_at: float = 0  # from then on, an idle minute makes it the node's own
    idle_since: float | None = None


class KeptMounts(Struct):
    """What is known of each shared mount. It is the collector's memo, so its keys are a stored format."""

    boot: str = ""
    by_path: dict[str, _Known] = {}

    @classmethod
    def recall(cls, memo: dict[str, Any]) -> "KeptMounts":
        try:
            return msgspec.convert(memo, cls)
        except msgspec.ValidationError:
            return cls()

    def learn(self, host: Host, table: list[Mount], now: float, idle: bool) -> None:
        """Updates what is known from the table of mounts. `idle` says that no job is running."""
        boot, fstab, expiring = boot_id(host.root), _fstab(host), automounts(table)
        first, self.boot = boot != self.boot, boot
        wanted = {mount.path: mount for mount, at_boot in fstab or () if at_boot}
        on_demand = {mount.path for mount, at_boot in fstab or () if not at_boot and mount.type != "gpfs"}
        mounted = {mount.path: mount for mount in table if mount.type in SHARED_TYPES}
        for path, mount in mounted.items():
            known = self.by_path.setdefault(path, _Known(mount, settled_at=now + SETTLED_AFTER))
            known.mount, known.seen = mount, True
            if not (known.kept or known.in_fstab):
                known.settled_at = 0 if first or uptime(host.root) < EARLY else known.settled_at
                known.idle_since = (known.idle_since or now) if idle else None
                outlasts_jobs = idle and (first or now - (known.idle_since or now) >= IDLE_FOR)
                known.kept = mount.type == "gpfs" or (outlasts_jobs and now >= known.settled_at)
        mounted_locations = {mount.location for mount in mounted.values()}
        for path, mount in wanted.items():
            known = self.by_path.setdefault(path, _Known(mount))
            known.kept = known.in_fstab = True
        for path, known in list(self.by_path.items()):
            if known.in_fstab and fstab is not None and path not in wanted:  # retired, though it may stay a while
                known.kept = False
            linked = (
                not known.seen and known.mount.location in mounted_locations
            )  # fstab names it through a symbolic link
            passing = path in on_demand or f"{path}/".startswith(expiring)
            if linked or passing or host.ignores(path) or not (known.kept or path in mounted):
                del self.by_path[path]
        self.by_path = dict(sorted(self.by_path.items(), key=lambda pair: not pair[1].kept)[: 2 * MOST_MOUNTS])

    def kept(self) -> list[Mount]:
        """Returns the mounts that the node should have."""
        return [known.mount for known in self.by_path.values() if known.kept]

    def gone(self, host: Host, table: list[Mount]) -> list[Mount]:
        """Returns those of them that are missing.

        A container has its own mounts, so the machine's are looked at too.
        """
        missing = {mount.path for mount in self.kept()} - {mount.path for mount in table}
        missing -= {mount.path for mount in mount_table(host, "1")} if missing else set()
        gone = [mount for mount in self.kept() if mount.path in missing]
        return [] if gone and is_shutting_down(host.root) else gone

    def note_missed(self, gone: list[Mount]) -> bool:
        """Remembers which mounts are gone, and returns whether any of them has only just gone."""
        new = any(not self.by_path[mount.path].missed for mount in gone)
        for known in self.by_path.values():
            known.missed = known.mount in gone
        return new


def _fstab(host: Host) -> list[tuple[Mount, bool]] | None:
    """Returns the shared file systems of fstab, each with whether a boot mounts it, or None if it cannot be read."""
    text = read_whole(f"{host.root}/etc/fstab")
    return None if text is None else list(_entries(text))


def _entries(fstab: str) -> Iterator[tuple[Mount, bool]]:
    for words in (line.split() for line in fstab.splitlines()):
        if len(words) > 2 and not words[0].startswith("#") and words[2] in SHARED_TYPES:
            source, path = unescape(words[0]), os.path.normpath(unescape(words[1]))
            source = source if source.endswith(":/") else source.rstrip("/")
            yield Mount(source, path, words[2]), _ON_DEMAND.isdisjoint("".join(words[3:4]).split(","))
