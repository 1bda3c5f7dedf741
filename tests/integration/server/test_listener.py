"""How connections are sorted into the nodes' queues and waitress."""

import socket
import threading
from types import SimpleNamespace

import pytest

from harbor_slurm.auth import signing
from harbor_slurm.server import listener
from tests.support.waiting import until


@pytest.fixture
def listening(request):
    """A server whose queues send each body back once `disk` is set. What waitress serves is listed."""
    disk, served = threading.Event(), []

    def app(environ, respond):
        served.append(environ["PATH_INFO"])
        respond("200 OK", [])
        return [environ["wsgi.input"].read() or b"done"]

    def store(requests):
        disk.wait()
        return [(request.body, 200) for request in requests]

    bound = socket.create_server(("127.0.0.1", 0), backlog=listener.BACKLOG)
    server = listener.plain(app, store, bound, idle_timeout=getattr(request, "param", 30))
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 0)  # as Linux has it in a burst
    threading.Thread(target=server.run, daemon=True).start()
    yield SimpleNamespace(
        server=server, disk=disk, served=served, connect=lambda: socket.create_connection(bound.getsockname(), 60)
    )
    server.stop()


def send(connection, path, body=b"", length=0):
    head = f"POST {path} HTTP/1.0\r\nHost: h\r\n{signing.HEADER}: c\r\nContent-Length: {length}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


def answer(connection):
    with connection, connection.makefile("rb") as reply:
        return reply.read()[-4:]


def test_a_question_overtakes_a_queue_of_uploads_and_a_slow_sender_holds_up_none(listening):
    slow = [send(listening.connect(), "/v1/bundle", b"sl", 4) for _ in range(30)]
    uploads = [send(listening.connect(), "/v1/bundle", b"done", 4) for _ in range(150)]
    until(listening.server.is_busy)
    assert answer(send(listening.connect(), "/v1/jobs")) == b"done"
    listening.disk.set()
    assert {answer(upload) for upload in uploads} == {b"done"} and not listening.server.is_busy()
    until(lambda: len(listening.server.pending.waiting) == len(slow))
    for connection in slow:
        connection.sendall(b"ow")
    assert {answer(connection) for connection in slow} == {b"slow"} and listening.served == ["/v1/jobs"]


def test_a_connection_that_is_accepted_before_it_speaks_still_finds_its_queue(listening):
    small, large, question, gone = (listening.connect() for _ in range(4))
    listening.disk.set()
    until(lambda: len(listening.server.pending.waiting) == 4)
    gone.close()
    assert answer(send(small, "/v1/bundle", b"done", 4)) == answer(send(question, "/v1/jobs")) == b"done"
    assert answer(send(large, "/v1/bundle", b"much" * 50_000, 200_000)) == b"much"
    assert listening.served == ["/v1/jobs", "/v1/bundle"] and not listening.server.pending.waiting


@pytest.mark.parametrize("listening", [0.2], indirect=True)
def test_a_connection_that_never_speaks_is_closed(listening):
    assert answer(listening.connect()) == b""
