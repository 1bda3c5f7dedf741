"""Defines what a request's credential covers."""

import hashlib

HEADER = "X-Harbor-Credential"


def payload(method: str, target: str, body: bytes) -> bytes:
    """Returns the bytes that are signed for a request. `target` is the path with its query."""
    return f"harbor1\n{method}\n{target}\n{hashlib.sha256(body).hexdigest()}".encode()
