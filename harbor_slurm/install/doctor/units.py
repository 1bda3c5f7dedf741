"""How to start a service, in words that work whether or not systemd knows its unit yet."""

from pathlib import Path

from harbor_slurm import config


def start(service: str) -> str:
    unit = Path(config.path_in_use()).absolute().parent / f"systemd/harbor-{service}.service"
    return f"`systemctl enable --now {unit}`, and read `journalctl -u harbor-{service}`."
