"""`/`: what needs a decision, then every node. With `?q=`, a search."""

import re
from collections import Counter
from contextlib import suppress
from itertools import groupby
from urllib.parse import quote

from harbor_slurm.auth import privacy
from harbor_slurm.features.incidents.views import nodes_to_avoid, view
from harbor_slurm.features.jobs.selection import JOB_ID
from harbor_slurm.features.nodes import overview
from harbor_slurm.features.nodes.overview import STATES, NodeStatus
from harbor_slurm.features.panel.request_context import Page, RequestContext
from harbor_slurm.model.incident import Incident
from harbor_slurm.render.text import natural
from harbor_slurm.store import recent_jobs
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

MOST_CARDS = 120  # more nodes than this are drawn as a map
WORST_CARDS = 12  # above the map
BLOCK = 100
LONGEST_QUERY = 2000
SHORTEST_LABEL = 6  # of a serial number or a UUID; less would match by chance
JOBS, JOBS_WITHIN = 12, 86_400


def show(visit: RequestContext) -> Page | str:
    store, query = visit.context.store, visit.arguments.get("q", "").strip()
    if len(query) > LONGEST_QUERY:
        raise BadInput(f"a search has at most {LONGEST_QUERY:,} characters")
    if named := re.fullmatch(rf"(job|incident)\s+({JOB_ID.pattern})", query, re.I):
        return f"/{named[1].lower()}/{quote(named[2])}"
    if not visit.caller.sees(privacy.NODES):
        return _without_nodes(visit, query)
    if query and NodeStates(store.db).knows(query):
        return f"/node/{quote(query, safe='')}"
    nodes = sorted(overview.fleet(store, visit.now), key=lambda status: natural(status.node))
    for node in () if visit.sees_incidents else nodes:
        node.incidents = []
    if query:
        found = _search(visit, nodes, query)
        job = query if JOB_ID.fullmatch(query) else None
        incident = job and job.isdigit() and visit.sees_incidents and store.incidents.get(int(job)) and job
        if job and not (found or incident):
            return f"/job/{quote(job)}"
        return Page("search", {"query": query, "job": job, "incident": incident, **_laid_out(found)})
    counts = Counter(status.state for status in nodes)
    live = [view(store, record, visit.caller) for record in store.incidents.live() if visit.sees_incidents]
    told = {incident.finding.node for incident in live}
    return Page(
        "fleet",
        {
            "counts": {state: counts[state] for state in STATES if counts[state]},
            "incidents": sorted(live, key=_urgency),
            "silent": [
                status.node
                for status in nodes
                if status.silent and not (status.in_maintenance or status.drained or status.node in told)
            ],
            "avoid": hostlist.compress(nodes_to_avoid(store)),
            "jobs": _jobs_in_trouble(visit),
            "sees_incidents": visit.sees_incidents,
            **_laid_out(nodes),
        },
    )


def _without_nodes(visit: RequestContext, query: str) -> Page | str:
    if JOB_ID.fullmatch(query):
        return f"/job/{quote(query)}"
    return f"/node/{quote(query, safe='')}" if query else Page("own-jobs", {"jobs": _jobs_in_trouble(visit)})


def _jobs_in_trouble(visit: RequestContext) -> list[recent_jobs.Listed]:
    return visit.jobs(recent_jobs.in_trouble(visit.context.store.db, visit.now - JOBS_WITHIN, visit.whose_jobs, JOBS))


def _urgency(incident: Incident) -> tuple[int, float]:
    """What still harms jobs, then what is mended and stands idle, then what is under repair."""
    stage = int(not incident.finding.drain) if incident.state == "open" else 2 if incident.state == "verified" else 3
    return stage, -incident.gpu_hours


def _search(visit: RequestContext, nodes: list[NodeStatus], query: str) -> list[NodeStatus]:
    wanted, named = query.lower(), set[str]()
    if wanted in STATES:
        return [status for status in nodes if status.state == wanted]
    with suppress(BadInput):
        named.update(hostlist.expand(query))
    if len(query) >= SHORTEST_LABEL:
        named |= NodeStates(visit.context.store.db).labelled(query)

    def words(status: NodeStatus) -> str:
        return (
            f"{status.node} {status.words} {'drained' * status.drained} {'maintenance' * status.in_maintenance}".lower()
        )

    return [status for status in nodes if status.node in named or wanted in words(status)]


def _laid_out(nodes: list[NodeStatus]) -> dict[str, object]:
    if len(nodes) <= MOST_CARDS:
        return {"total": len(nodes), "cards": nodes, "unwell": 0, "blocks": []}
    unwell = sorted(
        (status for status in nodes if status.state != "healthy" or status.incidents),
        key=lambda status: STATES.index(status.state),
    )
    return {"total": len(nodes), "cards": unwell[:WORST_CARDS], "unwell": len(unwell), "blocks": _blocks(nodes)}


def _blocks(nodes: list[NodeStatus]) -> list[tuple[str, str, list[NodeStatus]]]:
    """Label, hostlist and nodes. A block is a rack or a family, where the names tell of one."""
    families = [list(same) for _, same in groupby(nodes, lambda status: status.node.rstrip("0123456789"))]
    blocks = []
    for family in families if len(nodes) >= 8 * len(families) else [nodes]:
        for first in range(0, len(family), BLOCK):
            block = family[first : first + BLOCK]
            names = hostlist.compress(status.node for status in block)
            blocks.append((f"{block[0].node} to {block[-1].node}" if "," in names else names, names, block))
    return blocks
