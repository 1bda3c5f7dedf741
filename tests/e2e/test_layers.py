"""One fault on each layer, injected under a real job and healed before its end. The hardware is simulated."""

import json
import time

import pytest

from tests.e2e.conftest import INSTALLED, only_on
from tests.support.waiting import until

pytestmark = [pytest.mark.slurm, only_on(INSTALLED)]
TWO_NODES = ("-N2", "-w", "node[1-2]", "--gres=gpu:8")
RETRIES = "NCCL WARN NET/IB: Got completion from peer 10.0.0.9<4000> with status=12 opcode=0 len=0 vendor err 129"


def hot_behind_a_dead_fan(machine):
    machine.bmc.fans[2] = 0
    vars(machine.gpus[3]).update(utilization=99, temperature=92, clock_reasons=0x40)


def erring_cable(machine):
    machine.adapters[5].counters["symbol_error"] += 900
    machine.adapters[5].far_counters["SymbolErrorCounter"] += 4000


HEALING = {
    "gpu-overheated node2 gpu3": lambda machine: vars(machine.gpus[3]).update(temperature=92, clock_reasons=0x40),
    "nvlink-dropped node2 gpu6": lambda machine: machine.gpus[6].nvlinks.__setitem__(11, False),
    "pcie-path-narrow node2 mlx5_1": lambda machine: setattr(machine.adapters[1].link, "width", 4),
    "port-below-rate node2 mlx5_4": lambda machine: setattr(machine.adapters[4], "rate", 100),
    "switch-port-errors node2 leaf5 port 3": erring_cable,
    "fan-failed node2 Fan3": hot_behind_a_dead_fan,
}


@pytest.mark.parametrize("cause", HEALING)
def test_a_fault_that_has_healed(site, cause):
    job = site.hold(*TWO_NODES)
    site.snapshot()
    HEALING[cause](site.machines["node2"])
    site.snapshot()
    site.machines["node2"].repair()
    site.snapshot()
    job.release()
    job.wait().expect(f"COMPLETED asserted faulty {cause}")


def test_a_link_that_drops_and_returns_ends_a_job(site):
    job = site.hold(*TWO_NODES, then=f"echo '{RETRIES}'; exit 1")
    site.snapshot()
    site.machines["node2"].adapters[2].counters["link_downed"] += 1
    site.snapshot()
    job.release()
    job.wait().expect("FAILED asserted faulty link-dropped node2 mlx5_2")


def test_host_memory_ends_a_job(site):
    job = site.hold("-w", "node3", "--gres=gpu:1", then="kill -BUS $$")
    time.sleep(1)
    site.machines["node3"].host["ue_count"] += 1
    site.machines["node3"].save()
    job.release()
    job.wait().expect("FAILED asserted faulty host-memory-failed node3")


def test_a_file_server_that_two_nodes_lose_is_drained_from_neither(site):
    job = site.hold(*TWO_NODES, then="echo 'OSError: [Errno 116] Stale file handle'; exit 1")
    site.snapshot()
    for node in ("node1", "node2"):
        site.machines[node].mounts[0].timeouts += 3
    site.snapshot()
    job.release()
    (found,) = job.wait().expect("FAILED asserted faulty file-server-down tank01")
    assert not found["cause"]["drain"]


def test_any_user_sees_the_fleets_health_and_only_an_admin_accepts_a_deviation(site):
    def findings():
        (node,) = json.loads(site.run("harbor", "nodes", "node1", "--json", user="bob").stdout)
        return [finding["summary"] for finding in node["findings"]]

    narrow = "the PCIe link of nvme1 negotiated x2 where x4 is expected"
    site.machines["node1"].drives[1].link.width = 2
    site.snapshot()
    until(lambda: narrow in findings(), 40, 0.5)
    assert "node1" in site.run("harbor", "nodes", user="bob").stdout
    assert site.run("harbor", "accept", "node1", user="bob", check=False).returncode == int(site.separate_users)
    site.run("harbor", "accept", "node1", "nvme1", "--reason", "shared lanes", user="olga", check=site.separate_users)
    assert narrow not in findings() and narrow not in site.run("harbor", "check", on="node1", check=False).stdout
    site.run("harbor", "accept", "node1", "--undo")
    assert narrow in findings()
