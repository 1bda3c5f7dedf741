"""Chooses which of a node's bundles a long job's case is built from."""

from collections.abc import Callable

from harbor_slurm.store.bundles import BundleEntry

IN_A_CASE, MOST, LEAST = 384, 150, 12  # quiet bundles: in all, and of one node
FOR_WHAT_STIRRED = 3  # times as many
FIRST, LAST = 2, 3
NEAR_A_CHANGE = 400  # seconds


def room_for_each(nodes: int) -> int:
    return min(max(IN_A_CASE // max(nodes, 1), LEAST), MOST)


def sampled(entries: list[BundleEntry], room: int, change: Callable[[], float | None]) -> list[BundleEntry]:
    """Both ends, what stirred, the time at which the job's speed changed, its busiest, and the rest at even steps."""
    if len(entries) <= room:
        return entries
    count, moment = len(entries), change()
    stirred = [i for i, entry in enumerate(entries) if entry.changed]
    if len(stirred) > (half := FOR_WHAT_STIRRED * room // 6) * 2:
        stirred = stirred[:half] + stirred[-half:]
    # Without its quiet neighbours, two short spells would read as one long one.
    chosen = {near for i in stirred for near in (i - 1, i, i + 1) if 0 <= near < count}
    kept = {*range(FIRST), *range(count - LAST, count), max(range(count), key=lambda i: entries[i].busy_gpus)}
    if moment:
        kept |= {
            i for i, entry in enumerate(entries) if entry.first - NEAR_A_CHANGE <= moment <= entry.last + NEAR_A_CHANGE
        }
    steps = max(room - len(kept), 3)
    kept |= {round((step + 0.5) * (count - 1) / steps) for step in range(steps)}
    return [entries[i] for i in sorted(chosen | kept)]
