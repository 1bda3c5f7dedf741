"""The latest attempts with their cached diagnoses, for lists. Nothing is diagnosed for them."""

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.store.attempts import Attempts, StoredAttempt

Listed = tuple[Attempt, Diagnosis | None]


class RecentJobs:
    """Lists jobs, the newest first. With an `owner`, only that user's are listed."""

    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts

    def on_node(self, node: str, owner: str | None, limit: int) -> list[Listed]:
        return _decoded(self._attempts.latest_on_node(node, owner, limit))

    def in_trouble(self, since: float, owner: str | None, limit: int) -> list[Listed]:
        return _decoded(self._attempts.latest_in_trouble(since, owner, limit))


def _decoded(attempts: list[StoredAttempt]) -> list[Listed]:
    return [(stored.attempt, stored.decode_diagnosis()) for stored in attempts]
