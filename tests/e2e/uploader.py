"""Runs on a lab node: sends the lab's server one upload, spoiled in the way that the argument names."""

import http.client
import json
import sys
import zlib

from harbor_slurm import config
from harbor_slurm.auth import signing
from harbor_slurm.auth.munge import libmunge
from harbor_slurm.model import bundle

how, path = sys.argv[1], "/v1/bundle"
server_uid = config.uid_of(config.load(), "server_user")
good = bundle.encode(bundle.Bundle("intruder", "boot", 1.8e9, 1))
body = {
    "truncated": good[:-9],
    "oversized": bytes(bundle.MAX_BYTES + 1),
    "bomb": bundle.HEADER + zlib.compress(bytes(100 << 20) if how == "bomb" else b""),
    "later-format": b"HARBOR3\n",
    "replayed": b"spoiled, so that the first sending stores nothing",
}.get(how, good)
signed_path = "/v1/heartbeat" if how == "for-another-path" else path
credential = libmunge.encode(signing.payload("POST", signed_path, body), server_uid + (how == "for-another-uid"))
if how == "forged":
    credential = credential[:40] + credential[40:60][::-1] + credential[60:]
body = {"altered": body + b" ", "cut-in-transit": body[:20]}.get(how, body)
headers = {} if how == "unsigned" else {signing.HEADER: credential}
if how == "huge":
    headers["Content-Length"] = str(10**10)

for _ in range(2 if how == "replayed" else 1):
    connection = http.client.HTTPConnection("head", 8742, timeout=20)
    connection.request("POST", path, body, headers)
    response = connection.getresponse()
    answer = {"status": response.status, "body": response.read().decode()}
print(json.dumps(answer))
