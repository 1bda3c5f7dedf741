"""`harbor preflight` as a job's script runs it."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(("job", "status", "printed"), [("", 2, "runs inside a job"), ("7", 0, "could check no node")])
def test_harbors_own_trouble_never_stops_a_job(tmp_path, job, status, printed):
    (tmp_path / "harbor.yaml").write_text("nonsense: 1\n")
    environment = {"SLURM_JOB_ID": job, "HARBOR_CONFIG": str(tmp_path / "harbor.yaml")}
    command = [sys.executable, "-m", "harbor_slurm.cli", "preflight"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == status and printed in done.stdout + done.stderr
