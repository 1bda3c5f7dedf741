"""The server's side of `harbor-job`."""

from typing import NamedTuple

from harbor_slurm.auth.access import Caller
from harbor_slurm.cases.stored_output import UNREAD
from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents.views import add_handling
from harbor_slurm.features.jobs.api import JobQuery, JobsReply, Note, Report, Row, TableQuery, TableReply
from harbor_slurm.features.jobs.columns import COLUMNS, Run
from harbor_slurm.features.jobs.selection import Chosen, Selection
from harbor_slurm.features.operations import parse
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.job_key import id_order, id_parts
from harbor_slurm.store.attempts import StoredAttempt
from harbor_slurm.util.errors import BadInput, Code

MOST_BASELINES, MOST_AWAITED = 20, 20
JUST_ENDED = 10  # seconds


class _Diagnosed(NamedTuple):
    runs: list[tuple[Attempt, Diagnosis]]  # in the order of the query
    reports: list[Report]  # their indexes are into `runs`
    notes: list[Note]
    awaits_output: bool


def report(context: Context, caller: Caller, body: bytes) -> JobsReply:
    return diagnoses_of(context, caller, parse(body, JobQuery))


def diagnoses_of(context: Context, caller: Caller, query: JobQuery) -> JobsReply:
    """Returns what the caller may see of the diagnoses of the jobs that the query chooses."""
    runs, reports, notes, awaits_output = _diagnose(context, caller, query)
    oldest_first = sorted(range(len(runs)), key=lambda index: _by_start(runs[index][0]))
    new_index = {index: position for position, index in enumerate(oldest_first)}
    for report in reports:
        report.attempts = [new_index[index] for index in report.attempts]
    return JobsReply([runs[index][1] for index in oldest_first], reports, notes, awaits_output)


def table(context: Context, caller: Caller, body: bytes) -> TableReply:
    """Returns a row for each attempt, with only the columns that were asked for."""
    query = parse(body, TableQuery)
    if unknown := set(query.columns) - set(COLUMNS):
        raise BadInput(f"the server has no column {min(unknown)!r}: is it an older release?", code=Code.OTHER_RELEASE)
    values = [COLUMNS[name].value for name in query.columns]
    diagnosed = _diagnose(context, caller, query.jobs)
    runs = (Run(diagnosis.job, attempt, diagnosis) for attempt, diagnosis in diagnosed.runs if diagnosis.job)
    rows = [Row([value(run) for value in values], bool(run.diagnosis.cause)) for run in runs]
    return TableReply(rows, diagnosed.notes, diagnosed.awaits_output)


def _diagnose(context: Context, caller: Caller, query: JobQuery) -> _Diagnosed:
    selection = Selection(context.store, context.correlator, caller, query)
    choices: list[Chosen] = selection.choose()
    baseline = _baseline(context, caller, query)
    if query.logs and (len(query.ids) != 1 or choices[0].is_an_array):
        raise BadInput("--log belongs to one job: give one id, such as 4471, 4471.2 or 4471_7")
    runs: list[tuple[Attempt, Diagnosis]] = []
    reports = []
    for chosen in choices:
        first = len(runs)
        runs += chosen.diagnose(context.diagnoser, baseline, query.logs)
        if query.ids:
            reports.append(Report(chosen.asked, chosen.is_an_array, list(range(first, len(runs)))))
    for attempt, diagnosis in runs:
        add_handling(context.store, attempt, diagnosis, context.settings.teams)
    return _Diagnosed(runs, reports, selection.notes, bool(query.ids) and _awaits_output(context, runs))


def _by_start(attempt: Attempt) -> tuple[float, tuple[int, str]]:
    return attempt.start or float("inf"), id_order(attempt.job_id)


def _awaits_output(context: Context, runs: list[tuple[Attempt, Diagnosis]]) -> bool:
    """Returns whether asking again in a moment is worthwhile. It is not if the output queues behind a whole fleet's."""
    just_ended = [diagnosis for attempt, diagnosis in runs if (attempt.end or 0) > context.clock() - JUST_ENDED]
    is_unread = any(gap.reason == UNREAD for diagnosis in just_ended for gap in diagnosis.gaps)
    return context.settings.read_job_output and is_unread and len(runs) <= MOST_AWAITED and not context.is_busy()


def _baseline(context: Context, caller: Caller, query: JobQuery) -> list[StoredAttempt]:
    """Returns the finished runs that `--baseline` names."""
    if not query.baseline:
        return []
    if not query.ids or any(id_parts(text).step for text in (*query.ids, *query.baseline)):
        raise BadInput("--baseline compares whole jobs: give a job id on each side, and no step")
    choices = Selection(context.store, context.correlator, caller, JobQuery(ids=query.baseline)).choose()
    attempts = [stored for chosen in choices for stored in chosen.attempts]
    runs = [stored for stored in attempts if stored.attempt.start and stored.attempt.finished]
    if not runs:
        raise BadInput(f"job {query.baseline[0]} has not finished a run, so it is no baseline")
    return runs[-MOST_BASELINES:]
