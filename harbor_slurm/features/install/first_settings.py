"""The harbor.yaml that `harbor init` starts a site with."""

import os
import pwd
import sys
from contextlib import suppress
from pathlib import Path

import harbor_slurm
from harbor_slurm import config
from harbor_slurm.features.install import account
from harbor_slurm.util.errors import BadInput


def choose(path: Path, server: str | None) -> config.Settings:
    """Returns the settings to write to `path`, which depend on who runs `harbor init`."""
    if os.geteuid():  # a cluster that runs without root
        user: str | int = os.geteuid()
        with suppress(KeyError):
            user = pwd.getpwuid(os.geteuid()).pw_name
        return config.Settings(server=server, node_user=user, server_user=user)
    return config.Settings(server=server, server_user=_server_user(path) if server else "root")


def _server_user(path: Path) -> str | int:
    """Returns the user of the server that harbor.yaml names, or chooses one for a new server.

    Every host signs its requests for that user, so only an admin may change it.
    """
    try:
        if path.exists() and (present := config.load(str(path))).server:
            return present.server_user
    except BadInput:
        return "root"
    return "root" if closed_to_the_server(path.parent) else account.uid()


def closed_to_the_server(folder: Path) -> Path | None:
    """Returns what would keep the server's own account from Python, Harbor or this folder, if anything."""
    return account.first_closed([Path(sys.executable), Path(harbor_slurm.__file__).parent, folder])


def text(settings: config.Settings) -> str:
    """Returns the file's text, with the usual further settings as comments."""
    lines = [
        "# Harbor's settings, all optional. Anyone may read this file, so it holds no secrets.",
        f"server: {settings.server}" if settings.server else "# server: http://head:8742   # absent: one machine",
        "# state_dir: /var/lib/harbor",
        '# admins: [alice, "%hpc-ops"]   # besides root and SlurmUser',
        "# hook_deadline: 5",
        '# mail: {smtp: "localhost:25", from: harbor@example.org, to: [ops@example.org]}',
    ]
    if settings.node_user != "root":
        lines.append(f"node_user: {settings.node_user}")
    if isinstance(settings.server_user, int):
        lines.append(f"server_user: {settings.server_user}   # a uid, so that nodes need no such account")
    elif settings.server_user != "root":
        lines.append(f"server_user: {settings.server_user}")
    return "\n".join(lines) + "\n"
