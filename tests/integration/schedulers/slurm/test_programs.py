"""The parts of the back end that depend on what Slurm's programs print, with small scripts in their place."""

import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.schedulers import backend
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm
from harbor_slurm.util.errors import BadInput, Unreachable

PYSLURM = """
import types
with open(__file__ + ".runs", "a") as runs:
    runs.write("x")
db = types.SimpleNamespace(JobFilter=dict, Jobs=types.SimpleNamespace(load=lambda _: {}))
"""


@pytest.fixture
def programs(tmp_path, monkeypatch):
    def install(**scripts):
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    return install


def test_other_clusters_rows_are_dropped(programs):
    """As from a wrapper of sacct that takes no notice of --local."""
    rows = 'for word; do case $word in --delimiter=*) d=${word#*=};; esac; done; printf "1${d}alpha\\n2${d}beta\\n"'
    programs(sacct=rows, scontrol="echo 'ClusterName             = Beta'")
    assert [row["JobID"] for row in sacct.query(["JobID", "Cluster"], [], 30)] == ["2"]


@pytest.mark.parametrize(
    ("address", "is_hers"),
    [
        ("ana", True),
        ("ana@Example.org", True),
        ("ana@example.net", False),
        ("bo", False),
        ("ana@example.org,bo", False),
    ],
)
def test_whose_address_a_mail_goes_to(programs, monkeypatch, address, is_hers):
    programs(scontrol="echo 'MailDomain              = example.org'")
    for name, value in {"ID": "7", "UID": "1000", "USER": "ana", "MAIL_TYPE": "Failed"}.items():
        monkeypatch.setenv(f"SLURM_JOB_{name}", value)
    assert backend.job_mail("Slurm Job_id=7", address) == ("7", "1000", False, is_hers, 0)


@pytest.fixture
def pyslurm(tmp_path, monkeypatch):
    """The file of a module named pyslurm, in the Python that the back end starts."""
    venv.create(tmp_path, symlinks=True)
    (packages,) = tmp_path.glob("lib/python3.*/site-packages")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "bin/python"))
    monkeypatch.syspath_prepend(packages)
    return packages / "pyslurm.py"


def test_auto_tries_pyslurm_once_and_keeps_to_it(pyslurm):
    pyslurm.write_text(PYSLURM)
    chosen = Pyslurm("auto")
    assert chosen.is_used() and chosen.is_used() and Path(f"{pyslurm}.runs").read_text() == "x"
    pyslurm.write_text("raise OSError('slurmdbd is down')")
    with pytest.raises(Unreachable, match="slurmdbd is down"):
        chosen.steps_of(["7"], 30)
    assert chosen.is_used()


@pytest.mark.parametrize("text", ["raise ImportError('libslurm.so.38')", "import os; os._exit(1)", "print('x')"])
def test_auto_chooses_the_commands_where_pyslurm_is_installed_and_does_not_work(pyslurm, text):
    pyslurm.write_text(text)
    assert Pyslurm("auto").why_unused.startswith("pyslurm failed: ")
    assert Pyslurm("pyslurm").is_used() and not Pyslurm("commands").is_used()


@pytest.mark.parametrize(
    ("setting", "text", "status", "summary"),
    [
        ("auto", PYSLURM, "ok", "Harbor uses pyslurm."),
        ("auto", "raise ImportError('libslurm')", "ok", "Slurm's commands (pyslurm failed: ImportError: libslurm)"),
        ("pyslurm", "raise ImportError('libslurm')", "fault", "pyslurm failed: ImportError: libslurm"),
    ],
)
def test_the_doctor_says_which_is_used(programs, pyslurm, tmp_path, setting, text, status, summary):
    programs(sacct="", scontrol="")
    pyslurm.write_text(text)
    host = SimpleNamespace(settings=lambda: Settings(slurm_backend=setting))
    (accounting,) = [probe for probe in backend.setup().probes(tmp_path, host) if probe.link == "accounting"]
    (result,) = accounting.run()
    assert result.status == status and summary in result.summary


def test_asking_for_a_pyslurm_that_is_not_installed_is_an_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyslurm", None)
    assert Pyslurm("auto").why_unused == "pyslurm is not installed"
    with pytest.raises(BadInput, match="slurm_backend is pyslurm, but pyslurm is not installed"):
        Pyslurm("pyslurm")
