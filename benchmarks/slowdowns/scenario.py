"""Turns a seed into a few like runs of one job, and the truth about each."""

from copy import deepcopy
from dataclasses import dataclass, field
from random import Random

from benchmarks.slowdowns import faults, physics
from benchmarks.slowdowns.faults import Culprit
from benchmarks.slowdowns.logs import FORMATS, SHOW_THEIR_BATCH
from benchmarks.slowdowns.physics import Neighbour, World

SLOWED_BY_A_FAULT = (*faults.INJECTED, "two-faults")
SLOWED_BY_CODE = ("own-code", "code-old-fault", "code-free-fault", "code-unused-part")
NOT_SLOWED = ("healthy", "noisy", "batch-size", "free-fault", "unused-part")
KINDS = (*SLOWED_BY_A_FAULT, "two-faults", *SLOWED_BY_CODE, *NOT_SLOWED[1:])
PERSISTENT = "standing-fault"  # the earlier runs of code-old-fault
LEAST, MOST, NOTHING = 0.05, 0.60, 0.003  # shares of its speed that a job loses


@dataclass
class Truth:
    kind: str = "healthy"
    loss: float = 0
    causes: list[Culprit] = field(default_factory=list)
    bystanders: list[Culprit] = field(default_factory=list)  # real faults that did not cause the loss


@dataclass
class Run:
    world: World
    minutes: int
    truth: Truth = field(default_factory=Truth)
    onset: float | None = None  # seconds in, when `changed` takes the place of `world`
    changed: World | None = None


@dataclass
class Scenario:
    seed: int
    log_format: str
    sound: World
    runs: list[Run]


def kind_of(seed: int) -> str:
    return KINDS[seed % len(KINDS)]


def draw(seed: int) -> Scenario:
    """Draws jobs and severities until the physics gives the loss that the kind calls for."""
    rng, kind = Random(seed), kind_of(seed)
    # Chosen first, or the faults that fit most easily would crowd out the others.
    pool = {"two-faults": faults.INJECTED, "code-old-fault": faults.HARDWARE}.get(kind, faults.OF_ONE_NODE)
    picked = [kind] if kind in faults.INJECTED else rng.sample(pool, 2 if kind == "two-faults" else 1)
    for attempt in range(1, 100_000):
        if scenario := _try(seed, rng, kind, picked):
            return scenario
        if attempt % 300 == 0 and kind not in faults.INJECTED:  # a brake is never free, for one
            picked = rng.sample(pool, len(picked))
    raise ValueError(f"no job fits {kind}")


def _try(seed: int, rng: Random, kind: str, picked: list[str]) -> Scenario | None:
    count, spare = rng.choice([2, 2, 2, 3, 3, 4]), "unused" in kind or rng.random() < 0.2
    names = [f"node-{number}" for number in range(11, 11 + count + spare)]
    half = "wrong-numa" in picked or rng.random() < (0.6 if "unused" in kind else 0.2)
    sound = physics.new_world(rng, names, count, half)
    job, log_format = sound.job, rng.choice(list(FORMATS))
    if {"too-few-cpus", "wrong-numa"} & set(picked):
        job.pinned = True
    if "neighbour-cpu" in picked:
        job.pinned = False
    if kind == "noisy":
        _roughen(sound, rng)
    if any(reasons & physics.HOT for _, reasons in physics.step_of(sound).clocks.values()):
        return None

    before, after, truth = sound, deepcopy(sound), Truth(kind)
    mid_run = rng.random() < 0.5 and not set(picked) & set(faults.ONLY_AT_START)
    if kind in SLOWED_BY_A_FAULT:
        for fault in picked:
            alone, location, severity = deepcopy(sound), (rng.choice(job.nodes), rng.choice(job.gpus)), rng.random()
            faults.inject(fault, alone, Random(severity), *location)
            truth.causes.append(faults.inject(fault, after, Random(severity), *location))
            if physics.loss(sound, alone) < LEAST:
                return None
    elif "unused" in kind:
        idle = [(name, i) for name in names for i in range(8) if name not in job.nodes or i not in job.gpus]
        truth.bystanders.append(faults.inject(picked[0], after, rng, *rng.choice(idle)))
    elif "fault" in kind:
        truth.bystanders.append(faults.inject(picked[0], after, rng, rng.choice(job.nodes), rng.choice(job.gpus)))
    if kind == "code-old-fault":
        before = deepcopy(after)
    elif truth.bystanders and physics.loss(sound, after) > NOTHING:
        return None
    if kind in SLOWED_BY_CODE:
        truth.causes.append(faults.inject("own-code", after, rng, "", 0))
    if truth.causes:
        truth.loss = physics.loss(before, after)
        if not LEAST <= truth.loss <= MOST:
            return None
    if kind == "batch-size":
        after.job.batch_scale = rng.choice([0.5, 1.5, 2, 2])
        mid_run &= log_format in SHOW_THEIR_BATCH

    persistent = kind == "code-old-fault"
    runs = []
    for _ in range(rng.choice([0, 0, 0, 1, 2] if mid_run and not persistent else [1, 1, 1, 2, 2, 3, 4, 5])):
        world = deepcopy(before)
        if not persistent:
            world.job.nodes = sorted(rng.sample(names, count))
        past = Truth(PERSISTENT, physics.loss(sound, before), [], truth.bystanders) if persistent else Truth()
        runs.append(Run(world, rng.randint(8, 11), past))
    if mid_run:
        minutes = rng.randint(14, 20)
        runs.append(Run(before, minutes, truth, 60 * minutes * rng.uniform(0.4, 0.65), after))
    else:
        runs.append(Run(after, rng.randint(8, 13), truth))
    return Scenario(seed, log_format, sound, runs)


def _roughen(world: World, rng: Random) -> None:
    """Everything that looks bad and is not: error counts, a wide spread of heat, a modest neighbour."""
    world.error_floor = rng.uniform(2, 6)
    for node in world.nodes.values():
        node.inlet += rng.uniform(0, 5)
        rng.choice(node.rails).celsius_per_watt *= rng.uniform(1.1, 1.35)
    world.nodes[world.job.nodes[-1]].neighbour = Neighbour(rng.uniform(2, 12))
