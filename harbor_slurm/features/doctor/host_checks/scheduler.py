"""Runs the scheduler's own checks of its configuration, Harbor's hooks and its accounting."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harbor_slurm.agent import state
from harbor_slurm.config import Settings
from harbor_slurm.features.doctor.api import Check
from harbor_slurm.features.doctor.probes import Pending, Probe, or_else
from harbor_slurm.features.install import account
from harbor_slurm.schedulers import backend
from harbor_slurm.schedulers.base import NodeState
from harbor_slurm.schedulers.setup import SetupProbe

TIMEOUT = 8


@dataclass
class _ThisHost:
    """The `HostFacts` of this host."""

    loading: Pending[Settings]

    def settings(self) -> Settings | None:
        return self.loading.or_none()

    def node_name(self) -> str | None:
        node_dir = state.NodeDir(settings.state_dir) if (settings := self.settings()) else None
        return node_dir.node_name() if node_dir and os.path.isdir(node_dir.root) else None

    def account_name(self, user: str | int) -> str:
        return account.name_of(user)


def probes(folder: Path, loading: Pending[Settings], seconds: float) -> list[Probe]:
    """Starts the checks of the install in this folder."""
    return [
        Probe(probe.link, partial(_checks, probe), seconds, probe.fix_if_stuck)
        for probe in backend.setup().probes(folder, _ThisHost(loading))
    ]


def nodes() -> dict[str, NodeState]:
    """Returns the scheduler's nodes. It takes default settings, so that it works while harbor.yaml is broken."""
    return backend.job_source(Settings()).nodes(TIMEOUT)


def _checks(probe: SetupProbe) -> Iterator[Check]:
    checks = (Check(probe.link, *problem) for problem in probe.run())
    return or_else(checks, Check(probe.link, "ok", probe.all_is_well))
