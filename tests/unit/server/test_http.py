"""How a batch of nodes' requests is answered."""

import time

import msgspec
import pytest

from benchmarks.scale.nodes import Job, Node
from harbor_slurm.auth import signing
from harbor_slurm.config import Settings
from harbor_slurm.model.output_claim import OutputClaim
from harbor_slurm.server.assembly import create_context
from harbor_slurm.server.http import answer_batch
from harbor_slurm.server.ingest_queue import Request
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.store.backend import store_in
from tests.support.contracts.auth_in_memory import InMemoryAuthenticator
from tests.support.raw_store import commits, in_transaction, rows


@pytest.fixture
def harbor_server(tmp_path):
    """Returns the store, and a function that posts a batch and returns the statuses."""
    store = store_in(str(tmp_path))

    class OutsideTransactions(InMemoryAuthenticator):
        def verify(self, credential, payload):
            assert not in_transaction(store)  # a real authenticator may hang
            return super().verify(credential, payload)

    auth = OutsideTransactions(nodes=[Node(number, 0).name for number in (0, 1)])
    context = create_context(Settings(), store, SimulatedScheduler(), auth=auth)

    def post(operation, bodies, received=None, signer=None):
        signed = [(auth.sign(signing.payload("POST", f"/v1/{operation}", body), signer), body) for body in bodies]
        requests = [Request(operation, *pair, ("peer",), received or time.time()) for pair in signed]
        return [status for _, status in answer_batch(context, requests)]

    return store, post


def test_evidence_is_taken_only_from_who_speaks_for_its_node(harbor_server):
    (store, post), now = harbor_server, time.time()
    ours, anothers = Node(0, now - 9), Node(2, now - 9)
    assert post("bundle", [ours.upload(now), b"junk"], signer="ana") == [403, 403]
    assert post("bundle", [anothers.upload(now)]) == [403]
    assert post("heartbeat", [anothers.heartbeat(now, Job("1", 0, 0, []))]) == [403]
    assert post("claim-output", [msgspec.json.encode(OutputClaim(anothers.name, "1"))]) == [403]
    assert rows(store, "nodes") == [] and store.heartbeats.recorders() == []


def test_uploads_share_a_flush_and_one_that_fails_undoes_no_other(harbor_server):
    (store, post), now = harbor_server, time.time()
    with commits(store) as committed:
        assert post("bundle", [Node(0, now - 9).upload(now), b"junk", Node(1, now - 9).upload(now)]) == [200, 400, 200]
    assert len(committed) == 1 and len(rows(store, "bundles")) == 2


def test_an_upload_that_its_node_is_about_to_give_up_is_declined_with_no_work(harbor_server):
    (store, post), then = harbor_server, time.time() - 35
    node = Node(0, then - 9)
    assert post("bundle", [node.upload(then)], received=then) == [503] and rows(store, "bundles") == []
    assert post("heartbeat", [node.heartbeat(then, Job("1", 0, 0, []))], received=then) == [200]


def test_heartbeats_that_wait_in_a_queue_do_not_read_as_a_slow_clock(harbor_server):
    (store, post), then = harbor_server, time.time() - 25
    node = Node(0, then - 9)
    for made in (then, then + 0.1, then + 0.2):
        assert post("heartbeat", [node.heartbeat(made, Job("1", 0, 0, []))], received=made) == [200]
    assert store.evidence.clock_offset(node.name) == 0
