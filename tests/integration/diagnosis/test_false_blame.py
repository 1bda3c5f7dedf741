"""Ways in which the server could blame a healthy part, tell too much, or be stopped by one job."""

import copy
import math
import random

import pytest

from harbor_slurm.cases import node_case
from harbor_slurm.config import Settings, StandingApproval
from harbor_slurm.diagnosis import service
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.features.nodes.api import FleetQuery
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.simulator.parts import NfsMount
from harbor_slurm.store.store import Store, path_in
from harbor_slurm.util.errors import Unreachable
from tests.integration.features.panel.test_panel import browser, words
from tests.support.operator_client import OperatorClient

BRAKE = 0x80
SPELLS = {
    "power-brake": lambda machine, on: setattr(machine.gpus[0], "clock_reasons", BRAKE * on),
    "nvlink-down": lambda machine, on: machine.gpus[0].nvlinks.__setitem__(3, not on),
    "port-unconfigured": lambda machine, on: setattr(machine.adapters[0], "state", "init" if on else "up"),
}


def opened(fleet):
    fleet.context.monitor.evaluate_pending(math.inf)
    return [(one.incident.finding.signature, one.incident.finding.node) for one in fleet.store.incidents.live()]


@pytest.mark.parametrize("signature", SPELLS)
def test_a_spell_opens_an_incident_only_once_it_has_lasted(tmp_path, signature):
    fleet = SimulatedFleet(tmp_path, ["n1"], fitted_out=signature.startswith("port"))
    fleet.run(60)
    for on in (True, False, True):
        SPELLS[signature](fleet.machines["n1"], on)
        fleet.run(2 if on else 60)
        assert opened(fleet) == []
    fleet.run(70, send=False)  # only a heartbeat tells that it goes on
    fleet.beat("n1")
    assert opened(fleet) == [(signature, "n1")]


def test_a_standing_approval_waits_for_the_other_nodes(tmp_path):
    settings = Settings(standing_approval=StandingApproval(("power-brake",)))
    fleet = SimulatedFleet(tmp_path, ["n1", "n2", "n3", "n4"], settings)
    fleet.run(60)
    for machine in fleet.machines.values():
        SPELLS["power-brake"](machine, True)
    for _ in range(2):
        fleet.run(20, ["n1"])
    assert opened(fleet) == [("power-brake", "n1")] and OperatorClient(fleet).ask("drain-approved", FleetQuery()) == []
    for seconds in (5, 20, 100):
        fleet.run(seconds)
    assert opened(fleet) == [("room-power", None)] and OperatorClient(fleet).ask("drain-approved", FleetQuery()) == []


