"""Plays a scenario on a simulated fleet, and records what its nodes send."""

import os
import tempfile
from collections import Counter
from copy import deepcopy
from pathlib import Path
from random import Random

from msgspec import Struct

from benchmarks.slowdowns import physics
from benchmarks.slowdowns.physics import World
from benchmarks.slowdowns.readings import IDLE, Meter
from benchmarks.slowdowns.scenario import Run, Scenario
from benchmarks.slowdowns.training import Habits, Training
from harbor_slurm.model import bundle
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.simulator.parts import JobCpus

SAMPLE_SECONDS = 60
IN_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


class Recording(Struct):
    """What reached the server between one run's end and the next's. It holds nothing of the truth."""

    job: str
    setting: str
    ended: float
    bundles: list[tuple[bytes, float]]
    attempts: list[Attempt]


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="harbor-slowdowns-", dir=IN_MEMORY)


def play(scenario: Scenario) -> list[Recording]:
    with scratch_folder() as folder:
        cluster = _Cluster(Path(folder), scenario)
        cluster.rest(scenario.sound)
        return [cluster.run(job_id, run) for job_id, run in enumerate(scenario.runs, 100)]


class _RecordedFleet(SimulatedFleet):
    def __init__(self, folder: Path, names: list[str]) -> None:
        super().__init__(folder, names, fitted_out=True)
        self.sent: list[tuple[bytes, float]] = []

    def deliver(self, sent: bundle.Bundle) -> None:
        self.sent.append((bundle.encode(sent), self.now))


class _Cluster:
    def __init__(self, folder: Path, scenario: Scenario) -> None:
        self.scenario, self.rng, sound = scenario, Random(f"play {scenario.seed}"), scenario.sound
        self.fleet = _RecordedFleet(folder, list(sound.nodes))
        self.fleet.now += -self.fleet.now % 3600  # a replay's samples fall at the same places in the minute
        self.meters = {name: Meter(machine, self.rng, sound.ethernet) for name, machine in self.fleet.machines.items()}
        self.habits = Habits.draw(self.rng, scenario.log_format, sound)
        self.neighbours: list[Attempt] = []

    def rest(self, world: World, sample: bool = True) -> None:
        seconds, step = self.rng.uniform(120, 1800), physics.step_of(world)
        for meter in self.meters.values():
            meter.count(world, step, Counter({IDLE: seconds}), 0)
            meter.show(world, step, IDLE, seconds)
        self.fleet.run(seconds, None if sample else [])

    def run(self, job_id: int, run: Run) -> Recording:
        fleet, world, job = self.fleet, run.world, run.world.job
        self.rest(world, sample=False)
        self._start_neighbours(world, job_id)
        for name in job.nodes:
            fleet.machines[name].jobs[job_id] = self.meters[name].cgroup(world)
        attempt = fleet.start(job_id, job.nodes, job.gpus, name="train", cpus=job.cores * len(job.nodes))
        training = Training(self.habits, self.rng, fleet.now)
        for minute in range(run.minutes):
            shown, left = len(training.printed), SAMPLE_SECONDS
            if run.changed and 0 <= (first := run.onset - minute * SAMPLE_SECONDS) < SAMPLE_SECONDS:
                self._pass(world, training, first, job_id)
                world, left = run.changed, left - first
                self._start_neighbours(world, job_id)
            self._pass(world, training, left, job_id)
            # A node outside the job is sampled less often only to save time.
            fleet.run(training.now - fleet.now, job.nodes if minute % 5 else None, send=False)
            fleet.prints(attempt, training.printed[shown:])
        for name in job.nodes:
            del fleet.machines[name].jobs[job_id]
            self.meters[name].show(world, physics.step_of(world), IDLE, 1)
        fleet.end(attempt, output=training.printed)
        while self.neighbours:
            neighbour = self.neighbours.pop()
            del fleet.machines[neighbour.nodes[0]].jobs[neighbour.raw_id]
            fleet.end(neighbour)
        fleet.run(0, [name for name in world.nodes if name not in job.nodes])
        return self._recorded(attempt, run)

    def _recorded(self, attempt: Attempt, run: Run) -> Recording:
        fleet, world, job = self.fleet, run.world, run.world.job
        sent, fleet.sent = fleet.sent, []
        when = f"from second {run.onset:.0f}" if run.changed else "from the start"
        setting = (
            f"{when} of {run.minutes} minutes, {attempt.raw_id - 100} earlier runs, {self.habits.log_format} log, "
            f"GPUs {job.gpus[0]}-{job.gpus[-1]}, {'RoCE' if world.ethernet else 'InfiniBand'}"
            f"{', NCCL_DEBUG=INFO' * self.habits.nccl_debug}"
        )
        return Recording(attempt.id, setting, fleet.now, sent, deepcopy(fleet.scheduler.attempts))

    def _pass(self, world: World, training: Training, seconds: float, job_id: int) -> None:
        step = physics.step_of(world)
        spent = training.advance(world, step.seconds, seconds)
        for name, meter in self.meters.items():
            meter.count(world, step, spent if name in world.job.nodes else Counter({IDLE: seconds}), job_id)
            meter.show(world, step, training.phase, seconds)

    def _start_neighbours(self, world: World, job_id: int) -> None:
        for number, (name, node) in enumerate(world.nodes.items()):
            if node.neighbour and not any(name in attempt.nodes for attempt in self.neighbours):
                other = 10 * job_id + number
                self.fleet.machines[name].jobs[other] = JobCpus()
                self.neighbours.append(self.fleet.start(other, [name], [], name="prep", user="bo", uid=1001, cpus=8))
