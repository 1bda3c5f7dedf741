"""What `harbor preflight` runs on each node."""

import os
import signal
import sys
from functools import partial

import msgspec

from harbor_slurm import config, hostlist
from harbor_slurm.cli import centre, running
from harbor_slurm.load import node_check, steps


def main() -> None:
    signal.alarm(node_check.LIMIT)
    settings, request = config.load(), msgspec.json.decode(sys.argv[1], type=node_check.Request)
    node = os.environ["SLURMD_NODENAME"]
    ids = next(ids for nodes, ids in request.gpu_ids.items() if node in hostlist.expand(nodes))
    has_centre = settings.server or os.path.isdir(os.path.join(settings.state_dir, "node"))
    ask = partial(centre.ask, settings, "background", timeout=5) if has_centre else None
    steps.answer(node_check.check(settings, ids, ask))


if __name__ == "__main__":
    running.run(main)
