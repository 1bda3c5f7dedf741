"""From a loss of speed to its cause, on simulated hardware."""

import itertools
import json
import random
import re

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.config.prometheus import PrometheusSettings
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model.attempt import Step
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.simulator.parts import JobCpus
from harbor_slurm.util.errors import BadInput, Refused
from tests.support import vllm
from tests.support.exam import explained
from tests.support.faults import HOT, adapter, both, count, everywhere, fan, gpu, json_diagnosis, load, nothing
from tests.support.prometheus import LocalPrometheus
from tests.support.simulated_jobs import PAIR, text, train
from tests.support.site import outline


@pytest.fixture
def history(fleet):
    for job in (1, 2, 3):
        assert outline(train(fleet, job, [1840] * 3, cpus=32)) == "COMPLETED clean cleared"
    return fleet


def test_against_earlier_runs(history):
    diagnosis = train(history, 4, [1270] * 6, gpu(width=4))
    assert outline(diagnosis) == "COMPLETED asserted faulty pcie-width-below-rated n2 gpu3"
    assert diagnosis["slowdown"]["runs"] == ["1", "2", "3"] and round(diagnosis["slowdown"]["percent"]) == -31
    assert diagnosis["cost"]["gpu_hours"] == pytest.approx(16 * 0.1 * 0.31, abs=0.02)
    assert [curve["name"] for curve in diagnosis["curves"]] == ["speed", "pcie.width"]
    assert "slowed this job" in text(history, 4) and "1 of 2; the other waited for it" in text(history, 4)


def test_the_same_drop_on_healthy_hardware_blames_no_part_and_tells_what_differed(history):
    history.machines["n3"].driver_version = "590.48.01"
    diagnosis = train(history, 4, [1270] * 3, nodes=("n1", "n3"), cpus=32)
    assert outline(diagnosis) == "COMPLETED unconfirmed cleared slowdown" and len(diagnosis["suspects"]) == 1
    assert diagnosis["differences"] == ["none of them ran on n3", "driver 590.48.01, where they had 580.82.07"]


def test_a_fault_that_cost_no_speed_is_not_the_cause(history):
    diagnosis = train(history, 4, [1840] * 3, gpu(width=4))
    assert (outline(diagnosis), diagnosis["slowdown"]) == ("COMPLETED clean faulty", None)
    assert [finding["signature"] for finding in diagnosis["also"]] == ["pcie-width-below-rated"]


def test_runs_that_all_had_the_fault_neither_excuse_it_nor_does_it_explain_a_new_drop(fleet):
    fleet.run(1)
    for job in (1, 2, 3):
        diagnosis = train(fleet, job, [1270] * 3, gpu(width=4))
    assert (diagnosis["verdict"], diagnosis["slowdown"]) == ("asserted", None)
    assert outline(train(fleet, 4, [900] * 3, gpu(width=4))) == "COMPLETED unconfirmed faulty slowdown"


def test_another_name_user_or_shape_is_no_baseline_unless_it_is_named(history):
    for job, other in enumerate(({"name": "other"}, {"uid": 7, "user": "bo"}, {"nodes": ["n1"]}), 4):
        assert train(history, job, [1270] * 3, **other)["slowdown"] is None
    assert "(-31%), against job 2" in text(history, 4, baseline=["2"])
    with pytest.raises(Refused, match="another user's"):
        history.report(JobQuery(ids=["5"], baseline=["2"]), uid=7)
    with pytest.raises(BadInput, match="knows no job 99"):
        text(history, 4, baseline=["99"])


def test_a_fault_that_held_before_the_change_does_not_explain_it_and_one_that_came_with_it_does(fleet):
    fleet.run(1)
    gpu(5, width=8)(fleet.machines["n1"])
    assert outline(train(fleet, 1, [1840] * 6 + [1500] * 4, name="a")) == "COMPLETED unconfirmed faulty slowdown"
    gpu(5, width=8)(fleet.machines["n1"])
    diagnosis = train(fleet, 2, [1840] * 6 + [1500] * 4, HOT, at=6, name="b")
    assert outline(diagnosis) == "COMPLETED asserted faulty gpu-throttled-by-heat n2 gpu3"
    assert [(finding["signature"], finding["slowed"]) for finding in diagnosis["also"]] == [
        ("pcie-width-below-rated", False)
    ]
    assert diagnosis["cost"]["gpu_hours"] == pytest.approx(16 * 4 / 60 * 0.185, rel=0.15)


