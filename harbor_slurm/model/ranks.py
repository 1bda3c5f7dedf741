"""Ranks in words."""

from collections.abc import Iterable

from harbor_slurm.util import hostlist

MOST_RANGES = 12


def ranks_in_words(ranks: Iterable[int]) -> str:
    """Returns `rank 3`, `ranks 12 and 14` or `ranks 0-7, 12 and 14`. A long list is cut and counted."""
    numbers = sorted(set(ranks))
    if len(numbers) < 2:
        return f"rank {numbers[0]}" if numbers else "a rank"
    *first, last = map(str, numbers) if len(numbers) == 2 else hostlist.ranges(map(str, numbers)).split(",")
    if len(first) >= MOST_RANGES:
        return f"{len(numbers):,} ranks ({', '.join(first[:MOST_RANGES])}, ...)"
    return f"ranks {', '.join(first)} and {last}" if first else f"ranks {last}"
