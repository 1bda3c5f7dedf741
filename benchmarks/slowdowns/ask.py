"""Hands a scenario's recordings to a real store, and asks Harbor about each run as it ends."""

import json
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmarks.slowdowns.play import Recording, play, scratch_folder
from benchmarks.slowdowns.scenario import Scenario, Truth
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.simulator.fleet import SimulatedFleet


@dataclass
class Played:
    seed: int
    truth: Truth
    setting: str
    diagnosis: dict
    report: str


def recordings(scenario: Scenario, kept_in: Path | None) -> list[Recording]:
    if not kept_in:
        return play(scenario)
    path = kept_in / f"{scenario.seed}.v1.msgpack"
    if not path.exists():
        path.with_suffix(".part").write_bytes(msgspec.msgpack.encode(play(scenario)))
        path.with_suffix(".part").replace(path)
    return msgspec.msgpack.decode(path.read_bytes(), type=list[Recording])


def ask(scenario: Scenario, kept_in: Path | None = None) -> list[Played]:
    results = []
    with scratch_folder() as folder:
        server = SimulatedFleet(Path(folder), [])
        for run, recording in zip(scenario.runs, recordings(scenario, kept_in), strict=True):
            for data, time in recording.bundles:
                server.store.intake.add_bundle(data, time)
            server.now, server.scheduler.attempts = recording.ended, recording.attempts
            server.store.attempts.put(recording.attempts)  # a poll asks by the real clock, and would miss neighbours
            (diagnosis,) = json.loads(server.report(JobQuery(ids=[recording.job]), json=True))
            report = server.report(JobQuery(ids=[recording.job]))
            results.append(Played(scenario.seed, run.truth, recording.setting, diagnosis, report))
    return results