def test_nodes_under_maintenance_are_no_witnesses(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1", "n2", "n3", "n4"], ago=3600)
    fleet.run(60)
    OperatorClient(fleet).ask("maintenance", MaintenanceRequest(["n2", "n3"], int(fleet.now + 3000)))
    for name in ("n1", "n2", "n3"):
        SPELLS["power-brake"](fleet.machines[name], True)
    for _ in range(3):
        fleet.run(20)
    assert opened(fleet) == [("power-brake", "n1")]


@pytest.mark.parametrize("repaired", [False, True])
def test_xids_from_before_a_repair_do_not_add_up_with_a_later_one(tmp_path, repaired):
    fleet = SimulatedFleet(tmp_path, ["n1"])
    for occasion in range(3):
        if repaired and occasion == 2:
            fleet.store.audit.add(fleet.now + 1, "op", "verified", "", node="n1")
        fleet.run(700)
        fleet.machines["n1"].xid(0, 92, "High single-bit ECC error rate")
        fleet.run(10)
    assert ("occasions" in OperatorClient(fleet).ask("nodes", FleetQuery(["n1"]))["text"]) != repaired


def test_it_takes_two_users_words_to_put_a_node_on_the_watch_list(tmp_path):
    operator = OperatorClient(SimulatedFleet(tmp_path, ["n1"], ago=3600))
    for number, uid in enumerate((1000, 1000, 1001), 1):
        assert "Watched" not in operator.text()
        operator.job(number, ["n1"], "FAILED", output="RuntimeError: CUDA error: unspecified launch failure\n", uid=uid)
    assert "Watched" in operator.text()


def test_only_admins_see_the_whole_name_of_a_mount(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"], fitted_out=True)
    fleet.machines["n1"].mounts.append(NfsMount("filer:/export/bo/secret", "/home/bo/secret"))
    fleet.run(60)
    for uid in (0, 61001):
        shown = OperatorClient(fleet).ask("nodes", FleetQuery(["n1"], json=True), uid)["text"]
        assert ("bo/secret" in shown, "/home/..." in shown) == (not uid, bool(uid))


def test_no_page_or_list_tells_a_user_the_name_of_a_mount_that_has_failed(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"], Settings(server="http://head"), fitted_out=True)
    operator, mount = OperatorClient(fleet), NfsMount("filer:/export/bo/secret", "/home/bo/secret")
    fleet.machines["n1"].mounts.append(mount)
    fleet.run(60)
    for hung in (0, 1, 1, 1):
        fleet.run(60, send=False)
        told = fleet._observers["n1"].bundle()
        for table in (table for table in told.tables if "secret" in table.part and "storage.hung" in table.names):
            table.rows[-1][1][table.names.index("storage.hung")] = hung
        fleet.deliver(told)
        fleet._observers["n1"].sealed()
    assert "bo/secret" in operator.text() and operator.verify("n1")["outcome"] == "passed"
    operator.ask("maintenance", MaintenanceRequest(["n1"], until=int(fleet.now) + 60))
    fleet.machines["n1"].mounts.remove(mount)
    fleet.boot("n1")
    for _ in range(3):
        fleet.run(70)
        fleet.context.monitor.age_incidents()
    assert "bo/secret is gone" in operator.ask("maintenance", MaintenanceRequest([]))["text"]

    client = browser(fleet, 61001)
    shown = [words(client.get(page)) for page in ("/", "/node/n1", "/incident/1")]
    shown.append(operator.ask("maintenance", MaintenanceRequest([]), 61001))
    shown.append(operator.ask("background", Bundle("n1", "", fleet.now, 0), 61001))
    assert [one for one in shown if "secret" in str(one)] == []


def test_one_reading_above_all_its_peers_does_not_become_a_devices_standard(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"])
    links = fleet.machines["n1"].gpus[0].nvlinks
    fleet.run(60)
    links.append(True)
    fleet.run(60)
    links.pop()
    for _ in range(3):
        fleet.run(60)
    assert (
        max(baseline.best for key, baseline in fleet.store.baselines.of("n1").items() if key[1] == "nvlink.active")
        == 18
    )
    assert opened(fleet) == []


def test_a_rate_that_falls_to_almost_nothing_is_judged(tmp_path, caplog):
    fleet, noise = SimulatedFleet(tmp_path, ["n1"]), random.Random(1)
    job = fleet.start(7, ["n1"], name="train")
    for rate in ["1000000000000"] * 10 + ["0.000001"] * 10:
        for gpu in fleet.machines["n1"].gpus:
            gpu.utilization, gpu.power = 97, noise.randint(590, 620)
        fleet.run(60)
        fleet.prints(job, f"{rate} samples/s\n" * 6)
    fleet.end(job)
    assert "-100%" in fleet.report(JobQuery(ids=["7"])) and not caplog.text


def test_a_job_or_a_node_that_trips_harbor_up_stands_in_no_others_way(tmp_path, monkeypatch, caplog):
    def failing(module, name, unlucky):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: 1 / 0 if unlucky(*given) else real(*given))

    operator = OperatorClient(fleet := SimulatedFleet(tmp_path, ["n1", "n2"], ago=3600))
    failing(service, "job_case", lambda store, rules, attempt, *_: attempt.id == "1")
    failing(node_case, "as_of_now", lambda node, *_: node == "n1")
    operator.job(1, ["n1"], "FAILED")
    operator.job(2, ["n2"], during=lambda: setattr(fleet.machines["n2"].gpus[3], "width", 4))
    assert operator.outlines() == ["open pcie-width-below-rated n2 gpu3"]
    assert "Harbor failed on its evidence" in " ".join(fleet.report(JobQuery(ids=["1"])).split())
    assert "job 1 could not be judged" in caplog.text and "n1 could not be judged" in caplog.text


def test_a_list_from_long_ago_is_fetched_once_and_within_job_days(tmp_path):
    fleet, days = SimulatedFleet(tmp_path, [], Settings(job_days=10), ago=0), []
    fleet.context.correlator.poll()
    fleet.accounting.attempts_between = lambda since, until, timeout: days.append((until - since) / 86_400) or []
    for _ in range(3):
        fleet.report(JobQuery(since=1), uid=61001)
    assert max(days) == 1 and 9 <= sum(days) <= 10


def test_a_bundle_from_a_clock_far_ahead_wipes_no_trends(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"])
    for _ in range(3):
        fleet.machines["n1"].gpus[0].correctable += 60
        fleet.run(600)
    wrong = copy.deepcopy(fleet.store.evidence.bundles("n1", 0, fleet.now)[-1])
    wrong.boot, wrong.made = "another", fleet.now + 400 * 86_400
    for table in wrong.tables:
        table.rows = [(wrong.made, table.rows[-1][1])]
    fleet.deliver(wrong)
    fleet.run(60)
    assert "ecc-correctable-rising" in OperatorClient(fleet).ask("nodes", FleetQuery(["n1"], json=True))["text"]


def test_a_damaged_store_is_named_as_the_cause(tmp_path):
    store = Store(path := path_in(str(tmp_path)))
    store.db.rows("pragma wal_checkpoint(truncate)")
    (page,) = store.db.one("select rootpage from sqlite_schema where name = 'incidents'")
    with open(path, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(Unreachable, match=r"the store cannot be read: .*malformed"):
        Store(path).incidents.get(1)
