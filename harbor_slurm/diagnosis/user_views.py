"""What an ordinary user is shown of a job, a node and an incident, beyond the removal of log text."""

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


def of_job(store: Store, caller: Caller, attempt: Attempt, found: Diagnosis) -> Diagnosis:
    if caller.is_admin:
        return found
    found = shorten_mounts(found, is_own=lambda mount: is_the_jobs(store, attempt, found, mount))
    found = _without_processes(found)
    if any(finding.node is None and finding.basis == "machine" for finding in _findings(found)) and not caller.sees(
        privacy.NODES
    ):
        found = _without_witnesses(found, set(attempt.nodes))
    return found


def is_the_jobs(store: Store, attempt: Attempt, found: Diagnosis, mount: Named) -> bool:
    """The job began in it, printed its path, or read it with nobody else on the node; or it bears the owner's name."""
    part, path = mount
    if not path or not path.startswith("/"):
        return False
    if holds_any(mount, [attempt.workdir]) or attempt.user in path.split("/"):
        return True
    steps = _steps(found)
    told = [item for step in steps for item in step.evidence]
    printed = (line or "" for item in told if item.name.startswith("job.") for line in (item.quote, *item.context))
    if any(re.search(rf"{re.escape(path)}(?![\w-])", line) for line in printed):
        return True
    was_read = any(item.name == "storage.read_latency" for step in steps if step.part == part for item in step.evidence)
    since, until = (attempt.start or 0) + 1, (attempt.end or 2**40) - 1
    node = part.partition("/")[0]
    return was_read and node in attempt.nodes and store.attempts.count_on_node(node, since, until) <= 1


def _findings(found: Diagnosis) -> Iterator[Finding]:
    return filter(None, (found.cause, *found.suspects, *found.also))


def _steps(found: Diagnosis) -> list[Finding | Hop]:
    return [*_findings(found), *found.chain, *found.timeline]


def _without_processes(found: Diagnosis) -> Diagnosis:
    """Any tenant's process can meet the error of a drive or a mount, and be named in the kernel's line."""
    shared = (step for step in _steps(found) if re.search(r"/drive/|/mount/|^fs/", step.part))
    quotes = {item.quote for one in shared for item in one.evidence if item.quote and item.source == "kernel"}
    changed = {quote: less for quote in quotes if (less := without_process(quote)) != quote}
    return map_strings(found, lambda words: changed.get(words, words)) if changed else found


def _without_witnesses(found: Diagnosis, own: set[str]) -> Diagnosis:
    """A shared part's finding lists the nodes that showed it, as `3 nodes (n1, n2, n3)`, with a reading of each."""

    def words(summary: str) -> str:
        return re.sub(r"(?<= nodes) \([^()]*\)", "", summary)

    def shared(finding: Finding) -> Finding:
        if finding.node or finding.basis != "machine":
            return finding
        return replace(
            finding, summary=words(finding.summary), evidence=[replace(it, quote=None) for it in finding.evidence]
        )

    chain, timeline = (
        [replace(hop, summary=words(hop.summary)) for hop in hops if hop.node in (None, *own)]
        for hops in (found.chain, found.timeline)
    )
    suspects, also = (list(map(shared, some)) for some in (found.suspects, found.also))
    cause = found.cause and shared(found.cause)
    return replace(found, cause=cause, suspects=suspects, also=also, chain=chain, timeline=timeline)


def of_node(caller: Caller, node: NodeHealth) -> NodeHealth:
    """A user's preflight needs the incidents of the nodes that the job is on."""
    if (node.incidents or node.lately) and not caller.sees(privacy.INCIDENTS) and node.node not in caller.held_nodes:
        node.incidents, node.lately = [], []
    if node.maintenance_until and not caller.sees(privacy.RESERVATIONS):
        node.maintenance_until = None
    return node


def of_incident(caller: Caller, incident: Incident, own_gpu_hours: float) -> Incident:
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
    """Its findings and counts come from everyone's jobs."""
    return items if caller.sees(privacy.OTHERS_JOBS) else []
