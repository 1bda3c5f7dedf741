"""What `harbor preflight` runs on each node."""

import signal
import sys

import msgspec

from harbor_slurm import config
from harbor_slurm.cli import transport
from harbor_slurm.features.check.background import asker_of_background
from harbor_slurm.features.loadtests import remote
from harbor_slurm.features.preflight import node_check
from harbor_slurm.util import hostlist


def main() -> None:
    signal.alarm(node_check.LIMIT + 10)  # after its preflight has given up on it
    settings, request = config.load(), msgspec.json.decode(sys.argv[1], type=node_check.Request)
    node = remote.this_node()
    ids = next(ids for nodes, ids in request.gpu_ids.items() if node in hostlist.expand(nodes))
    remote.answer(node_check.check(settings, ids, asker_of_background(settings)))


if __name__ == "__main__":
    transport.run(main)
