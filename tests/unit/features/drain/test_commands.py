"""`harbor drain`, `verify`, `resume`, `dismiss` and `maintenance`, run in process against a simulated scheduler."""

from functools import partial

import pytest

from harbor_slurm.schedulers import backend
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.commands import harbor
from tests.support.operator_client import OperatorClient


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    """Node n2 has a narrow link. Nodes answer a request for a snapshot at once."""
    fleet = SimulatedFleet(tmp_path, ["n1", "n2"])
    monkeypatch.setattr(backend, "job_source", lambda settings: fleet.scheduler)
    monkeypatch.setattr(backend, "node_control", lambda settings: fleet.scheduler)
    fleet.store.heartbeats.request_snapshot = lambda nodes, now: fleet.run(5, nodes)
    fleet.run(1)
    OperatorClient(fleet).narrow()
    return fleet


def test_a_node_is_drained_verified_and_resumed(fleet):
    run, states = partial(harbor, fleet), fleet.scheduler.node_states
    fleet.start(7, ["n2"])
    declined = run("drain", input="n\n")
    assert declined.status == 1 and "Incident 1" in declined.out and "1 job there will run to the end" in declined.out
    assert run("drain 1 --dry-run --json").json["dry_run"] and not states["n2"].drained
    drained = run("drain n2 --yes --json").json
    assert (drained["incidents"], drained["running"]) == ([1], ["7"]) and states["n2"].reason == drained["reason"]

    assert (run("verify n2").status, run("resume n2 --yes").status) == (1, 1) and states["n2"].drained
    fleet.machines["n2"].gpus[3].width = 16
    assert "The repair of n2 is proven" in run("verify 1").words
    assert run("resume n2 --yes --json").json["probation"] == 5 and not states["n2"].drained


def test_a_healthy_node_is_drained_only_for_a_reason(fleet):
    assert "nothing proves n1 faulty" in harbor(fleet, "drain n1 --yes").err
    assert harbor(fleet, "drain n1 --yes --reason 'new rack'").status == 0
    assert fleet.scheduler.node_states["n1"].reason == "harbor: new rack"


def test_a_node_that_someone_else_drained_is_resumed_only_by_force(fleet):
    fleet.scheduler.cordon("n1", "Kim is testing")
    assert "someone else took n1 out of service (Kim is testing)" in harbor(fleet, "resume n1 --yes").err
    assert harbor(fleet, "resume n1 --yes --force").status == 0 and not fleet.scheduler.node_states["n1"].drained


def test_a_dismissal_says_that_the_node_is_still_drained(fleet):
    harbor(fleet, "drain n2 --yes")
    assert "n2 is still drained" in harbor(fleet, "dismiss 1 --reason known").out
    assert harbor(fleet, "incidents --json").json == [] and "dismissed" in harbor(fleet, "incidents --all").out


def test_maintenance_is_listed_once_it_has_begun(fleet):
    (window,) = harbor(fleet, "maintenance n1 --until now+1hours --reason firmware --json").json
    assert (window["nodes"], window["state"]) == (["n1"], "active") and "firmware" in harbor(fleet, "maintenance").out


def test_an_unknown_node_or_incident_is_bad_input(fleet):
    for line, why in (("drain n9", "has no node 'n9'"), ("verify 9", "no incident 9"), ("incidents x", "not an inci")):
        printed = harbor(fleet, line)
        assert printed.status == 2 and why in printed.err
