"""The page `/`: what needs a decision, then every node. With `?q=`, it is a search."""

import re
from collections import Counter
from contextlib import suppress
from itertools import groupby
from urllib.parse import quote

from harbor_slurm.auth import privacy
from harbor_slurm.features.incidents.views import nodes_to_avoid, view
from harbor_slurm.features.nodes import overview
from harbor_slurm.features.nodes.overview import STATES, NodeStatus
from harbor_slurm.features.panel.request_context import Page, RequestContext
from harbor_slurm.model.incident import Incident
from harbor_slurm.render.text import natural
from harbor_slurm.store import recent_jobs
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

MOST_CARDS = 120  # more nodes than this are drawn as a map
WORST_CARDS = 12  # above the map
BLOCK = 100  # nodes in one block of the map
LONGEST_QUERY = 2000
SHORTEST_LABEL = 6  # characters of a serial number or a UUID; fewer would match by chance
JOBS, JOBS_WITHIN = 12, 86_400


def show(request: RequestContext) -> Page | str:
    """Returns the page, or the path of the one job, incident or node that the search names."""
    store, query = request.context.store, request.arguments.get("q", "").strip()
    if len(query) > LONGEST_QUERY:
        raise BadInput(f"a search has at most {LONGEST_QUERY:,} characters")
    if named := re.fullmatch(r"incident\s+([0-9]+)", query, re.I):
        return f"/incident/{named[1]}"
    if (named := re.fullmatch(r"job\s+(\S+)", query, re.I)) and _is_a_job_id(request, named[1]):
        return f"/job/{quote(named[1])}"
    if not request.caller.sees(privacy.NODES):
        return _without_nodes(request, query)
    if query and store.node_states.knows(query):
        return f"/node/{quote(query, safe='')}"
    nodes = sorted(overview.fleet(store, request.now), key=lambda status: natural(status.node))
    for node in () if request.sees_incidents else nodes:
        node.incidents = []
    return _search_page(request, nodes, query) if query else _overview(request, nodes)


def _is_a_job_id(request: RequestContext, text: str) -> bool:
    try:
        request.context.scheduler.notation.parse_id(text)
    except BadInput:
        return False
    return True


def _search_page(request: RequestContext, nodes: list[NodeStatus], query: str) -> Page | str:
    """A number can be a job's, an incident's or part of a node's name. If it can only be a job's, it goes there."""
    matching, store = _search(request, nodes, query), request.context.store
    job = query if _is_a_job_id(request, query) else None
    incident = job and job.isdigit() and request.sees_incidents and store.incidents.get(int(job)) and job
    if job and not (matching or incident):
        return f"/job/{quote(job)}"
    return Page("search", {"query": query, "job": job, "incident": incident, **_tiles(matching)})


def _overview(request: RequestContext, nodes: list[NodeStatus]) -> Page:
    store = request.context.store
    counts = Counter(status.state for status in nodes)
    live = [view(store, record, request.caller) for record in store.incidents.live() if request.sees_incidents]
    with_incident = {incident.finding.node for incident in live}
    return Page(
        "fleet",
        {
            "counts": {state: counts[state] for state in STATES if counts[state]},
            "incidents": sorted(live, key=_urgency),
            "silent": [
                status.node
                for status in nodes
                if status.silent and not (status.in_maintenance or status.drained or status.node in with_incident)
            ],
            "avoid": hostlist.compress(nodes_to_avoid(store)),
            "jobs": _jobs_in_trouble(request),
            "sees_incidents": request.sees_incidents,
            **_tiles(nodes),
        },
    )


def _without_nodes(request: RequestContext, query: str) -> Page | str:
    """Serves a user from whom the scheduler hides the nodes."""
    if _is_a_job_id(request, query):
        return f"/job/{quote(query)}"
    return f"/node/{quote(query, safe='')}" if query else Page("own-jobs", {"jobs": _jobs_in_trouble(request)})


def _jobs_in_trouble(request: RequestContext) -> list[recent_jobs.Listed]:
    return request.jobs(
        request.context.store.recent_jobs.in_trouble(request.now - JOBS_WITHIN, request.whose_jobs, JOBS)
    )


def _urgency(incident: Incident) -> tuple[int, float]:
    """Orders first what still harms jobs, then what is repaired and stands idle, then what is under repair."""
    stage = int(not incident.finding.drain) if incident.state == "open" else 2 if incident.state == "verified" else 3
    return stage, -incident.gpu_hours


def _search(request: RequestContext, nodes: list[NodeStatus], query: str) -> list[NodeStatus]:
    """Finds nodes by state, hostlist, serial number, UUID, or any words on their tiles."""
    wanted, named = query.lower(), set[str]()
    if wanted in STATES:
        return [status for status in nodes if status.state == wanted]
    with suppress(BadInput):
        named.update(hostlist.expand(query))
    if len(query) >= SHORTEST_LABEL:
        named |= request.context.store.node_states.labelled(query)

    def words(status: NodeStatus) -> str:
        return (
            f"{status.node} {status.words} {'drained' * status.drained} {'maintenance' * status.in_maintenance}".lower()
        )

    return [status for status in nodes if status.node in named or wanted in words(status)]


def _tiles(nodes: list[NodeStatus]) -> dict[str, object]:
    """Returns the values of _tiles.html.j2: a card for each node, or for many nodes a map and the worst cards."""
    if len(nodes) <= MOST_CARDS:
        return {"total": len(nodes), "cards": nodes, "unhealthy": 0, "blocks": []}
    unhealthy = sorted(
        (status for status in nodes if status.state != "healthy" or status.incidents),
        key=lambda status: STATES.index(status.state),
    )
    return {
        "total": len(nodes),
        "cards": unhealthy[:WORST_CARDS],
        "unhealthy": len(unhealthy),
        "blocks": _blocks(nodes),
    }


def _blocks(nodes: list[NodeStatus]) -> list[tuple[str, str, list[NodeStatus]]]:
    """Returns each block's label, hostlist and nodes. Nodes whose names share a prefix, as in a rack, go together."""
    families = [list(same) for _, same in groupby(nodes, lambda status: status.node.rstrip("0123456789"))]
    blocks = []
    for family in families if len(nodes) >= 8 * len(families) else [nodes]:
        for first in range(0, len(family), BLOCK):
            block = family[first : first + BLOCK]
            names = hostlist.compress(status.node for status in block)
            blocks.append((f"{block[0].node} to {block[-1].node}" if "," in names else names, names, block))
    return blocks
