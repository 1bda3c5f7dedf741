"""Gathers a period's incidents, warnings, suspects and silent nodes from the store."""

from collections.abc import Sequence

from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features.incidents.views import view, watch_list
from harbor_slurm.features.nodes.health import health
from harbor_slurm.features.nodes.overview import known_to_be_healthy
from harbor_slurm.features.offenders.service import DEFAULT_PERIOD, survey_of
from harbor_slurm.features.summary import demand
from harbor_slurm.features.summary.api import Jobs, SilentNode, Summary
from harbor_slurm.model.case import NO_EVIDENCE
from harbor_slurm.model.diagnosis import Finding, iso
from harbor_slurm.schedulers.base import QueueStats
from harbor_slurm.store.store import Store

WATCHED_FOR = 7 * 86_400


def summarise(
    store: Store, diagnoser: Diagnoser, nodes: list[str], jobs: Jobs, queue_stats: QueueStats, since: int, until: int
) -> Summary:
    """Returns the summary of a period. The caller decides whether it is quiet, since gaps count as news."""
    healthy = known_to_be_healthy(store, nodes, diagnoser.clock())
    warnings, silent = _warnings_and_silent_nodes(store, diagnoser, [node for node in nodes if node not in healthy])
    not_wear = {signature.id for signature in diagnoser.signatures if not signature.wear}
    trending = [finding for finding in warnings if finding.signature not in not_wear]

    entries = store.audit.between(since, float("inf"))
    new = {entry.incident for entry in entries if entry.action in ("opened", "reopened")}
    verified = {entry.incident for entry in entries if entry.action == "verified"}
    incidents = [view(store, record) for record in store.incidents.changed_since(since)]
    incidents.sort(key=lambda incident: -incident.gpu_hours)
    waiting = {incident.id for incident in incidents if incident.state == "open" and incident.finding.drain}
    older = {record.incident.id for record in store.incidents.live()} - waiting - new - verified

    return Summary(
        cluster=store.attempts.cluster(),
        since=iso(since),
        until=iso(until),
        nodes=len(nodes),
        awaiting_drain=[incident for incident in incidents if incident.id in waiting],
        new_incidents=[incident for incident in incidents if incident.id in new],
        verified_incidents=[
            incident for incident in incidents if incident.id in verified and incident.state in ("verified", "closed")
        ],
        older_incidents=[incident for incident in incidents if incident.id in older],
        jobs=jobs,
        trending=trending,
        other_warnings=len(warnings) - len(trending),
        offenders=survey_of(store, until - DEFAULT_PERIOD, until).offenders,
        watched=[
            item for item in watch_list(store, until - WATCHED_FOR) if item.count > 1 and item.last_seen > iso(since)
        ],
        reservations=demand.reservations(queue_stats.bookings, queue_stats.jobs, since, until),
        queues=demand.queues(queue_stats.jobs, since, until),
        silent=silent,
    )


def _warnings_and_silent_nodes(
    store: Store, diagnoser: Diagnoser, nodes: Sequence[str]
) -> tuple[list[Finding], list[SilentNode]]:
    warnings: dict[tuple[str, str], Finding] = {}
    silent, drained = [], store.audit.drained_nodes()
    for node in health(store, diagnoser, nodes):
        warnings |= {
            (finding.signature, finding.part): finding for finding in node.findings if finding.effect == "warns"
        }
        if node.heard and not node.maintenance_until and any(gap.name == NO_EVIDENCE for gap in node.gaps):
            silent.append(SilentNode(node.node, node.heard, node.node in drained))
    return list(warnings.values()), sorted(silent, key=lambda silent_node: silent_node.heard, reverse=True)
