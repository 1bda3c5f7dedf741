"""What earlier releases stored still opens. Each archive is a `state_dir` from simulated hardware, never made again."""

import json

import msgspec
import pytest

from harbor_slurm.agent import uplink
from harbor_slurm.agent.spool import Spool
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.config import Settings
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.server.assembly import create_context
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.store.backend import store_in
from tests.support.operator_client import verdict_on
from tests.support.raw_store import unpack_format
from tests.support.site import outline

REPAIR = ["opened", "job-hit", "drained", "verification-failed"]
HISTORIES = {"state-0001": [], "state-0005": REPAIR, "state-0006": REPAIR, "state-0007": REPAIR}


@pytest.mark.parametrize("name", HISTORIES)
def test_a_store_and_a_spool(name, tmp_path):
    unpack_format(name, tmp_path)
    store, spool = store_in(str(tmp_path)), Spool(NodeDir(str(tmp_path)).spool, 64)
    assert [entry.action for entry in store.audit.of_incident(1)] == HISTORIES[name]
    assert [record.incident.state for record in store.incidents.live()] == ["drained"] * bool(HISTORIES[name])
    then = store.evidence.last_heard("n1") + 60
    context = create_context(Settings(), store, SimulatedScheduler(), lambda: then)
    uplink.deliver(spool, lambda data: store.intake.add_bundle(data, then))

    reply = context.handle("jobs", context.auth.local_user(0), msgspec.json.encode(JobQuery(ids=["1", "2"])))
    assert [outline(diagnosis) for diagnosis in json.loads(msgspec.json.encode(reply.diagnoses))] == [
        "COMPLETED clean cleared",
        "COMPLETED asserted faulty pcie-width-below-rated n2 gpu3",
    ]
    assert verdict_on(context.diagnoser, "n1").cause.signature == "gpu-off-the-bus" and spool.waiting() == []


def test_a_stored_job_whose_id_and_owner_are_no_numbers(tmp_path):
    unpack_format("state-0007", tmp_path)
    store = store_in(str(tmp_path))
    (stored,) = store.attempts.between(0, 2**40, "ana@example.org")
    assert stored.attempt.job_id == "team-a/train-7"
    assert [event.hook for _, event in store.evidence.hook_events("n3", "team-a/train-7")] == ["prolog", "epilog"]
