"""The server's reply to a heartbeat. It names no path and no command."""

from msgspec import Struct, field

from harbor_slurm.model.job_key import JobId


class HeartbeatResponse(Struct, omit_defaults=True, kw_only=True):
    """What the server asks of a node. Nodes accept no connections, so this is its only way to reach one."""

    ended: list[JobId]  # jobs that the node takes to be running, and that are long over
    snapshot: bool = False
    fast_heartbeat: bool = field(default=False, name="attentive")  # an operator is likely to ask for a snapshot
    release_gpus_for: float = field(default=0, name="hands_off")  # seconds for which they are to stay closed
    until_a_job: bool = False  # but no longer than until a job starts
    progress_every: float = 0  # seconds between reports of a job's progress, divided by its number of nodes

    def __post_init__(self) -> None:
        self.ended = [str(job) for job in self.ended]


# The reasons of the gaps by which a node tells that it did not open its GPUs.
RELEASED = "the GPUs are released for maintenance"
RESTING = "it is left alone for a minute after a job, in case it is being reset"
