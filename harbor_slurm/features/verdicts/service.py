"""The server's side of `harbor annotate` and of Slurm's failure mail."""

from harbor_slurm.auth.access import Caller
from harbor_slurm.features.context import Context
from harbor_slurm.features.jobs import service as jobs
from harbor_slurm.features.jobs.api import JobQuery, JobsReply
from harbor_slurm.features.jobs.selection import Selection
from harbor_slurm.features.operations import parse
from harbor_slurm.features.verdicts.api import MailQuery, Verdict, Verdicts, VerdictsQuery
from harbor_slurm.features.verdicts.outline import outline
from harbor_slurm.model.case import NO_EVIDENCE
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.store.attempts import StoredAttempt
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, Refused

JUST_NOW = 120  # seconds


def report(context: Context, caller: Caller, body: bytes) -> Verdicts:
    """Returns one page of the verdicts on finished attempts."""
    caller.must_be_admin("read every job's verdict")
    query = parse(body, VerdictsQuery)
    context.catch_up()
    page, after = context.store.attempts.page(query.after, int(context.clock()))
    settled = (stored for stored in page if stored.state != "pending")
    diagnosed = [(stored, diagnosis) for stored in settled if (diagnosis := stored.decode_diagnosis())]
    return Verdicts([_verdict(context.store, *pair) for pair in diagnosed], after)


def _verdict(store: Store, stored: StoredAttempt, diagnosis: Diagnosis) -> Verdict:
    """Slurm lets only a job's last attempt be changed, so its verdict includes the fault that requeued it."""
    attempt = stored.attempt
    earlier = (before.decode_diagnosis() for before in store.attempts.before(attempt, attempt.submit - JUST_NOW))
    troubles = tuple(outline(before) for before in earlier if before and before.verdict != "clean")
    return Verdict(attempt.id, stored.revision, attempt.job_id, attempt.start or 0, outline(diagnosis), troubles)


def failure_mail(context: Context, caller: Caller, body: bytes) -> JobsReply | None:
    """Returns a job's diagnoses once they are complete, with its owner's rights, since the owner chose the address."""
    caller.must_be_admin("read every job's verdict")
    query = parse(body, MailQuery)
    owner, asked = context.caller(context.auth.principal(query.owner)), JobQuery([query.job], [query.owner])
    try:
        (chosen,) = Selection(context.store, context.correlator, owner, asked).choose()
    except (BadInput, Refused):  # for seconds, Slurm 22.05 knows neither a short job's owner nor its array
        return None
    finished = [stored for stored in chosen.attempts if stored.attempt.finished]
    latest = max((stored.attempt.end or 0 for stored in finished), default=0)
    if latest < context.clock() - JUST_NOW or not (query.requeued or len(finished) == len(chosen.attempts)):
        return None  # accounting has not heard of this end yet
    diagnoses = context.diagnoser.diagnose(finished)
    tasks_missing = len({stored.attempt.id for stored in finished}) < query.tasks
    if not query.last_try and (tasks_missing or any(map(_awaits_evidence, diagnoses))):
        return None
    if tasks_missing and all(diagnosis.verdict == "clean" for diagnosis in diagnoses):
        return None
    return jobs.diagnoses_of(context, owner, asked)


def _awaits_evidence(diagnosis: Diagnosis) -> bool:
    return any(
        gap.name in ("accounting", NO_EVIDENCE, "hooks") or gap.reason == "no node has read it"
        for gap in diagnosis.gaps
    )
