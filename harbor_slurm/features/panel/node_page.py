"""The page `/node/NAME`: the node's findings, devices and history."""

from harbor_slurm.cases import traces
from harbor_slurm.features.incidents.views import view
from harbor_slurm.features.nodes.health import health
from harbor_slurm.features.panel.request_context import Page, RequestContext
from harbor_slurm.render import devices
from harbor_slurm.render.charts import timechart
from harbor_slurm.util.errors import BadInput

DAY, JOBS, ENTRIES = 86_400, 10, 40


def show(request: RequestContext, name: str) -> Page:
    store, caller, now = request.context.store, request.caller, request.now
    caller.must_see_nodes([name])
    if not store.node_states.knows(name):
        raise BadInput(f"neither {request.context.scheduler.name} nor Harbor knows a node {name!r}")
    (node,) = health(store, request.context.diagnoser, [name], caller)
    findings = [*node.findings, *node.lately]
    shared = [
        record
        for record in store.incidents.live()
        if not record.incident.finding.node and name in record.incident.nodes
    ]
    current = [*node.incidents, *(view(store, record, caller) for record in shared)]
    past = [view(store, record, caller) for record in store.incidents.on_node(name)[::-1][:ENTRIES]]
    if not request.sees_incidents:
        current, past = [], []
    # The chart's marker comes from incidents, since a current finding has the time of the latest reading.
    began = [*(incident.finding for incident in current if incident.next), *node.lately]
    return Page(
        "node",
        {
            "node": node,
            "drained": name in store.audit.drained_nodes(),
            "incidents": current,
            "past": [incident for incident in past if incident not in current],
            "tables": devices.cells(node),
            "chart": timechart.draw(traces.of_node(store, name, findings, now - DAY, now), timechart.onset(began)),
            "jobs": request.jobs(store.recent_jobs.on_node(name, request.whose_jobs, JOBS)),
            "entries": store.audit.of_node(name, 0, now + DAY)[::-1][:ENTRIES] if caller.is_admin else [],
            "links": request.links(now - DAY, now, name, parts=[finding.part for finding in findings]),
        },
    )
