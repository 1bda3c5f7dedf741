"""No verdict depends on the time of day."""

import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harbor_slurm.analysis.rate_baseline import usual
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.model.bundle import Bundle, Table
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Part, Series
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.store.backend import memory_store
from harbor_slurm.store.read_history import COUNTERS, MOST
from tests.support.faults import json_diagnosis, load
from tests.support.site import outline

NODES, EPOCH, DAY = ["n1", "n2", "n3"], 1_798_545_755, 86_400
MOUNT = Part("mount/data", "mount")


def run(fleet, job, fast, slow):
    """Runs `fast` periods of five minutes, and then `slow` ones with a mount four times as slow on two nodes."""
    attempt, noise = fleet.start(job, NODES, name="vision"), random.Random(job)
    load(fleet, NODES)
    for rate in [5200] * fast + [3100] * slow:
        for name in NODES[:2] if rate == 3100 else ():
            fleet.machines[name].mounts[0].latency = 8
            load(fleet, [name], utilization=35)
        fleet.work(300, NODES, every=300)
        fleet.prints(attempt, "".join(f"{rate * noise.gauss(1, 0.003):.0f} samples/s\n" for _ in range(12)))
    fleet.end(attempt)
    for name in NODES[:2]:
        fleet.machines[name].repair()
    diagnosis = json_diagnosis(fleet, job)
    return outline(diagnosis), diagnosis["cause"] and diagnosis["cause"]["evidence"][0]["expected"]


@pytest.mark.parametrize(
    ("start", "jobs"),
    [
        *((start, [(4, 3)] * 4) for start in (EPOCH, EPOCH - random.Random(1).randrange(DAY))),
        (EPOCH - random.Random(2).randrange(DAY), [(3, 6)] * 3),
        (EPOCH - random.Random(3).randrange(DAY), [(4, 3), (0, 6), (0, 6), (0, 6)]),
    ],
    ids=["it keeps coming back", "at another hour", "for most of the time", "it stays"],
)
def test_slow_storage_is_never_the_researchers_fault(tmp_path, monkeypatch, start, jobs):
    monkeypatch.setattr("time.time", lambda: start + DAY)
    fleet = SimulatedFleet(tmp_path, NODES, ago=DAY, fitted_out=True)
    verdicts = [run(fleet, job, *lengths) for job, lengths in enumerate(jobs, 1)]
    assert verdicts == [("COMPLETED asserted faulty file-server-slow tank01", 2)] * len(jobs)
    (incident,) = fleet.ask(IncidentQuery()).incidents
    assert len(incident.jobs) == len(jobs)


def usual_after(start, latencies, flushed_every, then=(8,) * 10):
    """Returns the usual latency, and how many samples are kept, after a latency (or None) for each minute."""
    store, rows, reads, ms = memory_store(), [], 0, 0
    for minute, latency in enumerate([None, *latencies, *then]):
        reads, ms = reads + 12_000 * bool(latency), ms + 12_000 * (latency or 0)
        rows.append((start + 60.0 * minute, [reads, ms, reads << 17]))
    past, ours = rows[: -len(then)], rows[-len(then) - 1 :]
    for at in range(0, len(past), flushed_every):
        table = Table(MOUNT.id, "nfs", list(COUNTERS), some := past[at : at + flushed_every])
        bundle = Bundle("n1", "b", some[-1][0], 0, parts=[MOUNT], tables=[table])
        if store.trends.latency_changed(bundle) or some[-1][0] % 3600 < 60 * flushed_every:
            store.trends.learn(bundle, bundle.made)
    now = dict(Table(MOUNT.id, "nfs", list(COUNTERS), ours).columns())
    latest = [Series(MOUNT.id, name, "nfs", "b", points) for name, points in now.items()]
    history = {series.name: series.points for series in store.trends.of("n1", {MOUNT.id: MOUNT}, latest, ours[-1][0])}
    return usual(reading("storage.read_latency").rate, now, [history], 0, True), len(history[COUNTERS[0]])


@settings(max_examples=40)
@given(st.integers(0, DAY), st.integers(1, 14), st.sampled_from([1, 5, 10]), st.sampled_from([0, 240]))
@example(0, 2, 5, 0)
def test_the_usual_latency_is_the_healthy_one_at_any_hour(shift, jobs, flushed_every, idle):
    latency, _ = usual_after(EPOCH + shift, ([2] * 20 + [8] * 15 + [None] * idle) * jobs, flushed_every)
    assert latency == pytest.approx(2, rel=0.25)


def test_a_noisy_past_takes_bounded_room():
    noise = random.Random(1)
    latency, kept = usual_after(EPOCH, [2 * noise.lognormvariate(0, 0.4) for _ in range(3 * 1440)], 10)
    assert latency == pytest.approx(2, rel=0.25) and kept <= MOST + 2


def test_a_jobs_cached_first_reads_do_not_make_a_mounts_usual_latency_slow():
    assert usual_after(EPOCH, [2] * 600, 10, then=[0.4] * 10 + [2] * 10)[0] == 2
