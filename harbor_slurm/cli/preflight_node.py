"""What `harbor preflight` runs on each node."""

import signal
import sys

import msgspec

from harbor_slurm import config
from harbor_slurm.cli import transport
from harbor_slurm.commands import connection
from harbor_slurm.features.loadtests import steps
from harbor_slurm.features.preflight import node_check
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util import hostlist


def main() -> None:
    signal.alarm(node_check.LIMIT + 10)  # after its preflight has given up on it
    settings, request = config.load(), msgspec.json.decode(sys.argv[1], type=node_check.Request)
    node = job_runtime().node_name()
    ids = next(ids for nodes, ids in request.gpu_ids.items() if node in hostlist.expand(nodes))
    steps.answer(node_check.check(settings, ids, connection.asker_of_background(settings)))


if __name__ == "__main__":
    transport.run(main)
