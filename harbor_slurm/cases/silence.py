"""When a node counts as silent."""

MISSED_HEARTBEATS = 65  # seconds
STALE = 900  # after which a reading no longer tells of the present


def patience(has_a_recorder: bool) -> float:
    """Without a recorder, only hooks and health checks speak for it."""
    return MISSED_HEARTBEATS if has_a_recorder else STALE


silence_limit = patience
