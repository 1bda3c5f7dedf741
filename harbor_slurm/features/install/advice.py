"""What `harbor init` tells the admin to do next."""

import os
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.features.install import account
from harbor_slurm.features.install.first_settings import closed_to_the_server
from harbor_slurm.schedulers.setup import InstallPlan


def start(folder: Path, service: str) -> str:
    """Returns the shell command that starts one of Harbor's services, whether or not systemd knows it yet."""
    enable = f"systemctl enable --now {folder}/systemd/harbor-{service}.service"
    needs_the_account = service == "serve" and os.path.exists(folder / account.FILE)
    return f"systemd-sysusers {folder / account.FILE} && {enable}" if needs_the_account else enable


def warnings(folder: Path, settings: config.Settings, asked_server: str | None) -> list[str]:
    """Returns a warning if `--server` did not take effect, or else if the server runs as root."""
    if asked_server and settings.server != asked_server:
        return [f"harbor.yaml was edited, so set this there yourself:  server: {asked_server}"]
    if not settings.server or account.name_of(settings.server_user) != "root":
        return []
    closed = closed_to_the_server(folder)
    why = f", since {closed} is closed to other users" if closed else ""
    return [f"the server runs as root{why}. To change that, see the manual's upkeep.md"]


def next_steps(folder: Path, settings: config.Settings, plan: InstallPlan) -> list[str]:
    """Returns the lines that follow the list of files: the scheduler's steps, then Harbor's own, then the options."""
    services = f"On each node:  {start(folder, 'record')}"
    services += f"\nOn the server: {start(folder, 'serve')}" if settings.server else ""
    doctor = "Run `harbor doctor`" + (" on the server and on a node." if settings.server else ".")
    if str(folder / "harbor.yaml") != config.DEFAULT_PATH:
        doctor += f"\nCommands find this configuration with:  export HARBOR_CONFIG={folder}/harbor.yaml"
    steps = [step.replace("\n", "\n   ") for step in (*plan.steps, services, doctor)]
    units = folder / "systemd"
    return [
        *([*plan.notes, ""] if plan.notes else []),
        "Next:",
        *(f"{number}. {step}" for number, step in enumerate(steps, 1)),
        "",
        "If you want them:",
        "- The summary by mail each morning. Set `mail` in harbor.yaml, and on one host:",
        f"    systemctl link {units}/harbor-summary.service && systemctl enable --now {units}/harbor-summary.timer",
        f"- {plan.mail_option}",
        "- Each verdict in sacct's AdminComment. Set `admin_comment: true` in harbor.yaml, and on one host:",
        f"    {start(folder, 'annotate')}",
    ]
