"""Verdicts for where users already look: Slurm's failure mail, and AdminComment."""

import msgspec

from harbor_slurm.auth.access import Caller
from harbor_slurm.features.context import Context
from harbor_slurm.features.jobs import service as jobs
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.selection import Selection
from harbor_slurm.features.operations import parse
from harbor_slurm.features.verdicts import render
from harbor_slurm.features.verdicts.api import MailQuery, Verdict, Verdicts, VerdictsQuery
from harbor_slurm.model.case import NO_EVIDENCE
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.store.attempts import Stored
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, Refused

JUST_NOW = 120


def report(context: Context, caller: Caller, body: bytes) -> Verdicts | str | None:
    caller.must_be_admin("read every job's verdict")
    query: MailQuery | VerdictsQuery = parse(body, MailQuery | VerdictsQuery)  # type: ignore[arg-type]
    return _mail_body(context, query) if isinstance(query, MailQuery) else _page(context, query)


def _page(context: Context, query: VerdictsQuery) -> Verdicts:
    context.catch_up()
    found, after = context.store.attempts.page(query.after, int(context.clock()))
    return Verdicts(
        [_verdict(context.store, stored, told) for stored in found if stored.judged_by and (told := stored.told())],
        after,
    )


def _verdict(store: Store, stored: Stored, told: Diagnosis) -> Verdict:
    """Slurm lets only a job's last attempt be changed, so that one also tells of the fault that requeued it."""
    attempt, line = stored.attempt, render.line(told)
    for earlier in (one.told() for one in store.attempts.before(attempt, attempt.submit - JUST_NOW)):
        line += f"; before its requeue: {render.line(earlier)}" if earlier and earlier.verdict != "clean" else ""
    return Verdict(attempt.id, stored.revision, attempt.job_id, attempt.start or 0, line)


def _mail_body(context: Context, query: MailQuery) -> str | None:
    """With the owner's rights, since the owner chose the address."""
    owner, asked = (
        context.caller(context.auth.principal(str(query.uid))),
        JobQuery([query.job], [str(query.uid)], display=query.display),
    )
    try:
        (chosen,) = Selection(context.store, context.correlator, owner, asked).choose()
    except (BadInput, Refused):  # for seconds, Slurm 22.05 knows neither a short job's owner nor its array
        return None
    over = [stored for stored in chosen.attempts if stored.attempt.finished]
    latest = max((stored.attempt.end or 0 for stored in over), default=0)
    if latest < context.clock() - JUST_NOW or not (query.requeued or len(over) == len(chosen.attempts)):
        return None  # accounting has not heard of this end yet
    diagnoses = context.diagnoser.attempts(over)
    tasks_missing = len({stored.attempt.id for stored in over}) < query.tasks
    if not query.last_try and (tasks_missing or any(map(_awaits_evidence, diagnoses))):
        return None
    if tasks_missing and all(diagnosis.verdict == "clean" for diagnosis in diagnoses):
        return None
    if query.to_its_owner:
        return str(jobs.report(context, owner, msgspec.json.encode(asked))["text"])
    return render.brief(query.job, diagnoses, query.display)


def _awaits_evidence(diagnosis: Diagnosis) -> bool:
    return any(
        gap.name in ("accounting", NO_EVIDENCE, "hooks") or gap.reason == "no node has read it"
        for gap in diagnosis.gaps
    )
