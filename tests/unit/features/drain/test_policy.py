"""When the server permits a drain or a resume."""

import pytest

from harbor_slurm.config import AutoDrainPolicy, Settings
from harbor_slurm.features.drain.api import AutoDrainQuery, DrainIntent, DrainQuery
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.errors import Code, Refused
from tests.support.commands import harbor
from tests.support.operator_client import OperatorClient

NARROW = "pcie-width-below-rated n2 gpu3"


@pytest.fixture
def operator(fleet):
    fleet.run(1)
    return OperatorClient(fleet)


def double_bit_error(operator, job=7, node="n2"):
    operator.double_bit_error(job, node)
    return operator.incidents()


def test_a_drain_rechecks_the_evidence(operator):
    operator.narrow()
    operator.fleet.start(7, ["n2"])
    operator.fleet.run(10)
    (reason,) = operator.ask(DrainQuery("n2")).valid_reasons
    assert (reason.incident.id, reason.running) == (1, ["7"])
    operator.narrow(width=16)
    evidence = operator.ask(DrainQuery("n2"))
    assert evidence.valid_reasons == [] and [reason.incident.id for reason in evidence.reasons] == [1]
    assert "Node n2 SUSPECT" in harbor(operator.fleet, "nodes n2").words


def test_the_cap_counts_drains_that_are_under_way(operator):
    for node in ("n1", "n2"):
        operator.ask(DrainIntent(node, "words", 3, []))
    with pytest.raises(Refused, match="the cap is 2") as refusal:
        operator.act("n3")
    assert refusal.value.code is Code.DRAIN_CAP
    operator.act("n3", force=True)


def test_standing_approval_covers_only_what_it_names(tmp_path):
    settings = Settings(standing_approval=AutoDrainPolicy(("pcie-width-below-rated",)))
    operator = OperatorClient(SimulatedFleet(tmp_path, ["n1", "n2", "n3"], settings))
    operator.fleet.run(1)
    double_bit_error(operator, node="n1")
    operator.narrow()
    assert operator.ask(AutoDrainQuery()) == ["n2"]
    assert operator.ask(DrainQuery("n1", approved=True)).reasons == []
    for node, force in (("n1", False), ("n2", True)):
        with pytest.raises(Refused, match="no standing approval"):
            operator.act(node, "approved", force=force)
    operator.act("n2", "approved")
    assert operator.incidents(id=2)[0]["history"][-1]["who"] == "standing approval"
    operator.act("n2", "resume", force=True)  # a person has decided, and is not overruled
    operator.narrow()
    assert operator.outlines()[1] == f"open {NARROW}" and operator.ask(AutoDrainQuery()) == []


def test_a_fault_under_maintenance_stands_in_the_way_of_a_resume(operator):
    operator.ask(MaintenanceRequest(["n2"], int(operator.fleet.now + 3600)))
    operator.act("n2")
    assert operator.verify("n2")["outcome"] == "passed"
    operator.narrow()
    with pytest.raises(Refused, match="since it was verified, gpu3 negotiated x4"):
        operator.act("n2", "resume")
