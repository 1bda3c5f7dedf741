"""What a node does when the server is busy or refuses."""

import json
import random
import select
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from harbor_slurm.agent import intervals, spool, uplink, uploader
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.auth.munge import libmunge
from harbor_slurm.config import Settings

BUSY = 503, b'{"error": "busy", "status": 3}'
PROXYS_BUSY = 503, b"<html>Service Unavailable</html>"
DAMAGED = 400, b'{"error": "damaged", "status": 2}'


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.asked.append(body)
        if not (reply := self.server.objection(body)):
            self.server.stored.append(body)
            reply = 200, json.dumps({"result": {"ended": [7], "novel": 1}}).encode()
        self.send_response_only(reply[0])
        self.end_headers()
        self.wfile.write(reply[1])


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A stand-in that answers as the test says. The campaign in tests/faults has the real one."""
    monkeypatch.setattr(libmunge, "encode", lambda *_: "unsigned")
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.asked, server.stored, server.objection = [], [], lambda body: None
        server.settings = Settings(server=f"http://127.0.0.1:{server.server_port}", state_dir=str(tmp_path))
        NodeDir(str(tmp_path)).prepare()
        server.spool = spool.Spool.of(server.settings)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    for module in (intervals, uploader):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(intervals, "random", random.Random(1))
    return clock


def send_once(sender, heartbeat=None):
    sender.start(heartbeat)
    while sender.fileno() is not None:
        select.select([sender.fileno()], [], [])
        response = sender.receive()
    return response


@pytest.mark.parametrize("refusal", [BUSY, PROXYS_BUSY])
def test_a_busy_server_is_tried_ever_less_often_and_nothing_is_lost(server, clock, refusal):
    sender, bundles, waits = uploader.Uploader(server.settings, ""), [b"%d" % n for n in range(20)], []
    for data in bundles:
        sender.put(data, spool.JOB)
    server.objection = lambda body: refusal
    for _ in range(5):
        send_once(sender)
        began = clock.now
        while not sender.ready():
            clock.now += 0.01
        waits.append(clock.now - began)
    assert all(full / 2 <= wait <= full + 0.01 for wait, full in zip(waits, (4, 8, 16, 20, 20), strict=True))
    assert len(server.asked) <= 2 * 5 and sender.has_unsent
    server.objection = lambda body: None
    send_once(sender)
    assert server.stored == bundles and server.spool.waiting() == [] and sender.ready()


def test_a_bundle_that_the_server_cannot_take_yet_holds_back_no_other(server):
    for data in (b"newer", b"newer too", b"a", b"b"):
        server.spool.put(data, spool.JOB)
    server.objection = lambda body: body.startswith(b"newer") and BUSY
    receipt = uplink.send(server.settings, "", b"beat")
    assert sorted(server.stored) == [b"a", b"b", b"beat"] and len(server.spool.waiting()) == 2
    assert (receipt.error, receipt.response.ended) == ("busy", ["7"])


@pytest.mark.parametrize("refusal", [BUSY, DAMAGED])
def test_a_refused_heartbeat_holds_back_no_bundle(server, refusal):
    server.spool.put(b"a", spool.JOB)
    server.objection = lambda body: body == b"beat" and refusal
    assert "heartbeat" in uplink.send(server.settings, "", b"beat").error and server.stored == [b"a"]


def test_with_no_disk_routine_bundles_go_first_and_a_refused_one_blocks_nothing(server, tmp_path):
    shutil.rmtree(tmp_path / "node/spool")
    sender = uploader.Uploader(server.settings, "")
    sender.put(b"bad", spool.JOB)
    sender.put(b"fault", spool.FAULT)
    for number in range(uploader.MAX_UNSPOOLED):
        sender.put(b"%d" % number, spool.ROUTINE)
    server.objection = lambda body: body == b"bad" and DAMAGED
    send_once(sender)
    send_once(sender)
    assert server.stored == [b"fault", *(b"%d" % number for number in range(2, uploader.MAX_UNSPOOLED))]


def test_what_waited_in_memory_goes_to_the_disk_once_there_is_room(server, tmp_path):
    shutil.rmtree(tmp_path / "node/spool")
    sender = uploader.Uploader(server.settings, "")
    sender.put(b"a", spool.JOB)
    NodeDir(str(tmp_path)).prepare()
    server.objection = lambda body: BUSY
    send_once(sender)
    assert len(server.spool.waiting()) == 1


def test_a_one_shot_with_no_disk_tries_again(server):
    server.objection = lambda body: len(server.asked) in (2, 3) and BUSY
    assert uplink.send_patiently(server.settings, "", [b"a", b"b"], 60, 0.005) is None and server.stored == [b"a", b"b"]
