"""The interface that a database must offer to hold the store.

The repositories use only SQL that both SQLite and PostgreSQL accept, with `?` for each value. They rely on text being
compared byte by byte. A flag is a boolean in SQL, but may be read back as 0 or 1.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

from harbor_slurm.store.errors import Broken
from harbor_slurm.util.errors import HarborError

T = TypeVar("T")
MAX_VALUES = 900  # in one statement; SQLite before 3.32 takes 999


class Health(Protocol):
    """Tells whether the stored data is still whole."""

    failure: Broken | None  # once it is set, nothing more is read, written or acknowledged

    def check(self) -> None:
        """Raises Broken if the store is known to be lost or damaged. It is cheap enough for every request."""

    def look_for_damage(self, seconds: float) -> None:
        """Reads as much of the store as it can in that time, and sets `failure` if it finds damage."""

    def rescue(self) -> None:
        """Saves what can still be read of a lost store, and names the copy in `failure`."""


class Space(Protocol):
    """Accounts for the room that the store takes."""

    @property
    def batch_size(self) -> int:
        """The most rows to delete in one transaction, so that no upload waits long for it."""

    def used_bytes(self) -> int:
        """Returns the size of the data. It falls as soon as rows are deleted."""

    def allocated_bytes(self) -> int:
        """Returns the size of the data, together with the freed space that has not been given back."""

    def limit_bytes(self) -> float:
        """Returns the most that `used_bytes` may reach without crowding other programs off the disk."""

    def require(self, urgently: bool = False) -> None:
        """Raises NoRoom if the disk is too full for more evidence. Urgent evidence is accepted for longer."""

    def reclaim(self) -> None:
        """Gives freed space back to the disk."""


class Database(Protocol):
    """An open database with the current schema, which any thread may use.

    A method raises Unreachable if the database cannot be read or written, and Broken if only a restore will help.
    """

    @property
    def health(self) -> Health:
        """Whether the stored data is still whole."""

    @property
    def space(self) -> Space:
        """The room that the store takes."""

    def query(self, sql: str, *values: Any) -> list[Any]:
        """Returns all rows, as tuples."""

    def query_one(self, sql: str, *values: Any) -> Any:
        """Returns the first row as a tuple, or None if there is none."""

    def query_bulk(self, row_type: type[T], sql: str, *values: Any) -> list[T]:
        """Returns many small rows quickly, even beside a busy thread.

        `row_type` is a tuple type, a NamedTuple, or a plain type for a single column. No column may hold bytes, and a
        float is exact only to 15 digits.
        """

    def execute(self, sql: str, *values: Any) -> int:
        """Runs a statement that writes, and returns how many rows it changed. Outside a transaction it commits."""

    def execute_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """Runs a statement once for each row of values. Either all take effect, or none."""

    def insert(self, sql: str, *values: Any) -> int:
        """Inserts one row, and returns the number that the database gave it in the table's first column."""

    def transaction(self) -> AbstractContextManager[None]:
        """Makes the block atomic and durable. No other thread or process writes until it ends.

        Transactions nest. An exception undoes only the blocks that it leaves.
        """


class Backend(Protocol):
    """The database that the settings name, whether or not anything has it open."""

    @property
    def location(self) -> str:
        """Where the database is, in words for a person."""

    def open(self) -> Database:
        """Opens the database, and migrates it to the current schema.

        It creates one only if there has never been any. It raises Broken if the store is lost or damaged, and
        BadInput if it is from a later release or cannot be migrated.
        """

    def unsafe_location(self) -> HarborError | None:
        """Returns the reason why the store should not be kept where the settings put it, if there is one."""

    def inspect(self, seconds: float) -> HarborError | None:
        """Looks for loss or damage for about that long. It changes nothing, so a server may be running."""

    def back_up(self, target: str) -> None:
        """Writes the whole store, as of one moment, to a new file. A server may be running."""

    def restore(self, backup: str | None) -> str | None:
        """Replaces the store with a backup, or with an empty store. Returns where the old store was put, if any.

        It raises Refused while the store is in use.
        """

    def block_restores(self) -> None:
        """Makes every restore fail for as long as this process lives, even if it has no store open."""


def in_chunks(items: Sequence[T], values_each: int = 1) -> Iterator[Sequence[T]]:
    """Splits a list into pieces that each fit in one statement."""
    size = MAX_VALUES // values_each
    return (items[start : start + size] for start in range(0, len(items), size))


def placeholders(values: Sequence[object]) -> str:
    """Returns the inside of an `in (...)` list for these values."""
    return ", ".join("?" * len(values))
