import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest

from harbor_slurm.features.install import account
from harbor_slurm.simulator import standin as standins
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.install import Etc
from tests.support.node import LocalNode
from tests.support.waiting import made_once

CHECKOUT = Path(__file__).parent.parent
gc.set_threshold(50_000)  # as the command does
pytest_plugins = ["tests.support.scheduling"]
hypothesis.settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("repeatable")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI") and any(map(item.get_closest_marker, ("slurm", "real_peer"))):
        report.outcome, report.longrepr = (
            "failed",
            f"in CI a test against a real program may not skip: {report.longrepr}",
        )
    return report


@pytest.fixture(scope="session", autouse=True)
def usual_umask():
    os.umask(0o022)


@pytest.fixture(scope="session")
def standin(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("the stand-in NVML needs a C compiler")
    return standins.compile_into(tmp_path_factory.mktemp("standin"))


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    ours = tmp_path_factory.getbasetemp()
    with made_once((ours.parent if "PYTEST_XDIST_WORKER" in os.environ else ours) / "wheel") as (folder, is_new):
        if is_new:
            subprocess.run(
                [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, CHECKOUT], check=True
            )
    return next(folder.glob("*.whl"))


@pytest.fixture
def samples():
    folder = CHECKOUT.parent / "shared/samples"
    if not folder.is_dir():
        pytest.skip("the shared samples are not beside the checkout")
    return folder


@pytest.fixture
def node(tmp_path, standin):
    local = LocalNode(tmp_path, standin)
    yield local
    local.close()


@pytest.fixture
def fleet(tmp_path):
    return SimulatedFleet(tmp_path, ["n1", "n2", "n3"])


@pytest.fixture
def full_fleet(tmp_path):
    """Each node also has eight adapters on eight leaves, two drives, four mounts and a BMC."""
    return SimulatedFleet(tmp_path, ["n1", "n2", "n3", "n4"], ago=12 * 3600, fitted_out=True)


@pytest.fixture
def full_node(tmp_path, standin):
    local = LocalNode(tmp_path, standin, fitted_out=True)
    yield local
    local.close()


@pytest.fixture
def etc(tmp_path):
    return Etc(tmp_path)


@pytest.fixture
def open_to_all(monkeypatch):
    """Neither pytest's folders nor, often, its Python are."""
    monkeypatch.setattr(account, "first_closed", lambda _: None)
