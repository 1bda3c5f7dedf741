"""Checks the systemd units that `harbor init` wrote."""

from collections.abc import Iterator
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.features.doctor.api import Check
from harbor_slurm.features.install import advice
from harbor_slurm.features.install.units import SERVER, Units

_FOLLOW_THE_SETTINGS = ("User=", "StateDirectory=", "ReadWritePaths=", "AmbientCapabilities=", "ProtectSystem=")


def start(service: str) -> str:
    """Returns advice on starting a service, in words that work whether or not systemd knows its unit yet."""
    folder = Path(config.path_in_use()).absolute().parent
    return f"`{advice.start(folder, service)}`, and read `journalctl -u harbor-{service}`."


def fit(folder: Path, settings: config.Settings) -> Iterator[Check]:
    """Warns if the server's sandbox was made for other settings, since it would shut the server out of new paths."""
    path = folder / "systemd" / SERVER
    try:
        written = path.read_text(errors="replace").splitlines()
    except OSError:
        return
    due = Units(folder, settings).confinement()
    if settings.server and _following(written) != _following(due):
        words = f"{path} was written for another server_user, state_dir, store_dir, port or mail.sendmail."
        fix = "Run `harbor init` again on the management host, then `systemctl daemon-reload`, and restart the server."
        yield Check("server", "warning", words, fix)


def _following(lines: list[str]) -> set[str]:
    """Returns the lines that follow the settings, without the user's name, which only the server's host need know."""
    return {"User=" if line.startswith("User=") else line for line in lines if line.startswith(_FOLLOW_THE_SETTINGS)}
