"""A collector is one file. With one signature, its new reading reaches a job's verdict and nothing else is edited."""

import subprocess
import sys

from tests.conftest import CHECKOUT
from tests.support import manual

COLLECTOR = """
import time

from harbor_slurm.collectors.entry import Entry, never_absent
from harbor_slurm.collectors.files import read_number
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.model import locations


class PumpCollector:
    def __init__(self, host):
        self.path = f"{host.root}/pump_stalls"

    def read(self, request, watchdog):
        sample = Sample("pump", time.time())
        sample.values[locations.NODE] = {"pump.stalls_total": read_number(self.path)}
        return sample


ENTRY = Entry("pump", never_absent, PumpCollector, every=30, tools=("pumpctl",))
"""
SIGNATURE = """
- id: pump-stalled
  title: A coolant pump stalled
  on: node
  layer: host
  owner: provider
  when: {rose: pump.stalls_total}
  role: fault
  kills: {}
  says: "The pump of {node} stalled"
  fix: Replace the pump.
  check: Listen to the pump.
"""
PROGRAM = """
import pathlib, sys
from harbor_slurm import collectors

folder = pathlib.Path(sys.argv[1])
collectors.__path__.append(str(folder))
from harbor_slurm.agent import registry
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.faults import json_diagnosis

assert "pump" in registry.NAMES and "pumpctl" in registry.TOOLS
fleet = SimulatedFleet(folder, ["n1"], fitted_out=True)
stalls = fleet.machines["n1"].host_root / "pump_stalls"
stalls.write_text("3")
attempt = fleet.start(1, ["n1"])
stalls.write_text("4")
fleet.run(60)
fleet.end(attempt, "FAILED", 1)
print(json_diagnosis(fleet)["cause"]["summary"])
"""
THE_MANUALS_TESTS = """
import pathlib, sys
from harbor_slurm import collectors

folder = pathlib.Path(sys.argv[1])
collectors.__path__.append(str(folder))
from harbor_slurm.simulator.fleet import SimulatedFleet

{tests}
test_warm_coolant_is_a_warning(SimulatedFleet(folder, ["n1"], fitted_out=True))
test_nonsense_is_a_gap(folder / "junk")
print("passed")
"""


def run_with(folder, collector, signature, program):
    (folder / "new_collector.py").write_text(collector)
    (folder / "harbor.yaml").write_text("{}")
    (folder / "signatures.d").mkdir()
    (folder / "signatures.d/new.yaml").write_text(signature)
    environment = {"HARBOR_CONFIG": str(folder / "harbor.yaml")}
    done = subprocess.run(
        [sys.executable, "-c", program, folder], env=environment, cwd=CHECKOUT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_new_collector_and_its_signature_explain_a_job(tmp_path):
    assert run_with(tmp_path, COLLECTOR, SIGNATURE, PROGRAM) == "The pump of n1 stalled\n"


def test_the_manuals_example_passes_its_own_tests(tmp_path):
    collector, signature, tests = (block.text for block in manual.blocks("adding", "A collector, with its signature"))
    signature += "  layer: platform\n"  # which a shipped one takes from its folder
    assert run_with(tmp_path, collector, signature, THE_MANUALS_TESTS.format(tests=tests)) == "passed\n"
