"""The store as a whole."""

import os
from contextlib import AbstractContextManager

from harbor_slurm.store.attempts import Attempts
from harbor_slurm.store.audit import Audit
from harbor_slurm.store.baselines import Baselines
from harbor_slurm.store.bundles import Bundles
from harbor_slurm.store.database import Database
from harbor_slurm.store.evidence import NodeEvidence
from harbor_slurm.store.facts import Facts
from harbor_slurm.store.health import Health
from harbor_slurm.store.heartbeats import Heartbeats
from harbor_slurm.store.incidents import Incidents
from harbor_slurm.store.intake import Intake
from harbor_slurm.store.intents import Intents
from harbor_slurm.store.layout import Layout
from harbor_slurm.store.maintenance import Windows
from harbor_slurm.store.marker import Marker
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.store.outbox import Outbox
from harbor_slurm.store.powered_down import PoweredDown
from harbor_slurm.store.recent_jobs import RecentJobs
from harbor_slurm.store.retention import Retention
from harbor_slurm.store.room import Room
from harbor_slurm.store.runs import Runs
from harbor_slurm.store.scrape import Scrape
from harbor_slurm.store.sign_ins import SignIns
from harbor_slurm.store.trends import Trends


def path_in(state_dir: str) -> str:
    return os.path.join(state_dir, "store", "harbor.db")


class Store:
    def __init__(self, path: str | None, marker: Marker | None = None) -> None:
        db = self.db = Database(path, marker)
        self.room = Room(db)
        self.attempts, self.runs = Attempts(db), Runs(db)
        self.baselines, self.trends, self.layout = Baselines(db), Trends(db), Layout(db)
        self.incidents, self.audit, self.maintenance = Incidents(db), Audit(db), Windows(db)
        self.intents = Intents(db)
        self.bundles, self.heartbeats = Bundles(db), Heartbeats(db)
        self.evidence = NodeEvidence(db, self.bundles, self.heartbeats)
        self.intake = Intake(
            db, self.bundles, self.heartbeats, self.attempts, self.runs, self.baselines, self.trends, self.layout,
            self.room,
        )  # fmt: skip
        self.retention = Retention(db, self.bundles, self.attempts, self.incidents)
        self.facts, self.health, self.node_states = Facts(db), Health(db), NodeStates(db)
        self.outbox, self.powered_down, self.sign_ins = Outbox(db), PoweredDown(db), SignIns(db)
        self.recent_jobs, self.scrape = RecentJobs(db), Scrape(db)

    def transaction(self) -> AbstractContextManager[None]:
        return self.db.writing()
