"""Logs and readings for the tests of speed."""

import math

from harbor_slurm.model.progress import Log, Progress, Reading, Track
from harbor_slurm.parsers.logs.scan import scan
from harbor_slurm.parsers.speed import throughput_formats
from harbor_slurm.parsers.speed.throughput import Throughput

START = 1_780_000_000


def read(text, site=()):
    data = text if isinstance(text, bytes) else text.encode()
    throughput = Throughput(throughput_formats.load(tuple(site)), 0, len(data))
    blocks = (data[at : at + (1 << 20)] for at in range(1 << 20, len(data), 1 << 20))
    scan("log", data[: 1 << 20], blocks, of_a_job=True, throughput=throughput)
    return Progress([Log(1, None, [(0, len(data))], throughput.lines.tracks())], sockets=throughput.lines.sockets)


def run(rates, every=None, first=0, unit="samples/s", **fields):
    """Followed readings, a line of 100 bytes each."""
    readings = [
        Reading(100 * i, rate, START + i * every if every else None, step=i, **fields)
        for i, rate in enumerate(rates, first)
    ]
    return Progress([Log(1, 0, [(100 * first, 100 * (first + len(rates)))], [Track("samples", 9, unit, readings)])])


def noisy(rng, count, noise, memory=0.0, level=1840.0):
    value, rates = rng.gauss(0, noise), []
    for _ in range(count):
        value = memory * value + rng.gauss(0, noise * math.sqrt(1 - memory**2))
        rates.append(level * math.exp(value))
    return rates
