"""Typed settings, from harbor.yaml. Each of the larger sections has a module of its own here.

The docstring below each field is its row in docs/reference/settings.md. It ends with `Example:` and a value, which
`Default:` and some words may precede if the field's own default does not tell enough.
"""

import os
import pwd
import re
import stat
from typing import Annotated, Literal

from msgspec import Meta, Struct

from harbor_slurm.config.alerts import Mail, SummarySettings, Team
from harbor_slurm.config.checks import can_be_looked_up, check_paths, host_and_port, is_path
from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.config.metrics import MetricsSettings
from harbor_slurm.config.panel import PanelSettings
from harbor_slurm.config.prometheus import PrometheusSettings
from harbor_slurm.config.redfish import RedfishSettings
from harbor_slurm.util import hostlist, yamlfile
from harbor_slurm.util.errors import BadInput

DEFAULT_PATH = "/etc/harbor/harbor.yaml"
DEFAULT_PORT = 8742
_PRIVILEGED_USERS = {0}  # those who refuse settings that others can write
Days = Annotated[float, Meta(gt=0, le=36_500)]
Word = Annotated[str, Meta(pattern=r"^[^\x00]+$", description="text that is not empty")]
_ONLY_VALUES: dict[str, tuple[float, ...]] = {
    "pcie.width": (1, 2, 4, 8, 12, 16, 32),
    "pcie.speed": (2.5, 5, 8, 16, 32, 64, 128),
    "ib.up": (0, 1),
    "net.up": (0, 1),
}
_HIGHEST_VALUES = {  # far above any hardware, and below what a wrong unit gives
    "ib.rate": (9000, "Gb/s"),
    "net.rate": (9000, "Gb/s"),
    "gpu.power_limit": (20_000, "watts"),
    "nvlink.active": (256, "links of one GPU"),
    "gpu.count": (256, "GPUs of one node"),
}


class ExpectedRule(Struct, frozen=True, forbid_unknown_fields=True):
    """A value that the site expects of some devices, in place of the one that Harbor would learn."""

    reading: Literal[
        "pcie.width",
        "pcie.speed",
        "ib.rate",
        "ib.up",
        "net.rate",
        "net.up",
        "nvlink.active",
        "gpu.count",
        "gpu.power_limit",
    ]
    """The reading that the rule is about. Example: `pcie.width`"""
    value: Annotated[int, Meta(ge=0)] | Annotated[float, Meta(ge=0)]
    """Its expected value: GT/s for `pcie.speed`, Gb/s for a rate, 1 or 0 for `up`, watts for a power limit.
    Example: `16`"""
    device: str | None = None
    """A shell pattern for the device's name or PCI address. Without it, a rule on PCIe is for GPUs alone.
    Example: `"mlx5_[89]"`"""
    nodes: str | None = None
    """A hostlist of the nodes that the rule is for. Default: all. Example: `"gpu[01-04]"`"""
    model: str | None = None
    """Part of the model's name. An adapter's is its board id and its layer, such as `InfiniBand`. Example: `H100`"""

    def __post_init__(self) -> None:
        """Refuses a value that no device can show, since it would make every healthy device look faulty."""
        choices, most = _ONLY_VALUES.get(self.reading), _HIGHEST_VALUES.get(self.reading)
        if choices and self.value not in choices:
            unit = " GT/s, for generations 1 to 7" * (self.reading == "pcie.speed")
            raise ValueError(f"value {self.value:g}: {self.reading} is one of {', '.join(map(str, choices))}{unit}")
        if most and self.value > most[0]:
            raise ValueError(f"value {self.value:g} is too high for {self.reading}, which is in {most[1]}")


class AutoDrainPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    """The faults that a site has approved in advance for draining."""

    signatures: tuple[str, ...] = ()
    """The signatures whose faults are drained without asking. Example: `[gpu-off-the-bus]`"""
    requeue: bool = False
    """Whether the job that the fault hit is also requeued. Example: `true`"""


class TlsSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `tls` section."""

    cert_file: str | None = None
    """The server's certificate, in PEM, with its intermediates. Example: `/etc/harbor-server/cert.pem`"""
    key_file: str | None = None
    """Its key, with no passphrase and closed to other users. Example: `/etc/harbor-server/key.pem`"""
    ca_file: str | None = None
    """The certificate authority that nodes and commands trust. Default: the system's. Example: `/etc/harbor/ca.pem`"""

    def __post_init__(self) -> None:
        check_paths(self, "cert_file", "key_file", "ca_file")
        if (self.cert_file is None) != (self.key_file is None):
            raise ValueError("cert_file and key_file go together")


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """All of harbor.yaml."""

    server: str | None = None
    """The server's address. It listens here, and nodes and commands connect here. Without it, Harbor works on one
    machine. Example: `http://head:8742`"""
    listen: str | None = None
    """Another address to listen on, for a host whose own name resolves to loopback. Default: that of `server`.
    Example: `0.0.0.0:8742`"""
    tls: TlsSettings = TlsSettings()
    """The certificate for an `https://` server."""
    state_dir: str = "/var/lib/harbor"
    """Where each node keeps its history and spool, on a local disk or in memory. The store is here too, unless
    `store_dir` is set. Example: `/srv/harbor`"""
    store_dir: str | None = None
    """The store is kept in `store/` below this folder, which must be on a local disk. Default: `state_dir`.
    Example: `/data/harbor`"""
    store_in_memory: bool = False
    """For a trial: lets the server keep its store in memory, where a reboot erases it. Example: `true`"""
    host_root: str = "/"
    """Where `sys/`, `proc/` and `dev/kmsg` are read. `dev/kmsg` may be a plain file that grows. Example: `/host`"""
    admins: tuple[str, ...] = ()
    """Users and `%groups` who see every job and may drain, besides root, SlurmUser and the server's user.
    Example: `[alice, "%hpc-ops"]`"""
    node_user: str | int = "root"
    """The name or uid of the only user whose evidence the server accepts. Example: `0`"""
    server_user: str | int = "root"
    """The name or uid that runs the server. Only that user can decode requests. `harbor init` sets one.
    Example: `harbor`"""
    munge_socket: str | None = None
    """The path of munged's socket. Default: MUNGE's own. Example: `/run/munge/munge.socket.2`"""
    hook_deadline: Annotated[float, Meta(ge=1, le=50)] = 5
    """Seconds within which Harbor's part of a hook returns. Example: `10`"""
    read_job_output: bool = True
    """Whether a node reads each job's output, as the job's owner. Example: `false`"""
    spool_mib: Annotated[int, Meta(ge=1)] = 64
    """MiB of unsent evidence that a node keeps, if its disk has the room. Example: `256`"""
    evidence_days: Days = 30
    """Days for which readings are kept. After that a job keeps its diagnosis, but its steps cannot be diagnosed. An
    incident keeps its evidence. Example: `14`"""
    job_days: Days = 365
    """Days for which jobs and their diagnoses are kept, and how far back `harbor offenders` fetches history.
    Example: `90`"""
    store_gib: Annotated[float, Meta(ge=0.01, le=1e6)] | None = None
    """A cap on the store's size in GiB, below the limit that its disk sets. Routine data goes first, and an open
    incident's evidence never. Example: `50`"""
    slurm_backend: Literal["auto", "commands", "pyslurm"] = "auto"
    """How Slurm is read. `auto` takes pyslurm where it is installed and works, and otherwise Slurm's commands.
    Example: `commands`"""
    expected: tuple[ExpectedRule, ...] = ()
    """Rules that set expected values, where a whole fleet was wrong from the start or a value was lowered on purpose.
    The last rule that matches wins."""
    collectors: dict[str, bool] = {}
    """Turns collectors off, by name. The recorder and `harbor check` refuse a name that they do not know. Default: all
    on. Example: `{switch: off, ipmi: off}`"""
    tools: dict[str, Word | Annotated[tuple[Word, ...], Meta(min_length=1)]] = {}
    """A tool's path, or a list with its first arguments. Default: from the `PATH` and the usual system folders.
    Example: `{ipmitool: /opt/bin/ipmitool}`"""
    ignore_devices: tuple[str, ...] = ()
    """Shell patterns for the ports, drives, sensors and mount points to leave alone. An adapter's name covers all its
    ports. Example: `["mlx5_bond*", /mnt/archive]`"""
    prometheus: PrometheusSettings | None = None
    """Where to read exporters and inference servers."""
    mail: Mail | None = None
    """The mail server, and who gets the alerts that reach no team."""
    teams: dict[str, Team] = {}
    """Who owns each layer, and where their alerts go, by the team's name."""
    standing_approval: AutoDrainPolicy | None = None
    """The faults for which Harbor drains a node without asking. It needs `harbor-approved.service`."""
    panel: PanelSettings = PanelSettings()
    """The web panel."""
    metrics: MetricsSettings = MetricsSettings()
    """Who may scrape `/metrics`."""
    summary: SummarySettings = SummarySettings()
    """The nightly summary."""
    redfish: RedfishSettings | None = None
    """The BMCs to read."""
    admin_comment: bool = False
    """Lets `harbor annotate` put verdicts in each job's AdminComment. Example: `true`"""
    probation_jobs: Annotated[int, Meta(ge=0, le=10_000)] = 5
    """For how many jobs a resumed node is on probation. Example: `10`"""
    load: LoadSettings = LoadSettings()
    """The tools of the burn-in and of `harbor preflight --bandwidth`."""

    def __post_init__(self) -> None:
        for key in ("state_dir", "store_dir", "host_root", "munge_socket"):
            value = getattr(self, key)
            if value is not None and not is_path(value):
                raise ValueError(f"{key}: {value!r} is not an absolute path")
        if self.server is not None and not self.server.startswith(("http://", "https://")):
            raise ValueError(f"server: {self.server!r} should look like http://head:{DEFAULT_PORT}, or https://")
        if self.tls != TlsSettings() and not (self.server or "").startswith("https://"):
            raise ValueError("tls: it has no effect unless server begins with https://")
        for key in ("server", "listen"):
            if getattr(self, key) is not None:
                try:
                    address(getattr(self, key))
                except ValueError as error:
                    raise ValueError(f"{key}: {error}") from None
        for i, rule in enumerate(self.expected):
            try:
                hostlist.expand(rule.nodes or "")
            except BadInput as error:
                raise ValueError(f"expected[{i}].nodes: {error}") from None


