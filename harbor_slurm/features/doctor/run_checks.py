"""Starts every check, and puts what they find in order."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.features.doctor.api import Check, Report
from harbor_slurm.features.doctor.host_checks import accounting, hooks, recorder, server, slurm, units
from harbor_slurm.features.doctor.host_checks.settings import mistakes
from harbor_slurm.features.doctor.probes import Pending, Probe, or_else
from harbor_slurm.parsers import site
from harbor_slurm.schedulers.slurm.commands import Commands
from harbor_slurm.schedulers.slurm.interface import NodeState
from harbor_slurm.schedulers.slurm.programs import running_config
from harbor_slurm.signatures import library
from harbor_slurm.telemetry import mapping
from harbor_slurm.util.errors import HarborError

LINKS = (
    "settings", "slurm.conf", "hooks", "recorder", "munge", "server", "nodes", "accounting", "clocks", "mail",
    "prometheus", "redfish",
)  # fmt: skip
_ALWAYS_TOLD = LINKS[:-2]
SECONDS = 15
_DISK = "Check that the file system which holds {} answers."


def visit(ask: server.ReadRequest) -> Report:
    path = Path(config.path_in_use()).absolute()
    folder = path.parent
    loading = Pending(config.load, SECONDS)
    running = Pending(lambda: running_config(slurm.TIMEOUT), SECONDS)
    nodes = Pending(partial(Commands().nodes, slurm.TIMEOUT), SECONDS)
    probes = [
        Probe(
            "settings", partial(_settings, loading, path, nodes), SECONDS, "Mend that file, then restart the services."
        ),
        Probe("slurm.conf", partial(slurm.lines, folder, running), SECONDS, _DISK.format("slurm.conf")),
        Probe("hooks", partial(hooks.checks, folder), SECONDS, _DISK.format(folder)),
        Probe("accounting", partial(accounting.checks, running, loading), SECONDS, accounting.MEND),
    ]
    answered: list[Check] = []
    coverage, why_not = None, "harbor.yaml must be mended first."
    if settings := loading.or_none():
        probes += [
            Probe("recorder", partial(recorder.checks, settings, nodes), SECONDS, _DISK.format(settings.state_dir)),
            Probe("server", partial(units.fit, folder, settings), SECONDS, _DISK.format(folder)),
            Probe("munge", partial(server.munge_works, settings), SECONDS, server.MEND_MUNGE),
        ]
        states = nodes.or_none()
        up = [
            state.name for state in (states or {}).values() if not (state.down or state.drained or state.powered_down)
        ]
        in_service = None if states is None else up
        answered, coverage = server.consult(settings, ask, in_service)
        why_not = f"It cannot be checked without the {'server' if settings.server else 'store'}."
    checks = [check for probe in probes for check in probe.checks()] + answered
    troubled = {check.link for check in checks if check.status in ("fault", "warning")}
    checks = [check for check in checks if check.status != "ok" or check.link not in troubled]
    checks += [
        Check(link, "unchecked", why_not) for link in _ALWAYS_TOLD if all(check.link != link for check in checks)
    ]
    checks.sort(key=lambda check: LINKS.index(check.link) if check.link in LINKS else len(LINKS))
    return Report(host=os.uname().nodename, checks=checks, coverage=coverage)


def _settings(loading: Pending[config.Settings], path: Path, nodes: Pending[dict[str, NodeState]]) -> Iterator[Check]:
    def found() -> Iterator[Check]:
        settings = loading.result()
        if not path.exists():
            yield Check("settings", "warning", f"There is no {path}.", "Run `harbor init`, or set HARBOR_CONFIG.")
        for key in ("node_user", "server_user"):
            try:
                config.uid_of(settings, key)
            except HarborError as error:
                yield Check("settings", "fault", str(error), "Make that user on every host, or give its uid.")
        if problems := library.load(files).problems if (files := site.files()) else []:
            yield Check("settings", "fault", problems[0], "`harbor signatures test` lists all that is wrong.")
        yield from mistakes(settings, nodes.or_none)
        if settings.prometheus:
            mapping.load(file for file, _ in mapping.site_files())

    return or_else(found(), Check("settings", "ok", f"{path} is sound."))