def test_a_running_job_is_reported_and_its_time_limit_does_not_hide_why_it_was_slow(fleet):
    diagnosis = train(fleet, 1, [1840] * 5 + [1270] * 2, gpu(width=4), at=5, state=None)
    assert outline(diagnosis) == "RUNNING asserted faulty pcie-width-below-rated n2 gpu3" and "is slowing" in text(
        fleet, 1
    )
    fleet.end(fleet.scheduler.attempts[0], "TIMEOUT")
    assert outline(json_diagnosis(fleet)) == "TIMEOUT asserted faulty pcie-width-below-rated n2 gpu3"


def waiting(machine, utilization=65):
    for device in machine.gpus:
        device.utilization = utilization


def slow_reads(machine):
    machine.mounts[0].latency = 8


def busy_cpus(machine):
    machine.jobs[1].used_seconds += 60 * 111


CAUSES = {
    "faulty fan-failed n2 Fan3": both(HOT, fan(0)),
    "faulty gpu-clock-low n2 gpu3": gpu(sm_clock=990),
    "faulty port-below-rate n2 mlx5_2": adapter(rate=100),
    "faulty port-congested n2 mlx5_2": count(port_xmit_wait=3 * 10**8),
    "faulty storage-holds-back-gpus n2 /data": both(slow_reads, waiting),
    "cleared small-file-storm n2 /data": both(
        lambda m: setattr(m.mounts[0], "lookups", m.mounts[0].lookups + 10**6), waiting
    ),
    "cleared too-few-cpus n2": both(busy_cpus, lambda machine: machine.host.update(cpu=40 * 10**6), waiting),
    "cleared memory-crowded n2": both(lambda machine: machine.host.update(memory=20 * 10**6), waiting),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_drop_in_mid_run_is_followed_down(pair, cause):
    pair.machines["n2"].jobs[1] = JobCpus()
    diagnosis = train(pair, 1, [1840] * 6 + [1270] * 4, CAUSES[cause], at=6)
    assert outline(diagnosis) == f"COMPLETED asserted {cause}"


def test_starved_nodes_lead_to_their_file_server(full_fleet):
    starve = everywhere(full_fleet, both(slow_reads, waiting), PAIR)
    diagnosis = train(full_fleet, 1, [1840] * 6 + [1270] * 4, starve, at=6, nodes=("n1", "n2", "n3"))
    assert outline(diagnosis) == "COMPLETED asserted faulty file-server-slow tank01"
    assert not any(finding["drain"] for finding in (diagnosis["cause"], *diagnosis["also"]))


def test_slow_reads_that_starve_no_gpu_are_only_a_suspect(pair):
    assert train(pair, 1, [1840] * 6 + [1270] * 4, slow_reads, at=6)["verdict"] == "unconfirmed"


def test_reads_that_are_a_little_slower_are_suspected_before_the_jobs_code(pair):
    slower = both(lambda machine: setattr(machine.mounts[0], "latency", 5), waiting)
    diagnosis = train(pair, 1, [1840] * 6 + [1270] * 4, slower, at=6)
    assert outline(diagnosis) == "COMPLETED unconfirmed suspect storage-slower n2 /data"


def test_a_neighbours_pressure_is_the_providers_to_fix_and_no_fault_of_the_hardware(pair):
    pair.start(9, ["n2"], [7], user="bo")
    pair.context.correlator.poll()
    crowd = both(lambda machine: machine.host.update(cpu=40 * 10**6), waiting)
    diagnosis = train(pair, 1, [1840] * 6 + [1270] * 4, crowd, at=6)
    assert (
        outline(diagnosis) == "COMPLETED asserted cleared neighbour-takes-cpus n2" and not diagnosis["cause"]["drain"]
    )


def test_the_jobs_own_set_up(pair):
    def run(job, rate, cpus="0-15", **how):
        pair.machines["n2"].jobs[job] = JobCpus(cpus)
        return outline(train(pair, job, [rate] * 2, **{"gpus": range(4), "cpus": 16} | how))

    assert [run(job, 1840) for job in (1, 2, 3)] == ["COMPLETED clean cleared"] * 3
    sockets = (
        "n1:41:41 [0] NCCL INFO NET/Socket : Using [0]eth0:10.0.0.1<0>\nn1:41:41 [0] NCCL INFO Using network Socket\n"
    )
    assert run(4, 700, first=sockets) == "COMPLETED asserted cleared nccl-over-tcp"
    assert run(5, 1500, cpus="56-71") == "COMPLETED asserted cleared wrong-numa-node n2"
    assert run(6, 1840, cpus="56-71") == "COMPLETED clean cleared"


def test_idle_adapters_make_tcp_a_suspect_and_no_more(pair):
    train(pair, 1, [1840] * 2)
    for machine in map(pair.machines.get, PAIR):
        machine.work = lambda seconds, machine=machine: machine.mounts[0].read(200 * seconds)
    assert outline(train(pair, 2, [700] * 2)) == "COMPLETED unconfirmed cleared nccl-over-tcp"
    starve = everywhere(pair, both(slow_reads, waiting), PAIR)
    assert outline(train(pair, 3, [700] * 3, starve)) == "COMPLETED asserted faulty file-server-slow tank01"


@pytest.mark.parametrize("named", [{"name": "train.sh"}, {"name": "train", "named_after_file": True}])
def test_a_scripts_name_takes_three_runs_that_agree(fleet, named):
    def is_slow(job, rate):
        return bool(train(fleet, job, [rate] * 2, nodes=["n1"], **named)["slowdown"])

    assert [is_slow(*run) for run in enumerate([1840, 920, 1840, 920, 1840, 920], 1)] == [False] * 6
    named = named | {"uid": 7}
    assert [is_slow(*run) for run in enumerate([1840, 1830, 1850, 920], 7)] == [False, False, False, True]


def test_the_onset_is_the_last_moment_at_full_speed_and_a_range_where_lines_have_no_times(fleet):
    attempt = fleet.start(1, ["n1"])
    for rate in [1840] * 4 + [1270] * 3:
        fleet.run(300, ["n1"])
        fleet.prints(attempt, f"{rate} samples/s\n" * 12)
    fleet.end(attempt)
    diagnosis, changed = json_diagnosis(fleet), attempt.start + 1200
    assert diagnosis["slowdown"]["since"] == diagnosis["suspects"][0]["at"] == iso(changed)
    assert diagnosis["slowdown"]["since_between"] == [iso(changed), iso(changed + 300)]
    assert re.search(
        rf"starting between \d+ \w+ {iso(changed)[11:19]} and .*{iso(changed + 300)[11:19]}", text(fleet, 1)
    )


def test_every_faulty_node_is_excluded_and_only_a_measurement_rules_one_out(fleet):
    fleet.run(1)
    gpu(5, width=8)(fleet.machines["n1"])
    diagnosis = train(fleet, 1, [None] * 3, both(HOT, gpu(sm_clock=495)), name="a")
    assert [(finding["exclude"], finding["ruled_out"]) for finding in (diagnosis["cause"], *diagnosis["also"])] == [
        (True, False)
    ] * 2
    report = text(fleet, 1)
    assert "sbatch --exclude=n[1-2]" in report and "not measured" in report and "not the cause" not in report

    gpu(5, width=8)(fleet.machines["n1"])
    diagnosis = train(fleet, 2, [1840] * 6 + [1500] * 4, gpu(sm_clock=495), at=6, name="b")
    assert (diagnosis["cause"]["signature"], diagnosis["also"][0]["ruled_out"]) == ("gpu-clock-low", True)
    assert "sbatch --exclude=n[1-2]" in text(fleet, 2) and "not the cause" in text(fleet, 2)


@pytest.mark.parametrize(
    ("fault", "watts", "utilization", "expected"),
    [
        (gpu(width=4), 450, 97, "asserted faulty pcie-width-below-rated n2 gpu3"),
        (gpu(width=4), 600, 97, "unconfirmed faulty slowdown"),
        (gpu(width=4), 450, 66, "unconfirmed faulty slowdown"),
        (gpu(power_limit=620), 450, 97, "unconfirmed faulty slowdown"),
    ],
    ids=["they spin", "more work", "they all idle", "a limit that none reaches"],
)
def test_a_fault_that_coincides_must_fit_what_the_gpus_did(fleet, fault, watts, utilization, expected):
    minutes, noise = itertools.count(), random.Random(0)

    def each_minute(machine):
        slow = next(minutes) >= 6
        power = round((watts if slow else 600) * noise.gauss(1, 0.005))
        load(fleet, PAIR, power=power, utilization=utilization if slow else 97)
        if slow:
            fault(machine)

    assert outline(train(fleet, 1, [1840] * 6 + [1270] * 5, each_minute)) == f"COMPLETED {expected}"


def test_a_faint_loss_counts_only_with_a_fault(fleet):
    train(fleet, 1, [1840] * 2)
    assert train(fleet, 2, [1730] * 2, gpu(width=4))["cause"]["slowed"]
    assert outline(train(fleet, 3, [1730] * 2, name="other")) == "COMPLETED clean cleared"
    assert outline(train(fleet, 4, [1630] * 2, name="other")) == "COMPLETED clean cleared"


def test_a_whole_nodes_clocks_that_a_setting_holds_down(fleet):
    def lock(machine):
        load(fleet, ["n2"], sm_clock=1650, clock_reasons=0x2)

    assert outline(train(fleet, 1, [1840] * 6 + [1600] * 3, lock, at=6)) == "COMPLETED asserted faulty gpu-clock-low n2"


def test_reads_that_queue_behind_a_checkpoint_are_not_slow_storage(pair):
    def save(machine):
        machine.mounts[0].writes += 9000

    diagnosis = train(pair, 1, [1840] * 6 + [1270] * 4, both(slow_reads, waiting, save), at=6)
    assert outline(diagnosis) == "COMPLETED unconfirmed cleared slowdown"


def test_with_no_figures_the_gpus_tell_and_a_mere_change_of_phase_is_no_slowdown(fleet):
    def less_work(machine):
        load(fleet, PAIR, power=380)

    assert outline(train(fleet, 1, [None] * 24, less_work, at=14, name="a")) == "COMPLETED clean cleared"
    diagnosis = train(fleet, 2, [None] * 24, both(less_work, gpu(width=4)), at=14, name="b")
    assert (diagnosis["cause"]["device"], diagnosis["slowdown"]["basis"]) == ("gpu3", "gpus")


def hang(fleet):
    def stop(machine):
        load(fleet, ["n1", "n3"], utilization=100, power=130)
        load(fleet, ["n2"], utilization=0)

    return stop


@pytest.mark.parametrize("rate", [1840, None])
def test_a_hang_is_reported_while_it_lasts_with_the_node_that_stopped_first(fleet, rate):
    diagnosis = train(fleet, 1, [rate] * 4 + [None] * 4, hang(fleet), at=4, nodes=("n1", "n2", "n3"), state=None)
    assert outline(diagnosis) == "RUNNING unconfirmed cleared job-hung n2" and diagnosis["hang"]["node"] == "n2"
    assert diagnosis["cost"]["gpu_hours"] == pytest.approx(24 * 4 / 60, rel=0.3)
    fleet.end(fleet.scheduler.attempts[0], "TIMEOUT")
    assert "job-hung" in [suspect["signature"] for suspect in json_diagnosis(fleet)["suspects"]]


def test_a_hang_is_traced_to_the_gpu_that_was_lost(fleet):
    diagnosis = train(fleet, 1, [1840] * 4 + [None] * 3, both(hang(fleet), gpu(lost="error")), at=4, state=None)
    assert outline(diagnosis) == "RUNNING asserted faulty gpu-off-the-bus n2 gpu3" and diagnosis["hang"]


def test_a_silent_evaluation_and_a_checkpoint_are_no_hang(full_fleet):
    assert train(full_fleet, 1, [1840] * 4 + [None] * 8, state=None)["hang"] is None

    def save(machine):
        load(full_fleet, ["n3", "n4"], utilization=0)
        full_fleet.machines["n3"].mounts[1].writes += 9000

    assert train(full_fleet, 2, [1840] * 4 + [None] * 8, save, at=4, nodes=("n3", "n4"), state=None)["hang"] is None


def test_the_pause_between_an_allocations_steps_is_idle(fleet):
    def step_ends(machine):
        load(fleet, PAIR, utilization=0)
        attempt = fleet.scheduler.attempts[0]
        attempt.steps = attempt.steps or [Step("0", "python", "COMPLETED", attempt.start, int(fleet.now))]

    diagnosis = train(fleet, 1, [1840] * 4 + [None] * 15, step_ends, at=4, state=None)
    assert (outline(diagnosis), diagnosis["hang"]) == ("RUNNING clean cleared", None)


def test_gpus_that_were_never_used_are_mentioned_and_are_no_finding(fleet):
    attempt = fleet.start(1, ["n1"], range(4))
    gpu(0, utilization=90)(fleet.machines["n1"])
    fleet.work(300, ["n1"])
    fleet.end(attempt)
    assert (outline(json_diagnosis(fleet)), json_diagnosis(fleet)["also"]) == ("COMPLETED clean cleared", [])
    assert "Idle 3 of its 4 GPUs never did any work: gpu[1-3] on n1" in text(fleet, 1)


def test_explain_finds_a_lasting_drop_and_names_no_part(tmp_path):
    rates = [1840 + i % 7 for i in range(80)] + [1740 + i % 7 for i in range(60)]
    (tmp_path / "run.out").write_text("".join(f"step {i}: {rate} samples/sec\n" for i, rate in enumerate(rates)))
    diagnosis = explained(tmp_path / "run.out")
    assert (diagnosis["verdict"], diagnosis["slowdown"]["step"], diagnosis["hardware"]) == (
        "unconfirmed",
        80,
        "unobserved",
    )
    assert [(suspect["layer"], suspect["node"]) for suspect in diagnosis["suspects"]] == [
        ("gpu", None),
        ("network", None),
        ("workload", None),
    ]


def test_a_sites_own_throughput_pattern(node):
    (node.etc / "signatures.d").mkdir()
    (node.etc / "signatures.d/md.yaml").write_text("- {name: md, unit: ns/day, match: 'perf (?P<rate>[0-9.]+)'}")
    (node.folder / "md.out").write_text("perf 50\n" * 40 + "perf 30\n" * 40)
    assert json.loads(node.harbor("explain", node.folder / "md.out", "--json").stdout)["slowdown"]["unit"] == "ns/day"


@pytest.mark.real_peer
def test_inference_latency_is_traced_a_layer_down_unless_load_explains_it(tmp_path):
    (tmp_path / "prometheus").mkdir()
    with LocalPrometheus(tmp_path / "prometheus") as prometheus:
        fleet = SimulatedFleet(tmp_path, ["n1", "n2", "n3"], Settings(prometheus=PrometheusSettings(prometheus.url)))
        prometheus.write_vllm(PAIR, fleet.now + 5, fleet.now + 1200, vllm.change(600, only=["n2"], slowdown=2))
        prometheus.write_vllm(["n3"], fleet.now + 1210, fleet.now + 2400, vllm.change(600, rate=16))

        def on_both(machine):
            HOT(machine)
            gpu(1, power_limit=500)(fleet.machines["n1"])  # its server lost nothing

        diagnosis = train(fleet, 1, [None] * 20, on_both, at=10, name="serve")
        assert outline(diagnosis) == "COMPLETED asserted faulty gpu-throttled-by-heat n2 gpu3"
        assert diagnosis["slowdown"]["basis"] == "latency" and "Serving" in text(fleet, 1)
        diagnosis = train(fleet, 2, [None] * 20, nodes=["n3"], name="other")
        assert (outline(diagnosis), diagnosis["slowdown"]) == ("COMPLETED clean cleared", None) and diagnosis["speed"][
            "excuse"
        ]


def test_a_bar_that_has_ended_is_no_hang(fleet):
    attempt = fleet.start(1, ["n1"])
    load(fleet, ["n1"])
    for step in range(1, 21):
        fleet.work(15, ["n1"], every=15)
        fleet.prints(attempt, f"{5 * step:3}%|##| {step}/20 [{step // 4:02}:{step % 4 * 15:02}<00:00, 15.00s/it]\n")
    load(fleet, ["n1"], utilization=0)
    fleet.work(900, ["n1"])
    fleet.prints(attempt)
    assert json_diagnosis(fleet)["hang"] is None


def test_a_neighbours_reading_hides_no_hang(full_fleet):
    full_fleet.start(9, ["n1"], [7], user="bo")
    full_fleet.context.correlator.poll()

    def stop(machine):
        hang(full_fleet)(machine)
        for name in ("n2", "n3"):
            full_fleet.machines[name].work = nothing

    assert train(full_fleet, 1, [1840] * 4 + [None] * 4, stop, at=4, nodes=("n1", "n2", "n3"), state=None)["hang"]
