"""What like devices agree on."""

AGREEMENT = 2 / 3


def usual_among(own: float, same_slot: list[float], same_node: list[float]) -> float:
    """Slots can differ by design, so the same slot of other nodes counts before this node's other slots."""
    if same_slot and max(same_slot) <= own:
        return own
    pool = same_slot if len(same_slot) > 1 else same_slot + same_node
    needed = max(2, AGREEMENT * (len(pool) + 1))
    return max((value for value in set(pool) if sum(other >= value for other in pool) >= needed), default=own)
