"""An incident's or a node's pack goes to a vendor: it has that node's fault, and nothing of tenants or other nodes."""

import pytest

from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.commands import harbor
from tests.support.exam import explained
from tests.support.faults import ALL, adapter, json_diagnosis
from tests.support.packs import LOST_GPU, PEER_ERRORS, TENANT, export, verify
from tests.support.site import outline


@pytest.fixture(scope="module")
def lost(tmp_path_factory):
    """n2 loses a GPU under a job that is on n1 too, where another GPU logs an Xid of its own."""
    fleet = SimulatedFleet(tmp_path_factory.mktemp("state"), ["n1", "n2"])
    attempt = fleet.start(1, ["n1", "n2"], **TENANT)
    fleet.run(60)
    fleet.machines["n2"].gpus[5].lost = "error"
    fleet.machines["n2"].xid(5, 79, "pid=9, name=canary, py, GPU has fallen off the bus.")
    fleet.machines["n1"].xid(2, 45, "pid=8, name=canary-python, Ch 000000e1")
    fleet.run(2)
    fleet.end(attempt, "FAILED", 1, output=PEER_ERRORS)
    json_diagnosis(fleet, 1)
    return fleet


@pytest.mark.parametrize("subject", [{"incident": 1}, {"node": "n2"}])
def test_it_is_redacted_unasked_and_keeps_the_kernels_line(lost, subject, tmp_path):
    pack, line = export(lost, **subject), "79, pid=9, name=(redacted), GPU has fallen off the bus."
    assert pack.json("manifest.json")["redacted"] and pack.leaks() == []
    assert all(line in pack.files[name].decode() for name in ("report.html", "cases/1/events.csv", "history.json"))
    assert outline(explained(pack.saved(tmp_path))) == LOST_GPU
    assert "name=canary, py," in export(lost, redact=False, **subject).everything


@pytest.mark.parametrize("redact", [None, False])
@pytest.mark.parametrize("subject", [{"incident": 1}, {"node": "n2"}])
def test_it_holds_nothing_of_the_jobs_other_node(lost, subject, redact):
    theirs = ("Ch 000000e1", "n1/", lost.machines["n1"].gpus[2].uuid)
    assert all(word in export(lost, 1).everything for word in theirs)
    pack = export(lost, redact=redact, **subject)
    assert [word for word in theirs if word in pack.everything] == []
    rejected = pack.json("cases/1/diagnosis.json")["rejected"]
    assert rejected and "n1" not in [rejection.get("node") for rejection in rejected]


def test_the_command_redacts_unless_it_is_told_not_to(lost, tmp_path):
    assert ", redacted," in harbor(lost, f"export --incident 1 -o {tmp_path}/1.zip").out
    assert "1 case, " in (printed := harbor(lost, f"export --incident 1 -o {tmp_path}/1.zip --no-redact").out)
    assert ", redacted," not in printed


@pytest.fixture(scope="module")
def outage(tmp_path_factory):
    """Three of four nodes have lost their links to one switch."""
    fleet = SimulatedFleet(tmp_path_factory.mktemp("switch"), ALL, ago=12 * 3600, fitted_out=True)
    fleet.run(1)
    for name in ("n2", "n3", "n4"):
        adapter(state="down")(machine := fleet.machines[name])
        machine.log(f"mlx5_core 0000:1a:00.0 ib0: Link down, says {name}")
    fleet.run(60)
    fleet.context.catch_up()
    return fleet


def test_a_nodes_pack_tells_of_a_switchs_fault_without_the_other_nodes_events(outage, tmp_path):
    assert "says n3" in export(outage, incident=1).everything
    pack = export(outage, node="n2", redact=False)
    assert "says n2" in pack.everything and "says n3" not in pack.everything
    assert outage.machines["n3"].gpus[0].uuid not in pack.everything
    assert [incident["finding"]["signature"] for incident in pack.json("history.json")["incidents"]] == [
        "switch-dropped-links"
    ]
    assert explained(pack.saved(tmp_path))["cause"]["signature"] == "switch-dropped-links"


def test_a_switchs_pack_holds_the_nodes_that_showed_it_and_its_verification(outage, tmp_path):
    outcome = verify(outage, shared=1)
    pack = export(outage, incident=1, redact=True)
    assert [verification["outcome"] for verification in pack.json("history.json")["verifications"]] == [outcome]
    assert outline(explained(pack.saved(tmp_path))) == "asserted faulty switch-dropped-links leaf2"
    assert "Seen on n[2-4]" in pack.page
