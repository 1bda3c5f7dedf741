"""Alerts that are still to be sent: the notes that are being gathered, and the messages that are made of them."""

from collections.abc import Sequence
from typing import NamedTuple

from harbor_slurm.store.base import Database
from harbor_slurm.store.facts import FactGroup

_NOTE = "note"  # in place of a channel
_COLUMNS = "id, team, channel, made, tries, due, error, sent, message"


class Row(NamedTuple):
    """One message. It is waiting while it has a `due` time. After that it has a `sent` time, or was given up."""

    id: int
    team: str
    channel: str
    made: float
    tries: int
    due: float | None
    error: str | None
    sent: float | None
    message: bytes


class Outbox:
    """Keeps notes and messages. A team and a channel together name a destination."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add_notes(self, now: float, notes: Sequence[bytes]) -> None:
        sql = "insert into outbox (team, channel, made, message) values ('', ?, ?, ?)"
        self._db.execute_many(sql, [(_NOTE, now, note) for note in notes])

    def notes(self) -> list[tuple[int, float, bytes]]:
        """Returns each note's id, time and content, oldest first."""
        return self._db.query("select id, made, message from outbox where channel = ? order by id", _NOTE)

    def remove(self, keys: Sequence[int]) -> None:
        self._db.execute_many("delete from outbox where id = ?", [(key,) for key in keys])

    def add(
        self, team: str, channel: str, now: float, message: bytes, tries: int = 0, error: str | None = None
    ) -> None:
        """Queues a message, which is due at once."""
        sql = "insert into outbox (team, channel, made, tries, due, error, message) values (?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(sql, team, channel, now, tries, now, error, message)

    def latest(self, team: str, channel: str) -> Row | None:
        sql = f"select {_COLUMNS} from outbox where team = ? and channel = ? order by id desc limit 1"
        row = self._db.query_one(sql, team, channel)
        return Row(*row) if row else None

    def with_waiting(self, due_by: float = float("inf")) -> list[tuple[str, str]]:
        """Returns the destinations that have a message which is due by that time."""
        return self._db.query("select distinct team, channel from outbox where due <= ?", due_by)

    def waiting_for(self, team: str, channel: str) -> list[bytes]:
        sql = "select message from outbox where team = ? and channel = ? and due is not null"
        return [message for (message,) in self._db.query(sql, team, channel)]

    def note_addresses(self, destination: str, addresses: set[str], now: float) -> set[str]:
        """Saves the digests of a destination's addresses, and returns those that it had before."""
        return FactGroup(self._db, f"alerts_address {destination}").replace(addresses, now)

    def has_notes(self) -> bool:
        return bool(self._db.query_one("select 1 from outbox where channel = ?", _NOTE))

    def claim(self, team: str, channel: str, now: float, lease: float) -> Row | None:
        """Returns the next message that is due, and holds it for `lease` seconds.

        If its sender dies, it is due again.
        """
        with self._db.transaction():
            sql = f"select {_COLUMNS} from outbox where team = ? and channel = ? and due <= ? order by due, id limit 1"
            if row := self._db.query_one(sql, team, channel, now):
                self._db.execute("update outbox set due = ? where id = ?", now + lease, row[0])
        return Row(*row) if row else None

    def conclude(self, row: Row, due: float | None, sent: float | None, error: str | None) -> None:
        """Records one try at sending a message."""
        sql = "update outbox set tries = tries + 1, due = ?, sent = ?, error = ? where id = ? and made = ?"
        self._db.execute(sql, due, sent, error, row.id, row.made)

    def failing(self) -> list[tuple[str, str, int, int, str]]:
        """Returns the destinations whose messages fail. A later success clears those that were given up.

        Each row has the team, the channel, how many messages wait, how many were given up, and the latest error.
        """
        sql = """select team, channel, waiting, given_up, (select error from outbox where id = last_id) from (
            select team, channel, count(due) as waiting, max(id) as last_id,
                count(case when due is null and sent is null then 1 end) as given_up
            from outbox as failed where error is not null and (due is not null or not exists (select 1 from outbox
                where team = failed.team and channel = failed.channel and id > failed.id and sent is not null))
            group by team, channel) as failures order by team, channel"""
        return self._db.query(sql)

    def forget(self, team: str, channel: str) -> None:
        """Drops all of a destination's messages."""
        self._db.execute("delete from outbox where team = ? and channel = ?", team, channel)

    def prune(self, before: float) -> None:
        """Drops the old messages that have been sent or given up."""
        self._db.execute("delete from outbox where due is null and channel != ? and made < ?", _NOTE, before)
