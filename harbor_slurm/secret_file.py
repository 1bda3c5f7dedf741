"""Secrets live in files of their own, since anyone can read harbor.yaml."""

import os

from harbor_slurm.errors import BadInput


def read(path: str, what: str) -> bytes:
    """Call it for each use, so that a rotated secret needs no restart."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            lines = (file.read(1 << 16) or b"").removeprefix(b"\xef\xbb\xbf").strip().splitlines()
    except PermissionError:
        fix = f"Open its folder to that user, and run: chown {os.geteuid()} {path}"
        raise BadInput(f"{what} in {path} cannot be read by uid {os.geteuid()}. {fix}") from None
    except OSError as error:
        raise BadInput(f"{what} in {path} cannot be read: {error.strerror}") from None
    if len(lines) != 1:
        raise BadInput(f"{what} in {path} should be one line")
    return lines[0]
