"""`harbor-job`."""

from typing import Any

from harbor_slurm.auth.access import Caller
from harbor_slurm.cases.stored_output import UNREAD
from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents.views import add_handling
from harbor_slurm.features.jobs import render, table
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.selection import Chosen, Selection
from harbor_slurm.features.operations import as_json, parse
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.job_key import id_order
from harbor_slurm.store.attempts import Stored
from harbor_slurm.util.errors import BadInput

MOST_BASELINES, MOST_AWAITED = 20, 20
JUST_ENDED = 10  # seconds


def report(context: Context, caller: Caller, body: bytes) -> dict[str, Any]:
    query = parse(body, JobQuery)
    table.columns(query.columns)
    selection = Selection(context.store, context.correlator, caller, query)
    chosen = selection.choose()
    baseline = _baseline(context, caller, query)
    if query.logs and (len(query.ids) != 1 or chosen[0].is_an_array):
        raise BadInput("--log belongs to one job: give one id, such as 4471, 4471.2 or 4471_7")
    results = [other.judged(context.diagnoser, baseline, query.logs) for other in chosen]
    flat = [pair for result in results for pair in result]
    for attempt, found in flat:
        add_handling(context.store, attempt, found, context.settings.teams)
    if query.json:
        oldest_first = sorted(flat, key=lambda pair: (pair[0].start or float("inf"), id_order(pair[0].job_id)))
        text = as_json([found for _, found in oldest_first])
    elif not query.ids or query.columns is not None or query.parsable or not query.header:
        text = table.render(flat, query)
    else:
        text = "\n".join(_report(other, result, query) for other, result in zip(chosen, results, strict=True))
    fresh = [found for attempt, found in flat if query.ids and (attempt.end or 0) > context.clock() - JUST_ENDED]
    awaited = context.settings.read_job_output and any(
        gap.reason == UNREAD for diagnosis in fresh for gap in diagnosis.gaps
    )
    soon = len(flat) <= MOST_AWAITED and not context.is_busy()  # or the output is queued behind a whole fleet
    return {"text": text, "notes": selection.notes, "awaits_output": awaited and soon}


def _baseline(context: Context, caller: Caller, query: JobQuery) -> list[Stored]:
    if not query.baseline:
        return []
    if not query.ids or any("." in text for text in (*query.ids, *query.baseline)):
        raise BadInput("--baseline compares whole jobs: give a job id on each side, and no step")
    chosen = Selection(context.store, context.correlator, caller, JobQuery(ids=query.baseline)).choose()
    runs = [stored for other in chosen for stored in other.attempts if stored.attempt.start and stored.attempt.finished]
    if not runs:
        raise BadInput(f"job {query.baseline[0]} has not finished a run, so it is no baseline")
    return runs[-MOST_BASELINES:]


def _report(chosen: Chosen, result: list[tuple[Attempt, Diagnosis]], query: JobQuery) -> str:
    diagnoses = [diagnosis for _, diagnosis in result]
    if not diagnoses:
        return f"Job {chosen.asked} does not match the filters.\n"
    if chosen.is_an_array:
        return render.array(chosen.asked, diagnoses, query.display)
    return render.job(diagnoses, query.display)
