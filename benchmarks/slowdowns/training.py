"""A training loop in simulated time: start-up, noisy steps, checkpoints and evaluation."""

from collections import Counter
from dataclasses import dataclass
from random import Random

from benchmarks.slowdowns import logs, physics
from benchmarks.slowdowns.physics import World
from benchmarks.slowdowns.readings import CHECKPOINT, EVALUATION, IDLE, TRAINING


@dataclass
class Habits:
    """What like runs of one job have in common."""

    log_format: str
    log_every: int
    pause_every: dict[str, int]
    jitter: float
    nccl_debug: bool
    work: float

    @classmethod
    def draw(cls, rng: Random, log_format: str, world: World) -> "Habits":
        seconds = physics.step_of(world).seconds
        pauses = {
            phase: round(rng.uniform(240, 600) / seconds) for phase in (CHECKPOINT, EVALUATION) if rng.random() < 0.5
        }
        log_every = rng.choice([n for n in (1, 2, 5, 10, 20, 50) if 2 <= n * seconds <= 30])
        work = rng.uniform(300, 500) * seconds / world.job.batch
        return cls(log_format, log_every, pauses, rng.uniform(0.003, 0.04), rng.random() < 0.6, work)


class Training:
    def __init__(self, habits: Habits, rng: Random, started: float) -> None:
        self.habits, self.rng, self.now = habits, rng, started
        self.phase, self._left = IDLE, rng.uniform(15, 80)
        self._began = self._logged = started + self._left
        self._step = self._consumed = 0
        self._luck, self._drift = rng.gauss(1, 0.008), 0.0  # no two runs are quite alike
        self.printed = ""

    def advance(self, world: World, step_seconds: float, seconds: float) -> Counter[str]:
        """Returns the seconds spent in each phase."""
        spent = Counter[str]()
        while self._left <= seconds:
            spent[self.phase] += self._left
            self.now, seconds = self.now + self._left, seconds - self._left
            self.phase, self._left = self._finish(world) or (TRAINING, self._noisy(step_seconds))
        spent[self.phase] += seconds
        self.now, self._left = self.now + seconds, self._left - seconds
        return spent

    def _noisy(self, seconds: float) -> float:
        kept = 0.5 ** (seconds / 90)
        self._drift = kept * self._drift + self.rng.gauss(0, 0.006 * (1 - kept**2) ** 0.5)
        warm_up = 1 + 4 * 0.4**self._step
        hiccup = self.rng.uniform(0.2, 2) * (self.rng.random() < 0.002 * seconds)  # garbage collection
        return seconds * warm_up * (self._luck + self._drift) * self.rng.lognormvariate(0, self.habits.jitter) + hiccup

    def _finish(self, world: World) -> tuple[str, float] | None:
        """Prints what the phase ends with, and returns the pause that follows, if any."""
        habits, job = self.habits, world.job
        batch = round(job.batch * job.batch_scale)
        if self.phase == IDLE:
            self.printed += logs.nccl_opening(job.nodes[0], bool(job.tcp_gbits)) * habits.nccl_debug
            self.printed += logs.opening(habits.log_format, batch)
        if self.phase != TRAINING:
            return None
        self._step, self._consumed = self._step + 1, self._consumed + batch
        if self._step % habits.log_every == 0:
            mean, elapsed = (self.now - self._logged) / habits.log_every, self.now - self._began
            line = logs.Line(
                self.now, self._step, 5_120_000 // batch, mean, elapsed, batch, self._consumed, habits.work
            )
            self.printed += logs.FORMATS[habits.log_format](line)
            self._logged = self.now
        for pause, every in habits.pause_every.items():
            if self._step % every == 0:
                self.printed += logs.pause(habits.log_format, pause, self._step)
                return pause, self.rng.uniform(10, 70)
        return None
