"""The text of the systemd units."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.features.install import account
from harbor_slurm.schedulers import backend
from harbor_slurm.schedulers.setup import ServiceNeeds
from harbor_slurm.store.backend import default_folder, folders_of

SERVER = "harbor-serve.service"
_RESIDENT = "Restart=always\nRestartSec=5\nKillMode=mixed\nTimeoutStopSec=10\n\n[Install]\nWantedBy=multi-user.target\n"
_UNTIL_DELIVERED = (
    "# Status 1: some have the mail already. Status 2: harbor.yaml must be corrected.\n"
    "Restart=on-failure\nRestartSec=15min\nRestartPreventExitStatus=1 2\n"
)
_EACH_MORNING = (
    "[Unit]\nDescription=Harbor's summary, each morning\n\n"
    "[Timer]\nOnCalendar=*-*-* 07:00\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
)
_HOMES = ("/home", "/root", "/run/user")
_ALWAYS = ["PrivateTmp=yes", "ProtectControlGroups=yes", "ProtectProc=invisible"]
# Most of these imply the first, under which a set-id program gains nothing.
_WITHOUT_SET_ID = [
    "NoNewPrivileges=yes",
    "ProtectSystem=strict",
    "PrivateDevices=yes",
    "ProtectClock=yes",
    "ProtectHostname=yes",
    "ProtectKernelLogs=yes",
    "ProtectKernelModules=yes",
    "ProtectKernelTunables=yes",
    "LockPersonality=yes",
    "MemoryDenyWriteExecute=yes",
    "RestrictNamespaces=yes",
    "RestrictRealtime=yes",
    "RestrictSUIDSGID=yes",
    "RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK",
    "SystemCallArchitectures=native",
    "SystemCallFilter=@system-service",
    "SystemCallFilter=~@privileged",
    "SystemCallErrorNumber=EPERM",
]


@dataclass(frozen=True)
class Units:
    """Harbor's systemd units for one configuration folder."""

    folder: Path
    settings: config.Settings
    python: str = sys.executable
    scheduler: ServiceNeeds = field(default_factory=lambda: backend.setup().services)

    def texts(self) -> dict[str, str]:
        """Returns each unit's text, by its file name."""
        accounting, controller = f"After={self.scheduler.accounting_unit}", f"After={self.scheduler.controller_unit}"
        after = f"{accounting} {SERVER}"
        confined = "".join(f"{line}\n" for line in self.confinement())
        return {
            "harbor-record.service": self._service("recorder", "record", f"Before={self.scheduler.node_unit}"),
            SERVER: self._service("server", "serve", accounting, confined + _RESIDENT),
            "harbor-approved.service": self._service("automatic drains", "drain --approved --every 5", controller),
            "harbor-annotate.service": self._service("verdicts in AdminComment", "annotate --every 30", after),
            "harbor-summary.service": self._service("summary", "summary --mail", after, _UNTIL_DELIVERED),
            "harbor-summary.timer": _EACH_MORNING,
        }

    def confinement(self) -> list[str]:
        """Returns the lines that sandbox the server. With `server_user: root` there are none."""
        settings, user = self.settings, account.name_of(self.settings.server_user)
        if user == "root":
            return []
        lines = [f"User={user}", *self._store(user), f"ProtectHome={'read-only' if self._needs_a_home() else 'yes'}"]
        lines += _ALWAYS
        low_port = settings.server and config.address(settings.listen or settings.server)[1] < 1024
        lines += ["AmbientCapabilities=CAP_NET_BIND_SERVICE"] if low_port else []
        if settings.mail and settings.mail.sendmail:  # it needs its set-id helper, and its queue under /var
            return [*lines, "ProtectSystem=full"]
        return [*lines, f"CapabilityBoundingSet={'CAP_NET_BIND_SERVICE' if low_port else ''}", *_WITHOUT_SET_ID]

    def _store(self, user: str) -> list[str]:
        """Returns the lines that give the server its store, and not the node's records that root keeps beside it."""
        folders = list(map(Path, folders_of(self.settings)))
        usual = [path for path in folders if path.parent == Path(config.Settings().state_dir)]
        names = " ".join(str(path.relative_to("/var/lib")) for path in usual)
        lines = [f"StateDirectory={names}", "StateDirectoryMode=0700"] if usual else []
        for quoted in (_quoted(path) for path in folders if path not in usual):
            lines.append(f'ExecStartPre=+/usr/bin/install -d -m 0700 -o {user} "{quoted.replace("$", "$$")}"')
            lines.append(f'ReadWritePaths="-{quoted}"')
        if (old := Path(default_folder(self.settings.state_dir))) not in folders:  # so that it can move to store_dir
            lines.append(f'ReadWritePaths="-{_quoted(old)}"')
        return lines

    def _needs_a_home(self) -> bool:
        """Whether the server reads anything in a home directory."""
        needed = [self.python, self.folder, *folders_of(self.settings), self.scheduler.commands_folder]
        needed += self.scheduler.config_files.values()
        paths = [Path(form(str(path))) for path in needed if path for form in (os.path.abspath, os.path.realpath)]
        return any(path.is_relative_to(home) for path in paths for home in _HOMES)

    def _service(self, what: str, command: str, order: str, rest: str = _RESIDENT) -> str:
        variables = [f"HARBOR_CONFIG={self.folder}/harbor.yaml"]
        if command != "record":  # the hooks tell the recorder, since a node may keep the file elsewhere
            variables += [f"{variable}={path}" for variable, path in self.scheduler.config_files.items()]
        if commands := self.scheduler.commands_folder:
            variables.append(f"PATH={commands}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
        environment = "".join(f'Environment="{variable}"\n' for variable in variables)
        return (
            f"[Unit]\nDescription=Harbor's {what}\nWants=network-online.target\n"
            f"After=network-online.target munge.service\n{order}\n\n"
            f'[Service]\n{environment}ExecStart="{self.python}" -I -m harbor_slurm.cli {command}\n{rest}'
        )


def _quoted(path: Path) -> str:
    """Escapes a path for use between double quotes in a unit."""
    return str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
