"""`/job/ID`: one attempt's verdict and its proof, or an array's tasks."""

from collections import Counter

from msgspec.structs import replace

from harbor_slurm.config.alerts import team_of
from harbor_slurm.features.incidents.views import handling, view
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.selection import Chosen, Selection, order
from harbor_slurm.features.panel import incident_page
from harbor_slurm.features.panel.request_context import Page, RequestContext
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.render.charts import timechart
from harbor_slurm.util.errors import BadInput

MOST_TASKS = 200
MOST_NODES = 16  # whose readings are drawn


def show(visit: RequestContext, asked: str) -> Page:
    context = visit.context
    selection = Selection(context.store, context.correlator, visit.caller, JobQuery(ids=[asked]))
    (chosen,) = selection.choose()
    runs = chosen.judged(context.diagnoser)
    if chosen.is_an_array:
        runs.sort(key=lambda run: (-_weight(run[1]), order(run[0])))
        counts = Counter(found.verdict for _, found in runs)
        return Page("array", {"asked": asked, "runs": runs[:MOST_TASKS], "counts": counts, "notes": selection.notes})
    number = _attempt_asked_for(visit, runs)
    values = {"asked": asked, "runs": runs, "number": number, "notes": selection.notes}
    return Page("job", values | _proof(visit, chosen, *runs[number - 1]))


def _weight(found: Diagnosis) -> int:
    return ("clean", "unconfirmed", "asserted").index(found.verdict)


def _attempt_asked_for(visit: RequestContext, runs: list[tuple[Attempt, Diagnosis]]) -> int:
    """From 1. Unasked, the latest of those with most to tell."""
    numbers = range(1, len(runs) + 1)
    wanted = visit.arguments.get("attempt")
    if wanted is None:
        return max(numbers, key=lambda number: (_weight(runs[number - 1][1]), number))
    if wanted not in map(str, numbers):
        raise BadInput(f"this job has no attempt {wanted[:20]!r}")
    return int(wanted)


def _proof(visit: RequestContext, chosen: Chosen, attempt: Attempt, found: Diagnosis) -> dict[str, object]:
    store, teams, lead = visit.context.store, visit.context.settings.teams, found.lead
    handled = handling(store, attempt, found.cause, teams) if found.cause and found.cause.owner == "provider" else None
    tracked = store.incidents.get(handled.id) if handled and visit.sees_incidents else None
    node = (lead and lead.node) or (found.hang and found.hang.node) or None
    case = _case(visit, chosen, attempt, [node, *(hop.node for hop in found.chain)]) if attempt.start else None
    since, until = attempt.start or attempt.submit, attempt.end or visit.now
    parts = [hop.part for hop in found.chain] + [finding.part for finding in found.suspects]
    drawn = visit.traces(case, found) if case else []
    only_node = attempt.nodes[0] if len(attempt.nodes) == 1 else None
    return {
        "attempt": attempt,
        "diagnosis": found,
        "team": lead and team_of(teams, lead.owner, lead.layer),
        "incident": tracked and view(store, tracked, visit.caller),
        "verifications": incident_page.verifications(visit, tracked) if tracked else [],
        "chart": timechart.of_diagnosis(found, drawn, case.speed if case else None),
        "links": visit.links(since, until, node or only_node, attempt.job_id, parts),
    }


def _case(visit: RequestContext, chosen: Chosen, attempt: Attempt, named: list[str | None]) -> Case | None:
    """Of the nodes that the verdict names, and enough others to compare them with."""
    store = visit.context.store
    if store.retention.has_dropped(attempt):
        return None if chosen.step else store.incidents.kept_case_of(attempt)

    def few(nodes: list[str]) -> list[str]:
        return nodes if len(nodes) <= MOST_NODES else sorted(nodes, key=lambda node: node not in named)[:MOST_NODES]

    step = chosen.step_of(attempt)
    step = step and replace(step, nodes=few(step.nodes))
    return visit.context.diagnoser.case_of(replace(attempt, nodes=few(attempt.nodes)), step)
