"""The store as a whole, and its retention."""

import os

from harbor_slurm.store.attempts import Attempts
from harbor_slurm.store.audit import Audit
from harbor_slurm.store.baselines import Baselines
from harbor_slurm.store.database import Database
from harbor_slurm.store.evidence import DAY, NodeEvidence
from harbor_slurm.store.incidents import Incidents
from harbor_slurm.store.layout import Layout
from harbor_slurm.store.maintenance import Windows
from harbor_slurm.store.runs import Runs
from harbor_slurm.store.trends import Trends

BATCH = 2000  # rows deleted in one transaction, so that uploads are not kept waiting


def path_in(state_dir: str) -> str:
    return os.path.join(state_dir, "store", "harbor.db")


class Store:
    def __init__(self, path: str | None) -> None:
        self.db = Database(path)
        self.attempts = Attempts(self.db)
        self.baselines = Baselines(self.db)
        self.trends = Trends(self.db)
        self.layout = Layout(self.db)
        self.runs = Runs(self.db)
        self.incidents, self.audit, self.maintenance = Incidents(self.db), Audit(self.db), Windows(self.db)
        self.evidence = NodeEvidence(self.db, self.attempts, self.baselines, self.trends, self.layout, self.runs)

    def prune(self, now: float, evidence_days: float, job_days: float) -> None:
        """Evidence goes first. An attempt keeps the diagnosis that it had by then."""
        db, horizon = self.db, now - evidence_days * DAY
        db.set_fact("evidence_since", max(horizon, db.fact("evidence_since") or 0))
        # A job that began before the horizon and is still running needs its first readings.
        running = "select 1 from attempt_nodes a where a.node = t.node and a.finish >= ?1 and a.start <= t.{} + 600"
        for table, time in (("bundles", "last"), ("marks", "time"), ("outputs", "time"), ("progress", "last")):
            old = f"select rowid from {table} t where {time} < ?1 and not exists ({running.format(time)}) limit ?2"
            while db.change(f"delete from {table} where rowid in ({old})", horizon, BATCH).rowcount:
                pass
        while keys := db.rows("select key from attempts where finish < ? limit ?", now - job_days * DAY, BATCH):
            self.attempts.remove([key for (key,) in keys])
        for table in ("runs", "watched"):
            db.change(f"delete from {table} where finish < ?", now - job_days * DAY)
        db.change("delete from baselines where seen < ?", now - job_days * DAY)
        db.change("delete from nodes where heard < ?", now - job_days * DAY)
        for table in ("trends", "depends", "versions"):
            db.change(f"delete from {table} where node not in (select node from nodes where heard >= ?)", horizon)
        with db.writing():
            db.rows("pragma incremental_vacuum")
