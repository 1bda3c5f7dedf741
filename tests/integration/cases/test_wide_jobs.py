"""A job too wide or too long to be read whole. The nodes are simulated."""

import pytest

from benchmarks.scale.nodes import Job, Node, altered
from benchmarks.scale.server import context_at
from benchmarks.scale.slurm import attempt_of
from benchmarks.scale.wide_job import play
from harbor_slurm.cases import bundle_sampling, node_sampling
from harbor_slurm.cases.node_summaries import node_summaries
from harbor_slurm.cases.node_windows import node_windows
from harbor_slurm.model import bundle as wire
from harbor_slurm.model.records import Event
from harbor_slurm.store.backend import memory_store

START, LENGTH = 1_790_000_000, 900
CHANGE = START + 450


@pytest.fixture(autouse=True)
def narrow_limits(monkeypatch):
    for name, value in (("IN_FULL", 5), ("ORDINARY", 2), ("BY_TRAITS", 2)):
        monkeypatch.setattr(node_sampling, name, value)
    monkeypatch.setattr(bundle_sampling, "MOST", 12)


def wide_job(count=14, length=LENGTH, fails=False):
    nodes = [Node(number, START - 60) for number in range(count)]
    return memory_store(), nodes, Job(1, START, START + length, [node.name for node in nodes], fails)


def diagnose(store, job, now=None):
    now = now or job.end + 60
    store.attempts.put([attempt_of(job, now)])
    store.attempts.reopen_job(job.id)
    (diagnosis,) = context_at(store, now).diagnoser.diagnose(store.attempts.of_family(job.id))
    return diagnosis, " / ".join(gap.reason for gap in diagnosis.gaps)


def record(store, nodes, job, unended=()):
    for node in nodes:
        for data in [*node.run(job, job.end), *[node.upload(job.end + 0.2, "epilog", job.id)] * (node not in unended)]:
            store.intake.add_bundle(data, job.end)


def growing(by):
    """For `altered`: a counter that gains this much at each row."""
    rows = iter(range(10**6))
    return lambda value: value + by * next(rows)


FAULTS = {
    "pcie-width-below-rated": lambda: altered("pcie.width", lambda _: 4, CHANGE, gpu=3),
    "gpu-clock-low": lambda: altered("gpu.sm_clock", lambda _: 1100, CHANGE, gpu=5),
    "pcie-replay-storm": lambda: altered("pcie.replays", growing(900), CHANGE, gpu=1),
}


@pytest.mark.parametrize("signature", FAULTS)
def test_the_one_node_that_slowed_a_wide_job_is_found(signature):
    store, nodes, job = wide_job()
    nodes[9].faults.append(FAULTS[signature]())
    play(store, nodes, job, CHANGE)
    diagnosis, gaps = diagnose(store, job)
    assert (diagnosis.cause.signature, diagnosis.cause.node) == (signature, "gpu0009")
    assert "5 nodes were examined in full, and the other 9 screened" in gaps and diagnosis.job.gpus == 112


def test_a_healthy_wide_job_is_cleared_but_not_if_too_many_nodes_showed_something():
    store, nodes, job = wide_job()
    record(store, nodes, job)
    diagnosis, _ = diagnose(store, job)
    assert (diagnosis.verdict, diagnosis.hardware) == ("clean", "cleared")

    for node in nodes[:8]:
        xid(store, node, job, 43)  # a program's own error
    diagnosis, gaps = diagnose(store, job)
    assert diagnosis.hardware == "unobserved" and "more showed something, and were not examined" in gaps
    xid(store, nodes[11], job)
    job.fails = True
    assert diagnose(store, job)[0].cause.node == "gpu0011"


def xid(store, node, job, code=79):
    last = store.evidence.bundles(node.name, 0, job.end)[-2]
    last.events = [Event(last.tables[0].part, "kernel.xid", job.end - code, {"code": code})]
    store.intake.add_bundle(wire.encode(last), job.end)


def test_old_totals_of_errors_do_not_crowd_out_a_fault():
    store, nodes, job = wide_job(fails=True)
    for node in nodes[:8]:
        node.faults.append(altered("ib.link_downed", lambda _, total=node.number + 1: total, 0))
    record(store, nodes, job)
    assert diagnose(store, job)[0].hardware == "cleared"
    xid(store, nodes[11], job)
    xid(store, nodes[12], job)
    assert diagnose(store, job)[0].cause.signature == "gpu-off-the-bus"


