"""Keeps a GPU from being called idle when only a sample of a long job was read. It may have worked in between."""

from harbor_slurm.analysis.gpu_activity import never_used
from harbor_slurm.cases.node_windows import node_windows
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.bundle_summary import key_of_gpu
from harbor_slurm.model.case import DETAIL, Case
from harbor_slurm.model.records import Gap
from harbor_slurm.store.store import Store


def add_unread_work(store: Store, case: Case, attempt: Attempt, step: Step | None = None) -> None:
    """Adds a gap for each such GPU, unless the summaries of all the job's bundles show that it was idle."""
    if not (any(gap.name == DETAIL for gap in case.gaps) and (idle := never_used(case))):
        return
    for node_window in node_windows(store, attempt, step, case.failed, case.as_of or 0):
        keys = {gpu: key_of_gpu(gpu.partition("/")[2]) for gpu in idle if gpu.partition("/")[0] == node_window.node}
        window = node_window.window
        loaded = [
            entry
            for entry in node_window.entries
            if entry.busy_gpus and window.since < entry.first and entry.last < window.until
        ]
        if not (keys and loaded):
            continue
        # Retention keeps each hour's busiest bundle, which tells nothing of a GPU that worked when another rested.
        still_idle = set() if store.retention.has_thinned(attempt, node_window.entries) else set(keys.values())
        for entry in loaded:
            for bundle_summary in store.bundles.summaries([entry]) if still_idle else ():
                still_idle &= set(bundle_summary.idle)
        reason = "it may have worked in the stretches that were not read"
        case.gaps += [Gap(gpu, DETAIL, 0, 0, reason) for gpu, key in keys.items() if key not in still_idle]
