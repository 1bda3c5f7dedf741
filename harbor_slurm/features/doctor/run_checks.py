"""Starts every check, and puts what they find in order."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.auth.backend import troubleshooting
from harbor_slurm.features.doctor.api import Check, Report
from harbor_slurm.features.doctor.host_checks import recorder, scheduler, server, units
from harbor_slurm.features.doctor.host_checks.settings import mistakes
from harbor_slurm.features.doctor.probes import Pending, Probe, or_else
from harbor_slurm.parsers.log_patterns import site
from harbor_slurm.schedulers.base import NodeState
from harbor_slurm.signatures import library
from harbor_slurm.telemetry import mapping

_AUTH = troubleshooting()
# The report lists these links in this order, with the scheduler's own after the first.
LINKS = ("settings", "hooks", "recorder", _AUTH.link, "server", "nodes", "accounting", "clocks", "mail")
OPTIONAL_LINKS = ("prometheus", "redfish")  # listed only if they are set up
SECONDS = 15
_DISK = "Check that the file system which holds {} answers."


def run_checks() -> Report:
    """Checks every link. Once a link has a fault or a warning, its `ok` lines are dropped."""
    path = Path(config.path_in_use()).absolute()
    folder = path.parent
    loading = Pending(config.load, SECONDS)
    nodes = Pending(scheduler.nodes, SECONDS)
    fix = "Correct that file, then restart the services."
    probes = [Probe("settings", partial(_settings, loading, path, nodes), SECONDS, fix)]
    probes += scheduler.probes(folder, loading, SECONDS)
    order = [LINKS[0], *(probe.link for probe in probes if probe.link not in LINKS), *LINKS[1:], *OPTIONAL_LINKS]
    from_server: list[Check] = []
    coverage, why_not = None, "harbor.yaml must be corrected first."
    if settings := loading.or_none():
        probes += [
            Probe("recorder", partial(recorder.checks, settings, nodes), SECONDS, _DISK.format(settings.state_dir)),
            Probe("server", partial(units.fit, folder, settings), SECONDS, _DISK.format(folder)),
            Probe(_AUTH.link, partial(server.authentication, settings), SECONDS, _AUTH.self_test_fix),
        ]
        states = nodes.or_none()
        up = [
            state.name for state in (states or {}).values() if not (state.down or state.drained or state.powered_down)
        ]
        in_service = None if states is None else up
        from_server, coverage = server.consult(settings, in_service)
        why_not = f"It cannot be checked without the {'server' if settings.server else 'store'}."
    checks = [check for probe in probes for check in probe.checks()] + from_server
    troubled = {check.link for check in checks if check.status in ("fault", "warning")}
    checks = [check for check in checks if check.status != "ok" or check.link not in troubled]
    checks += [Check(link, "unchecked", why_not) for link in LINKS if all(check.link != link for check in checks)]
    checks.sort(key=lambda check: order.index(check.link) if check.link in order else len(order))
    return Report(host=os.uname().nodename, checks=checks, coverage=coverage)


def _settings(loading: Pending[config.Settings], path: Path, nodes: Pending[dict[str, NodeState]]) -> Iterator[Check]:
    def problems_found() -> Iterator[Check]:
        settings = loading.result()
        if not path.exists():
            yield Check("settings", "warning", f"There is no {path}.", "Run `harbor init`, or set HARBOR_CONFIG.")
        for problem, fix in _AUTH.missing_accounts(settings):
            yield Check("settings", "fault", problem, fix)
        if problems := library.load(files).problems if (files := site.files()) else []:
            yield Check("settings", "fault", problems[0], "`harbor signatures test` lists all that is wrong.")
        yield from mistakes(settings, nodes.or_none)
        if settings.prometheus:
            mapping.load(file for file, _ in mapping.site_files())

    return or_else(problems_found(), Check("settings", "ok", f"{path} is sound."))
