"""The audit log: who did what, when, and on what evidence. The store refuses to change or delete a line."""

import msgspec

from harbor_slurm.model.diagnosis import Finding, iso
from harbor_slurm.model.incident import Action, Entry, Verification
from harbor_slurm.store.database import Database, field

_entries, _verifications = msgspec.json.Decoder(Entry), msgspec.json.Decoder(Verification)


class Audit:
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
        row = (at, action, incident, node, msgspec.json.encode(entry))
        self._db.change("insert into audit values (null, ?, ?, ?, ?, ?)", *row)

    def of_incident(self, incident: int) -> list[Entry]:
        return self._select("incident = ?", incident)

    def of_node(self, node: str, since: float, until: float) -> list[Entry]:
        return self._select("node = ? and at between ? and ?", node, since, until)

    def between(self, since: float, until: float) -> list[Entry]:
        return self._select("at between ? and ?", since, until)

    def after(self, entry: int) -> list[Entry]:
        return self._select("id > ?", entry)

    def latest(self, before: float = float("inf")) -> int:
        row = self._db.one("select id from audit where +at < ? order by id desc limit 1", before)
        return int(row[0]) if row else 0

    def drained_nodes(self) -> set[str]:
        last = """select node, action, max(id) from audit
            where action in ('drained', 'resumed', 'resumed-unverified') group by node"""
        return self._db.at_once(set[str], "node", f"({last}) where action = 'drained' and node is not null")

    def last_time(self, node: str, *actions: Action) -> float:
        sql = f"select max(at) from audit where node = ? and action in ({','.join('?' * len(actions))})"
        return float(self._db.one(sql, node, *actions)[0] or 0)

    def _select(self, where: str, *values: object) -> list[Entry]:
        rows = self._db.rows(f"select id, entry from audit where {where} order by id", *values)
        return [msgspec.structs.replace(_entries.decode(entry), id=key) for key, entry in rows]

    def add_verification(self, at: float, verification: Verification) -> None:
        row = (verification.node, at, msgspec.json.encode(verification))
        self._db.change("insert into verifications values (null, ?, ?, ?)", *row)

    def verifications(self, node: str, since: float, until: float) -> list[Verification]:
        sql = "select record from verifications where node = ? and at between ? and ? order by id"
        return [_verifications.decode(record) for (record,) in self._db.rows(sql, node, since, until)]

    def burn_ins_of_others(self, node: str) -> list[Verification]:
        """Each other node's latest that passed."""
        sql = f"""select record from verifications where id in (select max(id) from verifications
            where node != ? and {field("record", "outcome")} = 'passed'
            and json_array_length(cast(record as text), '$.burn_in') group by node) order by id desc limit 200"""
        return [_verifications.decode(record) for (record,) in self._db.rows(sql, node)]
