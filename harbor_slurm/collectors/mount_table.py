"""Finds the shared file systems that are mounted."""

from typing import NamedTuple

from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.files import read_whole
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.util.disk import mount_lines

MOST_MOUNTS = 64
SHARED_TYPES = ("nfs", "nfs4", "lustre", "gpfs", "beegfs", "ceph", "cifs", "wekafs", "panfs", "fuse.glusterfs")


class Mount(NamedTuple):
    """One mounted file system."""

    source: str
    path: str
    type: str

    @property
    def server(self) -> str:
        """The NFS server or the parallel file system, as the kernel log names it."""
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
        """Adds this mount to a sample's parts."""
        sample.parts[self.location] = (
            "mount",
            {"name": self.path, "server": self.server, "model": self.type.rstrip("4")},
        )


def mount_table(host: Host, process: str = "self") -> list[Mount]:
    """Returns every mount that a process sees."""
    text = read_whole(f"{host.root}/proc/{process}/mountinfo") or ""
    return [Mount(line.source, line.path, line.type) for line in mount_lines(text)]


def automounts(table: list[Mount]) -> tuple[str, ...]:
    """Returns the folders in which mounts expire, each with a last slash."""
    return tuple(f"{mount.path}/" for mount in table if mount.type == "autofs")


def shared_mounts(host: Host, automounted: bool = True, table: list[Mount] | None = None) -> list[Mount]:
    """Returns each shared file system once, however often it is mounted."""
    mounts: dict[str, Mount] = {}
    table = mount_table(host) if table is None else table
    for mount in table:
        if mount.type in SHARED_TYPES and not host.ignores(mount.path):
            mounts.setdefault(mount.location, mount)
    left_out = () if automounted else automounts(table)
    return [mount for mount in mounts.values() if not f"{mount.path}/".startswith(left_out)][:MOST_MOUNTS]
