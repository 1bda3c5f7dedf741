"""No question changes the store. Only the monitor task saves diagnoses and files incidents."""

import msgspec
import pytest

from harbor_slurm.features.doctor.api import DoctorQuery
from harbor_slurm.features.drain.api import AutoDrainQuery, DrainQuery, ResumeQuery
from harbor_slurm.features.export.api import ExportRequest
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.jobs.api import JobQuery, TableQuery
from harbor_slurm.features.jobs.columns import COLUMNS
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.features.nodes.api import ExcludeQuery, HealthQuery
from harbor_slurm.features.offenders.api import OffendersQuery
from harbor_slurm.features.operations import OPERATIONS
from harbor_slurm.features.summary.api import SummaryQuery
from harbor_slurm.features.verdicts.api import MailQuery, VerdictsQuery
from harbor_slurm.features.verify.api import SnapshotQuery
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.server.assembly import create_context
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.errors import Code, Unreachable
from tests.support.operator_client import OperatorClient
from tests.support.panel import SETTINGS, browser
from tests.support.raw_store import file_in

OWNER = 1000
ACTIONS = {"bundle", "heartbeat", "claim-output", "accept", "dismiss", "drain-intent", "drain-outcome", "verify"}
ACTIONS |= {"panel-link", "summary-receipt"}
QUESTIONS = [
    JobQuery(["2", "3", "4", "5"]),
    JobQuery(["3"], baseline=["2"]),
    JobQuery(["4.batch"]),
    TableQuery(JobQuery(since=1), list(COLUMNS)),
    MailQuery("4", str(OWNER), False, last_try=True),
    VerdictsQuery((0, 0)),
    HealthQuery(),
    ExcludeQuery(),
    *(IncidentQuery(listing=listing) for listing in ("incidents", "watch", "audit")),
    IncidentQuery(1),
    AutoDrainQuery(),
    MaintenanceRequest(),
    SnapshotQuery(["n1"], asked=1),
    OffendersQuery(),
    SummaryQuery(),
    ExportRequest("4"),
    ExportRequest(incident=1),
    ExportRequest(node="n2"),
    DoctorQuery(),
]
DECISIONS = [DrainQuery("n2"), ResumeQuery("n2")]
PAGES = ["/", "/?q=n", "/node/n2", "/job/3", "/job/4", "/job/5", "/incident/1", "/metrics"]


def train(fleet, job, rate):
    attempt = fleet.start(job, ["n1"], name="train")
    for _ in range(3):
        fleet.run(300, ["n1"])
        fleet.prints(attempt, f"{rate} samples/s\n" * 12)
    fleet.end(attempt)


def contents(folder):
    """Returns the bytes of the store's file and of its log, which grows with every commit that changes a row."""
    path = file_in(folder)
    return path.read_bytes(), path.with_name(f"{path.name}-wal").read_bytes()


@pytest.fixture
def unfiled(tmp_path):
    """A fleet whose monitor task has stopped after filing one incident.

    Since then, job 3 ran slower than job 2, a GPU was lost under job 4, and a link narrowed under job 5, which runs.
    """
    fleet = SimulatedFleet(tmp_path, ["n1", "n2", "n3"], SETTINGS)
    operator = OperatorClient(fleet)
    fleet.run(1)
    operator.narrow("n3")
    fleet.context = create_context(SETTINGS, fleet.store, fleet.scheduler, fleet.context.clock, wait=0)
    train(fleet, 2, 1840)
    train(fleet, 3, 1270)
    operator.job(4, ["n2"], "FAILED", lambda: fleet.machines["n2"].xid(5, 79, "GPU has fallen off the bus."))
    fleet.start(5, ["n1"], name="other")
    fleet.machines["n1"].gpus[3].width = 4
    fleet.run(60)
    # Copying the scheduler's records is ingestion, which the server's poll does all the time.
    fleet.context.correlator.poll()
    fleet.context.correlator.fetch_history(0, 60)
    return fleet


def test_every_operation_is_either_a_question_or_an_action():
    questions = {request.operation for request in (*QUESTIONS, *DECISIONS)} | {"background"}
    assert questions | ACTIONS == OPERATIONS.keys()


def test_no_question_and_no_page_changes_a_byte_of_the_store(unfiled, tmp_path):
    fleet, client = unfiled, browser(unfiled, 0)
    before = contents(tmp_path)
    for request in QUESTIONS:
        fleet.ask(request)
        assert contents(tmp_path) == before, request
    for request in DECISIONS:  # these would rather not answer than answer without the latest fault
        with pytest.raises(Unreachable) as refusal:
            fleet.ask(request)
        assert refusal.value.code is Code.BUSY
    fleet.handle("background", 0, msgspec.json.encode(Bundle("n1", "", fleet.now, 0)))
    for path in PAGES:
        assert client.get(path).status_code == 200, path
    assert contents(tmp_path) == before

    slow, lost = fleet.ask(JobQuery(["3", "4"]), OWNER).diagnoses
    assert slow.slowdown and lost.cause.signature == "gpu-off-the-bus" and not lost.incident
    assert contents(tmp_path) == before

    fleet.context = create_context(SETTINGS, fleet.store, fleet.scheduler, fleet.context.clock)
    assert len(fleet.ask(IncidentQuery()).incidents) == 3 and contents(tmp_path) != before
