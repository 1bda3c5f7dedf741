"""The audit log: who did what, when, and on what evidence. The database refuses to change or delete an entry."""

import math

import msgspec

from harbor_slurm.model.diagnosis import Finding, iso
from harbor_slurm.model.incident import Action, Entry, Verification
from harbor_slurm.store.base import Database, placeholders

_entries, _verifications = msgspec.json.Decoder(Entry), msgspec.json.Decoder(Verification)


class Audit:
    """Keeps the audit log, and the full record of each verification. Lists are oldest first."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(
        self,
        at: float,
        who: str,
        action: Action,
        words: str,
        incident: int | None = None,
        node: str | None = None,
        evidence: list[Finding] | None = None,
        changes: list[str] | None = None,
    ) -> None:
        entry = Entry(at=iso(at), who=who, action=action, incident=incident, node=node, words=words)
        entry.evidence, entry.changes = evidence or [], changes or []
        sql = "insert into audit (at, action, incident, node, layer, entry) values (?, ?, ?, ?, ?, ?)"
        layer = evidence[0].layer if evidence else None
        self._db.execute(sql, at, action, incident, node, layer, msgspec.json.encode(entry))

    def of_incident(self, incident: int) -> list[Entry]:
        return self._select("incident = ?", incident)

    def of_node(self, node: str, since: float, until: float) -> list[Entry]:
        return self._select("node = ? and at between ? and ?", node, since, until)

    def between(self, since: float, until: float) -> list[Entry]:
        return self._select("at between ? and ?", since, until)

    def after(self, entry: int) -> list[Entry]:
        """Returns the entries that follow the one with this id."""
        return self._select("id > ?", entry)

    def latest(self, before: float = math.inf) -> int:
        """Returns the id of the newest entry from before that time, or 0 if there is none."""
        # Adding 0 keeps the index on `at` out of it. Reading back from the newest entry is quicker.
        row = self._db.query_one("select id from audit where at + 0 < ? order by id desc limit 1", before)
        return int(row[0]) if row else 0

    def drained_nodes(self) -> set[str]:
        """Returns the nodes that Harbor has drained and not resumed since."""
        sql = """select node from audit where action = 'drained' and node is not null and id in (
            select max(id) from audit where action in ('drained', 'resumed', 'resumed-unverified') group by node)"""
        return set(self._db.query_bulk(str, sql))

    def last_time(self, node: str, *actions: Action) -> float:
        """Returns when any of these actions was last taken on the node, or 0 if never."""
        sql = f"select max(at) from audit where node = ? and action in ({placeholders(actions)})"
        return float(self._db.query_one(sql, node, *actions)[0] or 0)

    def _select(self, where: str, *values: object) -> list[Entry]:
        rows = self._db.query(f"select id, entry from audit where {where} order by id", *values)
        return [msgspec.structs.replace(_entries.decode(entry), id=key) for key, entry in rows]

    def add_verification(self, at: float, verification: Verification) -> None:
        sql = "insert into verifications (node, at, passed_burn_in, record) values (?, ?, ?, ?)"
        passed_burn_in = verification.outcome == "passed" and bool(verification.burn_in)
        self._db.execute(sql, verification.node, at, passed_burn_in, msgspec.json.encode(verification))

    def verifications(self, node: str, since: float, until: float) -> list[Verification]:
        sql = "select record from verifications where node = ? and at between ? and ? order by id"
        return [_verifications.decode(record) for (record,) in self._db.query(sql, node, since, until)]

    def burn_ins_of_others(self, node: str) -> list[Verification]:
        """Returns each other node's latest verification with a burn-in that passed, the newest first."""
        sql = """select record from verifications where id in (
            select max(id) from verifications where node != ? and passed_burn_in group by node)
            order by id desc limit 200"""
        return [_verifications.decode(record) for (record,) in self._db.query(sql, node)]
