"""What a job's report says of the findings beside its cause, and of the nodes to keep off."""

from harbor_slurm.model.diagnosis import Diagnosis, Finding
from harbor_slurm.util import hostlist


def exclude_command(*diagnoses: Diagnosis) -> str:
    """Returns the option that avoids every faulty node of these jobs, whichever was the cause, or "" if none is."""
    of_jobs = (diagnosis for diagnosis in diagnoses if diagnosis.job)
    findings = (finding for diagnosis in of_jobs for finding in (diagnosis.cause, *diagnosis.suspects, *diagnosis.also))
    nodes = sorted({finding.node for finding in findings if finding and finding.exclude and finding.node})
    return f"sbatch --exclude={hostlist.compress(nodes)}" if nodes else ""


def bearing(finding: Finding, diagnosis: Diagnosis) -> str:
    """Says what a finding in `also` did to the job, as far as anything measured that."""
    if not diagnosis.job:
        return ""
    if finding.slowed:
        return "it may have slowed the job too"
    if not finding.on_path:
        return "the job did not use it, or not then"
    if finding.ruled_out:
        return "not the cause of its change of speed" if diagnosis.slowdown else "it cost the job no speed"
    return "its effect on the job was not measured" if finding.role == "fault" and finding.effect != "warns" else ""
