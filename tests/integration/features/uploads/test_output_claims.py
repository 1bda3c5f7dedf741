"""Which node reads a job's output, and the bound on the nodes' calls to Slurm."""

import os
from types import SimpleNamespace

import msgspec
import pytest

from harbor_slurm.agent.intervals import Backoff
from harbor_slurm.agent.jobs import HookCall
from harbor_slurm.agent.output import claim as output_claim
from harbor_slurm.agent.output import queue as output_queue
from harbor_slurm.agent.output.files import Places
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.client import http
from harbor_slurm.config import Settings
from harbor_slurm.features.uploads.output_claims import OutputClaims
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.output_claim import OutputClaim
from harbor_slurm.util.errors import Unreachable

NOW = 1_800_000_000
PLACES = Places(["/out"], "/", NOW, False, "n1")


@pytest.fixture
def harbor_server():
    harbor_server = SimpleNamespace(now=NOW, jobs={})
    harbor_server.answer = OutputClaims(lambda job: harbor_server.jobs.get(job, []), lambda: harbor_server.now).answer
    return harbor_server


def ran(state, seconds):
    return [Attempt("c", "1", 1, "job", "ana", 1, state, NOW - seconds, NOW - seconds, NOW)]


def epilog(node, nodes):
    return HookCall("epilog", NOW, node, 7, "", "", "", os.getuid(), os.getgid(), nodes)


def test_no_minute_has_more_than_300_calls_whatever_the_job_rate(harbor_server):
    granted = []
    for job in range(12_000):
        harbor_server.now, harbor_server.jobs[job] = NOW + job / 40, ran("FAILED", 5)
        granted += [harbor_server.now] * bool(harbor_server.answer(OutputClaim("n1", job, following=job % 2 == 0)))
    assert len(granted) == 5 * 300 and min(b - a for a, b in zip(granted, granted[300:], strict=False)) >= 60


def test_failed_and_long_jobs_come_first_and_a_located_one_needs_no_call(harbor_server):
    assert sum(bool(harbor_server.answer(OutputClaim("n1", job))) for job in range(100, 1000)) == 200
    harbor_server.jobs = {1: ran("COMPLETED", 5), 2: ran("TIMEOUT", 5), 3: ran("COMPLETED", 600)}
    assert [harbor_server.answer(OutputClaim("n1", job)) for job in (1, 2, 3)] == [None, True, True]
    assert harbor_server.answer(OutputClaim("n1", 1, located=True))


def test_one_node_gets_an_attempt_however_late_another_asks(harbor_server):
    assert harbor_server.answer(OutputClaim("n2", 7, following=True)) and harbor_server.answer(OutputClaim("n1", 7))
    harbor_server.now += 200
    assert harbor_server.answer(OutputClaim("n2", 7, waited=199)) is False
    assert harbor_server.answer(OutputClaim("n2", 7)) is True  # it was requeued


def test_a_node_of_the_last_release_is_understood(harbor_server):
    claims = [msgspec.json.decode(b'{"node": "n%d", "job": 7}' % n, type=OutputClaim) for n in (1, 2)]
    assert list(map(harbor_server.answer, claims)) == [True, False]


@pytest.mark.parametrize(("server", "calls"), [("http://head", 4), (None, 300)])
def test_without_the_centre_a_node_counts_its_own_calls(tmp_path, monkeypatch, server, calls):
    def post(*_):
        raise Unreachable("down")

    monkeypatch.setattr(http, "post", post)
    NodeDir(str(tmp_path)).prepare()
    settings = Settings(server=server, state_dir=str(tmp_path))
    assert sum(bool(output_claim.claim(settings, epilog("n1", "n[1-4]"))) for _ in range(320)) == calls
    assert output_claim.claim(settings, epilog("n1", "n[1-4]"), located=True)


@pytest.fixture
def programs(monkeypatch):
    """Those that a node starts."""
    started = []
    ended = SimpleNamespace(poll=lambda: 0)
    monkeypatch.setattr(output_queue.subprocess, "Popen", lambda command, **_: started.append(command) or ended)
    monkeypatch.setattr(output_queue, "HEAD_START", 0)
    monkeypatch.setattr(Backoff, "wait", lambda self: 0)
    monkeypatch.setattr(output_queue.time, "time", lambda: NOW)
    return started


def answering(monkeypatch, path, *answers):
    """Claims are made in forks, so a file counts them."""

    def claim(*_):
        with open(path, "a") as claims:
            claims.write(".")
            return answers[min(claims.tell(), len(answers)) - 1]

    path.touch()
    monkeypatch.setattr(output_claim, "claim", claim)


def finish(call, places=None):
    queue = output_queue.OutputQueue(Settings(server="http://head"), "")
    queue.add(call, places)
    queue.finish()


def test_of_a_wide_job_four_nodes_ask_and_one_starts_a_program(tmp_path, monkeypatch, programs):
    answering(monkeypatch, tmp_path / "claims", True, False)
    for number in range(1, 257):
        finish(epilog(f"n{number}", "n[1-256]"))
    assert (len((tmp_path / "claims").read_text()), len(programs)) == (4, 1)


@pytest.mark.parametrize(("places", "claims"), [(None, 3), (PLACES, 0)])
def test_a_node_asks_until_it_may_unless_it_knows_where_its_own_job_wrote(
    tmp_path, monkeypatch, programs, places, claims
):
    answering(monkeypatch, tmp_path / "claims", None, None, True)
    finish(epilog("n1", "n1"), places)
    assert (len((tmp_path / "claims").read_text()), len(programs)) == (claims, 1)
