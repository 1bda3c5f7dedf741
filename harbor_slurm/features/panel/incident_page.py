"""The page `/incident/ID`: one fault, its proof, and how far its repair has come."""

import re

from harbor_slurm.auth import privacy
from harbor_slurm.cases import traces
from harbor_slurm.cases.mount_names import shorten_mounts
from harbor_slurm.config.alerts import team_of
from harbor_slurm.diagnosis.pipeline import diagnose
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.views import verifications_of, view
from harbor_slurm.features.panel.request_context import Page, RequestContext
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis, epoch
from harbor_slurm.model.incident import Verification
from harbor_slurm.render.charts import timechart
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.util.errors import BadInput

AROUND = 3 * 3600  # seconds of a node's readings to draw on each side of a fault that no job shows


def show(request: RequestContext, asked: str) -> Page:
    request.caller.must_see(privacy.INCIDENTS, "incidents")
    if not re.fullmatch("[0-9]{1,18}", asked):
        raise BadInput(f"{asked[:40]!r} is not an incident's number")
    store = request.context.store
    record = lifecycle.find(store, int(asked))
    incident = view(store, record, request.caller, with_history=True)
    finding, node = incident.finding, next(iter(incident.nodes), None)
    began = epoch(finding.at or incident.opened)
    case, diagnosis = _job_that_shows_it(request, record) or (None, None)
    if case and diagnosis:
        chart = timechart.of_diagnosis(diagnosis, request.traces(case, diagnosis), case.speed)
    else:
        period = began - AROUND, min(began + AROUND, request.now)
        drawn = traces.of_node(store, node, [finding], *period, only_deciding=True) if node else []
        chart = timechart.draw(drawn, timechart.onset([finding]))
    return Page(
        "incident",
        {
            "incident": incident,
            "team": team_of(request.context.settings.teams, finding.owner, finding.layer),
            "diagnosis": diagnosis,
            "chain": diagnosis.chain if diagnosis else incident.chain,
            "chart": chart,
            "verifications": verifications(request, record),
            "links": request.links(
                began, max(record.seen, began), finding.node, parts=[finding.part, *record.locations]
            ),
        },
    )


def verifications(request: RequestContext, record: IncidentRecord) -> list[Verification]:
    """Returns an incident's verifications as the caller may see them, the latest first."""
    checked = verifications_of(request.context.store, record.incident, request.now)[::-1]
    mounts = [(check.finding.part, check.finding.device) for verification in checked for check in verification.checks]
    return checked if request.caller.is_admin else [shorten_mounts(verification, mounts) for verification in checked]


def _job_that_shows_it(request: RequestContext, record: IncidentRecord) -> tuple[Case, Diagnosis] | None:
    """Returns the first kept case that proves this fault, among those of the jobs that the caller may see."""
    store, fault = request.context.store, record.incident.finding
    for case in store.incidents.kept_cases(record.incident.id):
        if not (job := case.job):
            continue
        attempts = [attempt for attempt in store.attempts.with_job_id(job.key.job_id) if attempt.start == job.start]
        if request.caller.is_admin or [attempt.owner for attempt in attempts] == [request.caller.id]:
            diagnosis = diagnose(case, request.context.diagnoser.signatures)
            if diagnosis.cause and diagnosis.cause.part == fault.part:
                return case, request.shown(attempts[0], diagnosis) if attempts else diagnosis
    return None
