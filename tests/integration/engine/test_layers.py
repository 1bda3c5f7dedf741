"""One fault, or one thing that only looks like one, on each layer: simulated hardware, read by the real collectors."""

import time
from itertools import zip_longest

import msgspec
import pytest

from harbor_slurm.config import ExpectedRule, Settings
from harbor_slurm.features.drain.api import DrainQuery
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.nodes.api import AcceptRequest, Deviation, ExcludeQuery, HealthQuery
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.errors import BadInput, Refused
from tests.support.commands import harbor
from tests.support.faults import (
    ALL,
    COOL,
    HOT,
    adapter,
    both,
    count,
    everywhere,
    fan,
    gpu,
    json_diagnosis,
    load,
    nothing,
)
from tests.support.operator_client import verdict_on
from tests.support.site import outline

CLEAN = "COMPLETED clean cleared"
RETRIES = (
    "[rank9]: NCCL WARN NET/IB: Got completion from peer 10.0.0.9<4000> with status=12 opcode=0 len=0 vendor err 129\n"
)
OWN_BUG = '[rank0]: Traceback (most recent call last):\n[rank0]:   File "a.py", line 1\n[rank0]: KeyError: 3\n'


def health(fleet):
    fleet.now = max(fleet.now, time.time() - 5)
    fleet.run(0)
    return {node["node"]: node for node in msgspec.to_builtins(fleet.ask(HealthQuery()))}


def troubles(fleet):
    return {
        name: [node["state"], *(f"{finding['signature']} {finding['device']}" for finding in node["findings"])]
        for name, node in health(fleet).items()
        if node["state"] != "healthy"
    }


def run(fleet, fault, heal=None, nodes=("n1", "n2"), job=1, state="COMPLETED", output="", user="ana", every=None):
    """Runs a job for two healthy minutes, three with the fault, and with `heal` one more without it."""
    attempt = fleet.start(job, nodes, user=user, uid=1000 + len(user))
    load(fleet, nodes)
    fleet.work(120, every or nodes)
    for _ in range(3):
        fault(fleet.machines["n2"])
        fleet.work(60, every or nodes)
    if heal:
        heal(fleet.machines["n2"])
        fleet.work(60, every or nodes)
    load(fleet, nodes, utilization=0)
    fleet.end(attempt, state, int(state == "FAILED"), output=output)
    return json_diagnosis(fleet, job)


