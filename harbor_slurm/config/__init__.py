"""Typed settings, from harbor.yaml. Each of the larger sections has a module of its own here."""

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
_WARY_USERS = {0}
Days = Annotated[float, Meta(gt=0, le=36_500)]
Word = Annotated[str, Meta(pattern=r"^[^\x00]+$")]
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
    value: Annotated[int, Meta(ge=0)] | Annotated[float, Meta(ge=0)]
    device: str | None = None
    nodes: str | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        """A value that no device can show would make every healthy one faulty."""
        choices, most = _ONLY_VALUES.get(self.reading), _HIGHEST_VALUES.get(self.reading)
        if choices and self.value not in choices:
            unit = " GT/s, for generations 1 to 7" * (self.reading == "pcie.speed")
            raise ValueError(f"value {self.value:g}: {self.reading} is one of {', '.join(map(str, choices))}{unit}")
        if most and self.value > most[0]:
            raise ValueError(f"value {self.value:g} is too high for {self.reading}, which is in {most[1]}")


class StandingApproval(Struct, frozen=True, forbid_unknown_fields=True):
    signatures: tuple[str, ...] = ()
    requeue: bool = False


class TlsSettings(Struct, frozen=True, forbid_unknown_fields=True):
    cert_file: str | None = None
    key_file: str | None = None
    ca_file: str | None = None  # what nodes and commands trust; absent: the system's authorities

    def __post_init__(self) -> None:
        check_paths(self, "cert_file", "key_file", "ca_file")
        if (self.cert_file is None) != (self.key_file is None):
            raise ValueError("cert_file and key_file go together")


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    server: str | None = None
    listen: str | None = None
    tls: TlsSettings = TlsSettings()
    state_dir: str = "/var/lib/harbor"
    store_dir: str | None = None  # absent: state_dir
    store_in_memory: bool = False
    host_root: str = "/"
    admins: tuple[str, ...] = ()
    node_user: str | int = "root"
    server_user: str | int = "root"
    munge_socket: str | None = None
    hook_deadline: Annotated[float, Meta(ge=1, le=50)] = 5
    read_job_output: bool = True
    spool_mib: Annotated[int, Meta(ge=1)] = 64
    evidence_days: Days = 30
    job_days: Days = 365
    store_gib: Annotated[float, Meta(ge=0.01, le=1e6)] | None = None
    slurm_backend: Literal["auto", "commands", "pyslurm"] = "auto"
    expected: tuple[ExpectedRule, ...] = ()
    collectors: dict[str, bool] = {}  # a node checks these names and the tools': only it knows them
    tools: dict[str, Word | Annotated[tuple[Word, ...], Meta(min_length=1)]] = {}
    ignore_devices: tuple[str, ...] = ()
    prometheus: PrometheusSettings | None = None
    mail: Mail | None = None
    teams: dict[str, Team] = {}
    standing_approval: StandingApproval | None = None
    panel: PanelSettings = PanelSettings()
    metrics: MetricsSettings = MetricsSettings()
    summary: SummarySettings = SummarySettings()
    redfish: RedfishSettings | None = None
    admin_comment: bool = False
    probation_jobs: Annotated[int, Meta(ge=0, le=10_000)] = 5
    load: LoadSettings = LoadSettings()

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
    """The host and port of `http://head:8742` or `head:8742`."""
    found = host_and_port(re.sub("^https?://", "", text).removesuffix("/"), DEFAULT_PORT)
    if not found or not can_be_looked_up(found[0]):
        raise ValueError(f"{text!r} is not a host with a port from 1 to 65535")
    return found


def uid_of(settings: Settings, key: Literal["node_user", "server_user"]) -> int:
    user: str | int = getattr(settings, key)
    try:
        return user if isinstance(user, int) else pwd.getpwnam(user).pw_uid
    except (KeyError, ValueError):
        raise BadInput(f"{path_in_use()}: {key}: this machine has no user {user!r}") from None


def path_in_use() -> str:
    return os.environ.get("HARBOR_CONFIG") or DEFAULT_PATH


def load(path: str | None = None) -> Settings:
    path = path or path_in_use()
    if path == DEFAULT_PATH and not os.path.lexists(path):
        return Settings()
    refuse_if_others_can_write(path)
    return yamlfile.load(path, Settings)


def be_as_wary_as_root() -> None:
    """For the server: root acts on its word, so it too refuses files that others can write."""
    _WARY_USERS.add(os.geteuid())
    refuse_if_others_can_write(path_in_use())


def refuse_if_others_can_write(path: str) -> None:
    for place in (os.path.abspath(path), os.path.realpath(path)) if os.geteuid() in _WARY_USERS else ():
        while place.strip("/"):  # POSIX keeps two leading slashes
            try:
                info = os.stat(place)
            except OSError as error:
                raise BadInput(f"{path}: {error.strerror}") from None
            open_to_others = info.st_mode & stat.S_IWOTH or (info.st_mode & stat.S_IWGRP and info.st_gid)
            sticky = stat.S_ISDIR(info.st_mode) and info.st_mode & stat.S_ISVTX
            if info.st_uid not in (0, os.geteuid()) or (open_to_others and not sticky):
                raise BadInput(
                    f"{path}: refused, because users other than root can write to {place}. "
                    f"Run: chown root {place} && chmod go-w {place}"
                )
            place = os.path.dirname(place)