def address(text: str) -> tuple[str, int]:
    """Returns the host and port of `http://head:8742` or `head:8742`."""
    parts = host_and_port(re.sub("^https?://", "", text).removesuffix("/"), DEFAULT_PORT)
    if not parts or not can_be_looked_up(parts[0]):
        raise ValueError(f"{text!r} is not a host with a port from 1 to 65535")
    return parts


def uid_of(settings: Settings, key: Literal["node_user", "server_user"]) -> int:
    """Returns the uid of the user that a setting names."""
    user: str | int = getattr(settings, key)
    try:
        return user if isinstance(user, int) else pwd.getpwnam(user).pw_uid
    except (KeyError, ValueError):
        raise BadInput(f"{path_in_use()}: {key}: this machine has no user {user!r}") from None


def path_in_use() -> str:
    return os.environ.get("HARBOR_CONFIG") or DEFAULT_PATH


def load(path: str | None = None) -> Settings:
    """Reads the settings. Only the default file may be missing, and then every setting has its default."""
    path = path or path_in_use()
    if path == DEFAULT_PATH and not os.path.lexists(path):
        return Settings()
    refuse_if_others_can_write(path)
    return yamlfile.load(path, Settings)


def refuse_writable_files_as_root_does() -> None:
    """Makes this process refuse files that others can write, as root does. The server calls it, as root trusts it."""
    _PRIVILEGED_USERS.add(os.geteuid())
    refuse_if_others_can_write(path_in_use())


def refuse_if_others_can_write(path: str) -> None:
    """For a privileged user, refuses a file if others can write to it or to a folder above it that is not sticky."""
    for step in (os.path.abspath(path), os.path.realpath(path)) if os.geteuid() in _PRIVILEGED_USERS else ():
        while step.strip("/"):  # POSIX keeps two leading slashes
            try:
                info = os.stat(step)
            except OSError as error:
                raise BadInput(f"{path}: {error.strerror}") from None
            open_to_others = info.st_mode & stat.S_IWOTH or (info.st_mode & stat.S_IWGRP and info.st_gid)
            sticky = stat.S_ISDIR(info.st_mode) and info.st_mode & stat.S_ISVTX
            if info.st_uid not in (0, os.geteuid()) or (open_to_others and not sticky):
                raise BadInput(
                    f"{path}: refused, because users other than root can write to {step}. "
                    f"Run: chown root {step} && chmod go-w {step}"
                )
            step = os.path.dirname(step)
