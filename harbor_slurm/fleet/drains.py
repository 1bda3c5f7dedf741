"""The server's side of a drain: the evidence for it, the cap, and the record. It never writes to Slurm."""

import time
from dataclasses import dataclass, field

from harbor_slurm.diagnosis.result import Diagnosis, Finding
from harbor_slurm.errors import BadInput, Refused
from harbor_slurm.fleet.judge import Judge
from harbor_slurm.fleet.node_case import LATELY
from harbor_slurm.store.store import Store
from harbor_slurm.transport.requests import DrainIntent, DrainOutcome

CAP_SHARE, CAP_AT_LEAST = 0.1, 2
INTENT_LASTS = 120
MAX_JOBS_EXAMINED = 500


@dataclass
class Grounds:
    """One reason to drain a node."""

    finding: Finding
    current: bool  # the node's latest evidence shows it
    jobs: list[str] = field(default_factory=list)


def grounds_for(store: Store, judge: Judge, node: str) -> tuple[Diagnosis, list[Grounds]]:
    now = judge.node(node)
    grounds = {(one.signature, one.part): Grounds(one, True) for one in _drains(now, node)}
    recent = store.attempts.on_node(node, time.time() - LATELY)[-MAX_JOBS_EXAMINED:]
    for diagnosis in reversed(judge.attempts(recent)):
        for finding in _drains(diagnosis, node):
            known = grounds.setdefault((finding.signature, finding.part), Grounds(finding, False))
            if finding.on_path and diagnosis.job:
                known.jobs.insert(0, diagnosis.job.id)
    return now, list(grounds.values())


def _drains(diagnosis: Diagnosis, node: str) -> list[Finding]:
    return [one for one in (diagnosis.cause, *diagnosis.also) if one and one.drain and one.node == node]


def register(store: Store, intent: DrainIntent, uid: int) -> int:
    now, cap = time.time(), max(CAP_AT_LEAST, int(intent.fleet_size * CAP_SHARE))
    with store.db.writing():
        # Another operator may be between their own intent and their scontrol.
        under_way = store.db.rows("select node from drains where outcome is null and at > ?", now - INTENT_LASTS)
        out = {*intent.already_drained, *(node for (node,) in under_way)}
        if intent.node not in out and len(out) >= cap and not intent.force:
            raise Refused(
                f"Harbor has already drained {len(out)} of {intent.fleet_size} nodes, and the cap is {cap}. "
                "So many faults often have one cause; pass --force to go on"
            )
        sql = "insert into drains (node, uid, at, reason, forced) values (?, ?, ?, ?, ?)"
        return store.db.change(sql, intent.node, uid, now, intent.reason, intent.force).lastrowid or 0


def conclude(store: Store, outcome: DrainOutcome, uid: int) -> None:
    sql = "update drains set outcome = ? where id = ? and uid = ? and outcome is null"
    if not store.db.change(sql, outcome.error or "drained", outcome.intent, uid).rowcount:
        raise BadInput(f"you have no drain {outcome.intent} under way")
