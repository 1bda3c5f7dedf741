"""The panel's sign-in links and sessions. Only their digests are kept, so a copy of the store signs nobody in."""

import hashlib
import secrets
from typing import Literal

from harbor_slurm.store.base import Database

Kind = Literal["link", "session"]
MOST = 20  # of a kind for one user; then the oldest goes


class SignIns:
    """Issues and checks tokens. A token's holder is the id of a principal."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def issue(self, kind: Kind, holder: str, now: float, seconds: float) -> str:
        """Returns a new token that is valid for that long."""
        token = secrets.token_urlsafe(24)
        newest = "select digest from sign_ins where holder = ? and kind = ? order by expires desc limit ?"
        with self._db.transaction():
            self._db.execute(
                f"delete from sign_ins where expires <= ? or (holder = ? and kind = ? and digest not in ({newest}))",
                now, holder, kind, holder, kind, MOST - 1,
            )  # fmt: skip
            sql = "insert into sign_ins (digest, kind, holder, expires) values (?, ?, ?, ?)"
            self._db.execute(sql, _digest(token), kind, holder, now + seconds)
        return token

    def holder(self, kind: Kind, token: str, now: float) -> str | None:
        """Returns whose token it is, or None if it is not valid."""
        sql = "select holder from sign_ins where digest = ? and kind = ? and expires > ?"
        row = self._db.query_one(sql, _digest(token), kind, now)
        return row[0] if row else None

    def redeem(self, link: str, now: float) -> str | None:
        """Uses a link up, and returns its holder. Of two requests with the same link, only one succeeds."""
        holder = self.holder("link", link, now)
        return holder if holder is not None and self.revoke(link) else None

    def revoke(self, token: str) -> bool:
        """Ends a token. Returns whether there was one."""
        return bool(self._db.execute("delete from sign_ins where digest = ?", _digest(token)))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
