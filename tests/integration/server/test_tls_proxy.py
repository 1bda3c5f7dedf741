"""The TLS proxy, between real sockets."""

import os
import shutil
import socket
import ssl
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from harbor_slurm.server import tls_proxy
from harbor_slurm.server.certificate import Certificate
from tests.support.authority import certify, issue

pytestmark = [pytest.mark.real_peer, pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")]


class Bench:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        self.trust = ssl.create_default_context(cafile=folder / "ca.pem")
        self.listening, self.server = self.kept(socket.create_server(("127.0.0.1", 0))), socket.socket(socket.AF_UNIX)
        self.kept(self.server).bind("")
        self.server.listen()

    def kept(self, connection):
        connection.settimeout(30)
        return self.stack.enter_context(connection)

    def start(self, **limits):
        certificate = Certificate(f"{self.folder}/server.pem", f"{self.folder}/server.key")
        ours, theirs = map(self.kept, socket.socketpair())
        running = tls_proxy.TlsProxy(self.listening, self.server.getsockname(), certificate, **limits).run
        thread = threading.Thread(target=running, args=[theirs.fileno()])
        thread.start()
        self.stack.callback(thread.join)
        self.stack.callback(ours.close)

    def connect(self):
        return self.kept(socket.create_connection(self.listening.getsockname()))

    def after_handshake(self, connection=None):
        options = {"server_hostname": "127.0.0.1", "suppress_ragged_eofs": False}
        return self.kept(self.trust.wrap_socket(connection or self.connect(), **options))

    def linked(self, connection=None):
        peer = self.after_handshake(connection)
        peer.sendall(b"?")
        served = self.kept(self.server.accept()[0])
        assert served.recv(9) == b"?"
        return peer, served


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    certify(folder, "ca", "-addext", "keyUsage=keyCertSign")
    issue(folder)
    return folder


@pytest.fixture
def bench(certificates):
    with ExitStack() as stack:
        yield Bench(certificates, stack)


def read(connection, size=-1):
    with connection.makefile("rb") as file:
        return file.read(size)


def test_more_than_any_buffer_passes_both_ways_and_ends_cleanly(bench):
    bench.start()
    (peer, served), data = bench.linked(), os.urandom(20 << 20)
    with ThreadPoolExecutor() as pool:
        pool.submit(peer.sendall, data)
        assert read(served, len(data)) == data
        pool.submit(lambda: (served.sendall(data), served.close()))
        assert read(peer) == data


def test_peers_that_reset_or_speak_no_tls_stop_nobody(bench):
    def reset(connection):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.close()

    reset(bench.connect())
    bench.connect().close()
    bench.connect().sendall(b"GET / HTTP/1.0\r\n\r\n")
    bench.start()
    reset(bench.after_handshake())
    peer, served = bench.linked()
    reset(peer)
    assert served.recv(9) == b""
    bench.linked()


def test_a_refusal_reaches_a_peer_that_is_still_sending(bench):
    bench.start()
    peer, served = bench.linked()
    served.shutdown(socket.SHUT_RD)
    peer.sendall(b"more")
    served.sendall(b"too large")
    assert peer.recv(99) == b"too large"


def test_a_server_that_takes_no_connection_leaves_no_peer_waiting(bench):
    bench.start()
    bench.server.close()
    peer = bench.after_handshake()
    peer.sendall(b"?")
    assert read(peer) == b""


def test_only_a_peer_that_holds_things_up_is_dropped(bench):
    bench.start(stall_timeout=1)
    patient, slow_server = bench.linked()
    silent, (_, to_one_that_never_reads) = bench.connect(), bench.linked()
    with pytest.raises(ConnectionError):
        to_one_that_never_reads.sendall(bytes(64 << 20))
    with suppress(ConnectionResetError):
        assert silent.recv(9) == b""
    slow_server.sendall(b"at last")
    assert patient.recv(9) == b"at last"


def test_a_full_proxy_drops_the_oldest_that_waits(bench):
    oldest, _, newest = (bench.connect() for _ in range(3))
    bench.start(most=4)
    assert oldest.recv(9) == b""
    bench.linked(newest)
