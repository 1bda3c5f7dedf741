"""A long job is read in samples, so a GPU that is idle in all of them may have worked in between."""

from harbor_slurm.analysis.gpu_activity import never_used
from harbor_slurm.cases.node_windows import shares_of
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.bundle_summary import key_of_gpu
from harbor_slurm.model.case import DETAIL, Case
from harbor_slurm.model.records import Gap
from harbor_slurm.store.store import Store


def add_unread_work(store: Store, case: Case, attempt: Attempt, step: Step | None = None) -> None:
    """Marks each such GPU with a gap, unless the sketches of all the job's bundles show that it was idle."""
    if not (any(gap.name == DETAIL for gap in case.gaps) and (idle := never_used(case))):
        return
    for share in shares_of(store, attempt, step, case.failed, case.as_of or 0):
        ours = {gpu: key_of_gpu(gpu.partition("/")[2]) for gpu in idle if gpu.partition("/")[0] == share.node}
        window = share.window
        loaded = [
            entry
            for entry in share.entries
            if entry.busy_gpus and window.since < entry.first and entry.last < window.until
        ]
        if not (ours and loaded):
            continue
        # Retention keeps each hour's busiest bundle, which tells nothing of a GPU that worked when another rested.
        still_idle = set() if store.retention.has_thinned(attempt, share.entries) else set(ours.values())
        for entry in loaded:
            for bundle_summary in store.bundles.summaries([entry]) if still_idle else ():
                still_idle &= set(bundle_summary.idle)
        reason = "it may have worked in the stretches that were not read"
        case.gaps += [Gap(gpu, DETAIL, 0, 0, reason) for gpu, key in ours.items() if key not in still_idle]
