"""The store as a whole: one repository for each kind of record, all on one database."""

from contextlib import AbstractContextManager

from harbor_slurm.store.attempts import Attempts
from harbor_slurm.store.audit import Audit
from harbor_slurm.store.base import Database
from harbor_slurm.store.baselines import Baselines
from harbor_slurm.store.bundles import Bundles
from harbor_slurm.store.evidence import NodeEvidence
from harbor_slurm.store.facts import Facts
from harbor_slurm.store.heartbeats import Heartbeats
from harbor_slurm.store.incidents import Incidents
from harbor_slurm.store.intake import Intake
from harbor_slurm.store.intents import Intents
from harbor_slurm.store.layout import Layout
from harbor_slurm.store.maintenance import MaintenanceWindows
from harbor_slurm.store.marker import Marker
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.store.outbox import Outbox
from harbor_slurm.store.powered_down import PoweredDown
from harbor_slurm.store.recent_jobs import RecentJobs
from harbor_slurm.store.restores import IncidentNumbers, Restores
from harbor_slurm.store.retention import Retention
from harbor_slurm.store.runs import Runs
from harbor_slurm.store.scrape import Scrape
from harbor_slurm.store.sign_ins import SignIns
from harbor_slurm.store.trends import Trends


class Store:
    """All that the server keeps. The functions of `store.backend` open one."""

    def __init__(self, db: Database, marker: Marker | None = None) -> None:
        self.db = db  # only for this package, its tests and its benchmarks
        self.health, self.space = db.health, db.space
        self.facts, self.restores = Facts(db), Restores(db)

        self.attempts, self.runs = Attempts(db), Runs(db)
        self.recent_jobs = RecentJobs(self.attempts)

        self.bundles, self.heartbeats = Bundles(db), Heartbeats(db)
        self.evidence = NodeEvidence(db, self.bundles, self.heartbeats)
        self.baselines, self.trends, self.layout = Baselines(db), Trends(db), Layout(db)
        self.node_states, self.powered_down = NodeStates(db), PoweredDown(db)

        self.incident_numbers = IncidentNumbers(db, marker)
        self.incidents, self.audit = Incidents(db, self.incident_numbers), Audit(db)
        self.intents, self.maintenance = Intents(db), MaintenanceWindows(db, self.heartbeats)
        self.outbox, self.sign_ins, self.scrape = Outbox(db), SignIns(db), Scrape(db)

        self.intake = Intake(
            db, self.bundles, self.heartbeats, self.evidence, self.node_states, self.attempts, self.runs,
            self.baselines, self.trends, self.layout,
        )  # fmt: skip
        self.retention = Retention(db, self.facts, self.bundles, self.attempts)

    def transaction(self) -> AbstractContextManager[None]:
        """Makes the block atomic. No other thread or process writes until it ends, and transactions nest."""
        return self.db.transaction()
