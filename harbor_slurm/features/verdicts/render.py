"""The line that goes into a job's AdminComment, and the body of Slurm's failure mail."""

from collections import Counter

from harbor_slurm.features.jobs.api import JobsReply
from harbor_slurm.features.verdicts.api import Outline, Verdict
from harbor_slurm.features.verdicts.outline import outline
from harbor_slurm.render import phrases
from harbor_slurm.render.display import Display
from harbor_slurm.render.lines import Lines
from harbor_slurm.render.text import count

MOST_OUTCOMES = 10


def comment(verdict: Verdict) -> str:
    """Returns the text for a job's AdminComment."""
    return "; before its requeue: ".join(map(line, (verdict.outline, *verdict.before_requeues)))


def line(outline: Outline) -> str:
    """Returns a line such as `asserted gpu-off-bus on n1 gpu3, owner provider, hardware faulty`."""
    terms = [outline.verdict]
    if outline.signature:
        what = outline.signature + (f" on {' '.join(outline.parts)}" if outline.parts else "")
        terms = [f"asserted {what}", f"owner {outline.owner}"] if outline.owner else ["unconfirmed", f"suspect {what}"]
    return ", ".join([*terms, f"hardware {outline.hardware}"])


def brief(job: str, reply: JobsReply, display: Display) -> str:
    """Returns the mail for an address that may not be the owner's. Runs that ended alike are counted together."""
    attempts = [reply.diagnoses[index] for report in reply.reports for index in report.attempts]
    finished = [diagnosis for diagnosis in attempts if diagnosis.job and diagnosis.job.outcome.finished]
    outcomes = Counter((run.verdict, phrases.headline(run), line(outline(run))) for run in finished)
    lines = Lines(display)
    ranked = sorted(outcomes.items(), key=lambda item: (item[0][0] == "clean", -item[1]))
    for (verdict, headline, summary), runs in ranked[:MOST_OUTCOMES]:
        how_many = f"{count(runs, 'run')}: " if len(finished) > 1 else ""
        lines.wrap(f"{verdict.upper()}  {how_many}{headline}")
        lines.row("Verdict", summary)
        lines.add()
    lines.add(f"For the evidence and the fix, run on the cluster: harbor-job {job}")
    return str(lines)
