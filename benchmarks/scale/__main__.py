"""Measures one server with a large simulated fleet. All of it takes about half an hour, and 6 GB of disk."""

import argparse
import gc
import resource
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.scale import many_jobs, storage, traffic, wide_job

PARTS = ("traffic", "wide-job", "many-jobs", "storage")
WORK = ("server, of a core", "server's processor time for that, s", "the burst's time less steady traffic's, s")


def measured(title: str, measure: Callable[..., dict[str, float]], *arguments: float) -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix="harbor-scale-") as scratch:
        figures = measure(Path(scratch), *arguments)
    print(
        title,
        *(f"  {name:<52}{value:>10,.{3 if 0 < value < 10 else 0}f}" for name, value in figures.items()),
        sep="\n",
        flush=True,
    )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--nodes", type=int, nargs="+", default=[400, 4096], help="the sizes of fleet")
    parser.add_argument("--warm-up", type=float, default=60, help="seconds of traffic before it is measured")
    parser.add_argument("--seconds", type=float, default=120, help="of steady traffic")
    parser.add_argument("--tls", choices=("prime256v1", "secp384r1"), help="that traffic uses TLS, with this curve")
    parser.add_argument("--wide", type=int, default=1024, help="the wide job's nodes")
    parser.add_argument("--hours", type=float, default=4, help="for which the wide job ran")
    parser.add_argument("--jobs", type=int, default=1_000_000)
    asked = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    gc.set_threshold(200_000)
    if "traffic" in asked.only:
        runs = [
            measured(f"{nodes:,} nodes", traffic.measure, nodes, asked.warm_up, asked.seconds, asked.tls)
            for nodes in asked.nodes
        ]
        for name in WORK if len(runs) > 1 else ():
            print(f"{asked.nodes[-1] / asked.nodes[0]:.1f}x the nodes: {runs[-1][name] / runs[0][name]:.1f}x ({name})")
    if "wide-job" in asked.only:
        measured(f"A job of {asked.hours:g} h on {asked.wide:,} nodes", wide_job.measure, asked.wide, asked.hours)
    if "many-jobs" in asked.only:
        measured(
            f"{asked.jobs:,} jobs of {asked.nodes[0]:,} nodes", many_jobs.measure, asked.nodes[0], 1000, asked.jobs
        )
    if "storage" in asked.only:
        measured("Storage", storage.measure)


main()
