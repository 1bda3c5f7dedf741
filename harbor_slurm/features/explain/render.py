"""The text report of `harbor explain`."""

from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.render.display import Display
from harbor_slurm.render.verdict import verdict
from harbor_slurm.util import hostlist
from harbor_slurm.util.printable import safe


def report(diagnosis: Diagnosis, display: Display, verbose: bool = False) -> str:
    """Returns the verdict, below a heading with whatever the files show of the job."""
    job, heading = diagnosis.job, ""
    state = job.state if job and job.outcome is not Outcome.UNKNOWN else ""
    if job and (job.id or job.nodes or state):
        words = ["Job", job.id, job.name, job.user, state, hostlist.compress(job.nodes)]
        heading = "  ".join(map(safe, filter(None, words))) + "\n\n"
    return heading + verdict(diagnosis, display, verbose)
