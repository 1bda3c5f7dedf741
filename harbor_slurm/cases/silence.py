"""When a node counts as silent."""

MISSED_HEARTBEATS = 65  # seconds
STALE = 900  # seconds after which a reading no longer tells of the present


def silence_limit(has_a_recorder: bool) -> float:
    """Returns the seconds after which a node is silent. Without a recorder, only hooks and health checks report."""
    return MISSED_HEARTBEATS if has_a_recorder else STALE
