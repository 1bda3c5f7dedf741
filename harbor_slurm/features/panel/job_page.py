"""The page `/job/ID`: one attempt's verdict and its proof, or the tasks of an array."""

from collections import Counter

from msgspec.structs import replace

from harbor_slurm.config.alerts import team_of
from harbor_slurm.features.incidents.views import handling, view
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.render import note
from harbor_slurm.features.jobs.selection import Chosen, Selection, order
from harbor_slurm.features.panel import incident_page
from harbor_slurm.features.panel.request_context import Page, RequestContext
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.render.charts import timechart
from harbor_slurm.util.errors import BadInput

MOST_TASKS = 200
MOST_NODES = 16  # only so many nodes' readings are drawn


def show(request: RequestContext, asked: str) -> Page:
    context = request.context
    selection = Selection(context.store, context.correlator, request.caller, JobQuery(ids=[asked]))
    (chosen,) = selection.choose()
    runs = chosen.diagnose(context.diagnoser)
    notes = list(map(note, selection.notes))
    if chosen.is_an_array:
        runs.sort(key=lambda run: (-_verdict_rank(run[1]), order(run[0])))
        counts = Counter(diagnosis.verdict for _, diagnosis in runs)
        return Page("array", {"asked": asked, "runs": runs[:MOST_TASKS], "counts": counts, "notes": notes})
    number = _attempt_asked_for(request, runs)
    values = {"asked": asked, "runs": runs, "number": number, "notes": notes}
    return Page("job", values | _proof(request, chosen, *runs[number - 1]))


def _verdict_rank(diagnosis: Diagnosis) -> int:
    return ("clean", "unconfirmed", "asserted").index(diagnosis.verdict)


def _attempt_asked_for(request: RequestContext, runs: list[tuple[Attempt, Diagnosis]]) -> int:
    """Returns the attempt's number, from 1. By default it is the latest of those with the strongest verdict."""
    numbers = range(1, len(runs) + 1)
    wanted = request.arguments.get("attempt")
    if wanted is None:
        return max(numbers, key=lambda number: (_verdict_rank(runs[number - 1][1]), number))
    if wanted not in map(str, numbers):
        raise BadInput(f"this job has no attempt {wanted[:20]!r}")
    return int(wanted)


def _proof(request: RequestContext, chosen: Chosen, attempt: Attempt, diagnosis: Diagnosis) -> dict[str, object]:
    """Returns the template's values for one attempt: its diagnosis, incident, chart and links."""
    store, teams, lead = request.context.store, request.context.settings.teams, diagnosis.lead
    handled = (
        handling(store, attempt, diagnosis.cause, teams)
        if diagnosis.cause and diagnosis.cause.owner == "provider"
        else None
    )
    record = store.incidents.get(handled.id) if handled and request.sees_incidents else None
    node = (lead and lead.node) or (diagnosis.hang and diagnosis.hang.node) or None
    case = _case(request, chosen, attempt, [node, *(hop.node for hop in diagnosis.chain)]) if attempt.start else None
    since, until = attempt.start or attempt.submit, attempt.end or request.now
    parts = [hop.part for hop in diagnosis.chain] + [finding.part for finding in diagnosis.suspects]
    drawn = request.traces(case, diagnosis) if case else []
    only_node = attempt.nodes[0] if len(attempt.nodes) == 1 else None
    return {
        "attempt": attempt,
        "diagnosis": diagnosis,
        "team": lead and team_of(teams, lead.owner, lead.layer),
        "incident": record and view(store, record, request.caller),
        "verifications": incident_page.verifications(request, record) if record else [],
        "chart": timechart.of_diagnosis(diagnosis, drawn, case.speed if case else None),
        "links": request.links(since, until, node or only_node, attempt.job_id, parts),
    }


def _case(request: RequestContext, chosen: Chosen, attempt: Attempt, named: list[str | None]) -> Case | None:
    """Builds a case to draw from, with the nodes that the verdict names and enough others to compare them with."""
    store = request.context.store
    if store.retention.has_dropped(attempt):
        return None if chosen.step else store.incidents.kept_case_of(attempt)

    def at_most(nodes: list[str]) -> list[str]:
        return nodes if len(nodes) <= MOST_NODES else sorted(nodes, key=lambda node: node not in named)[:MOST_NODES]

    step = chosen.step_of(attempt)
    step = step and replace(step, nodes=at_most(step.nodes))
    return request.context.diagnoser.case_of(replace(attempt, nodes=at_most(attempt.nodes)), step)
