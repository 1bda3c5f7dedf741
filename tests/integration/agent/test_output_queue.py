"""How nodes claim a job's output, with and without an answer from the server."""

import os
import time
from types import SimpleNamespace

import pytest

from harbor_slurm.agent.output import claim as output_claim
from harbor_slurm.agent.output import queue as output_queue
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.client import http
from harbor_slurm.config import Settings
from harbor_slurm.schedulers.runtime import JobEvent, LogPaths
from harbor_slurm.util.errors import Unreachable

LOG_PATHS = LogPaths(["/out"], "/", 1, False, "n1")


def epilog(node, nodes):
    return JobEvent("epilog", time.time(), node, "7", "", "", "", os.getuid(), os.getgid(), nodes)


@pytest.mark.parametrize(("server", "calls"), [("http://head", 4), (None, 300)])
def test_without_the_server_a_node_counts_its_own_calls(tmp_path, monkeypatch, server, calls):
    def post(*_):
        raise Unreachable("down")

    monkeypatch.setattr(http, "post", post)
    NodeDir(str(tmp_path)).prepare()
    settings = Settings(server=server, state_dir=str(tmp_path))
    assert sum(bool(output_claim.claim(settings, epilog("n1", "n[1-4]"))) for _ in range(320)) == calls
    assert output_claim.claim(settings, epilog("n1", "n[1-4]"), located=True)


@pytest.fixture
def programs(monkeypatch):
    """Returns the list of the programs that a node starts."""
    started = []
    ended = SimpleNamespace(poll=lambda: 0)
    monkeypatch.setattr(output_queue.subprocess, "Popen", lambda command, **_: started.append(command) or ended)
    return started


def answering(monkeypatch, path, *answers):
    """Claims are made in forks, so a file counts them."""

    def claim(*_):
        with open(path, "a") as claims:
            claims.write(".")
            return answers[min(claims.tell(), len(answers)) - 1]

    path.touch()
    monkeypatch.setattr(output_claim, "claim", claim)


def finish(call, log_paths=None):
    queue = output_queue.OutputQueue(Settings(server="http://head"), "", head_start=0, first_retry=0)
    queue.add(call, log_paths)
    queue.finish()


def test_of_a_wide_job_four_nodes_ask_and_one_starts_a_program(tmp_path, monkeypatch, programs):
    answering(monkeypatch, tmp_path / "claims", True, False)
    for number in range(1, 257):
        finish(epilog(f"n{number}", "n[1-256]"))
    assert (len((tmp_path / "claims").read_text()), len(programs)) == (4, 1)


@pytest.mark.parametrize(("log_paths", "claims"), [(None, 3), (LOG_PATHS, 0)])
def test_a_node_asks_until_it_may_unless_it_knows_where_its_own_job_wrote(
    tmp_path, monkeypatch, programs, log_paths, claims
):
    answering(monkeypatch, tmp_path / "claims", None, None, True)
    finish(epilog("n1", "n1"), log_paths)
    assert (len((tmp_path / "claims").read_text()), len(programs)) == (claims, 1)
