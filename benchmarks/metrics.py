"""Measures a scrape of `/metrics`, on a store filled with copies of one simulated node's records."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from benchmarks.scale.many_jobs import COPIED
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.metrics import counters, service
from harbor_slurm.server.http import application
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.operator_client import OperatorClient

DAY = 86_400
SCRAPE_EVERY, REPEATS = 30, 15


class Copies:
    def __init__(self, folder: Path, nodes: int) -> None:
        self.fleet = fleet = SimulatedFleet(folder, ["n1", "n2", "n3"], fitted_out=True)
        self.store, self.names, self._numbers = fleet.store, [f"node-{n}" for n in range(nodes)], count(100)
        fleet.machines["n2"].gpus[3].width = 4
        OperatorClient(fleet).job(1, ["n1", "n2"])
        OperatorClient(fleet).incidents()
        (self._incident,), (self._job,) = self.store.incidents.live(), self.store.attempts.of_family("1")
        sql = "insert into nodes (node, heard, heartbeat_made, heartbeat_ahead) values (?, ?, ?, 0)"
        self.store.db.execute_many(sql, [(name, fleet.now, fleet.now) for name in self.names])

    def incidents(self, nodes: list[str], repaired: bool = False) -> None:
        first, now = self._incident.incident, self.fleet.now
        with self.store.transaction():
            for node in nodes:
                finding = replace(first.finding, node=node)
                record = replace(self._incident, incident=replace(first, id=0, finding=finding, nodes=[node]))
                lifecycle.note(self.store, record, now, "harbor", "opened", "", [finding])
                if repaired:
                    lifecycle.note(self.store, record, now, "root", "drained", "", [finding])
                    lifecycle.note(self.store, record, now, "root", "resumed", "", state="closed")

    def pass_time(self, seconds: float, jobs: int) -> None:
        sql = f"""insert into attempts (job_id, start, finish, record, {COPIED})
            select ?, start, ?, record, {COPIED} from attempts where key = ?"""
        ends = (int(self.fleet.now + seconds * n / jobs) for n in range(jobs))
        self.store.db.execute_many(sql, [(str(next(self._numbers)), end, self._job.key) for end in ends])
        self.fleet.now += seconds
        self.store.db.execute("update nodes set heard = ?, heartbeat_made = ?", self.fleet.now, self.fleet.now)


@contextmanager
def busy_thread():
    """Runs a thread that holds the interpreter, as the server's threads do while they diagnose."""
    stop = threading.Event()

    def spin():
        while not stop.is_set():
            pass

    threading.Thread(target=spin).start()
    try:
        yield
    finally:
        stop.set()


def seconds(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=4000)
    parser.add_argument("--jobs", type=int, default=100_000, help="a day")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copies = Copies(Path(scratch), options.nodes)
        client = application(copies.fleet.context).test_client()

        def measure(label: str, repeats: int, jobs: int, beside=nullcontext) -> None:
            scrapes, starts, cpu = [], [], []
            for _ in range(repeats):
                copies.pass_time(SCRAPE_EVERY, jobs)
                with beside():
                    before = time.thread_time()
                    scrapes.append(seconds(lambda: client.get("/metrics")))
                    cpu.append(time.thread_time() - before)
                starts.append(seconds(lambda: subprocess.run([sys.executable, "-I", "-S", "-c", "pass"])))
            ratio, text = statistics.median(scrapes) / statistics.median(starts), client.get("/metrics").text
            series = sum(not line.startswith("#") for line in text.splitlines())
            print(f"{label:<44}{ratio:6.1f} {statistics.median(cpu) * 1000:6.0f} ms {series:6} series")

        print("Simulated records. Medians, as multiples of `python -I -S -c pass` and in CPU time.")
        copies.incidents(copies.names * 2, repaired=True)
        copies.incidents(copies.names[::100])
        usual = options.jobs * SCRAPE_EVERY // DAY
        measure("the first, which reads the audit log", 1, usual)
        copies.pass_time(DAY, options.jobs)
        for _ in range(options.jobs // counters.AT_ONCE + 1):
            copies.fleet.now += service.CACHE_FOR
            client.get("/metrics")
        measure("1% of the nodes faulty", REPEATS, usual)
        measure("the same, beside a busy thread", REPEATS, usual, busy_thread)
        copies.incidents([name for index, name in enumerate(copies.names) if index % 100])
        measure("every node faulty", REPEATS, usual)
        measure("the same, beside a busy thread", REPEATS, usual, busy_thread)


if __name__ == "__main__":
    main()
