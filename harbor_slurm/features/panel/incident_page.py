"""`/incident/ID`: one fault, its proof, and how far its repair has come."""

import re

from harbor_slurm.auth import privacy
from harbor_slurm.cases import traces
from harbor_slurm.cases.mount_names import discreet
from harbor_slurm.config.alerts import team_of
from harbor_slurm.engine.diagnose import diagnose
from harbor_slurm.features.export import history
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.views import view
from harbor_slurm.features.panel.request_context import Page, RequestContext
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis, epoch
from harbor_slurm.model.incident import Verification
from harbor_slurm.render.charts import timechart
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.util.errors import BadInput

AROUND = 3 * 3600  # of a node's readings, where no job shows the fault


def show(visit: RequestContext, asked: str) -> Page:
    visit.caller.must_see(privacy.INCIDENTS, "incidents")
    if not re.fullmatch("[0-9]{1,18}", asked):
        raise BadInput(f"{asked[:40]!r} is not an incident's number")
    store = visit.context.store
    tracked = lifecycle.find(store, int(asked))
    incident = view(store, tracked, visit.caller, with_history=True)
    finding, node = incident.finding, next(iter(incident.nodes), None)
    began = epoch(finding.at or incident.opened)
    case, found = _job_that_shows_it(visit, tracked) or (None, None)
    if case and found:
        chart = timechart.of_diagnosis(found, visit.traces(case, found), case.speed)
    else:
        period = began - AROUND, min(began + AROUND, visit.now)
        drawn = traces.of_node(store, node, [finding], *period, only_deciding=True) if node else []
        chart = timechart.draw(drawn, timechart.onset([finding]))
    return Page(
        "incident",
        {
            "incident": incident,
            "team": team_of(visit.context.settings.teams, finding.owner, finding.layer),
            "diagnosis": found,
            "chain": found.chain if found else incident.chain,
            "chart": chart,
            "verifications": verifications(visit, tracked),
            "links": visit.links(began, max(tracked.seen, began), finding.node, parts=[finding.part, *tracked.places]),
        },
    )


def verifications(visit: RequestContext, tracked: IncidentRecord) -> list[Verification]:
    """The latest first."""
    found = history.verifications_of(visit.context.store, tracked.incident, visit.now)[::-1]
    mounts = [(check.finding.part, check.finding.device) for verification in found for check in verification.checks]
    return found if visit.caller.is_admin else [discreet(verification, mounts) for verification in found]


def _job_that_shows_it(visit: RequestContext, tracked: IncidentRecord) -> tuple[Case, Diagnosis] | None:
    """The first, among those that the caller may see."""
    store, fault = visit.context.store, tracked.incident.finding
    for case in store.incidents.kept_cases(tracked.incident.id):
        if not (job := case.job):
            continue
        attempts = [attempt for attempt in store.attempts.with_job_id(job.key.job_id) if attempt.start == job.start]
        if visit.caller.is_admin or [attempt.owner for attempt in attempts] == [visit.caller.id]:
            found = diagnose(case, visit.context.diagnoser.signatures)
            if found.cause and found.cause.part == fault.part:
                return case, visit.shown(attempts[0], found) if attempts else found
    return None
