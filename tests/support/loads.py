"""Simulated load tools for a lab site. They print what the real ones do, and load nothing."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

TORCH = Path(os.environ.get("HARBOR_LAB_CACHE", "/var/tmp/harbor-lab")) / "torch"
TORCH_PYTHON = TORCH / "bin/python"  # real: tests/support/set-up installs it
_TOOL = r"""
import json, os, re, sys, time

folder, tool = os.path.split(sys.argv[0])
node, gpus = os.environ["SLURMD_NODENAME"], len(os.environ["CUDA_VISIBLE_DEVICES"].split(","))
plan = lambda: json.load(open(f"{folder}/plan"))
open(f"{folder}/began-{node}", "w").close()
while plan()["hang"]:
    time.sleep(0.1)
speeds, faulty, model = plan()["speeds"], plan()["faulty"].get(node, []), "NVIDIA H100 80GB HBM3"
if tool == "gpu_burn":
    for gpu in range(gpus):
        print(f"GPU {gpu}: {model} (UUID: GPU-simulated-{gpu})")
    done = " - ".join(f"900 ({50000 * speeds.get(f'{node}/gpu{gpu}', 1):.0f} Gflop/s)" for gpu in range(gpus))
    errors = " - ".join("7  (WARNING!)" if gpu in faulty else "0" for gpu in range(gpus))
    print(f"\r100.0%  proc'd: {done}   errors: {errors}   temps: {' - '.join(['61 C'] * gpus)} ")
    print(f"\nTested {gpus} GPUs:")
    for gpu in range(gpus):
        print(f"\tGPU {gpu}: {'FAULTY' if gpu in faulty else 'OK'}")
elif os.environ["SLURM_PROCID"] == "0":
    nodes = [f"node{digit}" for digit in re.findall("[0-9]", os.environ["SLURM_STEP_NODELIST"])]
    assert sys.argv[sys.argv.index("-g") + 1] == str(gpus)
    for rank in range(gpus * len(nodes)):
        print(f"#  Rank {rank} Group 0 Pid 1 on {nodes[rank // gpus]} device {rank % gpus} [0000:18:00] {model}")
    bus = 400 * min(speeds.get(one, 1) for one in nodes)
    print("#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong")
    print("1073741824 268435456 float sum -1" + f" 4253.0 {bus / 1.75:.2f} {bus:.2f} 0" * 2)
    print(f"# Out of bounds values : 0 OK\n# Avg bus bandwidth    : {bus}")
"""


class SimulatedLoad:
    def __init__(self, site):
        self.folder = site.dir / "work/simulated-load"

    def plan(self, speeds=None, faulty=None, hang=False):
        """Speeds are shares of the usual, as {"node2": 0.5} for all-reduce or {"node2/gpu3": 0.5} for gpu-burn.

        Faulty GPUs, as {"node2": [3]}, give gpu-burn wrong results. Tools that hang go on once the plan changes.
        """
        for mark in self.folder.glob("began-*"):
            mark.unlink()
        (self.folder / "next").write_text(json.dumps({"speeds": speeds or {}, "faulty": faulty or {}, "hang": hang}))
        (self.folder / "next").replace(self.folder / "plan")

    def began_on(self, node):
        return (self.folder / f"began-{node}").exists()


@contextmanager
def simulated_load(site):
    """Sets `load` in the site's harbor.yaml to a simulated gpu-burn and nccl-tests, and nothing else."""
    load, before = SimulatedLoad(site), site.config.read_text()
    load.folder.mkdir(exist_ok=True)
    load.folder.chmod(0o1777)
    paths = {tool: load.folder / tool for tool in ("gpu_burn", "all_reduce_perf")}
    for path in paths.values():
        path.write_text(f"#!{site.venv}/bin/python -S{_TOOL}")
        path.chmod(0o755)
    load.plan()
    settings = {"dcgmi": False, "python": False} | {tool: str(path) for tool, path in paths.items()}
    site.config.write_text(f"{before}load: {json.dumps(settings)}\n")
    try:
        yield load
    finally:
        load.plan()
        site.config.write_text(before)


def use_torch(site, **others):
    """Sets `load` in the site's harbor.yaml to the built-in test, with the real PyTorch."""
    if not TORCH_PYTHON.exists():
        pytest.skip("tests/support/set-up has not installed PyTorch")
    with open(site.config, "a") as config:
        config.write(f"load: {json.dumps({'python': str(TORCH_PYTHON)} | others)}\n")