FAULTS = {
    "gpu-throttled-by-heat n2 gpu3": (HOT, COOL),
    "hbm-over-limit n2 gpu3": (gpu(memory_temperature=99), COOL),
    "fan-failed n2 Fan3": (both(HOT, fan(0)), both(COOL, fan(9000))),
    "power-limit-lowered n2 gpu3": (gpu(power_limit=350), gpu(power_limit=700)),
    "power-brake n2 gpu3": (gpu(clock_reasons=0x80, sm_clock=86), COOL),
    "supply-failed n2 PSU2 Status": (
        both(gpu(clock_reasons=0x80, sm_clock=86), lambda machine: machine.bmc.supplies.__setitem__(1, False)),
        None,
    ),
    "nvlink-errors n2 gpu3": (lambda machine: machine.gpus[3].nvlink_errors.update({("crc", 7): 900}), None),
    "nvlink-dropped n2 gpu3": (gpu(nvlinks=[True] * 17 + [False]), gpu(nvlinks=[True] * 18)),
    "pcie-replay-storm n2 gpu3": (lambda machine: gpu(replays=machine.gpus[3].replays + 2000)(machine), None),
    "pcie-error-storm n2 gpu3": (gpu(port_aer_correctable=9000), None),  # counted only at the link's other end
    "pcie-path-narrow n2 mlx5_2": (lambda machine: setattr(machine.adapters[2].link, "width", 4), None),
    "pcie-adapter-slow n2 mlx5_2": (lambda machine: setattr(machine.adapters[2].link, "speed", 8), None),
    "pcie-path-narrow n2 pcie-port 0000:48:00.0": (lambda machine: setattr(machine.gpus[3].uplink, "width", 8), None),
    "port-below-rate n2 mlx5_2": (adapter(rate=200), adapter(rate=400)),
    "port-flapping n2 mlx5_2": (count(link_downed=1), None),
    "link-errors n2 mlx5_2": (count(symbol_error=400), None),
    "switch-port-errors n2 leaf2 port 3": (
        both(count(symbol_error=400), lambda machine: machine.adapters[2].far_counters.update(SymbolErrorCounter=700)),
        None,
    ),
    "cpu-throttled n2": (lambda machine: machine.host.update(package_throttle_total_time_ms=45_000), None),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_traced_to_its_part_even_once_it_has_healed(pair, cause):
    assert outline(run(pair, *FAULTS[cause])) == f"COMPLETED asserted faulty {cause}"


GPU_TRAPS = {
    "a few replays and corrected errors": gpu(replays=174, aer_correctable=4, correctable=1),
    "the power cap under load": gpu(clock_reasons=0x4, sm_clock=1400),
    "HBM hotter than the core": gpu(memory_temperature=80),
    "past remaps": gpu(remapped=(1, 0, 0, 0)),
    "seconds of thermal slowdown": lambda machine: machine.gpus[3].throttled_ns.update({0x20: 2 * 10**9}),
    "hours at the power cap before the job": lambda machine: machine.gpus[3].throttled_ns.__setitem__(
        0x4, 7015 * 10**9
    ),
    "a fabric state that this GPU does not report": gpu(fabric=(0, 0)),
    "a process of the job itself": gpu(processes=[77]),
}
NETWORK_TRAPS = {
    "one symbol error": lambda machine: machine.adapters[2].counters.__setitem__("symbol_error", 1),
    "a victim's timeouts": count(local_ack_timeout_err=5000),
    "a busy collective": lambda machine: [count(i, port_xmit_wait=3 * 10**8)(machine) for i in range(8)],
    "a switch's count of a reboot": lambda machine: machine.adapters[2].far_counters.update(LinkDownedCounter=1),
    "a switch port that waits": lambda machine: machine.adapters[2].far_counters.update(PortXmitWait=10**7),
}
HOST_TRAPS = {
    "a warm inlet under its limits, and fast fans": lambda machine: vars(machine.bmc).update(
        inlet=33, fans=[21000] * 6
    ),
    "a few throttles of a processor": lambda machine: machine.host.update(
        package_throttle_count=30, package_throttle_total_time_ms=90
    ),
    "a checkpoint": lambda machine: vars(machine.mounts[0]).update(writes=90_000, write_ms=9e6),
    "larger reads": lambda machine: (setattr(machine.mounts[0], "latency", 9), machine.mounts[0].read(1e5, 1 << 20)),
    "a few corrected host errors": lambda machine: machine.host.update(ce_count=2),
    "a boot drive one generation down": lambda machine: setattr(machine.drives[0].link, "speed", 8),
}
TRAPS = GPU_TRAPS | NETWORK_TRAPS | HOST_TRAPS | {"nothing": nothing}
# One job takes a trap of each group. Two of one group could hide each other, as a checkpoint excuses slow reads.
TRAPS_AT_ONCE = [*zip_longest(GPU_TRAPS, NETWORK_TRAPS, HOST_TRAPS, fillvalue="nothing"), ("nothing",)]


@pytest.mark.parametrize("traps", TRAPS_AT_ONCE, ids="; ".join)
def test_what_only_looks_like_a_fault_is_not_even_mentioned(pair, traps):
    diagnosis = run(pair, everywhere(pair, both(*map(TRAPS.get, traps)), ALL[:2]))
    assert (outline(diagnosis), diagnosis["also"]) == (CLEAN, [])


WARNINGS = {
    "hbm-hot": gpu(memory_temperature=85),
    "gpu-hot-beside-cold": gpu(temperature=80, memory_temperature=82),
    "fan-failed": fan(0),  # with no effect on the job
    "supply-failed": lambda machine: machine.bmc.supplies.__setitem__(0, False),
    "inlet-too-hot": lambda machine: setattr(machine.bmc, "inlet", 45),
    "drive-failing": lambda machine: machine.drives[1].health.update(avail_spare=0),
    "acs-in-the-way": lambda machine: setattr(machine, "acs", True),
    "storage-slow": lambda machine: setattr(machine.mounts[0], "latency", 9),  # while the GPUs stay busy
}


@pytest.mark.parametrize("signature", WARNINGS)
def test_what_did_the_job_no_harm_is_mentioned_beside_a_clean_verdict(pair, signature):
    diagnosis = run(pair, WARNINGS[signature])
    assert (outline(diagnosis), [finding["signature"] for finding in diagnosis["also"]]) == (CLEAN, [signature])


def test_slots_that_alternate_in_temperature_and_gpus_that_idle_are_left_alone(pair):
    def uneven(machine):
        for index, device in enumerate(machine.gpus):
            vars(device).update(temperature=(55, 72)[index % 2] if index < 6 else 25, utilization=97 * (index < 6))

    assert run(pair, uneven)["also"] == []


@pytest.mark.parametrize(("architecture", "kind"), [(7, "crc"), (7, "replay"), (9, "replay"), (10, "crc")])
def test_nvlink_errors_of_each_generation_name_their_link(fleet, architecture, kind):
    gpu(architecture=architecture)(fleet.machines["n2"])
    diagnosis = run(fleet, lambda machine: machine.gpus[3].nvlink_errors.update({(kind, 5): 900}))
    assert diagnosis["cause"]["signature"] == "nvlink-errors" and "5 NVLinks with errors" in " ".join(
        fleet.report(JobQuery(ids=["1"])).split()
    )


def test_mig_hides_nvlinks_and_no_bridge_is_no_fault(fleet):
    fleet.run(1)
    gpu(mig=["MIG-1"])(fleet.machines["n1"])
    gpu(nvlinks=[])(fleet.machines["n2"])
    assert troubles(fleet) == {}


def test_the_chain_leads_from_the_fan_to_the_throttled_gpu(full_fleet):
    diagnosis = run(full_fleet, both(HOT, fan(0)))
    assert [hop["part"] for hop in diagnosis["chain"]][:4] == ["job/this", "n2", "n2/sensor/Fan3", "n2/pci/0000:4a:00"]
    assert diagnosis["cause"]["drain"] and diagnosis["cause"]["layer"] == "platform"


def test_a_dropped_link_needs_the_jobs_failure_to_bear_it_out(pair):
    def once(machine):
        machine.adapters[2].counters["link_downed"] = machine.host["job"]

    def outcome(job, **how):
        pair.machines["n2"].host["job"] = job
        return outline(run(pair, once, job=job, **how))

    assert outcome(1) == "COMPLETED clean suspect"
    assert outcome(2, state="FAILED", output=RETRIES) == "FAILED asserted faulty link-dropped n2 mlx5_2"
    assert outcome(3, state="FAILED", output=OWN_BUG) == "FAILED asserted suspect exception"


def test_a_port_that_carried_none_of_the_jobs_traffic_is_not_its_cause(pair):
    def idle_and_erring(machine):
        machine.adapters[2].counters.update(symbol_error=900, link_downed=1)

    pair.machines["n2"].adapters[2].carry = nothing
    diagnosis = run(pair, idle_and_erring, state="FAILED", output=RETRIES)
    assert (
        diagnosis["cause"] is None
        and not any(finding["on_path"] for finding in diagnosis["also"])
        and diagnosis["also"]
    )


def test_a_single_node_job_is_not_charged_with_the_fabric(pair):
    assert outline(run(pair, adapter(rate=100), nodes=["n2"])) == CLEAN


def test_links_that_drop_together_are_the_switchs_fault_even_for_a_job_that_saw_only_one(full_fleet):
    down = everywhere(full_fleet, adapter(state="down"), ["n2", "n3", "n4"])
    diagnosis = run(full_fleet, down, state="FAILED", output=RETRIES, every=ALL)
    assert outline(diagnosis) == "FAILED asserted faulty switch-dropped-links leaf2" and not diagnosis["cause"]["drain"]
    assert troubles(full_fleet) == {name: ["affected", "switch-dropped-links leaf2"] for name in ALL[1:]}
    assert full_fleet.ask(DrainQuery("n2")).valid_reasons == []


def test_slow_reads_with_idle_gpus_lead_to_the_file_server(full_fleet):
    def starve(machine):
        machine.mounts[0].latency = 8
        load(full_fleet, [machine.name], utilization=15)

    diagnosis = run(full_fleet, everywhere(full_fleet, starve, ["n1", "n2"]), nodes=ALL)
    assert outline(diagnosis) == "COMPLETED asserted faulty file-server-slow tank01" and not diagnosis["cause"]["drain"]
    assert diagnosis["cause"]["summary"] == "reads from tank01 take 8 ms on 2 nodes (n1, n2), where 2 ms is usual"


def test_heat_on_many_nodes_is_one_finding_about_the_room(full_fleet):
    load(full_fleet, ALL)
    diagnosis = run(full_fleet, everywhere(full_fleet, HOT), nodes=["n2"], every=ALL)
    assert outline(diagnosis) == "COMPLETED asserted faulty room-too-hot the room" and diagnosis["also"] == []
    HOT(full_fleet.machines["n2"])
    assert troubles(full_fleet) == {}  # hours on, one reading is no spell
    full_fleet.run(60)
    assert troubles(full_fleet) == {name: ["affected", "room-too-hot the room"] for name in ALL}
    assert full_fleet.ask(ExcludeQuery()) == []


def test_nodes_with_dead_fans_of_their_own_are_not_the_room(full_fleet):
    diagnosis = run(full_fleet, everywhere(full_fleet, both(HOT, fan(0))), nodes=ALL)
    assert diagnosis["cause"]["signature"] == "fan-failed"


@pytest.fixture
def roce(pair):
    for name, machine in pair.machines.items():
        for card in machine.adapters:
            card.layer = "Ethernet"
        pair.boot(name)
    return pair


@pytest.mark.parametrize(
    ("rises", "outcome"),
    [
        ({"rx_crc_errors_phy": 500}, "link-errors"),
        ({"rx_prio3_discards": 500}, "lossless-drops"),
        ({"tx_pause_storm_warning_events": 1}, "pause-storm"),
        ({"rx_prio0_discards": 500, "rx_corrected_bits_phy": 10**7, "rx_prio3_pause": 10**6}, None),
        ({"np_ecn_marked_roce_packets": 10**6, "np_cnp_sent": 10**6, "rx_prio3_pause_duration": 10**6}, None),
    ],
)
def test_roce(roce, rises, outcome):
    diagnosis = run(roce, count(**rises))
    assert (outline(diagnosis), diagnosis["also"]) == (
        f"COMPLETED asserted faulty {outcome} n2 mlx5_2" if outcome else CLEAN,
        [],
    )
    assert not outcome or "leaf2 port swp3" in diagnosis["cause"]["fix"] or outcome == "pause-storm"


def test_the_port_that_sends_pauses_is_the_culprit_and_those_that_get_them_are_victims(roce):
    def pause(machine):
        count(tx_prio3_pause_duration=40 * 10**6)(machine)
        count(rx_prio3_pause_duration=30 * 10**6)(roce.machines["n1"])

    diagnosis = run(roce, pause)
    assert (
        outline(diagnosis) == "COMPLETED asserted faulty port-pausing n2 mlx5_2"
        and "victim" not in diagnosis["cause"]["summary"]
    )
    assert diagnosis["chain"][-1]["node"] == "n1"


def test_sustained_ecn_marking_is_mentioned_and_blames_no_adapter(roce):
    diagnosis = run(roce, count(np_ecn_marked_roce_packets=6 * 10**7))
    assert outline(diagnosis) == CLEAN and [
        (finding["signature"], finding["drain"]) for finding in diagnosis["also"]
    ] == [("ecn-marking-sustained", False)]


def test_a_whole_node_at_half_rate_from_the_start_is_caught_by_the_others(full_fleet):
    for card in full_fleet.machines["n3"].adapters:
        card.rate = 200
    assert troubles(full_fleet) == {"n3": ["faulty", *(f"port-below-rate mlx5_{i}" for i in range(8))]}
    assert harbor(full_fleet, "nodes --exclude-list").out == "n3\n"


def test_what_the_whole_fleet_has_by_design_is_left_alone(full_fleet):
    for machine in full_fleet.machines.values():
        load(full_fleet, [machine.name], width=8, power_limit=500)
        machine.adapters[7].state, machine.adapters[6].rate, machine.adapters[5].link.width = "down", 200, 8
    assert troubles(full_fleet) == {}


def test_a_port_down_from_the_start_a_missing_gpu_and_odd_versions_are_caught_by_peers(tmp_path):
    fleet = SimulatedFleet(tmp_path, [*ALL, "n5"], fitted_out=True)
    fleet.machines["n1"].adapters[4].state = "down"
    fleet.machines["n2"].gpus[7].lost = "unplugged"
    fleet.machines["n3"].driver_version, fleet.machines["n3"].adapters[0].firmware = "550.54.15", "28.36.1010"
    fleet.machines["n4"].adapters[1].state = "init"
    fleet.run(60)
    assert troubles(fleet) == {
        "n1": ["faulty", "port-down mlx5_4"],
        "n2": ["faulty", "gpu-missing None"],
        "n3": ["warning", "driver-out-of-step None", "firmware-out-of-step mlx5_0"],
        "n4": ["faulty", "port-unconfigured mlx5_1"],
    }


def test_a_gpu_that_is_absent_after_a_reboot_is_missed_and_fails_no_job(fleet):
    fleet.run(1)
    fleet.machines["n2"].gpus[7].lost = "unplugged"
    fleet.boot("n2")
    fleet.end(fleet.start(1, ["n2"], range(7)), "FAILED", 1)
    assert outline(json_diagnosis(fleet)) == "FAILED unconfirmed cleared workload-failed"
    assert troubles(fleet) == {"n2": ["faulty", "gpu-missing None"]}


def test_an_admin_accepts_a_deviation_and_worse_is_still_a_fault(full_fleet):
    assert run(full_fleet, gpu(width=8))["verdict"] == "asserted"
    with pytest.raises(Refused, match="may accept"):
        full_fleet.ask(AcceptRequest("n2", None, ""), uid=4242)
    with pytest.raises(BadInput, match="has no device"):
        full_fleet.ask(AcceptRequest("n2", "gpu9", ""))
    health(full_fleet)
    assert full_fleet.ask(AcceptRequest("n2", "gpu3", "x8 riser")) == [Deviation("gpu3", "pcie.width", 8)]
    assert (troubles(full_fleet), outline(json_diagnosis(full_fleet))) == ({}, CLEAN)
    assert health(full_fleet)["n2"]["accepted"][0]["reason"] == "x8 riser"
    gpu(width=4)(full_fleet.machines["n2"])
    assert health(full_fleet)["n2"]["findings"][0]["summary"] == "gpu3 negotiated x4 where x8 is expected"
    full_fleet.ask(AcceptRequest("n2", None, "", undo=True))
    assert json_diagnosis(full_fleet)["verdict"] == "asserted"


def test_a_configured_width_is_for_gpus_unless_it_names_a_device(tmp_path):
    rules = (ExpectedRule("pcie.width", 16), ExpectedRule("ib.rate", 800, device="mlx5_[01]", nodes="n1"))
    fleet = SimulatedFleet(tmp_path, ["n1", "n2"], Settings(expected=rules), fitted_out=True)
    assert troubles(fleet) == {"n1": ["faulty", "port-below-rate mlx5_0", "port-below-rate mlx5_1"]}


def test_trends_run_across_days_and_reboots(tmp_path):
    def wear(machine):
        machine.gpus[3].correctable += 9
        count(2, symbol_error=7)(machine)
        count(5, port_rcv_errors=7)(machine)
        machine.host.update(ce_count=9)

    fleet = SimulatedFleet(tmp_path, ["n2"], ago=4 * 86_400, fitted_out=True)
    for day in range(4):
        assert day > 1 or verdict_on(fleet.context.diagnoser, "n2").also == []
        fleet.run(60)
        wear(fleet.machines["n2"])
        fleet.run(3 * 3600)
        fleet.boot("n2")
        fleet.run(20 * 3600 * (day < 3))
    state, *warnings = troubles(fleet)["n2"]
    assert (state, sorted(warnings)) == (
        "warning",
        [
            "bit-errors-rising mlx5_2",
            "crc-errors-rising mlx5_5",
            "ecc-correctable-rising gpu3",
            "host-memory-wearing None",
        ],
    )


def test_a_lifetime_total_and_a_replaced_part_are_no_trend(fleet):
    gpu(correctable=90_000)(fleet.machines["n1"])
    fleet.run(60)
    gpu(correctable=5000, uuid="GPU-second-hand")(fleet.machines["n2"])
    assert troubles(fleet) == {}


def test_a_saturated_counter_is_a_gap(pair):
    count(link_downed=255, symbol_error=65535)(pair.machines["n2"])
    diagnosis = run(pair, nothing)
    assert {(gap["device"], gap["name"]) for gap in diagnosis["gaps"]} == {
        ("mlx5_2", "ib.link_downed"),
        ("mlx5_2", "ib.symbol_errors"),
    }


@pytest.mark.parametrize(("users", "warned"), [(("ana", "bo"), True), (("ana", "ana"), False)])
def test_an_application_xid_points_at_the_gpu_only_across_users(fleet, users, warned):
    for job, user in enumerate(users, 1):
        attempt = fleet.start(job, ["n2"], user=user, uid=1000 + len(user))
        fleet.run(1000)
        fleet.machines["n2"].xid(3, 31, "pid=1, name=python, MMU Fault")
        fleet.run(1)
        fleet.end(attempt, "FAILED", 1)
    fleet.context.correlator.poll()
    assert troubles(fleet) == ({"n2": ["warning", "xid-recurring gpu3"]} if warned else {})


@pytest.mark.parametrize(
    ("victim", "outcome"), [(1, "asserted cleared job-oom-killed n2"), (2, "unconfirmed cleared workload-failed")]
)
def test_a_kill_for_want_of_memory_belongs_to_the_job_whose_cgroup_it_was_in(fleet, victim, outcome):
    attempt, path = fleet.start(1, ["n2"]), f"/system.slice/slurmstepd.scope/job_{victim}"
    fleet.machines["n2"].log("other invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0")
    fleet.machines["n2"].log(
        f"oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=task_0,mems_allowed=0-1,oom_memcg={path},"
        f"task_memcg={path}/step_0/user/job_1/x,task=python,pid=7,uid=1000"
    )
    fleet.machines["n2"].log("Memory cgroup out of memory: Killed process 7 (python) total-vm:1kB")
    fleet.run(1)
    fleet.end(attempt, "FAILED", 137)
    assert outline(json_diagnosis(fleet)) == f"FAILED {outcome}" and troubles(fleet) == {}


def test_one_unplugging_that_is_logged_three_ways_is_one_drop(full_fleet):
    full_fleet.run(1)
    for words in (
        "mlx5_core %s rdma2: Link down",
        "mlx5_core %s: Port module event: module 0, Cable unplugged",
        "mlx5_core %s: mlx5_2: Port: 1 Link DOWN",
    ):
        full_fleet.machines["n2"].log(words % "0000:3b:00.0", since_boot=9000)
    assert troubles(full_fleet) == {"n2": ["suspect", "link-dropped mlx5_2"]}


def test_a_silent_node_is_unknown_and_so_is_one_never_heard_from(full_fleet):
    full_fleet.run(1)
    full_fleet.power_off("n3")
    health(full_fleet)
    nodes = full_fleet.ask(HealthQuery(in_scheduler=["n9"]))
    assert [node.state for node in nodes] == ["healthy", "healthy", "unknown", "healthy", "unknown"]
    assert {device.state for device in nodes[2].devices} == {"unknown"}


def test_a_nodes_page_shows_negotiated_beside_rated_and_keeps_kernel_lines_from_users(full_fleet):
    run(full_fleet, both(adapter(rate=200), count(symbol_error=2), gpu(width=4)))
    full_fleet.machines["n2"].xid(1, 48, "pid=7, name=secret-project, DBE")
    health(full_fleet)
    page = harbor(full_fleet, "nodes n2", uid=4242).words
    assert "gpu3 faulty 0000:4a:00.0 x4 32 GT/s x16 32 GT/s" in page and "secret-project" not in page
    assert "mlx5_2 faulty InfiniBand 200 Gb/s 400 Gb/s x16 32 GT/s leaf2 port 3 6 symbol" in page


def moment(fleet, fault, heal, seconds=2, job=1):
    """Runs a ten-minute job in whose middle the fault holds for a few seconds."""
    attempt = fleet.start(job, ["n1", "n2"])
    load(fleet, ["n1", "n2"])
    for change, length in ((nothing, 300), (fault, seconds), (heal, 2), (nothing, 300)):
        for name in ("n1", "n2"):
            change(fleet.machines[name])
        fleet.work(length, ["n1", "n2"], every=min(length, 60))
    fleet.end(attempt)
    return json_diagnosis(fleet, job)


def test_a_moment_is_not_a_lasting_state(pair):
    def checkpoint(machine):
        machine.mounts[0].latency = 9
        load(pair, [machine.name], utilization=0)

    def resume(machine):
        machine.mounts[0].latency = 2
        load(pair, [machine.name])

    assert outline(moment(pair, HOT, COOL)) == CLEAN
    assert outline(moment(pair, checkpoint, resume, 10, job=2)) == CLEAN


def test_nvlinks_that_are_still_training_are_not_lost(fleet):
    fleet.run(1)
    load(fleet, ["n2"], nvlinks=[False] * 18, fabric=(2, 0))
    fleet.run(1)
    assert verdict_on(fleet.context.diagnoser, "n2").cause is None
    attempt = fleet.start(1, ["n2"])
    load(fleet, ["n2"], nvlinks=[True] * 18, fabric=(3, 0))
    fleet.work(120, ["n2"], every=10)
    fleet.end(attempt)
    assert outline(json_diagnosis(fleet)) == CLEAN


def test_a_large_read_at_the_start_hides_no_later_starving(pair):
    def starve(machine):
        machine.mounts[0].latency = 8
        load(pair, ["n2"], utilization=15)

    pair.work(180, ["n2"])
    attempt = pair.start(1, ["n2"])
    load(pair, ["n2"])
    pair.machines["n2"].mounts[0].read(1e5, 1 << 20)
    pair.work(180, ["n2"])
    starve(pair.machines["n2"])
    pair.work(300, ["n2"])
    pair.end(attempt)
    assert outline(json_diagnosis(pair)) == "COMPLETED asserted faulty storage-starves-gpus n2 /data"


def test_slow_reads_starve_no_gpu_that_was_never_used(pair):
    def idle_and_slow(machine):
        machine.mounts[0].latency = 8

    attempt = pair.start(1, ["n2"])
    pair.work(180, ["n2"])
    idle_and_slow(pair.machines["n2"])
    pair.work(300, ["n2"])
    pair.end(attempt)
    assert outline(json_diagnosis(pair)) == CLEAN


def test_a_detached_drive_is_a_suspect_and_a_sensors_reading_outranks_its_log(full_fleet):
    full_fleet.run(1)
    del full_fleet.machines["n1"].drives[1]
    machine, logged = full_fleet.machines["n2"], time.strftime("%m/%d/%y | %H:%M:%S", time.gmtime(time.time() - 600))
    machine.bmc.log = [f"1 | {logged} | Fan Fan3 | Lower Critical going low | Asserted"]
    assert troubles(full_fleet) == {"n1": ["suspect", "drive-errors nvme1"]}
