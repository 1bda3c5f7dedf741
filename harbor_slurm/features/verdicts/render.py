"""A diagnosis for anyone's eyes: Harbor's own words and the names of parts, and nothing that the job chose."""

import re
from collections import Counter
from collections.abc import Sequence

from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.render import phrases, reports
from harbor_slurm.render.display import Display

MOST_OUTCOMES = 10
_PLAIN = re.compile(r"[\w.:-]{1,64}", re.A)


def line(diagnosis: Diagnosis) -> str:
    lead, terms = diagnosis.lead, [str(diagnosis.verdict)]
    if lead:
        node = lead.node if diagnosis.job and lead.node in diagnosis.job.nodes else None
        names = (node, lead.device if lead.basis == "machine" else None)
        place = " ".join(name for name in names if lead.owner == "provider" and name and _PLAIN.fullmatch(name))
        what = re.sub(r"[^\w.-]", "-", lead.signature, flags=re.A) + (f" on {place}" if place else "")
        terms = [f"asserted {what}", f"owner {lead.owner}"] if diagnosis.cause else ["unconfirmed", f"suspect {what}"]
    return ", ".join([*terms, f"hardware {diagnosis.hardware}"])


def brief(job: str, diagnoses: Sequence[Diagnosis], display: Display) -> str:
    """Like outcomes, as of an array's tasks, are told once."""
    outcomes = Counter((diagnosis.verdict, phrases.headline(diagnosis), line(diagnosis)) for diagnosis in diagnoses)
    ranked = sorted(outcomes.items(), key=lambda item: (item[0][0] == "clean", -item[1]))[:MOST_OUTCOMES]
    return reports.render("verdicts/job-brief", display, job=job, outcomes=ranked, several=len(diagnoses) > 1)
