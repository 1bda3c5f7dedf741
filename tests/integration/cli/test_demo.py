"""`harbor demo`, run with no PATH, and so with no compiler and no Slurm."""

import json
import os
import re
import shutil
import subprocess
import tempfile

import pytest

from tests.conftest import CHECKOUT
from tests.support import strace
from tests.support.golden import assert_current
from tests.support.node import BIN
from tests.support.site import outline

GOLDEN = CHECKOUT / "tests/golden/demo.txt"
pytestmark = pytest.mark.slow


def demo(*words, under=()):
    return subprocess.check_output(
        [*under, BIN / "harbor", "demo", *words], env={"TZ": "UTC", "TMPDIR": tempfile.gettempdir()}, text=True
    )


@pytest.mark.golden
def test_the_demo_reads_as_it_did():
    text = re.sub(r"(?:\d+\s+[A-Z][a-z]{2}\s+)?\d\d:\d\d:\d\d", "TIME", demo())
    assert "SIMULATED" in text.splitlines()[0]
    assert_current(GOLDEN, text, key=str.split)


def test_the_json_keeps_its_contract_and_nothing_is_connected_to(tmp_path):
    (log := tmp_path / "strace").touch()
    traced = [*strace.CONNECTIONS, "-o", log] if shutil.which("strace", path=os.defpath) else []
    diagnosis = json.loads(demo("--json", under=traced))[1]
    assert not strace.addresses(log.read_text())
    assert outline(diagnosis) == "COMPLETED asserted faulty pcie-width-below-rated node-14 gpu3"
    assert list(diagnosis)[:10] == "schema job verdict hardware slowdown cause suspects also chain gaps".split()
    assert diagnosis["job"].keys() >= {"id", "name", "user", "state", "nodes"} and diagnosis["schema"] == 1
    cause = diagnosis["cause"]
    assert cause.keys() >= set("signature layer owner node device pci summary fix drain basis evidence".split())
    assert all(item.keys() >= {"name", "value", "expected", "source", "at"} for item in cause["evidence"])
    assert all(hop.keys() >= {"part", "summary", "at", "evidence"} for hop in diagnosis["chain"])
