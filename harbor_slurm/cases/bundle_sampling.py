"""Chooses which of a node's bundles a long job's case is built from."""

from collections.abc import Callable

from harbor_slurm.store.bundles import BundleEntry

IN_A_CASE, MOST, LEAST = 384, 150, 12  # quiet bundles: in all, and of one node
CHANGED_FACTOR = 3  # changed bundles, with their neighbours, may be this many times the limit
FIRST, LAST = 2, 3  # bundles that are always read at each end
NEAR_A_CHANGE = 400  # seconds


def limit_per_node(nodes: int) -> int:
    """Returns how many quiet bundles of each node to read, in a job on so many nodes."""
    return min(max(IN_A_CASE // max(nodes, 1), LEAST), MOST)


def sampled(entries: list[BundleEntry], limit: int, speed_changed_at: Callable[[], float | None]) -> list[BundleEntry]:
    """Returns the entries to read, in order.

    They are both ends, the changes, the time at which the job's speed changed, the busiest, and others at even steps.
    """
    if len(entries) <= limit:
        return entries
    count, moment = len(entries), speed_changed_at()
    changed = [i for i, entry in enumerate(entries) if entry.changed]
    if len(changed) > (half := CHANGED_FACTOR * limit // 6) * 2:
        changed = changed[:half] + changed[-half:]
    # Without its quiet neighbours, two short spells would read as one long one.
    chosen = {near for i in changed for near in (i - 1, i, i + 1) if 0 <= near < count}
    kept = {*range(FIRST), *range(count - LAST, count), max(range(count), key=lambda i: entries[i].busy_gpus)}
    if moment:
        kept |= {
            i for i, entry in enumerate(entries) if entry.first - NEAR_A_CHANGE <= moment <= entry.last + NEAR_A_CHANGE
        }
    steps = max(limit - len(kept), 3)
    kept |= {round((step + 0.5) * (count - 1) / steps) for step in range(steps)}
    return [entries[i] for i in sorted(chosen | kept)]
