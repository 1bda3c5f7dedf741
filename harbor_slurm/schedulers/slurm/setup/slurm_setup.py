"""Plans an install that keeps the site's own hooks running, and lists the checks of one."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harbor_slurm.schedulers.setup import GeneratedFile, HostFacts, InstallPlan, ServiceNeeds, SetupProbe, SiteLines
from harbor_slurm.schedulers.slurm.setup import check_accounting, check_conf, check_hooks, site
from harbor_slurm.schedulers.slurm.setup.hooks import Hooks
from harbor_slurm.util.errors import BadInput

_DISK = "Check that the file system which holds {} answers."


class SlurmSetup:
    """Slurm's `SchedulerSetup`."""

    services = ServiceNeeds("slurmd.service", "slurmctld.service", "slurmdbd.service")

    def plan(
        self, folder: Path, config_file: str | None, site_lines: SiteLines, only_nodes: Sequence[str]
    ) -> InstallPlan:
        slurm_conf, ours = site.find_slurm_conf(config_file), folder / "slurm.conf"
        if slurm_conf and os.path.realpath(slurm_conf) == os.path.realpath(ours):
            raise BadInput(f"--dir: {folder} holds Slurm's own slurm.conf; give Harbor a folder of its own")
        hooks = Hooks(folder, slurm_conf, list(only_nodes), dict(site_lines))
        replaced = _adopt(hooks, site.lines_of(slurm_conf, ours) if slurm_conf else [])
        files = [GeneratedFile(ours.name, hooks.slurm_lines())]
        files += [GeneratedFile(f"hooks/{name}", text, 0o755) for name, text in hooks.texts().items()]
        services = self.services._replace(
            config_files={"SLURM_CONF": slurm_conf} if slurm_conf else {},
            commands_folder=site.unusual_folder_of_commands(),
        )
        notes, steps = _notes(hooks), _steps(hooks, replaced)
        return InstallPlan(files, slurm_conf, hooks.site, services, notes, steps, _mail_option(hooks))

    def probes(self, folder: Path, host: HostFacts) -> list[SetupProbe]:
        return [
            SetupProbe(
                "slurm.conf",
                partial(check_conf.problems, folder),
                "Slurm runs with all of Harbor's lines.",
                _DISK.format("slurm.conf"),
            ),
            SetupProbe(
                "hooks",
                partial(check_hooks.problems, folder, host),
                f"Those in {folder}/hooks can run, and are of this release.",
                _DISK.format(folder),
            ),
            SetupProbe(
                "accounting",
                partial(check_accounting.problems, host),
                check_accounting.ANSWERS,
                "Start slurmdbd and its database, and munged here; `sacct` must answer.",
            ),
        ]


def _adopt(hooks: Hooks, lines: list[site.Line]) -> list[site.Line]:
    """Has the hooks run the site's own scripts. Returns the lines of slurm.conf that Harbor's lines replace."""
    ours = os.path.realpath(hooks.folder / "hooks")
    theirs = [line for line in lines if os.path.realpath(os.path.dirname(line.value)) != ours]
    every_line = bool(theirs) and site.runs_every_line()
    for key in {line.key for line in theirs}:
        same = [line for line in theirs if line.key == key]
        repeats = every_line and key in site.REPEATABLE
        earlier = hooks.site.get(key, []) if repeats else []
        hooks.site[key] = list(dict.fromkeys(earlier + [line.value for line in (same if repeats else same[-1:])]))
        if repeats and hooks.slurm_conf:  # by name alone where it can be, since a configless node keeps it elsewhere
            files = [line.file.removeprefix(f"{hooks.slurm_conf.parent}/") for line in same]
            hooks.files_with_site_lines[key] = list(dict.fromkeys(files))
    pasted = set(hooks.slurm_lines().splitlines()) if len(theirs) < len(lines) else set()
    return [line for line in theirs if f"{line.key}={line.value}" not in pasted and line.key != "MailProg"]


def _notes(hooks: Hooks) -> list[str]:
    keys = [key for key in site.HOOK_KEYS.values() if key in hooks.site]
    notes = [f"The hooks also run your {key}: {', '.join(hooks.site[key])}" for key in keys]
    if not hooks.slurm_conf:
        notes.append("No slurm.conf was found. If yours has hooks of its own, run this again with --slurm-conf FILE.")
    return notes


def _steps(hooks: Hooks, replaced: list[site.Line]) -> list[str]:
    listed = "".join(f"\n  {line.file}:{line.number}: {line.key}={line.value}" for line in replaced)
    return [
        f"Copy {hooks.folder} to the same place on every node, the controller and the login nodes.\n"
        "A node needs the hooks even where Harbor is not installed: a missing Prolog drains it.",
        f"Add the lines of {hooks.folder}/slurm.conf to {hooks.slurm_conf or 'slurm.conf'}, on every host"
        + (f", and comment out:{listed}" if replaced else "."),
        "Restart slurmctld, then run `scontrol reconfigure`.",
    ]


def _mail_option(hooks: Hooks) -> str:
    theirs = hooks.site.get("MailProg")
    where = f"In slurm.conf, in place of {theirs[-1]}, which still sends it" if theirs else "In slurm.conf"
    return f"The diagnosis in Slurm's mail about a failed job. {where}:\n    MailProg={hooks.folder}/hooks/mail"
