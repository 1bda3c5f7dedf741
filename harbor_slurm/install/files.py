"""The text of each file that `harbor init` writes."""

import importlib.util
import os
import pwd
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import harbor_slurm
from harbor_slurm import resources
from harbor_slurm.install.site import HOOK_KEYS

_SCRIPTS = {
    "prolog": "prolog/prolog.sh",
    "epilog": "epilog/epilog.sh",
    "healthcheck": "healthcheck/healthcheck.sh",
    "job-end": "epilog/job-end.sh",
    "unkillable": "epilog/unkillable.sh",
}
_NO_SITE_SCRIPTS = "run_site_scripts() { :; }\n"
_RESIDENT = "Restart=always\nRestartSec=5\nKillMode=mixed\nTimeoutStopSec=10\n\n[Install]\nWantedBy=multi-user.target\n"
_UNTIL_DELIVERED = (
    "# Status 1: some have the mail already. Status 2: harbor.yaml needs mending.\n"
    "Restart=on-failure\nRestartSec=15min\nRestartPreventExitStatus=1 2\n"
)
_EACH_MORNING = (
    "[Unit]\nDescription=Harbor's summary, each morning\n\n"
    "[Timer]\nOnCalendar=*-*-* 07:00\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
)


@dataclass
class Plan:
    folder: Path
    server: str | None
    slurm_conf: Path | None
    only_nodes: list[str]
    site: dict[str, list[str]]  # by slurm.conf key
    files_with_site_lines: dict[str, list[str]]

    def files(self) -> dict[str, str]:
        files = {"harbor.yaml": self._settings(), "slurm.conf": self._slurm_lines()}
        files |= {f"hooks/{name}": self._hook(name) for name in HOOK_KEYS}
        files["systemd/harbor-record.service"] = self._unit("recorder", "record", "Before=slurmd.service")
        files["systemd/harbor-serve.service"] = self._unit("server", "serve", "After=slurmdbd.service")
        approved = self._unit("drains by standing approval", "drain --approved --every 5", "After=slurmctld.service")
        files["systemd/harbor-approved.service"] = approved
        after = "After=slurmdbd.service harbor-serve.service"
        files["systemd/harbor-annotate.service"] = self._unit("verdicts in AdminComment", "annotate --every 30", after)
        files["systemd/harbor-summary.service"] = self._unit("summary", "summary --mail", after, _UNTIL_DELIVERED)
        files["systemd/harbor-summary.timer"] = _EACH_MORNING
        files["hooks/mail"] = self._mail_wrapper()
        return files

    def _settings(self) -> str:
        lines = [
            "# Harbor's settings, all optional. Anyone may read this file, so it holds no secrets.",
            f"server: {self.server}" if self.server else "# server: http://head:8742   # absent: one machine",
            "# state_dir: /var/lib/harbor",
            '# admins: [alice, "%hpc-ops"]   # besides root and SlurmUser',
            "# hook_deadline: 5",
            '# mail: {smtp: "localhost:25", from: harbor@example.org, to: [ops@example.org]}',
        ]
        if os.geteuid():  # a cluster that runs without root
            user = pwd.getpwuid(os.geteuid()).pw_name
            lines += [f"node_user: {user}", f"server_user: {user}"]
        return "\n".join(lines) + "\n"

    def _slurm_lines(self) -> str:
        flags = [flag for line in self.site.get("PrologFlags", []) for flag in line.split(",")]
        have = {flag.lower() for flag in flags}
        wanted = ["Alloc"] if "nohold" in have else ["Alloc", "DeferBatch"]
        flags += [flag for flag in wanted if flag.lower() not in have]
        # A site's own health check that is switched off must stay so.
        usual = "0" if "HealthCheckProgram" in self.site else "300"
        interval = next((value for value in self.site.get("HealthCheckInterval", []) if value != "0"), usual)
        lines = [
            "# Harbor's lines for slurm.conf. They replace the site's own with the same keys, whose scripts the",
            "# hooks go on running. The hooks must be on every node first: a missing Prolog drains a node.",
            *(f"{key}={self.folder}/hooks/{name}" for name, key in HOOK_KEYS.items()),
            f"PrologFlags={','.join(flags)}",
            f"HealthCheckInterval={interval}",
        ]
        return "\n".join(lines) + "\n"

    def _hook(self, name: str) -> str:
        key = HOOK_KEYS[name]
        start = f"import sys; sys.path += {_import_paths()!a}; from harbor_slurm.node.oneshot import main; main()"
        values = {
            "config": str(self.folder / "harbor.yaml"),
            "python": sys.executable,
            "one_shot": start,
            "only_nodes": " ".join(self.only_nodes),
        }
        lines = [
            "#!/bin/bash",
            f"# Harbor's {key}, from `harbor init`. Harbor's own part never fails or outlasts its deadline.",
            "# shellcheck disable=SC2034,SC2317",
            *(f"{variable}={shlex.quote(value)}" for variable, value in values.items()),
            f"slurm_conf=${{SLURM_CONF:-{shlex.quote(str(self.slurm_conf or ''))}}}",
        ]
        if scripts := self.site.get(key):
            lines += [
                f"slurm_key={key}",
                f"site_scripts=({shlex.join(scripts)})",
                f"files_with_site_lines=({shlex.join(self.files_with_site_lines.get(key, []))})",
            ]
        site = _script("prolog/site.sh") if scripts else _NO_SITE_SCRIPTS
        return "\n".join([*lines, "", _script("prolog/common.sh"), site, _script(_SCRIPTS[name])])

    def _mail_wrapper(self) -> str:
        values = {
            "config": str(self.folder / "harbor.yaml"),
            "python": sys.executable,
            "mail_program": self.site.get("MailProg", [""])[-1],
        }
        lines = [
            "#!/bin/bash",
            "# Harbor's MailProg, from `harbor init`. It adds a failed job's diagnosis, or sends the mail without.",
            *(f"{variable}={shlex.quote(value)}" for variable, value in values.items()),
        ]
        return "\n".join([*lines, "", _script("epilog/mail.sh")])

    def _unit(self, what: str, command: str, order: str, life: str = _RESIDENT) -> str:
        start = f'"{sys.executable}" -I -m harbor_slurm.cli'
        slurm_conf = f'Environment="SLURM_CONF={self.slurm_conf}"\n' if self.slurm_conf and command != "record" else ""
        return (
            f"[Unit]\nDescription=Harbor's {what}\nWants=network-online.target\n"
            f"After=network-online.target munge.service\n{order}\n\n"
            f'[Service]\nEnvironment="HARBOR_CONFIG={self.folder}/harbor.yaml"\n{slurm_conf}'
            f"ExecStart={start} {command}\n{life}"
        )


def _script(path: str) -> str:
    folder, name = path.split("/")
    lines = (resources.folder(folder) / name).read_text().splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("# shellcheck shell="))


def _import_paths() -> list[str]:
    """The one-shot starts Python without `site`, which is slow, so it is told where the packages are."""
    paths = [Path(harbor_slurm.__file__).parent.parent]
    for name in ("pynvml", "msgspec", "yaml", "re2"):
        spec = importlib.util.find_spec(name)
        if spec and spec.origin:
            paths.append(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])
    return list(dict.fromkeys(map(str, paths)))
