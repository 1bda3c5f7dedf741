"""The scheduler seam for `harbor init` and `harbor doctor`: hooking Harbor into a site's scheduler, and checking it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from harbor_slurm.config import Settings

SiteLines = dict[str, list[str]]  # the site's own values, by key, of the scheduler's settings that Harbor's replace


class ServiceNeeds(NamedTuple):
    """What Harbor's systemd units must know to start in the right order and to reach the scheduler."""

    node_unit: str  # the scheduler's own units: on a node, on its controller, and for accounting
    controller_unit: str
    accounting_unit: str
    config_files: Mapping[str, Path] = {}  # by the variable that points the scheduler's commands to each
    commands_folder: Path | None = None  # if those commands are not on a service's usual PATH


class GeneratedFile(NamedTuple):
    """A file for Harbor's configuration folder."""

    name: str
    text: str
    mode: int = 0o644


class InstallPlan(NamedTuple):
    """All that `harbor init` has to write, remember and say for the scheduler's sake."""

    files: list[GeneratedFile]
    config_file: Path | None  # the scheduler's, if one was found
    site_lines: SiteLines
    services: ServiceNeeds
    notes: list[str]  # what the admin should know of the plan
    steps: list[str]  # what the admin has to do, in order; a step may have several lines
    mail_option: str  # how to get the diagnosis into the scheduler's own mail


class SetupProblem(NamedTuple):
    """One result of a check."""

    status: Literal["ok", "warning", "fault", "unchecked"]
    summary: str
    fix: str | None = None


class SetupProbe(NamedTuple):
    """The checks of one link between the scheduler and Harbor. They may hang, or raise HarborError."""

    link: str
    run: Callable[[], Iterable[SetupProblem]]
    all_is_well: str  # the summary if they yield nothing
    fix_if_stuck: str  # the advice if they cannot be finished


class HostFacts(Protocol):
    """What the checks need to know of this host. A method may wait for a slow disk, so only a probe calls it."""

    def settings(self) -> Settings | None:
        """Returns Harbor's settings, or None if they cannot be read."""

    def node_name(self) -> str | None:
        """Returns this host's name as a node, or None if nothing was ever recorded here."""

    def account_name(self, user: str | int) -> str:
        """Returns the name that this user has, or will get, on this host."""


class SchedulerSetup(Protocol):
    """Installs Harbor's hooks into a scheduler, and checks them. It changes nothing by itself."""

    @property
    def services(self) -> ServiceNeeds:
        """What the units need on a host where the scheduler is in its usual place."""

    def plan(
        self, folder: Path, config_file: str | None, site_lines: SiteLines, only_nodes: Sequence[str]
    ) -> InstallPlan:
        """Reads the scheduler's configuration, and returns the plan for an install in `folder`.

        `config_file` is looked for if it is None. `site_lines` are those of the last plan, since by now they may have
        left the scheduler's configuration. With `only_nodes`, the hooks record on no other node.
        """

    def probes(self, folder: Path, host: HostFacts) -> list[SetupProbe]:
        """Returns the checks of an install in `folder`. They can run side by side."""
