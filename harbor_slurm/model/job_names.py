"""Whether a job's name tells one workload from another."""

import os
import re

from harbor_slurm.model.attempt import Attempt

# Slurm gives these names to jobs whose owners gave none, so they do not tell one program from another.
_NAMELESS = ("wrap", "sbatch", "bash", "sh", "zsh", "python", "python3", "interactive", "salloc", "allocation")
_SCRIPT = re.compile(r"\.(?:(?:ba|[ckz]|tc)?sh|py|pl|s?batch|slu?rm|sl|sb|job|q?sub|submit|pbs|run|script|cmd)\Z", re.I)


def is_nameless(attempt: Attempt) -> bool:
    return attempt.name in _NAMELESS


def may_be_shared(attempt: Attempt) -> bool:
    """Slurm names a job after its script or program, which may train any number of models."""
    return is_nameless(attempt) or attempt.named_after_file or bool(_SCRIPT.search(attempt.name))


def names_a_file(name: str, submit_line: str) -> bool:
    """`sbatch runs/train` gives the name `train`. `sbatch -J train runs/train` is its owner's choice."""
    words = submit_line.split()
    at = next((at for at, word in enumerate(words) if at and os.path.basename(word) == name), None)
    return at is not None and not any(word.startswith(("-J", "--job")) for word in words[:at])
