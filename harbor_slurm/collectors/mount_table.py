"""Finds the shared file systems that are mounted."""

from typing import NamedTuple

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.files import read_whole, unescape
from harbor_slurm.collectors.sample import Sample

MOST_MOUNTS = 64
SHARED_TYPES = ("nfs", "nfs4", "lustre", "gpfs", "beegfs", "ceph", "cifs", "wekafs", "panfs", "fuse.glusterfs")


class Mount(NamedTuple):
    source: str
    path: str
    type: str

    @property
    def server(self) -> str:
        """As the kernel log names it: an NFS server, or a parallel file system."""
        if self.type.startswith("nfs"):
            return self.source.partition(":/")[0]
        return (
            self.source.rpartition(":/")[2].partition("/")[0]
            if self.type == "lustre"
            else self.source.removeprefix("/dev/")
        )

    @property
    def location(self) -> str:
        return f"mount/{self.source if self.type.startswith('nfs') else self.server}"

    def describe(self, sample: Sample) -> None:
        sample.parts[self.location] = (
            "mount",
            {"name": self.path, "server": self.server, "model": self.type.rstrip("4")},
        )


def mount_table(host: Host, process: str = "self") -> list[Mount]:
    table = []
    for line in (read_whole(f"{host.root}/proc/{process}/mountinfo") or "").splitlines():
        before, after = (part.split() for part in line.partition(" - ")[::2])
        if len(before) > 4 and len(after) > 1:
            table.append(Mount(unescape(after[1]), unescape(before[4]), after[0]))
    return table


def automounts(table: list[Mount]) -> tuple[str, ...]:
    """The folders in which mounts expire, each with a last slash."""
    return tuple(f"{mount.path}/" for mount in table if mount.type == "autofs")


def shared_mounts(host: Host, automounted: bool = True, table: list[Mount] | None = None) -> list[Mount]:
    """Each once, however often it is mounted."""
    mounts: dict[str, Mount] = {}
    table = mount_table(host) if table is None else table
    for mount in table:
        if mount.type in SHARED_TYPES and not host.ignores(mount.path):
            mounts.setdefault(mount.location, mount)
    left_out = () if automounted else automounts(table)
    return [mount for mount in mounts.values() if not f"{mount.path}/".startswith(left_out)][:MOST_MOUNTS]
