"""What like devices agree on."""

from collections import Counter

AGREEMENT = 2 / 3


def usual_among(own: float, same_slot: Counter[float], same_node: Counter[float]) -> float:
    """Returns the highest value that enough of a device's peers reach, or `own` if there is none.

    Slots can differ by design, so the same slot of other nodes counts before this node's other slots.
    """
    if same_slot and max(same_slot) <= own:
        return own
    pool = same_slot if same_slot.total() > 1 else same_slot + same_node
    reached = {value: sum(number for other, number in pool.items() if other >= value) for value in pool}
    return max((value for value, number in reached.items() if enough(number, pool.total())), default=own)


def enough(agreeing: int, others: int) -> bool:
    """Returns whether at least two peers agree, and make up two thirds of all, counting the device itself."""
    return agreeing >= max(2, AGREEMENT * (others + 1))
