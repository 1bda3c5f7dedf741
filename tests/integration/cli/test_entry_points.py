import json
import os
import re
import shutil
import signal
import subprocess
from datetime import datetime

import pytest

from harbor_slurm import config
from harbor_slurm.agent import registry
from harbor_slurm.cli.main import main
from harbor_slurm.commands import times
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.table import COLUMNS
from harbor_slurm.render.display import Display
from harbor_slurm.signatures.library import signatures
from harbor_slurm.util.errors import BadInput
from tests.conftest import CHECKOUT
from tests.support import strace
from tests.support.catalogue import catalogue
from tests.support.node import BIN
from tests.support.site import outline

NOW = datetime(2026, 3, 11, 10, 30)
GOLDEN = CHECKOUT / "tests/golden/demo.txt"


def harbor(*words, under=()):
    return subprocess.check_output([*under, BIN / "harbor", *words], env={"TZ": "UTC"}, text=True)


@pytest.mark.slow
def test_the_demo_reads_as_it_did():
    """Needs no PATH, so no compiler and no Slurm. HARBOR_REWRITE_GOLDEN=1 accepts a change."""
    text = re.sub(r"(?:\d+\s+[A-Z][a-z]{2}\s+)?\d\d:\d\d:\d\d", "TIME", harbor("demo"))
    if os.environ.get("HARBOR_REWRITE_GOLDEN"):
        GOLDEN.write_text(text)
    assert text.split() == GOLDEN.read_text().split() and "SIMULATED" in text.splitlines()[0]


@pytest.mark.slow
def test_the_json_contract(tmp_path):
    (log := tmp_path / "strace").touch()
    traced = [*strace.CONNECTIONS, "-o", log] if shutil.which("strace", path=os.defpath) else []
    found = json.loads(harbor("demo", "--json", under=traced))[1]
    assert not strace.addresses(log.read_text())
    assert outline(found) == "COMPLETED asserted faulty pcie-width-below-rated node-14 gpu3"
    assert list(found)[:10] == "schema job verdict hardware slowdown cause suspects also chain gaps".split()
    assert found["job"].keys() >= {"id", "name", "user", "state", "nodes"} and found["schema"] == 1
    cause = found["cause"]
    assert cause.keys() >= set("signature layer owner node device pci summary fix drain basis evidence".split())
    assert all(item.keys() >= {"name", "value", "expected", "source", "at"} for item in cause["evidence"])
    assert all(hop.keys() >= {"part", "summary", "at", "evidence"} for hop in found["chain"])


def test_signatures():
    assert harbor("signatures", "test").endswith(" 0 failed\n")
    assert [load["id"] for load in json.loads(harbor("signatures", "--json"))] == [
        signature.id for signature in signatures()
    ]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-01-02", (2026, 1, 2)),
        ("2026-01-02T03:04:05", (2026, 1, 2, 3, 4, 5)),
        ("2026-01-02 03:04", (2026, 1, 2, 3, 4)),
        ("01/02/25-03:04", (2025, 1, 2, 3, 4)),
        ("0102", (2026, 1, 2)),
        ("010225", (2025, 1, 2)),
        ("2:15 PM", (2026, 3, 11, 14, 15)),
        ("now-2hours", (2026, 3, 11, 8, 30)),
        ("now-90", (2026, 3, 11, 10, 28, 30)),
        ("noon", (2026, 3, 11, 12)),
    ],
)
def test_times_as_sacct_takes_them(text, moment):
    assert times.parse(text, NOW) == datetime(*moment).timestamp()


@pytest.mark.parametrize("text", ["", "soon", "2026-13-01", "now-3fortnights", "now-" + "9" * 400, "1900-01-01"])
def test_what_is_not_a_time(text):
    with pytest.raises(BadInput, match="is not a time"):
        times.parse(text, NOW)


def test_columns_widths_and_the_callers_time_zone(fleet):
    fleet.end(fleet.start(7, ["n1", "n2"], name="a-long-name", start=1772000000), "FAILED", 2)
    query = JobQuery(ids=["7"], columns="jobid%4,JOBN%-6 nodel,exit,cause,start", display=Display(zone="Asia/Tokyo"))
    assert fleet.report(query).splitlines()[2] == "   7 a-lon+ n[1-2]   2:0      workload-failed? 2026-02-25T15:13:20"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"ids": ["7;x"]}, "is not a job id"),
        ({"ids": ["9" * 10]}, "is not a job id"),
        ({"ids": ["7.3"]}, "has no step 3"),
        ({"ids": ["7_1"]}, "knows no job 7_1"),
        ({"columns": "bogus"}, "is not a column"),
        ({"states": ["bogus"]}, "is not a job state"),
        ({"nodes": "n["}, "is not a hostlist"),
    ],
)
def test_bad_questions(fleet, query, message):
    fleet.end(fleet.start(7, ["n1"]))
    with pytest.raises(BadInput, match=message):
        fleet.report(JobQuery(**query))


def test_exit_statuses(node):
    node.environment["PATH"] = "/nonexistent"
    assert "server: not set" in node.harbor("serve", status=2).stderr
    node.configure("server: http://127.0.0.1:1", f"munge_socket: {node.folder}/none")
    assert "munge" in node.harbor("job", "1", status=3).stderr.lower()
    node.configure("sever: x")
    for command in ("check", "record", "serve", "job"):
        assert f"{node.config}: sever: unknown key" in node.harbor(command, status=2).stderr


@pytest.mark.parametrize(("lost", "status"), [(None, 0), ("error", 1)])
def test_a_closed_pipe_leaves_the_exit_status_alone(node, lost, status):
    node.machine.gpus[2].lost = lost
    node.machine.save()
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([BIN / "harbor", "check"], env=node.environment, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize("word", ["--version", "signatures"])
def test_output_to_a_full_disk_is_one_line(word):
    with open("/dev/full", "w") as full:
        done = subprocess.run([BIN / "harbor", word], env={}, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "harbor: standard output: No space left on device\n")


@pytest.mark.parametrize("words", [["harbor", "check"], ["harbor-job", "-j", "4471"]])
def test_ctrl_c_is_no_fault(words):
    program = f"""import os, signal, sys
from harbor_slurm import cli, config
signal.signal(signal.SIGINT, signal.default_int_handler)
config.load = lambda: os.kill(os.getpid(), signal.SIGINT)
sys.argv = {words}
cli.{words[0].replace("-", "_")}()"""
    done = subprocess.run([BIN / "python", "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (128 + signal.SIGINT, "")


def test_the_catalogue_is_current():
    text, path = catalogue(), CHECKOUT / "docs/catalogue.md"
    if os.environ.get("HARBOR_REWRITE_GOLDEN"):
        path.write_text(text)
    assert path.read_text() == text


def test_the_manual_names_everything():
    manual = "".join(path.read_text() for path in (CHECKOUT / "docs").glob("*.md"))
    options = {
        name for command in main.commands.values() for param in command.params for name in param.opts if name[0] == "-"
    }
    names = [
        *(f"harbor {name}" for name in main.commands),
        *config.Settings.__struct_fields__,
        *registry.NAMES,
        *COLUMNS,
        *options,
    ]
    assert [name for name in [*names, *(signature.id for signature in signatures())] if name not in manual] == []
