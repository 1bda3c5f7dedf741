"""Runs on the lab's node and prints figures as JSON. Each timing is paired with a bare start of Python."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

BARE_PYTHON = [sys.executable, "-I", "-S", "-c", "pass"]


def timed(command, environment=None):
    started = time.perf_counter()
    subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
    return time.perf_counter() - started


def ratios(commands, rounds, pause):
    """`commands` gives a round's commands by name. Everything starts after the same pause."""
    times = {}
    for number in range(int(rounds)):
        for name, command in {"python": (BARE_PYTHON, {}), **commands(number)}.items():
            time.sleep(float(pause))
            times.setdefault(name, []).append(timed(*command))
    bare = statistics.median(times.pop("python"))
    return {name: statistics.median(values) / bare for name, values in times.items()} | {
        "  bare Python in ms": bare * 1000
    }


def hooks(etc, rounds, pause):
    def commands(number):
        gpus = "0,1,2,3,4,5,6,7"
        variables = {"SLURMD_NODENAME": "node1", "SLURM_JOB_ID": str(900_000 + number), "SLURM_JOB_GPUS": gpus}
        variables |= {"CUDA_VISIBLE_DEVICES": gpus, "SLURM_CONF": "/etc/slurm/slurm.conf"}
        return {name.title(): ([f"{etc}/hooks/{name}"], variables) for name in ("prolog", "epilog")}

    return ratios(commands, rounds, pause)


def report(job, rounds):
    time.sleep(12)  # until a poll has passed the job's end
    return ratios(lambda _: {"harbor-job": (["harbor-job", job], None)}, rounds, 0.05)


def family(pid):
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                children.append(int(stat.parent.name))
        except OSError:
            continue
    return [pid, *children]


def cpu_seconds(pid):
    """The living to the nanosecond, and the children that have ended to the clock tick."""
    living = sum(int(Path(f"/proc/{child}/schedstat").read_text().split()[0]) for child in family(pid)) / 1e9
    ended = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    return living + sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")


def memory(pid):
    """PSS, and PSS as if no other program shared the libraries, which the lab's other Pythons do."""
    rows = []
    for child in family(pid):
        try:
            lines = Path(f"/proc/{child}/smaps_rollup").read_text().splitlines()[1:]
        except OSError:
            continue
        rows += [{line.split(":")[0]: int(line.split()[1]) / 1024 for line in lines}] if lines else []
    libraries = max(row["Rss"] - row["Anonymous"] for row in rows)
    return sum(row["Pss"] for row in rows), sum(row["Pss_Anon"] for row in rows) + libraries


def recorder(seconds):
    pid = int(Path("/mnt/state/node/recorder").read_text().split()[0])
    time.sleep(5)
    started, cpu, readings = time.monotonic(), cpu_seconds(pid), []
    while time.monotonic() < started + float(seconds):
        readings.append(memory(pid))
        time.sleep(1)
    return {
        "recorder, % of a core": 100 * (cpu_seconds(pid) - cpu) / (time.monotonic() - started),
        "recorder, MiB PSS": max(pss for pss, _ in readings),
        "recorder, MiB with nothing shared": max(alone for _, alone in readings),
    }


print(json.dumps({"hooks": hooks, "report": report, "recorder": recorder}[sys.argv[1]](*sys.argv[2:])))
