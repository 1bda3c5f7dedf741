"""Tells whether a folder lies in memory or on a network, where a store is not safe."""

import os
import re
from typing import NamedTuple

from harbor_slurm.util.disk import mount_lines, unescape

_MEMORY = ("tmpfs", "ramfs", "rootfs", "devtmpfs")
# From util-linux's mnt_fstype_is_netfs, and the parallel file systems of clusters.
_NETWORK = re.compile(
    r"nfs\d*|cifs|smb3|smbfs|afs|ncpfs|(fuse\.)?(glusterfs|sshfs|curlftpfs)|lustre|gpfs|beegfs|ceph|wekafs|panfs"
)


class FileSystem(NamedTuple):
    """A mounted file system. Both fields are empty if it is not known."""

    type: str = ""
    source: str = ""

    @property
    def is_in_memory(self) -> bool:
        return self.type in _MEMORY or bool(re.fullmatch(r"/dev/z?ram\d+", self.source))

    @property
    def is_on_a_network(self) -> bool:
        return bool(_NETWORK.fullmatch(self.type))


def holding(folder: str, mountinfo: str, through_overlay: bool = True) -> FileSystem:
    """Returns the file system of a folder, by that mountinfo file. For an overlay, it is the one that takes writes."""
    try:
        with open(mountinfo, errors="surrogateescape") as file:
            mounts = list(mount_lines(file.read()))
    except OSError:
        return FileSystem()
    inside = f"{os.path.realpath(folder)}/"
    above = [mount for mount in mounts if inside.startswith(f"{mount.path.rstrip('/')}/")]
    if not above:
        return FileSystem()
    mount = max(reversed(above), key=lambda mount: len(mount.path))  # of two at one path, the later is on top
    upper = re.search(r"\bupperdir=([^,]+)", mount.options) if mount.type == "overlay" and through_overlay else None
    if upper and os.path.isdir(path := unescape(upper[1])):
        return holding(path, mountinfo, through_overlay=False)
    return FileSystem(mount.type, mount.source)
