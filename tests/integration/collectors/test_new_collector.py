"""A collector is one file. With one signature, its new reading reaches a job's verdict and nothing else is edited."""

import subprocess
import sys
from pathlib import Path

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


def test_a_new_collector_and_its_signature_explain_a_job(tmp_path):
    (tmp_path / "pump.py").write_text(COLLECTOR)
    (tmp_path / "harbor.yaml").write_text("{}")
    (tmp_path / "signatures.d").mkdir()
    (tmp_path / "signatures.d/pump-stalled.yaml").write_text(SIGNATURE)
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, tmp_path],
        env={"HARBOR_CONFIG": str(tmp_path / "harbor.yaml")},
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
    )
    assert done.stdout == "The pump of n1 stalled\n", done.stderr
