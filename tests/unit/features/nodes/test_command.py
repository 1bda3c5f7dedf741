"""`harbor nodes` and `harbor accept`."""

import pytest

from harbor_slurm.schedulers.base import NodeState
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.commands import harbor


def with_a_narrow_link(folder):
    fleet = SimulatedFleet(folder, ["n1", "n2"], ago=60)
    fleet.machines["n2"].gpus[3].width = 4
    fleet.run(10)
    return fleet


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    fleet = with_a_narrow_link(tmp_path_factory.mktemp("narrow"))
    fleet.scheduler.node_states["n9"] = NodeState("n9", False, "")
    return fleet


def test_the_fleet_is_listed_worst_first_with_nodes_that_only_the_scheduler_knows(narrow):
    words = harbor(narrow, "nodes").words
    assert words.startswith("3 nodes: 1 faulty, 1 unknown, 1 healthy") and "n9 unknown" in words
    assert [node["state"] for node in harbor(narrow, "nodes --json").json] == ["healthy", "faulty", "unknown"]


def test_a_whole_number_stays_whole_in_the_json(narrow):
    assert '"pcie.width": 4,' in harbor(narrow, "nodes n2 --json").out


def test_one_node_is_shown_with_its_finding_and_devices(narrow):
    words = harbor(narrow, "nodes n2").words
    assert words.startswith("Node n2 FAULTY") and "Expected x16" in words and "gpu3 faulty" in words


def test_the_exclude_list(narrow):
    assert [harbor(narrow, f"nodes --exclude-list {nodes}", 1000).out for nodes in ("", "n1")] == ["n2\n", "\n"]
    assert harbor(narrow, "nodes --exclude-list --json").json == {"schema": 1, "exclude": "n2"}


@pytest.mark.parametrize("options", ["", "--exclude-list"])
def test_an_unknown_node_is_bad_input(narrow, options):
    assert harbor(narrow, f"nodes n7 {options}") == ("", "harbor: neither Slurm nor Harbor knows a node 'n7'\n", 2)


def test_only_an_admin_accepts_a_deviation_and_withdraws_that(tmp_path):
    fleet = with_a_narrow_link(tmp_path)
    assert harbor(fleet, "accept n2", 1000).status == 1
    assert harbor(fleet, "accept n2 gpu3 --reason riser").out == "Accepted for gpu3 on n2: Link width: x4\n"
    assert "by root" in harbor(fleet, "nodes n2").words
    withdrawn = [{"device": "gpu3", "name": "pcie.width", "value": 4}]
    assert harbor(fleet, "accept n2 --undo --json").json == {"schema": 1, "node": "n2", "withdrawn": withdrawn}
