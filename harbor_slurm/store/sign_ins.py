"""The panel's sign-in links and sessions. Only their digests are kept, so a copy of the store signs nobody in."""

import hashlib
import secrets
from typing import Literal

from harbor_slurm.store.database import Database

Kind = Literal["link", "standing link", "session"]  # a standing link, the demo's, is not spent by use
MOST = 20  # of a kind for one user; then the oldest goes


class SignIns:
    def __init__(self, db: Database) -> None:
        self._db = db

    def issue(self, kind: Kind, holder: str, now: float, seconds: float) -> str:
        token = secrets.token_urlsafe(24)
        theirs = "select digest from sign_ins where uid = ? and kind = ? order by expires desc limit -1 offset ?"
        with self._db.writing():
            self._db.change(
                f"delete from sign_ins where expires <= ? or digest in ({theirs})", now, holder, kind, MOST - 1
            )
            self._db.change("insert into sign_ins values (?, ?, ?, ?)", _digest(token), kind, holder, now + seconds)
        return token

    def holder(self, kind: Kind, token: str, now: float) -> str | None:
        sql = "select uid from sign_ins where digest = ? and kind = ? and expires > ?"
        row = self._db.one(sql, _digest(token), kind, now)
        return str(row[0]) if row else None

    def redeem(self, link: str, now: float) -> str | None:
        holder = self.holder("link", link, now)
        return holder if holder is not None and self.revoke(link) else self.holder("standing link", link, now)

    def revoke(self, token: str) -> bool:
        return bool(self._db.change("delete from sign_ins where digest = ?", _digest(token)).rowcount)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
