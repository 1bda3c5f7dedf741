"""A short, seeded pass over every fuzzing target. `make fuzz` is the long one."""

import random
import re
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import pytest

from harbor_slurm import parsers
from harbor_slurm.parsers import devices
from harbor_slurm.parsers.tools.registry import parsers_with
from harbor_slurm.util.errors import BadInput
from tests.fuzz.target import Overrun, bounded
from tests.fuzz.targets import by_name

TARGETS = by_name()
RUNS = {"bundle": 10, "signatures": 15, "explain": 150, "settings": 40, "pack": 40, "log": 60}  # else 100


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("name", TARGETS)
def test_spoiled_input_is_read_or_refused(name, folder):
    target = TARGETS[name]
    for data in islice(target.spoiled(folder, random.Random(name)), RUNS.get(name, 100)):
        target.check(data, folder)


def test_some_target_runs_every_reader(folder):
    ran = set()
    parsers_with.cache_clear()
    for target in (target for target in TARGETS.values() if target.name != "bundle"):
        seeds = target.seeds(folder)
        sys.setprofile(lambda frame, *_: ran.add(frame.f_code.co_filename))
        try:
            for seed in seeds:
                with suppress(BadInput):
                    target.read(seed, folder)
        finally:
            sys.setprofile(None)
    every = {str(path) for path in Path(parsers.__file__).parent.rglob("[!_]*.py")}
    assert every - ran <= {devices.__file__}  # it only declares, when it is imported


def test_a_hang_is_a_finding():
    with pytest.raises(Overrun), bounded(0.01):
        re.match("(a+)+$", "a" * 60 + "!")


@pytest.mark.real_peer
def test_atheris_drives_the_targets(tmp_path):
    if not find_spec("atheris"):
        pytest.skip("atheris has no wheel for this Python")
    words = ["nvidia_smi", "ipmitool", "--runs", "200", "--seed", "1", "--keep", tmp_path]
    root = Path(__file__).parents[3]
    run = subprocess.run([sys.executable, "-m", "tests.fuzz", *words], cwd=root, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert len(list((tmp_path / "nvidia_smi/corpus").iterdir())) > 3  # it found paths that the seeds do not take
