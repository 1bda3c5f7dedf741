"""What earlier releases stored still opens. Each archive is a `state_dir` from simulated hardware, never made again."""

import json
import subprocess

import msgspec
import pytest

from harbor_slurm.agent import uplink
from harbor_slurm.agent.spool import Spool
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.config import Settings
from harbor_slurm.features.context import Context
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.simulator.fleet import SimulatedAccounting
from harbor_slurm.store.store import Store, path_in
from tests.conftest import CHECKOUT
from tests.support.operator_client import verdict_on
from tests.support.site import outline

REPAIR = ["opened", "job-hit", "drained", "verification-failed"]
HISTORIES = {"state-0001": [], "state-0005": REPAIR, "state-0006": REPAIR}


@pytest.mark.parametrize("name", HISTORIES)
def test_a_store_and_a_spool(name, tmp_path):
    subprocess.run(["tar", "-xf", CHECKOUT / f"tests/formats/{name}.tar.xz", "-C", tmp_path], check=True)
    store, spool = Store(path_in(str(tmp_path))), Spool(NodeDir(str(tmp_path)).spool, 64)
    assert [entry.action for entry in store.audit.of_incident(1)] == HISTORIES[name]
    assert [record.incident.state for record in store.incidents.live()] == ["drained"] * bool(HISTORIES[name])
    then = store.evidence.last_heard("n1") + 60
    context = Context(Settings(), store, SimulatedAccounting(), lambda: then)
    uplink.deliver(spool, lambda data: store.intake.add_bundle(data, then))

    jobs = context.handle("jobs", context.auth.principal("0"), msgspec.json.encode(JobQuery(ids=["1", "2"], json=True)))
    assert [outline(load) for load in json.loads(jobs["text"])] == [
        "COMPLETED clean cleared",
        "COMPLETED asserted faulty pcie-width-below-rated n2 gpu3",
    ]
    assert verdict_on(context.diagnoser, "n1").cause.signature == "gpu-off-the-bus" and spool.waiting() == []
