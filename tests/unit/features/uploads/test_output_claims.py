"""Which node reads a job's output, and the bound on the nodes' calls to the scheduler."""

from types import SimpleNamespace

import msgspec
import pytest

from harbor_slurm.features.uploads.output_claims import OutputClaims
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.output_claim import OutputClaim

NOW = 1_800_000_000


@pytest.fixture
def harbor_server():
    harbor_server = SimpleNamespace(now=NOW, jobs={})
    harbor_server.answer = OutputClaims(lambda job: harbor_server.jobs.get(job, []), lambda: harbor_server.now).answer
    return harbor_server


def ran(state, seconds):
    return [Attempt("c", "1", 1, "job", "ana", 1, state, NOW - seconds, NOW - seconds, NOW)]


def test_no_minute_has_more_than_300_calls_whatever_the_job_rate(harbor_server):
    granted = []
    for job in range(12_000):
        harbor_server.now, harbor_server.jobs[str(job)] = NOW + job / 40, ran("FAILED", 5)
        granted += [harbor_server.now] * bool(harbor_server.answer(OutputClaim("n1", job, following=job % 2 == 0)))
    assert len(granted) == 5 * 300 and min(b - a for a, b in zip(granted, granted[300:], strict=False)) >= 60


def test_failed_and_long_jobs_come_first_and_a_located_one_needs_no_call(harbor_server):
    assert sum(bool(harbor_server.answer(OutputClaim("n1", job))) for job in range(100, 1000)) == 200
    harbor_server.jobs = {"1": ran("COMPLETED", 5), "2": ran("TIMEOUT", 5), "3": ran("COMPLETED", 600)}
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
