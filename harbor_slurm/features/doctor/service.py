"""The server's side of `harbor doctor`."""

import time
from collections.abc import Iterator
from functools import partial

from harbor_slurm import __version__
from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.config.alerts import Mail
from harbor_slurm.delivery import mail_probe
from harbor_slurm.delivery.failures import delivery_failures
from harbor_slurm.features.context import Context
from harbor_slurm.features.doctor.api import Check, Coverage, DoctorQuery, ServerReport, Status
from harbor_slurm.features.doctor.probes import Pending, Probe
from harbor_slurm.features.doctor.server_checks import coverage, links
from harbor_slurm.features.doctor.server_checks import sources as supply
from harbor_slurm.features.nodes import overview
from harbor_slurm.features.operations import parse
from harbor_slurm.signatures import library
from harbor_slurm.util.errors import HarborError

SECONDS = 15
PEER_SECONDS = 8  # for the mail server, Prometheus or the BMCs
LOOK_FOR_DAMAGE = 3  # seconds
_LOG = "On the management host, read `journalctl -u harbor-serve`, and check the store's disk."


def report(context: Context, caller: Caller, body: bytes) -> ServerReport:
    """Makes the server's checks side by side, and then works out the coverage."""
    began, now, store, in_service = time.time(), context.clock(), context.store, parse(body, DoctorQuery).in_service
    if caller.is_admin:
        store.health.look_for_damage(LOOK_FOR_DAMAGE)
    store.health.check()
    known = {status.node: status for status in overview.fleet(store, now)}
    names = list(known) if in_service is None else list(dict.fromkeys(in_service))
    fleet = [known.get(node) or overview.NodeStatus(node, "unknown", None, True) for node in names]
    reporting = [status.node for status in fleet if not status.silent]
    # Drained nodes are sampled too: they still show what nodes of their kind report.
    candidates = [status.node for status in known.values() if not status.silent]
    sampled = coverage.sample(candidates, [status.node for status in fleet if status.silent])
    survey = _CoverageSurvey(context, sampled, len({*candidates, *names}))
    probes = [
        Probe("server", partial(links.storage, store, context.settings, time.time()), SECONDS, _LOG),
        Probe("nodes", partial(links.nodes, store, fleet, in_service is not None), SECONDS, _LOG),
        Probe("hooks", partial(links.hooks, store, reporting, now), SECONDS, _LOG),
        Probe("clocks", partial(links.clocks, store, reporting), SECONDS, _LOG),
        Probe("mail", partial(_mail, context, caller), SECONDS, "Start the relay, or correct `mail` in harbor.yaml."),
        Probe("prometheus", survey.ask_prometheus, SECONDS, "Correct `prometheus` in harbor.yaml, or telemetry.d."),
        Probe("redfish", survey.ask_bmcs, SECONDS, "Correct `redfish` in harbor.yaml."),
    ]
    if context.settings.server:  # on one machine the command has just asked accounting itself
        probes.append(Probe("accounting", partial(links.accounting, store, now), SECONDS, _LOG))
    if not caller.sees(privacy.NODES):  # the others name nodes
        checks = [
            check for probe in probes if probe.link in ("server", "mail", "accounting") for check in probe.checks()
        ]
        words = "Slurm's PrivateData hides the nodes, or is not known yet. An admin can check them."
        return ServerReport(__version__, began, time.time(), [*checks, Check("nodes", "unchecked", words)], None)
    checks = [check for probe in probes for check in probe.checks()]
    try:
        covered = Pending(survey.finish, SECONDS).result()
    except HarborError as error:
        covered = None
        checks.append(Check("server", "fault", f"It cannot work out the coverage: {error}", _LOG))
    return ServerReport(__version__, began, time.time(), checks, covered)


class _CoverageSurvey:
    """Collects what the sources supply. Prometheus and the BMCs each count only if they were read in time."""

    def __init__(self, context: Context, sampled: list[str], nodes: int) -> None:
        self._context, self._sampled, self._nodes, self._now = context, sampled, nodes, context.clock()
        # The server's own sources remember a BMC that refused the login. Trying it again could lock the account.
        self._sources = context.diagnoser.sources
        self._external: list[supply.FleetSupply] = []
        self._records: Pending[list[NodeRecord]] = Pending(
            lambda: [supply.recent(context.store, node, self._now) for node in sampled], SECONDS
        )

    def ask_prometheus(self) -> Iterator[Check]:
        sources, supplied = self._sources, supply.FleetSupply()
        if sources.prometheus:
            prometheus = sources.prometheus.for_one_report(min(PEER_SECONDS / sources.prometheus.settings.timeout, 1))
            yield from supply.add_exported(supplied, prometheus, sources.mappings, self._records.result(), self._now)
        else:
            supplied.lacking["prometheus", "it is not set, so no exporter or inference server is read"] = {
                *self._sampled
            }
        self._external.append(supplied)

    def ask_bmcs(self) -> Iterator[Check]:
        if bmcs := self._sources.bmcs:
            supplied = supply.FleetSupply()
            yield from supply.add_bmcs(supplied, bmcs, self._sampled, self._now, PEER_SECONDS)
            self._external.append(supplied)

    def finish(self) -> Coverage:
        store, total = self._context.store, supply.FleetSupply()
        supply.add_own(total, store, self._context.settings, self._records.result(), links.is_polling(store, self._now))
        for supplied in list(self._external):
            total.include(supplied)
        return coverage.coverage(total, library.signatures(), self._nodes, len(self._sampled))


def _mail(context: Context, caller: Caller) -> Iterator[Check]:
    """Checks that alerts have somewhere to go and are getting there. It sends nothing."""
    settings = context.settings
    mail, teams = settings.mail or Mail(), settings.teams.values()
    to = list(dict.fromkeys([*mail.to, *(address for team in teams for address in team.mail)]))
    if not to and not any(team.channels for team in teams):
        yield Check("mail", "warning", "Nobody is told of an incident.", "Set mail.to or `teams` in harbor.yaml.")
        return
    if not caller.is_admin:
        yield Check("mail", "unchecked", "Only an admin may try the mail server, or see failed alerts.")
        return
    for failure in delivery_failures(settings, context.store.outbox.failing()):
        yield Check(
            "mail", "fault", f"Alerts fail: {failure}", "Repair that destination. The next success clears this."
        )
    if not to:
        yield Check("mail", "unchecked", "No mail is set, and other channels cannot be tried without sending.")
    elif refused := mail_probe.refusals(mail, to, PEER_SECONDS):
        status: Status = "warning" if all(refusal.is_temporary for refusal in refused) else "fault"
        words, fix = (
            f"{mail.smtp} refuses {', '.join(map(str, refused))}.",
            "Correct the address, or the relay's rules.",
        )
        yield Check("mail", status, words, fix)
    else:
        words = f"{mail.sendmail} can be run" if mail.sendmail else f"{mail.smtp} accepts {', '.join(to)}"
        yield Check("mail", "ok", f"{words}. Nothing was sent.")
