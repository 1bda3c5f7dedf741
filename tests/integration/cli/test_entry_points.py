"""The programs `harbor` and `harbor-job` as processes: exit statuses, pipes, signals and what they import."""

import json
import os
import signal
import subprocess

import msgspec
import pytest

from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.signatures.library import signatures
from tests.support.node import BIN


def harbor(*words):
    return subprocess.check_output([BIN / "harbor", *words], env={}, text=True)


def test_the_signatures_are_listed_and_pass_their_tests():
    assert harbor("signatures", "test").endswith(" 0 failed\n")
    listed = json.loads(harbor("signatures", "--json"))
    assert [signature["id"] for signature in listed] == [signature.id for signature in signatures()]


@pytest.mark.parametrize("name", ["nodes", "accept"])
def test_help_is_the_same_whichever_way_a_command_is_found(name):
    assert harbor(name, "-h").startswith(f"Usage: harbor {name} [OPTIONS]")


def test_a_report_by_id_imports_nothing_heavy(fleet):
    """Click and Jinja2 would each add a third or more to the time of `harbor-job ID`."""
    fleet.end(fleet.start(7, ["n1"]), "FAILED", 1)
    program = """import sys
import msgspec
from harbor_slurm import cli, config
from harbor_slurm.client import http
config.load = lambda: config.Settings(server="http://127.0.0.1")
http.post = lambda settings, operation, body, timeout, shape: msgspec.json.decode(sys.stdin.read(), type=shape)
sys.argv = ["harbor-job", "-v", "7"]
cli.harbor_job()
print(*sys.modules, file=sys.stderr)"""
    reply = msgspec.json.encode(fleet.ask(JobQuery(["7"]))).decode()
    done = subprocess.run([BIN / "python", "-c", program], input=reply, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("Job 7  job  ana  FAILED") and "Rejected" in done.stdout
    heavy = {"click", "jinja2", "sqlite3", "harbor_slurm.engine", "harbor_slurm.server"}
    assert heavy.isdisjoint(done.stderr.split())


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
