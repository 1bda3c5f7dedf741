"""Reduces a diagnosis to what anyone may see."""

import re

from harbor_slurm.features.verdicts.api import Outline
from harbor_slurm.model.diagnosis import Diagnosis

_PLAIN = re.compile(r"[\w.:-]{1,64}", re.A)


def outline(diagnosis: Diagnosis) -> Outline:
    """Keeps a node's name only if the job ran there, and a device's only if the machine itself reported it."""
    lead = diagnosis.lead
    if not lead:
        return Outline(diagnosis.verdict, diagnosis.hardware)
    node = lead.node if diagnosis.job and lead.node in diagnosis.job.nodes else None
    names = (node, lead.device if lead.basis == "machine" else None) if lead.owner == "provider" else ()
    return Outline(
        diagnosis.verdict,
        diagnosis.hardware,
        re.sub(r"[^\w.-]", "-", lead.signature, flags=re.A),
        lead.owner if diagnosis.cause else None,
        tuple(name for name in names if name and _PLAIN.fullmatch(name)),
    )