@pytest.mark.parametrize("in_full", [5, 32])
def test_two_odd_nodes_of_a_job_do_not_speak_for_their_switch(monkeypatch, in_full):
    monkeypatch.setattr(node_sampling, "IN_FULL", in_full)
    store, nodes, job = wide_job(fails=True)
    for node in nodes[6:8]:
        node.faults += [altered("ib.up", lambda _: 0, CHANGE), altered("ib.down", lambda _: 1, CHANGE)]
    record(store, nodes, job)
    diagnosis, _ = diagnose(store, job)
    assert {finding.node for finding in (diagnosis.cause, *diagnosis.suspects, *diagnosis.also) if finding} >= {
        "gpu0006",
        "gpu0007",
    }
    assert "switch-dropped-links" not in {finding.signature for finding in (diagnosis.lead, *diagnosis.also)}


def test_an_incident_remains_when_its_node_is_not_examined(monkeypatch):
    store, nodes, job = wide_job()
    nodes[9].faults.append(FAULTS["gpu-clock-low"]())
    play(store, nodes, job, CHANGE)
    diagnose(store, job)
    [incident] = store.incidents.live()
    monkeypatch.setattr(
        node_sampling, "sample_nodes", lambda *_: node_sampling.NodeSample({"gpu0000", "gpu0001"}, ["gpu0009"])
    )
    assert diagnose(store, job)[0].cause is None and store.incidents.live() == [incident]


def test_a_node_that_fell_silent_is_examined():
    store, nodes, job = wide_job(fails=True)
    record(store, nodes, job, unended=[nodes[8]])
    diagnosis, _ = diagnose(store, job)
    assert diagnosis.hardware == "unobserved" and {gap.node for gap in diagnosis.gaps} == {None, "gpu0008"}
    back = Node(8, job.end + 7200)
    store.intake.receive_heartbeat(back.heartbeat(job.end + 7220, job), job.end + 7220)
    windows = node_windows(store, attempt_of(job, job.end), None, True, job.end + 7230)
    assert node_summaries(store, windows, START, None)[8].troubles == {"fell silent"}


def test_a_wide_job_that_hangs_names_the_node_that_only_a_heartbeat_shows_idle():
    store, nodes, job = wide_job(length=10**5)
    stopped, now = START + 600, START + 760
    nodes[10].faults.append(altered("gpu.utilization", lambda _: 0, stopped, gpu=2))
    for node in nodes:
        node.faults.append(altered("gpu.power", lambda _: 130, stopped - 100))
        for data in (*node.run(job, stopped - 110), node.upload(stopped - 105)):
            store.intake.add_bundle(data, now)
        node.faults.append(altered("net.sent_bytes", lambda _: 0, stopped - 100))
        node.faults.append(altered("storage.read_bytes", lambda _: 0, stopped - 100))
        store.intake.receive_heartbeat(node.heartbeat(now, job), now)
    assert diagnose(store, job, now)[0].hang.node == "gpu0010"


def test_a_long_job_is_sampled_around_its_change_of_speed():
    store, nodes, job = wide_job(1, 4 * 3600)
    change = START + 7777
    nodes[0].faults.append(altered("gpu.sm_clock", lambda _: 1100, change, gpu=5))
    play(store, nodes, job, change)
    diagnosis, gaps = diagnose(store, job)
    assert (diagnosis.cause.signature, diagnosis.cause.device) == (
        "gpu-clock-low",
        "gpu5",
    ) and "a sample was read" in gaps
    assert diagnosis.cause.at[:16] in ("2026-09-21T16:22", "2026-09-21T16:23")


def test_a_gpu_that_worked_only_between_the_samples_is_not_called_idle():
    store, (node,), job = wide_job(1, 6 * 3600)
    minutes = iter(range(10**6))
    node.faults.append(altered("gpu.utilization", lambda _: 0, 0, gpu=1))
    node.faults.append(altered("gpu.utilization", lambda _: 0, 0, gpu=2))
    node.faults.append(altered("gpu.utilization", lambda _: 0, START + 9000, gpu=3))
    node.faults.append(altered("gpu.utilization", lambda _: 90 * (200 <= next(minutes) < 202), 0, gpu=2))
    for name, value in (("gpu.processes", 0), ("gpu.power", 70)):
        node.faults += [altered(name, lambda _, value=value: value, 0, gpu=index) for index in (1, 2)]
    record(store, [node], job)
    diagnosis, gaps = diagnose(store, job)
    assert [gpu.device for gpu in diagnosis.idle_gpus] == ["gpu1"] and "it may have worked" in gaps

    context_at(store, job.end + 600).diagnoser.diagnose(store.attempts.of_family(job.id))
    store.retention.prune(job.end + 2 * 86_400, 30, 30)
    assert "gpu2" not in [gpu.device for gpu in diagnose(store, job)[0].idle_gpus]
