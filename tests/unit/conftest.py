"""Keeps the unit tests quick and portable: one that starts a process or uses the network fails."""

import sys

import pytest

_FORBIDDEN = {"subprocess.Popen", "os.fork", "os.posix_spawn", "os.system", "socket.bind", "socket.connect"}
_attempts: list[list[str]] = []  # holds one list while a unit test runs


def _note(event, arguments):
    if _attempts and event in _FORBIDDEN:
        _attempts[0].append(f"{event} {str(arguments[:2])[:100]}")


sys.addaudithook(_note)


@pytest.fixture(autouse=True)
def no_process_or_network():
    _attempts.append([])
    yield
    assert not _attempts.pop(), "this test belongs in tests/integration"
