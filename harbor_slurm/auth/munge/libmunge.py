"""Makes and opens MUNGE credentials by calling libmunge."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from harbor_slurm.util.errors import Code, Refused, Unreachable

_OPTION_SOCKET = 8
_OPTION_UID_RESTRICTION = 9
_DAEMON_TROUBLE = frozenset({5, 6, 7})  # no memory, socket, timeout: not the credential's fault
_CLOCKS = Code.CLOCK_SKEW, "; are the clocks in step?"
_REFUSALS = {15: _CLOCKS, 16: _CLOCKS, 18: (Code.WRONG_SERVER_USER, "; check server_user")}  # by libmunge's error


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL("libmunge.so.2")
    library.munge_ctx_create.restype = ctypes.c_void_p
    library.munge_strerror.restype = ctypes.c_char_p
    return library


@contextmanager
def _context(socket: str | None, code: Code) -> Iterator[tuple[ctypes.c_void_p, ctypes.c_void_p]]:
    """Yields a MUNGE context, and a pointer for the buffer that the library allocates. `code` is for no library."""
    try:
        _library()
    except OSError:
        raise Unreachable("libmunge.so.2 is not installed; Harbor signs its requests with MUNGE", code=code) from None
    context, buffer = ctypes.c_void_p(_library().munge_ctx_create()), ctypes.c_void_p()
    try:
        if socket:
            _library().munge_ctx_set(context, _OPTION_SOCKET, socket.encode())
        yield context, buffer
    finally:
        _library().free(buffer)
        _library().munge_ctx_destroy(context)


def encode(payload: bytes, for_uid: int, socket: str | None = None) -> str:
    """Returns a credential in this process's name, which only `for_uid` can open."""
    with _context(socket, Code.CANNOT_SIGN) as (context, buffer):
        _library().munge_ctx_set(context, _OPTION_UID_RESTRICTION, ctypes.c_uint(for_uid))
        if code := _library().munge_encode(ctypes.byref(buffer), context, payload, len(payload)):
            reason = _library().munge_strerror(code).decode()
            raise Unreachable(f"munged cannot sign the request: {reason}", code=Code.CANNOT_SIGN)
        return ctypes.string_at(buffer).decode().strip()


def decode(credential: str, socket: str | None = None) -> tuple[bytes, int]:
    """Returns the payload and the sender's uid. libmunge gives both for a replay too, so only its code is trusted."""
    size, uid = ctypes.c_int(), ctypes.c_uint()
    with _context(socket, Code.CANNOT_VERIFY) as (context, buffer):
        code = _library().munge_decode(
            credential.encode(), context, ctypes.byref(buffer), ctypes.byref(size), ctypes.byref(uid), None
        )
        reason = _library().munge_strerror(code).decode()
        if code in _DAEMON_TROUBLE:
            raise Unreachable(f"the server's munged does not answer: {reason}", code=Code.CANNOT_VERIFY)
        if code:
            refusal, hint = _REFUSALS.get(code, (Code.BAD_CREDENTIAL, ""))
            raise Refused(f"MUNGE refused the credential: {reason}{hint}", code=refusal)
        return ctypes.string_at(buffer, size.value) if buffer else b"", uid.value
