"""Each node's state as it was last evaluated, and which nodes are due to be evaluated again."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from harbor_slurm.model.health import State
from harbor_slurm.store.base import Database

EVALUATE_EVERY = 300  # seconds, where the only new evidence can wait
_SECOND_LOOK, _CHANGED = 1, 2  # values of `urgency`, which is 0 for a quiet node


class StoredStatus(NamedTuple):
    """What is needed to show a node among the whole fleet, without evaluating it again."""

    silence_limit: float  # the seconds of silence after which its state is unknown; 0 if it was silent already
    state: State
    words: str
    gpus: str  # their states, in order, with spaces between


class NodeStates:
    """Keeps each node's status. A node is pending while its `evidence_until` is later than its `evaluated_until`."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def save(self, node: str, now: float, status: StoredStatus, labels: str) -> None:
        """Saves a node's status. `labels` is lower-case text in which `labelled` searches."""
        self._db.execute(
            """insert into node_states (node, evaluated, heard, audit, silence_limit, state, words, gpus, labels)
            values (?, ?, (select heard from nodes where node = ?), (select coalesce(max(id), 0) from audit),
                ?, ?, ?, ?, ?)
            on conflict (node) do update set evaluated = excluded.evaluated, heard = excluded.heard,
                audit = excluded.audit, silence_limit = excluded.silence_limit, state = excluded.state,
                words = excluded.words, gpus = excluded.gpus, labels = excluded.labels""",
            node, now, node, *status, labels,
        )  # fmt: skip

    def sync_with_scheduler(self, nodes: Sequence[str]) -> None:
        """Adds the scheduler's nodes, and forgets any other node from which the store has no evidence."""
        with self._db.transaction():
            known = set(self._db.query_bulk(str, "select node from node_states"))
            self._db.execute_many(
                "delete from node_states where node = ? and node not in (select node from nodes)",
                [(node,) for node in known.difference(nodes)],
            )
            self._db.execute_many(
                "insert into node_states (node) values (?)", [(node,) for node in sorted({*nodes} - known)]
            )

    def all(self) -> list[tuple[str, float | None, StoredStatus | None]]:
        """Returns each node's name, when it was last heard from, and its status if it has one."""
        sql = """select node, nodes.heard, silence_limit, state, words, gpus
            from (select node from nodes union select node from node_states) as known
            left join nodes using (node) left join node_states using (node) order by node"""
        rows = self._db.query_bulk(tuple[str, float | None, Any, Any, Any, Any], sql)
        return [(row[0], row[1], StoredStatus._make(row[2:]) if row[3] else None) for row in rows]

    def knows(self, node: str) -> bool:
        sql = "select 1 from nodes where node = ? union select 1 from node_states where node = ?"
        return bool(self._db.query_one(sql, node, node))

    def unwell(self) -> list[tuple[str, str]]:
        """Returns the name and the state of each node that was not found healthy."""
        return self._db.query("select node, state from node_states where state != 'healthy'")

    def labelled(self, text: str) -> set[str]:
        """Returns the nodes whose labels contain the text."""
        sql = "select node from node_states where replace(labels, ?, '') != labels"  # `like` would take % and _ up
        return set(self._db.query_bulk(str, sql, text.lower()))

    def outdated(self, now: float, after: float, limit: int) -> list[str]:
        """Returns the nodes whose status should be renewed, the oldest first.

        Those are the ones that have none, that were acted on since, or that were heard from since. The last counts
        only if the node was silent, or its status is more than `after` seconds old.
        """
        sql = """select nodes.node from nodes left join node_states as saved using (node) where evaluated is null
            or (nodes.heard > coalesce(saved.heard, 0) and (silence_limit = 0 or abs(? - evaluated) > ?))
            or exists (select 1 from audit where node = nodes.node and id > saved.audit)
            order by coalesce(evaluated, 0) limit ?"""
        return [node for (node,) in self._db.query(sql, now, after, limit)]

    def mark_heard(self, node: str, now: float) -> None:
        self._db.execute(
            """insert into nodes (node, heard, clock_offset) values (?, ?, 0)
            on conflict (node) do update set heard = excluded.heard""",
            node, now,
        )  # fmt: skip

    def note_evidence(self, node: str, until: float, changed: bool, can_wait: bool) -> None:
        """Makes the node pending. Evidence that can wait does so only if the last evaluation is some minutes old."""
        self._db.execute(
            f"""update nodes set urgency = case when ? then {_CHANGED} else urgency end,
            evidence_until = case when ? > evaluated_until + 0.001 then ? else evaluated_until + 0.001 end
            where node = ? and (? or abs(evaluated_until - ?) > {EVALUATE_EVERY})""",
            changed, until, until, node, not can_wait, until,
        )  # fmt: skip

    def mark_pending(self, nodes: Sequence[str]) -> None:
        """Asks for a second look at these nodes, even if no more evidence comes."""
        self._db.execute_many(
            f"""update nodes set urgency = case when urgency = 0 then {_SECOND_LOOK} else urgency end,
            evidence_until = case when evidence_until > evaluated_until + 0.001 then evidence_until
                else evaluated_until + 0.001 end
            where node = ?""",
            [(node,) for node in nodes],
        )

    def mark_evaluated(self, nodes: Sequence[str]) -> None:
        sql = "update nodes set evaluated_until = evidence_until, urgency = 0 where node = ?"
        self._db.execute_many(sql, [(node,) for node in nodes])

    def pending(self, changed_only: bool, limit: int) -> list[tuple[str, bool]]:
        """Returns pending nodes, each with whether it has changed. Those come first, then the longest waiting.

        `changed_only` leaves out the quiet nodes, but not those that are due a second look.
        """
        sql = f"""select node, urgency = {_CHANGED} from nodes where evidence_until > evaluated_until and urgency >= ?
            order by urgency desc, evaluated_until limit ?"""
        return self._db.query(sql, _SECOND_LOOK if changed_only else 0, limit)

    def count_pending(self) -> int:
        return int(self._db.query_one("select count(*) from nodes where evidence_until > evaluated_until")[0])

    def changed(self) -> set[str]:
        """Returns the nodes that have changed since they were last evaluated."""
        return set(self._db.query_bulk(str, f"select node from nodes where urgency = {_CHANGED}"))
