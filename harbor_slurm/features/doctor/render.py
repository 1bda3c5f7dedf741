"""The report of `harbor doctor` as text."""

from collections import Counter

from harbor_slurm.features.doctor.api import Report
from harbor_slurm.render import reports
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import count


def report(result: Report, display: Display) -> str:
    statuses = Counter(check.status for check in result.checks)
    totals = [count(statuses["fault"], "fault") if statuses["fault"] else "no fault"]
    totals += [count(statuses["warning"], "warning")] if statuses["warning"] else []
    totals += [f"{statuses['unchecked']} not checked"] if statuses["unchecked"] else []
    return reports.render("doctor/doctor", display, report=result, totals=", ".join(totals))
