"""An incident's or a node's pack goes to a vendor: it has that node's fault, and nothing of tenants or other nodes."""

import pytest

from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.exam import explained
from tests.support.faults import adapter, judged
from tests.support.packs import LOST_GPU, PEER_ERRORS, TENANT, export, harbor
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
    judged(fleet, 1)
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


def test_the_command_redacts_unless_it_is_told_not_to(lost, tmp_path):
    (config := tmp_path / "harbor.yaml").write_text(f"state_dir: {lost.machines['n1'].folder.parent}\n")
    words = ["export", "--incident", "1", "-o", tmp_path / "1.zip"]
    assert b"redacted" in harbor(*words, config=config).stdout
    assert b"redacted" not in harbor(*words, "--no-redact", config=config).stdout


def test_a_nodes_pack_tells_of_a_switchs_fault_without_the_other_nodes_events(full_fleet, tmp_path):
    full_fleet.run(1)
    for name in ("n2", "n3", "n4"):
        adapter(state="down")(machine := full_fleet.machines[name])
        machine.log(f"mlx5_core 0000:1a:00.0 ib0: Link down, says {name}")
    full_fleet.run(60)
    full_fleet.context.catch_up()
    assert "says n3" in export(full_fleet, incident=1).everything
    pack = export(full_fleet, node="n2", redact=False)
    assert "says n2" in pack.everything and "says n3" not in pack.everything
    assert full_fleet.machines["n3"].gpus[0].uuid not in pack.everything
    assert [incident["finding"]["signature"] for incident in pack.json("history.json")["incidents"]] == [
        "switch-dropped-links"
    ]
    assert explained(pack.saved(tmp_path))["cause"]["signature"] == "switch-dropped-links"
