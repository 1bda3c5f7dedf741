"""Where a node keeps its files."""

import os

from harbor_slurm.agent.gpu_access import GPU_LOCK
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util.disk import recall


class NodeDir:
    """The paths under `state_dir/node`. The hooks know two of them: `recorder` and `nvml.lock`."""

    def __init__(self, state_dir: str) -> None:
        self.root = root = os.path.join(state_dir, "node")
        self.endpoint = f"{root}/recorder"
        self.gpu_lock = f"{root}/{GPU_LOCK}"
        self.recorder_lock = f"{root}/recorder.lock"
        self.worker_lock = f"{root}/worker.lock"
        self.uplink_lock = f"{root}/uplink.lock"
        self.reports_socket = f"{root}/reports.sock"
        self.inventory = f"{root}/inventory.v1.json"
        self.cursor = f"{root}/kernel-cursor.v1.json"
        self.name = f"{root}/name.v1.json"
        self.heartbeat_response = f"{root}/orders.v1.json"  # with no server, what its reply would be
        self.clock_epoch = root  # where `ClockEpoch` keeps its file
        self.followed = f"{root}/followed.v1.json"
        self.scheduler_calls = f"{root}/slurm-calls.v1.json"
        self.jobs = f"{root}/jobs.v1"
        self.ring = f"{root}/ring.v1"
        self.spool = f"{root}/spool"

    def prepare(self) -> None:
        """Creates the folders, and the lock file that a one-shot hook expects."""
        os.makedirs(self.root, 0o755, exist_ok=True)
        for private in (self.jobs, self.ring, self.spool):
            os.makedirs(private, 0o700, exist_ok=True)
        if not os.path.exists(self.gpu_lock):
            os.close(os.open(self.gpu_lock, os.O_CREAT | os.O_RDONLY, 0o600))
            os.utime(self.gpu_lock, (0, 0))  # its time is that of the last one-shot Epilog

    def node_name(self) -> str:
        """Returns the scheduler's name for this node, which need not be its host name."""
        return job_runtime().node_name() or recall(self.name, str) or os.uname().nodename.split(".")[0]
