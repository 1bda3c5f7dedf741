"""The few tags, layers and sources whose meaning the engine must know.

The engine asks its questions here, so that it names none of them itself.
"""

from harbor_slurm.model.case import KERNEL_LOG, NO_HISTORY, Case
from harbor_slurm.model.diagnosis import Evidence
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.records import Event
from harbor_slurm.model.signature import Signature

_SLOWDOWN = "slowdown"


def reports_the_slowdown(signature: Signature) -> bool:
    """Returns whether the signature says only that the job was slow."""
    return signature.tag == _SLOWDOWN


def is_proven_by_a_slowdown(signature: Signature) -> bool:
    return _SLOWDOWN in signature.proven_by


def measures_a_straggler(signature: Signature) -> bool:
    """Returns whether the signature shows, by a measurement, that one GPU is slower than the job's others."""
    return signature.tag == "straggler" and bool(signature.proven_by)


def is_about_storage(signature: Signature) -> bool:
    return signature.layer == "storage"


def is_about_the_scheduler(signature: Signature) -> bool:
    return signature.layer == "scheduler"


def is_always_watched(signature: Signature) -> bool:
    """Returns whether the signature's silence means something.

    Readings and the kernel log are recorded all the time. That no file tells of a node's death, or of a service's,
    rules nothing out.
    """
    return all(name in READINGS or name.startswith(f"{KERNEL_LOG}.") for name in signature.inputs)


def may_name_a_process(item: Evidence) -> bool:
    return item.source == KERNEL_LOG


def is_about_the_job(event: Event) -> bool:
    return event.name.startswith("job.")


def lacks_history(case: Case, node: str | None) -> bool:
    """Returns whether the node has only the hooks' readings, one at each end of the job."""
    return any(gap.name == NO_HISTORY and gap.part == node for gap in case.gaps)


def was_watched_throughout(case: Case, reading: str) -> bool:
    """Returns whether this reading and the kernel log both cover the whole case."""
    if any(gap.blinds or gap.name in (reading, KERNEL_LOG) for gap in case.gaps):
        return False
    return any(series.name == reading for series in case.series)
