"""MUNGE credentials, through libmunge."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from harbor_slurm.util.errors import Refused, Unreachable

_OPTION_SOCKET = 8
_OPTION_UID_RESTRICTION = 9
_DAEMON_TROUBLE = frozenset({5, 6, 7})  # no memory, socket, timeout: not the credential's fault


@cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libmunge.so.2")
    except OSError:
        raise Unreachable("libmunge.so.2 is not installed; Harbor signs its requests with MUNGE") from None
    library.munge_ctx_create.restype = ctypes.c_void_p
    library.munge_strerror.restype = ctypes.c_char_p
    return library


@contextmanager
def _context(socket: str | None) -> Iterator[tuple[ctypes.c_void_p, ctypes.c_void_p]]:
    """A MUNGE context, and a pointer for the buffer that the library allocates."""
    context, buffer = ctypes.c_void_p(_library().munge_ctx_create()), ctypes.c_void_p()
    try:
        if socket:
            _library().munge_ctx_set(context, _OPTION_SOCKET, socket.encode())
        yield context, buffer
    finally:
        _library().free(buffer)
        _library().munge_ctx_destroy(context)


def encode(payload: bytes, for_uid: int, socket: str | None = None) -> str:
    with _context(socket) as (context, buffer):
        _library().munge_ctx_set(context, _OPTION_UID_RESTRICTION, ctypes.c_uint(for_uid))
        if code := _library().munge_encode(ctypes.byref(buffer), context, payload, len(payload)):
            raise Unreachable(f"munged cannot sign the request: {_library().munge_strerror(code).decode()}")
        return ctypes.string_at(buffer).decode().strip()


def decode(credential: str, socket: str | None = None) -> tuple[bytes, int]:
    """The payload and the sender's uid. A replayed credential still yields both, so the code decides."""
    size, uid = ctypes.c_int(), ctypes.c_uint()
    with _context(socket) as (context, buffer):
        code = _library().munge_decode(
            credential.encode(), context, ctypes.byref(buffer), ctypes.byref(size), ctypes.byref(uid), None
        )
        reason = _library().munge_strerror(code).decode()
        if code in _DAEMON_TROUBLE:
            raise Unreachable(f"the server's munged does not answer: {reason}")
        if code:
            hints = {
                15: "; are the clocks in step?",
                16: "; are the clocks in step?",
                18: "; check server_user",
            }
            raise Refused(f"MUNGE refused the credential: {reason}{hints.get(code, '')}")
        return ctypes.string_at(buffer, size.value) if buffer else b"", uid.value
