"""`harbor explain`: from paths to a diagnosis."""

import time
from collections.abc import Callable, Sequence

from harbor_slurm.diagnosis.pipeline import diagnose
from harbor_slurm.features.explain.files_case import files_case
from harbor_slurm.features.explain.replay import replay
from harbor_slurm.features.explain.speed import add_files_speed
from harbor_slurm.gpus.backend import tool_parsers
from harbor_slurm.model.diagnosis import Diagnosis, Finding, Hop
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.signature import Signature
from harbor_slurm.parsers.files import recognise
from harbor_slurm.parsers.files.inputs import Inputs
from harbor_slurm.parsers.speed import throughput_formats


def explain(
    paths: Sequence[str],
    signatures: Sequence[Signature],
    progress: Callable[[str, int], None] = lambda name, size: None,
) -> Diagnosis:
    """Diagnoses the files at these paths. `progress` is called with a file's name and the bytes read so far."""
    site = throughput_formats.of_the_site()
    inputs = Inputs(progress)
    files = [
        contents
        for file in inputs.open(list(dict.fromkeys(paths)))
        for contents in recognise.read(file, site, parsers=tool_parsers())
    ]
    if inputs.packs:
        packed, *more = inputs.packs
        if others := [other.name for other in more if other != packed] + [
            contents.name
            for contents in files
            if contents.recognised
            and (contents.devices or contents.attempts or contents.dump or (contents.digest and contents.digest.hits))
        ]:
            raise packed.refusal(f"is replayed by itself, so give it without {others[0]}")
        return replay(packed, signatures)
    case = files_case(files, now := time.time())
    add_files_speed(case, files, now)
    diagnosis = diagnose(case, signatures)
    # A tool's readings were given a time only to be ordered.
    findings: list[Finding | Hop] = [*filter(None, [diagnosis.cause]), *diagnosis.suspects, *diagnosis.also]
    for finding in findings + list(diagnosis.chain):
        for item in finding.evidence:
            item.at = None if item.name in READINGS else item.at
        if not any(item.at for item in finding.evidence):
            finding.at = None
    return diagnosis
