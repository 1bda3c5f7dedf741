"""What `harbor init` tells the admin to do next."""

import os
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.features.install import account, site
from harbor_slurm.features.install.first_settings import closed_to_the_server
from harbor_slurm.features.install.hooks import Hooks


def start(folder: Path, service: str) -> str:
    enable = f"systemctl enable --now {folder}/systemd/harbor-{service}.service"
    needs_the_account = service == "serve" and os.path.exists(folder / account.FILE)
    return f"systemd-sysusers {folder / account.FILE} && {enable}" if needs_the_account else enable


def warnings(folder: Path, settings: config.Settings, asked_server: str | None) -> list[str]:
    if asked_server and settings.server != asked_server:
        return [f"harbor.yaml was edited, so set this there yourself:  server: {asked_server}"]
    if not settings.server or account.name_of(settings.server_user) != "root":
        return []
    closed = closed_to_the_server(folder)
    why = f", since {closed} is closed to other users" if closed else ""
    return [f"the server runs as root{why}. To change that, see the manual's upkeep.md"]


def next_steps(hooks: Hooks, settings: config.Settings, theirs: list[site.Line]) -> list[str]:
    folder = hooks.folder
    steps = [
        f"The hooks also run your {key}: {', '.join(hooks.site[key])}"
        for key in site.HOOK_KEYS.values()
        if key in hooks.site
    ]
    if not hooks.slurm_conf:
        steps.append("No slurm.conf was found. If yours has hooks of its own, run this again with --slurm-conf FILE.")
    steps += ["", "Next:"] if steps else ["Next:"]
    steps += [
        f"1. Copy {folder} to the same place on every node, the controller and the login nodes.",
        "   A node needs the hooks even where Harbor is not installed: a missing Prolog drains it.",
        f"2. Add the lines of {folder}/slurm.conf to {hooks.slurm_conf or 'slurm.conf'}, on every host"
        + (", and comment out:" if theirs else "."),
        *(f"     {line.file}:{line.number}: {line.key}={line.value}" for line in theirs),
        "3. Restart slurmctld, then run `scontrol reconfigure`.",
        f"4. On each node:  {start(folder, 'record')}",
    ]
    if settings.server:
        steps.append(f"   On the server: {start(folder, 'serve')}")
    steps.append("5. Run `harbor doctor`" + (" on the server and on a node." if settings.server else "."))
    if str(folder / "harbor.yaml") != config.DEFAULT_PATH:
        steps.append(f"   Commands find this configuration with:  export HARBOR_CONFIG={folder}/harbor.yaml")
    return [*steps, "", *_options(hooks)]


def _options(hooks: Hooks) -> list[str]:
    units, theirs = hooks.folder / "systemd", hooks.site.get("MailProg")
    return [
        "If you want them:",
        "- The summary by mail each morning. Set `mail` in harbor.yaml, and on one host:",
        f"    systemctl link {units}/harbor-summary.service && systemctl enable --now {units}/harbor-summary.timer",
        "- The diagnosis in Slurm's mail about a failed job. In slurm.conf"
        + (f", in place of {theirs[-1]}, which still sends it:" if theirs else ":"),
        f"    MailProg={hooks.folder}/hooks/mail",
        "- Each verdict in sacct's AdminComment. Set `admin_comment: true` in harbor.yaml, and on one host:",
        f"    {start(hooks.folder, 'annotate')}",
    ]
