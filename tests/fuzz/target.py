"""What is asked of every target: a result or a clear refusal, in little time and memory."""

import resource
import signal
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from harbor_slurm.util.errors import BadInput
from tests.fuzz.mutations import spoil_text, stretch

SEEDS = Path(__file__).parent / "seeds"
CPU_SECONDS, MEMORY = 10, 256 << 20
STRETCHED = 100_000  # bytes


class Overrun(BaseException):
    """Not an Exception, so that nothing under test catches it."""


@dataclass
class Target:
    name: str
    read: Callable[[bytes, Path], object]  # the folder is its own, for files that it has to write
    seeds: Callable[[Path], list[bytes]]
    spoil: Callable = spoil_text
    raw_share: float = 0.6  # of its mutations, left to libFuzzer
    weight: int = 1  # its share of the time

    def spoiled(self, folder, rng):
        seeds = self.seeds(folder)
        while True:
            data = rng.choice(seeds)
            for _ in range(rng.choice((1, 1, 2, 3))):
                data = self.spoil(data, rng)
                yield data

    def stretched(self, folder, rng):
        seeds = self.seeds(folder)
        while True:
            yield stretch(rng.choice(seeds), rng, STRETCHED)

    def check(self, data, folder, seconds=CPU_SECONDS):
        with bounded(seconds), suppress(BadInput):
            self.read(data, folder)


@contextmanager
def bounded(seconds=CPU_SECONDS):
    def overrun(*_):
        raise Overrun(f"more than {seconds} s of CPU")

    before, usual = _peak_memory(), signal.signal(signal.SIGVTALRM, overrun)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)
    if _peak_memory() - before > MEMORY:
        raise Overrun(f"more than {MEMORY >> 20} MiB")


def _peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


def seed_files(*names):
    return [path.read_bytes() for path in sorted(SEEDS.iterdir()) if path.name.partition(".")[0] in names]


def can_travel(value, shape=None):
    """What a node has read goes into MessagePack and JSON, and has to fit its type at the other end."""
    msgspec.msgpack.encode(value)
    if shape:
        msgspec.json.decode(msgspec.json.encode(value), type=shape)
