"""The report of `harbor offenders`, as text and as JSON."""

from functools import partial

from harbor_slurm.features.offenders.api import MissingPeriod, Offender, OffendersReply
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.render import reports, text
from harbor_slurm.render.display import Display


def report(reply: OffendersReply, with_groups: bool, display: Display) -> str:
    return reports.render(
        "offenders/offenders",
        display,
        reply=reply,
        suspects=_suspects(reply, with_groups),
        unnamed_groups=0 if with_groups else len(reply.survey.groups),
        reason=partial(_reason, reply),
        dated=partial(text.moment, display=display, layout="%b %Y %H:%M"),
    )


def for_json(reply: OffendersReply, with_groups: bool) -> dict[str, object]:
    """Returns the public JSON, in which fields may be added, never removed."""
    return {
        "schema": 1,
        "since": iso(reply.since),
        "until": iso(reply.until),
        "jobs": reply.survey.jobs,
        "nodes": reply.survey.nodes,
        "suspects": _suspects(reply, with_groups),
        "groups": len(reply.survey.groups),
        "gaps": [
            {"since": iso(period.since), "until": iso(period.until), "reason": _reason(reply, period)}
            for period in reply.missing
        ],
    }


def _suspects(reply: OffendersReply, with_groups: bool) -> list[Offender]:
    return reply.survey.offenders + (reply.survey.groups if with_groups else [])


def _reason(reply: OffendersReply, period: MissingPeriod) -> str:
    return {
        "not-fetched": f"not fetched from {reply.scheduler} yet; run this again to go further back",
        "fetch-failed": period.error,
        "past-retention": f"jobs are kept for {reply.job_days:g} days (job_days)",
        "not-polled": f"{reply.scheduler}'s accounting has not answered since",
    }[period.why]
