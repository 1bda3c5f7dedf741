"""Removes what an ordinary user may not see from a diagnosis, a node's health or an incident."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.cases.mount_names import Named, holds_any, map_strings, shorten_mounts
from harbor_slurm.diagnosis.process_names import without_process
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.diagnosis import Diagnosis, Finding, Hop
from harbor_slurm.model.health import NodeHealth
from harbor_slurm.model.incident import Incident, WatchItem
from harbor_slurm.store.store import Store

_OF_JOBS = ("job-hit", "requeued", "revised")


def of_job(store: Store, caller: Caller, attempt: Attempt, diagnosis: Diagnosis) -> Diagnosis:
    """Returns the diagnosis without others' mount paths, process names and, if nodes are private, other nodes."""
    if caller.is_admin:
        return diagnosis
    diagnosis = shorten_mounts(diagnosis, is_own=lambda mount: is_the_jobs(store, attempt, diagnosis, mount))
    diagnosis = _without_processes(diagnosis)
    if any(finding.node is None and finding.basis == "machine" for finding in _findings(diagnosis)) and not caller.sees(
        privacy.NODES
    ):
        diagnosis = _without_peer_nodes(diagnosis, set(attempt.nodes))
    return diagnosis


def is_the_jobs(store: Store, attempt: Attempt, diagnosis: Diagnosis, mount: Named) -> bool:
    """Returns whether the job's owner evidently knows this mount's path.

    That is so if the job began in it, printed it or read it alone on the node, or if the path has the owner's name.
    """
    part, path = mount
    if not path or not path.startswith("/"):
        return False
    if holds_any(mount, [attempt.workdir]) or attempt.user in path.split("/"):
        return True
    steps = _steps(diagnosis)
    evidence = [item for step in steps for item in step.evidence]
    printed = (line or "" for item in evidence if item.name.startswith("job.") for line in (item.quote, *item.context))
    if any(re.search(rf"{re.escape(path)}(?![\w-])", line) for line in printed):
        return True
    was_read = any(item.name == "storage.read_latency" for step in steps if step.part == part for item in step.evidence)
    since, until = (attempt.start or 0) + 1, (attempt.end or 2**40) - 1
    node = part.partition("/")[0]
    return was_read and node in attempt.nodes and store.attempts.count_on_node(node, since, until) <= 1


def _findings(diagnosis: Diagnosis) -> Iterator[Finding]:
    return filter(None, (diagnosis.cause, *diagnosis.suspects, *diagnosis.also))


def _steps(diagnosis: Diagnosis) -> list[Finding | Hop]:
    return [*_findings(diagnosis), *diagnosis.chain, *diagnosis.timeline]


def _without_processes(diagnosis: Diagnosis) -> Diagnosis:
    """Removes process names from kernel lines about a drive or a mount, which any tenant's process can meet."""
    shared = (step for step in _steps(diagnosis) if re.search(r"/drive/|/mount/|^fs/", step.part))
    quotes = {item.quote for step in shared for item in step.evidence if item.quote and item.source == "kernel"}
    changed = {quote: less for quote in quotes if (less := without_process(quote)) != quote}
    return map_strings(diagnosis, lambda words: changed.get(words, words)) if changed else diagnosis


def _without_peer_nodes(diagnosis: Diagnosis, own: set[str]) -> Diagnosis:
    """Removes other nodes from a shared part's finding, which lists them as `3 nodes (n1, n2, n3)` and quotes each."""

    def words(summary: str) -> str:
        return re.sub(r"(?<= nodes) \([^()]*\)", "", summary)

    def shared(finding: Finding) -> Finding:
        if finding.node or finding.basis != "machine":
            return finding
        return replace(
            finding, summary=words(finding.summary), evidence=[replace(item, quote=None) for item in finding.evidence]
        )

    chain, timeline = (
        [replace(hop, summary=words(hop.summary)) for hop in hops if hop.node in (None, *own)]
        for hops in (diagnosis.chain, diagnosis.timeline)
    )
    suspects, also = (list(map(shared, some)) for some in (diagnosis.suspects, diagnosis.also))
    cause = diagnosis.cause and shared(diagnosis.cause)
    return replace(diagnosis, cause=cause, suspects=suspects, also=also, chain=chain, timeline=timeline)


def of_node(caller: Caller, node: NodeHealth) -> NodeHealth:
    """Hides private incidents and maintenance. The incidents of a user's own nodes remain, for their preflight."""
    if (node.incidents or node.lately) and not caller.sees(privacy.INCIDENTS) and node.node not in caller.held_nodes:
        node.incidents, node.lately = [], []
    if node.maintenance_until and not caller.sees(privacy.RESERVATIONS):
        node.maintenance_until = None
    return node


def of_incident(caller: Caller, incident: Incident, own_gpu_hours: float) -> Incident:
    """Leaves only the caller's own GPU-hours and no history of jobs, if other users' jobs are private."""
    if caller.sees(privacy.OTHERS_JOBS):
        return incident
    history = [entry for entry in incident.history if entry.action not in _OF_JOBS]
    return replace(
        incident,
        gpu_hours=round(own_gpu_hours, 2),
        gpu_hours_at_most=bool(own_gpu_hours) and incident.gpu_hours_at_most,
        history=history,
    )


def of_watch_list(caller: Caller, items: list[WatchItem]) -> list[WatchItem]:
    """Returns nothing if other users' jobs are private, since the list's findings and counts come from those."""
    return items if caller.sees(privacy.OTHERS_JOBS) else []
