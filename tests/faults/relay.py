"""Runs on the lab's head, between the nodes and the real server: `relay.py FOLDER`.

It keeps each upload that the server acknowledges in FOLDER/acknowledged, and misbehaves as FOLDER/mischief says.
"""

import hashlib
import http.client
import json
import random
import socket
import sys
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harbor_slurm import config
from harbor_slurm.auth import signing
from harbor_slurm.auth.munge import libmunge
from harbor_slurm.model.bundle import HEADER
from harbor_slurm.util.errors import HarborError

FOLDER = Path(sys.argv[1])
SERVER, SERVER_UID = ("head", 8743), config.uid_of(config.load(), "server_user")
FIRST_RELEASE = {"node", "boot", "made", "monotonic", "recording_since", "parts", "links", "tables", "events"}
FIRST_RELEASE |= {"gaps", "marks", "jobs", "outputs"}
BUSY = 503, b'{"error": "the server is busy", "status": 3}'
held = []


def mischief():
    return (FOLDER / "mischief").read_text()


def forward(path, body, credential=None):
    credential = credential or libmunge.encode(signing.payload("POST", path, body), SERVER_UID)
    connection = http.client.HTTPConnection(*SERVER, timeout=60)
    try:
        connection.request("POST", path, body, {signing.HEADER: credential})
        response = connection.getresponse()
        status, reply = response.status, response.read()
    finally:
        connection.close()
    if status == 200 and path in ("/v1/bundle", "/v1/heartbeat"):
        name = f"{hashlib.sha256(body).hexdigest()}.{path.rpartition('/')[2]}"
        draft = FOLDER / f"draft{threading.get_ident()}"
        draft.write_bytes(body)
        draft.rename(FOLDER / "acknowledged" / name)
    return status, reply


def rewritten(body, change):
    fields = json.loads(zlib.decompress(body.removeprefix(HEADER)))
    return HEADER + zlib.compress(json.dumps(change(fields)).encode())


def from_ahead(fields):
    for key in ("parts", "tables", "events", "gaps", "marks"):
        for record in fields.get(key, ()):
            record["novel"] = [1]
    if "parts" in fields:
        fields["parts"].append({"id": "novel/0", "kind": "novel"})
        reading = {"part": "novel/0", "source": "novel", "names": ["novel.level"], "rows": [[fields["made"], [7]]]}
        fields.setdefault("tables", []).append(reading)
        fields.setdefault("events", []).append({"part": "novel/0", "name": "novel.event", "time": fields["made"]})
    return fields | {"novel": {"field": 1}}


def from_behind(fields):
    return {key: value for key, value in fields.items() if key in FIRST_RELEASE}


def answer(path, body, credential, how):
    """None: the connection is dropped."""
    if how == "busy" and path in ("/v1/bundle", "/v1/heartbeat", "/v1/claim-output"):
        return BUSY
    if path == "/v1/claim-output" and how == "behind":
        return forward(path, json.dumps({key: json.loads(body)[key] for key in ("node", "job")}).encode())
    if path not in ("/v1/bundle", "/v1/heartbeat"):
        return forward(path, body, credential)
    if how == "late" and path == "/v1/bundle":
        held.append(body)
        return 200, b'{"result": {"new": true}}'
    if how == "unanswered":
        forward(path, body, credential)
        return None
    if how == "corrupt":
        at = random.Random(body).randrange(len(body))
        return forward(path, body[:at] + bytes([body[at] ^ 1]) + body[at + 1 :], credential)
    if how == "later-format":
        return forward(path, b"HARBOR3\n" + body.removeprefix(HEADER))
    if how in ("ahead", "behind"):
        with suppress(zlib.error):
            return forward(path, rewritten(body, from_ahead if how == "ahead" else from_behind))
    return forward(path, body, credential)


class Relay(BaseHTTPRequestHandler):
    def do_POST(self):
        with suppress(OSError, http.client.HTTPException, HarborError):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if reply := answer(self.path, body, self.headers[signing.HEADER], mischief()):
                self.send_response_only(reply[0])
                self.end_headers()
                self.wfile.write(reply[1])


def deliver_the_late():
    """Last first, and each twice."""
    while True:
        with suppress(OSError, http.client.HTTPException, HarborError):
            for body in held[::-1] if mischief() != "late" else ():
                if all(forward("/v1/bundle", body)[0] in (200, 400) for _ in range(2)):
                    held.remove(body)
        (FOLDER / "holding").touch() if held else (FOLDER / "holding").unlink(missing_ok=True)
        time.sleep(0.2)


def pass_on_wake_ups():
    wake_ups = socket.socket(type=socket.SOCK_DGRAM)
    wake_ups.bind(("head", 8742))
    while True:
        wake_ups.sendto(wake_ups.recv(16), SERVER)


for task in (deliver_the_late, pass_on_wake_ups):
    threading.Thread(target=task, daemon=True).start()
ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer(("head", 8742), Relay).serve_forever()
