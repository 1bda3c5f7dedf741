"""The attempts that ended in a period, a page at a time."""

import msgspec

from harbor_slurm.evidence.attempt import Attempt
from harbor_slurm.store.attempts import OPEN, Stored
from harbor_slurm.store.store import Store

PAGE = 1000
_decoder = msgspec.json.Decoder(Attempt)


def page(store: Store, after: tuple[int, int], until: int) -> tuple[list[Stored], tuple[int, int] | None]:
    """Of those that ran, in the order of their ends. Start with `(since, 0)`; the last page has no next place."""
    sql = """select finish, key, revision, judged_by, record, diagnosis from attempts
        where (finish, key) > (?, ?) and finish <= ? and start order by finish, key limit ?"""
    rows = store.db.rows(sql, *after, min(until, OPEN - 1), PAGE)
    found = [Stored(key, revision, by, _decoder.decode(record), data) for _, key, revision, by, record, data in rows]
    return found, (rows[-1][0], rows[-1][1]) if len(rows) == PAGE else None
