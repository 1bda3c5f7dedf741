"""`harbor explain`: from paths to a diagnosis."""

import time
from collections.abc import Callable, Sequence

from harbor_slurm.diagnosis.engine import diagnose
from harbor_slurm.diagnosis.result import Diagnosis, Finding, Hop
from harbor_slurm.diagnosis.signature import Signature
from harbor_slurm.evidence.readings import READINGS
from harbor_slurm.explain.files_case import files_case
from harbor_slurm.readers import recognise
from harbor_slurm.readers.inputs import Inputs


def explain(
    paths: Sequence[str],
    signatures: Sequence[Signature],
    progress: Callable[[str, int], None] = lambda name, size: None,
) -> Diagnosis:
    files = [recognise.read(found) for found in Inputs(progress).open(list(dict.fromkeys(paths)))]
    diagnosis = diagnose(files_case(files, time.time()), signatures)
    # A tool's readings were given a time only to be ordered.
    told: list[Finding | Hop] = [*filter(None, [diagnosis.cause]), *diagnosis.suspects, *diagnosis.also]
    for one in told + list(diagnosis.chain):
        for item in one.evidence:
            item.at = None if item.name in READINGS else item.at
        if not any(item.at for item in one.evidence):
            one.at = None
    return diagnosis
