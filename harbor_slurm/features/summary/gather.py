"""Gathers the fleet's summary."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features.incidents.views import view, watch_list
from harbor_slurm.features.nodes.health import health
from harbor_slurm.features.nodes.overview import known_to_be_healthy
from harbor_slurm.features.offenders.history import USUAL_PERIOD, offenders
from harbor_slurm.features.summary import demand, losses
from harbor_slurm.features.summary.model import SilentNode, Summary
from harbor_slurm.model.case import NO_EVIDENCE
from harbor_slurm.model.diagnosis import Finding, iso
from harbor_slurm.schedulers.slurm.demand import Booking, Request
from harbor_slurm.store.store import Store

JUDGE_FOR = 120
WATCHED_FOR = 7 * 86_400


@dataclass
class FromSlurm:
    requests: Sequence[Request] = ()
    bookings: Sequence[Booking] = ()
    nodes: Collection[str] | None = None
    gaps: list[str] = field(default_factory=list)


def summarise(store: Store, diagnoser: Diagnoser, slurm: FromSlurm, since: int, until: int) -> Summary:
    jobs, unjudged = losses.tally(store, diagnoser, since, until, JUDGE_FOR)
    nodes = [node for node in store.layout.nodes() if slurm.nodes is None or node in slurm.nodes]
    well = known_to_be_healthy(store, nodes, diagnoser.clock())
    warnings, silent = _look_at(store, diagnoser, [node for node in nodes if node not in well])
    not_wear = {signature.id for signature in diagnoser.signatures if not signature.wear}
    trending = [finding for finding in warnings if finding.signature not in not_wear]

    entries = store.audit.between(since, float("inf"))
    new = {entry.incident for entry in entries if entry.action in ("opened", "reopened")}
    verified = {entry.incident for entry in entries if entry.action == "verified"}
    incidents = [view(store, record) for record in store.incidents.changed_since(since)]
    incidents.sort(key=lambda incident: -incident.gpu_hours)
    waiting = {incident.id for incident in incidents if incident.state == "open" and incident.finding.drain}
    older = {record.incident.id for record in store.incidents.live()} - waiting - new - verified

    gaps = slurm.gaps + ([f"GPU jobs that are not diagnosed yet, so not counted: {unjudged:,}"] if unjudged else [])
    summary = Summary(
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
        offenders=offenders(store, until - USUAL_PERIOD, until),
        watched=[
            item for item in watch_list(store, until - WATCHED_FOR) if item.count > 1 and item.last_seen > iso(since)
        ],
        reservations=demand.reservations(slurm.bookings, slurm.requests, since, until),
        queues=demand.queues(slurm.requests, since, until),
        silent=silent,
        gaps=gaps if nodes else [*gaps, "No node has reported."],
    )
    summary.quiet = not summary.has_news()
    return summary


def _look_at(store: Store, diagnoser: Diagnoser, nodes: Sequence[str]) -> tuple[list[Finding], list[SilentNode]]:
    warnings: dict[tuple[str, str], Finding] = {}
    silent, drained = [], store.audit.drained_nodes()
    for node in health(store, diagnoser, nodes):
        warnings |= {
            (finding.signature, finding.part): finding for finding in node.findings if finding.effect == "warns"
        }
        if node.heard and not node.maintenance_until and any(gap.name == NO_EVIDENCE for gap in node.gaps):
            silent.append(SilentNode(node.node, node.heard, node.node in drained))
    return list(warnings.values()), sorted(silent, key=lambda silent_node: silent_node.heard, reverse=True)
