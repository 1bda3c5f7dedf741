"""Starts a one-node lab cluster with Harbor installed from its wheel, and measures on that simulated node."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.parts import JobCpus
from harbor_slurm.simulator.standin import compile_into
from tests.support.cluster import why_not
from tests.support.site import Site

HERE = Path(__file__).parent
TARGETS = {  # must reach, aim
    "Prolog": (0.8, 0.5),
    "Epilog": (0.8, 0.5),
    "Prolog, no recorder": (9, 6),
    "Epilog, no recorder": (9, 6),
    "Prolog, 5 ms an NVML call": (12, 5),
    "Epilog, 5 ms an NVML call": (12, 5),
    "harbor-job": (15, 9),
    "recorder, % of a core": (0.5, 0.2),
    "recorder, MiB PSS": (50, 32),
}


@contextmanager
def working(machine: Machine):
    """Its counters move, as under a job."""
    stop = threading.Event()

    def work():
        while not stop.wait(2):
            machine.work(2)
            machine.save()

    for gpu in machine.gpus:
        gpu.utilization = 97
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def measurements(site: Site, seconds: int):
    def measure(*words):
        program = (HERE / "on_node.py").read_text()
        command = site.command(["python", "-c", program, *words], "node1")
        return json.loads(subprocess.check_output(command, env=site.environment))

    def hooks(label, rounds, pause):
        return {
            f"{name}{label}" if name[0] != " " else name: ratio
            for name, ratio in measure("hooks", site.etc, rounds, pause).items()
        }

    machine = site.machines["node1"]
    job = site.submit("--gres=gpu:8").wait()
    job.expect("COMPLETED clean cleared")
    yield measure("report", job.id, 40)
    yield hooks("", 60, 0.15)
    machine.call_seconds = 0.005
    machine.save()
    yield hooks(", 5 ms an NVML call", 15, 1.5)
    machine.repair()

    site.signal("node1", "recorder", "TERM")
    yield hooks(", no recorder", 25, 0.5)

    site.start_recorder("node1")
    job = site.submit("--gres=gpu:8", script="while sleep 1; do echo 1840 samples/s; done")
    machine.jobs[int(job.id)] = JobCpus()
    with working(machine):
        yield measure("recorder", seconds)

    site.config.write_text(site.config.read_text().replace("server: http", "# server: http"))
    yield {"harbor-job, with no server": measure("report", job.id, 10)["harbor-job"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120, help="how long to watch the recorder")
    seconds = parser.parse_args().seconds
    if reason := why_not(None):
        sys.exit(reason)
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, HERE.parent], check=True
        )
        site = Site(None, compile_into(Path(scratch)), next(Path(scratch).glob("*.whl")), nodes=1)
        try:
            site.open()
            print("Simulated hardware. Times are medians, as multiples of `python -I -S -c pass`.")
            for figures in measurements(site, seconds):
                for name, value in figures.items():
                    must, aim = TARGETS.get(name, (None, None))
                    missed |= must is not None and value > must
                    print(f"{name:<36}{value:8.2f}" + (f"   must {must}, aim {aim}" if must else ""), flush=True)
        finally:
            site.stop()
            shutil.rmtree(site.dir)
    sys.exit(int(missed))


main()
