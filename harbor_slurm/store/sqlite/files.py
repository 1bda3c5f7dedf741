"""The files of one SQLite database, and how to connect to them."""

import os
import sqlite3
from urllib.parse import quote

WAL = "-wal"
SUFFIXES = (WAL, "-shm", "-journal", "")  # the log is first, so that it is never left beside another database
PAGE_BYTES = 4096
BUSY_TIMEOUT = 20  # seconds for which a connection waits for another's lock


def connect(path: str, mode: str = "rw") -> sqlite3.Connection:
    """Connects to a database that exists. Unlike `sqlite3.connect`, it never creates the file."""
    address = f"file:{quote(path, errors='surrogateescape')}?mode={mode}"
    return sqlite3.connect(address, BUSY_TIMEOUT, uri=True)


def connect_read_only(path: str) -> sqlite3.Connection:
    """Connects without changing anything, and without creating a log where there is none."""
    return connect(path, "ro" if os.path.exists(path + WAL) else "ro&immutable=1")
