"""A real recorder under maintenance."""

import msgspec

from harbor_slurm.agent.state import NodeDir
from harbor_slurm.model.heartbeat import RELEASED, HeartbeatResponse
from harbor_slurm.util import disk
from tests.support.waiting import until


def test_a_recorder_takes_its_gpus_back_for_a_job_with_no_word_from_the_server(node):
    def has_released_them():
        return any(gap.reason == RELEASED for bundle in node.bundles() for gap in bundle.gaps)

    node.start_recorder(tick=0.1, heartbeat=0.2)
    response = HeartbeatResponse(ended=[], release_gpus_for=3600, until_a_job=True)
    disk.write_atomically(NodeDir(str(node.state.parent)).heartbeat_response, msgspec.json.encode(response))
    until(has_released_them)
    node.begin()
    until(lambda: len(node.machine.open_gpus()) == 8)
