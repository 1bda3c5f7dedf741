"""Decides whether a job's name tells one workload from another."""

import os
import re

from harbor_slurm.model.attempt import Attempt

# Slurm gives these names to jobs whose owners gave none, so they do not tell one program from another.
_NAMELESS = ("wrap", "sbatch", "bash", "sh", "zsh", "python", "python3", "interactive", "salloc", "allocation")
_SCRIPT = re.compile(r"\.(?:(?:ba|[ckz]|tc)?sh|py|pl|s?batch|slu?rm|sl|sb|job|q?sub|submit|pbs|run|script|cmd)\Z", re.I)


def is_nameless(attempt: Attempt) -> bool:
    """Whether the job has one of the names that the scheduler gives when the owner gives none."""
    return attempt.name in _NAMELESS


def may_be_shared(attempt: Attempt) -> bool:
    """Whether different workloads may have this name, as when it is that of a script which trains many models."""
    return is_nameless(attempt) or attempt.named_after_file or bool(_SCRIPT.search(attempt.name))


def names_a_file(name: str, submit_line: str) -> bool:
    """Whether the name came from the script, as in `sbatch runs/train`, and not from `sbatch -J train runs/train`."""
    words = submit_line.split()
    at = next((at for at, word in enumerate(words) if at and os.path.basename(word) == name), None)
    return at is not None and not any(word.startswith(("-J", "--job")) for word in words[:at])
