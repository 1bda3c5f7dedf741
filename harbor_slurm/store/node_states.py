"""Each node's state as it was last judged, so that a whole fleet can be shown without judging it again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from harbor_slurm.model.health import State
from harbor_slurm.store.database import Database


class StoredStatus(NamedTuple):
    patience: float  # the seconds of silence after which it is unknown; 0: it was silent already
    state: State
    words: str
    gpus: str  # their states, in order, with spaces between

    @property
    def silence_limit(self) -> float:
        return self.patience


class NodeStates:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save(self, node: str, now: float, judged: StoredStatus, labels: str) -> None:
        self._db.change(
            """insert or replace into node_states values (?1, ?, (select heard from nodes where node = ?1),
            (select coalesce(max(id), 0) from audit), ?, ?, ?, ?, ?)""",
            node, now, *judged, labels,
        )  # fmt: skip

    def enrol(self, in_slurm: Sequence[str]) -> None:
        """Forgets a node that neither Slurm nor the store knows any longer."""
        names, listed = msgspec.json.encode(in_slurm).decode(), "select value from json_each(?)"
        with self._db.writing():
            self._db.change(f"delete from node_states where node not in ({listed} union select node from nodes)", names)
            self._db.change(f"insert or ignore into node_states (node) {listed}", names)

    def all(self) -> list[tuple[str, float | None, StoredStatus | None]]:
        """Each node, with when it was last heard from."""
        rows = self._db.at_once(
            list[Any],
            "json_array(node, nodes.heard, patience, state, words, gpus)",
            """(select node from nodes union select node from node_states)
            left join nodes using (node) left join node_states using (node)""",
        )
        return [(node, heard, StoredStatus(*rest) if rest[1] else None) for node, heard, *rest in rows]

    def unwell(self) -> list[tuple[str, str]]:
        return self._db.rows("select node, state from node_states where state != 'healthy'")

    def with_news(self, changed_only: bool, limit: int) -> list[tuple[str, bool]]:
        """Each with whether something has stirred. Those come first, then the ones that have waited longest."""
        due = "bundled > swept and stirred >= ? order by stirred desc, swept limit ?"
        return self._db.rows(f"select node, stirred > 1 from nodes where {due}", changed_only, limit)

    def count_with_news(self) -> int:
        return int(self._db.one("select count(*) from nodes where bundled > swept")[0])

    def looked_at(self, nodes: Sequence[str]) -> None:
        self._db.change_many(
            "update nodes set swept = bundled, stirred = 0 where node = ?", [(node,) for node in nodes]
        )

    def look_again(self, nodes: Sequence[str]) -> None:
        sql = "update nodes set bundled = max(bundled, swept + 0.001), stirred = max(stirred, 1) where node = ?"
        self._db.change_many(sql, [(node,) for node in nodes])

    def stirred(self) -> set[str]:
        """Since they were last judged."""
        return self._db.at_once(set[str], "node", "nodes where stirred > 1")

    def knows(self, node: str) -> bool:
        return bool(
            self._db.one("select 1 from nodes where node = ?1 union select 1 from node_states where node = ?1", node)
        )

    def labelled(self, text: str) -> set[str]:
        return {node for (node,) in self._db.rows("select node from node_states where instr(labels, ?)", text.lower())}

    def outdated(self, now: float, after: float, limit: int) -> list[str]:
        """Never judged; heard from since, if it was silent or that is long ago; or acted on since."""
        sql = """select n.node from nodes n left join node_states s using (node) where s.judged is null
            or (n.heard > coalesce(s.heard, 0) and (not s.patience or abs(?1 - s.judged) > ?2))
            or exists (select 1 from audit where node = n.node and id > s.audit) order by s.judged limit ?3"""
        return [node for (node,) in self._db.rows(sql, now, after, limit)]

    sync_with_scheduler = enrol
    pending = with_news
    count_pending = count_with_news
    mark_evaluated = looked_at
    mark_pending = look_again
    changed = stirred
