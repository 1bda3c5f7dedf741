"""What keeps the server's work, and its calls to Slurm, within bounds."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.scale import traffic
from benchmarks.scale.nodes import Job, Node
from harbor_slurm.auth import signing
from harbor_slurm.auth.munge import libmunge
from harbor_slurm.config import Settings
from harbor_slurm.engine.bounds import Bounds
from harbor_slurm.engine.conditions import PartEvidence, evaluate
from harbor_slurm.features.context import Context
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model.case import Expected
from harbor_slurm.model.records import Series
from harbor_slurm.server import listener, pending_connections
from harbor_slurm.server.http import answer_together
from harbor_slurm.server.ingest_queue import Request
from harbor_slurm.signatures.library import as_shipped
from harbor_slurm.simulator.fleet import SimulatedAccounting, SimulatedFleet
from harbor_slurm.store.backend import store_in
from harbor_slurm.util.errors import Unreachable
from harbor_slurm.util.token_bucket import TokenBucket
from tests.support.waiting import until


def test_an_allowance_gives_its_reserve_and_then_its_rate():
    now, turns = [0.0], []
    allowance = TokenBucket(2, 3, lambda: now[0])
    assert [allowance.take_one() for _ in range(4)] == [True, True, True, False]
    now[0] += 1
    assert [allowance.take_one() for _ in range(3)] == [True, True, False]
    for seconds in (0, 0, 1):
        now[0] += seconds
        allowance.work(lambda: turns.append(sum(range(10**5))))
    assert len(turns) == 2


def test_questions_past_the_allowance_share_the_next_poll(tmp_path):
    fleet, asked = SimulatedFleet(tmp_path, [], ago=0), []
    correlator = fleet.context.correlator
    correlator.lookups = TokenBucket(0, 1)
    fleet.accounting.attempts_of = lambda ids, timeout: asked.append(list(ids)) or []
    correlator.look_up([1], 1)
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(correlator.look_up, [number], 60) for number in (2, 3, 4)]
        until(lambda: len(correlator.wanted) == 3)
        correlator.poll()
    assert asked == [[1], [2, 3, 4]] and [one.exception() for one in waiting] == [None] * 3
    with pytest.raises(Unreachable, match="too busy"):
        correlator.look_up([5], 0.01)


@pytest.fixture
def door():
    """A listener whose lanes echo once `disk` is set. What waitress serves is listed."""
    disk, served = threading.Event(), []

    def app(request, respond):
        served.append(request["PATH_INFO"])
        respond("200 OK", [])
        return [request["wsgi.input"].read() or b"done"]

    def store(requests):
        disk.wait()
        return [(request.body, 200) for request in requests]

    server = listener.plain(app, store, bound := socket.create_server(("127.0.0.1", 0), backlog=listener.BACKLOG))
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 0)  # as Linux has it in a crowd
    threading.Thread(target=server.run, daemon=True).start()
    yield SimpleNamespace(
        server=server, disk=disk, served=served, connect=lambda: socket.create_connection(bound.getsockname(), 60)
    )
    server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
    server.task_dispatcher.shutdown()


def send(connection, path, body=b"", length=0):
    head = f"POST {path} HTTP/1.0\r\nHost: h\r\n{signing.HEADER}: c\r\nContent-Length: {length}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


def answer(connection):
    with connection, connection.makefile("rb") as reply:
        return reply.read()[-4:]


def test_a_question_overtakes_a_queue_of_uploads_and_a_slow_sender_holds_up_none(door):
    slow = [send(door.connect(), "/v1/bundle", b"sl", 4) for _ in range(30)]
    uploads = [send(door.connect(), "/v1/bundle", b"done", 4) for _ in range(150)]
    until(door.server.is_busy)
    assert answer(send(door.connect(), "/v1/jobs")) == b"done"
    door.disk.set()
    assert {answer(upload) for upload in uploads} == {b"done"} and not door.server.is_busy()
    until(lambda: len(door.server._pending.waiting) == len(slow))
    for one in slow:
        one.sendall(b"ow")
    assert {answer(one) for one in slow} == {b"slow"} and door.served == ["/v1/jobs"]


def test_a_connection_that_is_accepted_before_it_speaks_still_finds_its_lane(door):
    small, large, question, gone = (door.connect() for _ in range(4))
    door.disk.set()
    until(lambda: len(door.server._pending.waiting) == 4)
    gone.close()
    assert answer(send(small, "/v1/bundle", b"done", 4)) == answer(send(question, "/v1/jobs")) == b"done"
    assert answer(send(large, "/v1/bundle", b"much" * 50_000, 200_000)) == b"much"
    assert door.served == ["/v1/jobs", "/v1/bundle"] and not door.server._pending.waiting


def test_a_connection_that_never_speaks_is_closed(monkeypatch, request):
    monkeypatch.setattr(pending_connections, "PATIENCE", 0.2)
    assert answer(request.getfixturevalue("door").connect()) == b""


@pytest.fixture
def harbor_server(tmp_path, monkeypatch):
    """Answers as a lane has it answered. In place of munged, a credential is the payload itself."""
    context = Context(Settings(), store_in(str(tmp_path)), SimulatedAccounting())

    def decode(credential, _):
        assert not context.store.db._db.conn.in_transaction  # munged may hang
        return credential.encode(), 0

    def post(operation, bodies, came=None):
        signed = [(signing.payload("POST", f"/v1/{operation}", body).decode(), body) for body in bodies]
        came = came or time.time()
        answers = answer_together(context, [Request(operation, *one, ("peer",), came) for one in signed])
        return [status for _, status in answers]

    monkeypatch.setattr(libmunge, "decode", decode)
    return context.store, post


def test_uploads_share_a_flush_and_one_that_fails_undoes_no_other(harbor_server):
    (store, post), now, statements = harbor_server, time.time(), []
    store.db._db.conn.set_trace_callback(statements.append)
    assert post("bundle", [Node(0, now - 9).seal(now), b"junk", Node(1, now - 9).seal(now)]) == [200, 400, 200]
    assert statements.count("commit") == 1 and store.db.one("select count(*) from bundles") == (2,)


def test_an_upload_that_its_node_is_about_to_give_up_is_declined_with_no_work(harbor_server):
    (store, post), then = harbor_server, time.time() - 35
    node = Node(0, then - 9)
    assert post("bundle", [node.seal(then)], came=then) == [503] and store.db.one("select count(*) from bundles") == (
        0,
    )
    assert post("heartbeat", [node.heartbeat(then, Job(1, 0, 0, []))], came=then) == [200]


def test_heartbeats_that_wait_in_a_queue_do_not_read_as_a_slow_clock(harbor_server):
    (store, post), then = harbor_server, time.time() - 25
    node = Node(0, then - 9)
    for made in (then, then + 0.1, then + 0.2):
        assert post("heartbeat", [node.heartbeat(made, Job(1, 0, 0, []))], came=made) == [200]
    assert store.evidence.clock_offset(node.name) == 0


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.data())
def test_what_the_bounds_rule_out_does_not_hold(data):
    signature = data.draw(
        st.sampled_from([signature for signature in as_shipped() if any(it.reading for it in signature.conditions)])
    )
    limits = [condition.limit for condition in signature.conditions if isinstance(condition.limit, float | int)]
    values = st.sampled_from([0, 1, 4, 16, 500, 1e7, *limits, *(limit + 1 for limit in limits)])
    seen = PartEvidence()
    named = {
        name
        for condition in signature.conditions
        for name in (condition.reading, condition.limit)
        if isinstance(name, str)
    }
    for name in sorted(named):
        points = [(60.0 * i, value) for i, value in enumerate(data.draw(st.lists(values, max_size=4)))]
        seen.series[name].append(Series("part", name, "source", "boot", points))
        seen.expected[name] = Expected("part", name, data.draw(values), "past")
    assert Bounds().may_hold(signature.when, seen) or not evaluate(signature.when, seen).truth


@pytest.mark.real_peer
@pytest.mark.parametrize("tls", [False, True])
def test_the_real_server_stores_all_of_a_small_fleets_burst(tmp_path, tls):
    figures = traffic.measure(tmp_path, 6, warm_up=0, seconds=1, curve="prime256v1" if tls else None)
    assert (figures["lost"], figures["incidents"]) == (0, 0)


@pytest.mark.parametrize(("busy", "ago", "awaited"), [(False, 1, True), (True, 1, False), (False, 60, False)])
def test_a_report_waits_only_for_output_that_will_come_soon(fleet, busy, ago, awaited):
    attempt = fleet.start(1, ["n1"])
    fleet.run(60)
    attempt.state, attempt.exit_code, attempt.end = "FAILED", 1, int(fleet.now)
    fleet._hook("epilog", attempt)
    fleet.now += ago
    fleet.context.is_busy = lambda: busy
    assert fleet.handle("jobs", 0, msgspec.json.encode(JobQuery(ids=["1"])))["awaits_output"] is awaited
