"""The reports answer while nothing can write to the store."""

import msgspec

from harbor_slurm.features.doctor.api import DoctorQuery
from harbor_slurm.features.export.api import ExportRequest
from harbor_slurm.features.offenders.api import OffendersQuery
from harbor_slurm.features.summary.api import SummaryQuery
from harbor_slurm.server.assembly import create_context
from tests.support.panel import a_bad_day, browser
from tests.support.raw_store import write_lock


def test_the_panel_the_metrics_and_the_reports_write_nothing(tmp_path):
    fleet = a_bad_day(tmp_path)
    job = fleet.start(7004, ["n3"])
    fleet.machines["n3"].xid(5, 79, "GPU has fallen off the bus.")
    fleet.run(60)
    fleet.end(job, "FAILED", 1)
    # Copying the scheduler's records is ingestion, so it comes first. Job 7004 is left undiagnosed and unfiled.
    fleet.context.correlator.poll()
    fleet.context.correlator.fetch_history(0, 60)
    settings, clock = fleet.context.settings, fleet.context.clock
    context = fleet.context = create_context(settings, fleet.store, fleet.scheduler, clock, wait=0)
    client, root = browser(fleet, 0), context.auth.principal("0")
    requests = [SummaryQuery(), SummaryQuery(for_mail=True), OffendersQuery(), DoctorQuery()]
    requests += [ExportRequest("7004"), ExportRequest(incident=1), ExportRequest(node="n3")]
    with write_lock(tmp_path):
        for path in ("/", "/?q=n", "/node/n3", "/job/7001", "/job/7004", "/incident/1", "/metrics"):
            assert client.get(path).status_code == 200, path
        replies = [context.handle(request.operation, root, msgspec.json.encode(request)) for request in requests]
    assert "7004" in [job.id for job in replies[0].summary.jobs.costly]
    assert len(fleet.store.incidents.live()) == 2
