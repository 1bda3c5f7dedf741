"""The text of the systemd units."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.features.install import account
from harbor_slurm.store.opening import folders_of
from harbor_slurm.store.store import path_in

SERVER = "harbor-serve.service"
_RESIDENT = "Restart=always\nRestartSec=5\nKillMode=mixed\nTimeoutStopSec=10\n\n[Install]\nWantedBy=multi-user.target\n"
_UNTIL_DELIVERED = (
    "# Status 1: some have the mail already. Status 2: harbor.yaml needs mending.\n"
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
    folder: Path
    settings: config.Settings
    python: str = sys.executable
    slurm_conf: Path | None = None
    slurm_commands: Path | None = None  # their folder, where it is an unusual one

    def texts(self) -> dict[str, str]:
        after = "After=slurmdbd.service harbor-serve.service"
        confined = "".join(f"{line}\n" for line in self.confinement())
        return {
            "harbor-record.service": self._service("recorder", "record", "Before=slurmd.service"),
            SERVER: self._service("server", "serve", "After=slurmdbd.service", confined + _RESIDENT),
            "harbor-approved.service": self._service(
                "drains by standing approval", "drain --approved --every 5", "After=slurmctld.service"
            ),
            "harbor-annotate.service": self._service("verdicts in AdminComment", "annotate --every 30", after),
            "harbor-summary.service": self._service("summary", "summary --mail", after, _UNTIL_DELIVERED),
            "harbor-summary.timer": _EACH_MORNING,
        }

    def confinement(self) -> list[str]:
        """The server's. One that runs as root gets none, since it may have come to rely on anything."""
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
        """Only the store is the server's: root keeps a node's records beside it."""
        folders = list(map(Path, folders_of(self.settings)))
        usual = [path for path in folders if path.parent == Path(config.Settings().state_dir)]
        names = " ".join(str(path.relative_to("/var/lib")) for path in usual)
        lines = [f"StateDirectory={names}", "StateDirectoryMode=0700"] if usual else []
        for quoted in (_quoted(path) for path in folders if path not in usual):
            lines.append(f'ExecStartPre=+/usr/bin/install -d -m 0700 -o {user} "{quoted.replace("$", "$$")}"')
            lines.append(f'ReadWritePaths="-{quoted}"')
        if (old := Path(path_in(self.settings.state_dir)).parent) not in folders:  # so that it can be moved from there
            lines.append(f'ReadWritePaths="-{_quoted(old)}"')
        return lines

    def _needs_a_home(self) -> bool:
        needed = [self.python, self.folder, *folders_of(self.settings), self.slurm_conf, self.slurm_commands]
        places = [Path(form(str(path))) for path in needed if path for form in (os.path.abspath, os.path.realpath)]
        return any(place.is_relative_to(home) for place in places for home in _HOMES)

    def _service(self, what: str, command: str, order: str, rest: str = _RESIDENT) -> str:
        variables = [f"HARBOR_CONFIG={self.folder}/harbor.yaml"]
        if self.slurm_conf and command != "record":
            variables.append(f"SLURM_CONF={self.slurm_conf}")
        if self.slurm_commands:
            variables.append(f"PATH={self.slurm_commands}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
        environment = "".join(f'Environment="{variable}"\n' for variable in variables)
        return (
            f"[Unit]\nDescription=Harbor's {what}\nWants=network-online.target\n"
            f"After=network-online.target munge.service\n{order}\n\n"
            f'[Service]\n{environment}ExecStart="{self.python}" -I -m harbor_slurm.cli {command}\n{rest}'
        )


def _quoted(path: Path) -> str:
    return str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
