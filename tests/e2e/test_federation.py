"""Two real clusters in one federation, each with a node of the same name."""

import json
import sys

import pytest

from tests.e2e.conftest import taken_down_after
from tests.support.cluster import Cluster, why_not
from tests.support.waiting import until

pytestmark = pytest.mark.slurm

WHAT_HARBOR_SEES = """
import json, time
from harbor_slurm.config import Settings
from harbor_slurm.schedulers import backend
slurm, now = backend.job_source(Settings()), int(time.time())
print(json.dumps({
    "drained": {name: node.drained for name, node in slurm.nodes().items()},
    "off": [name for name, node in slurm.nodes().items() if node.powered_down],
    "running": [job.name for job in slurm.running_on("node1")],
    "attempts": [attempt.name for attempt in slurm.attempts_between(now - 600, now + 1, 30)],
    "reservations": [reservation.name for reservation in slurm.reservations()],
    "bookings": [booking.name for booking in slurm.queue_stats(now - 600, now + 7200).bookings],
}))
"""


@pytest.fixture
def federation(request, standin):
    """Gives the cluster `lab`, and the words that run a command on its sibling."""
    if reason := why_not(None):
        pytest.skip(reason)
    with taken_down_after(Cluster(None, standin, 1), request) as lab:
        shared = lab.slurm_conf.read_text() + "FederationParameters=fed_display\n"
        saving = "SuspendProgram=/bin/true\nResumeProgram=/bin/true\nSuspendTime=3600\nPrivateData=cloud\n"
        lab.slurm_conf.write_text(shared + saving + "NodeName=cloud1 State=CLOUD\n")
        apart = {"Name=lab": "Name=sibling", "/mnt/slurm": "/mnt/sibling", ".pid": "2.pid", "Port=7000": "Port=7100"}
        for ours, theirs in apart.items():
            shared = shared.replace(ours, theirs)
        conf = lab.slurm_conf.with_name("sibling.conf")
        conf.write_text(shared + "SlurmctldPort=6827\nNodeName=extra1 Port=7101 NodeAddr=127.0.1.9\n")
        sibling = ["env", f"SLURM_CONF={conf}"]
        lab.start_slurm()
        lab.start_host("node1")
        for host in ("head", "node1"):
            (lab.disk(host) / "sibling").mkdir()
        lab.daemon("head", "sibling", *sibling, "slurmctld", "-D")
        lab.wait_for_port(6827)
        lab.start_slurmd("node1")
        lab.daemon("node1", "sibling", *sibling, "slurmd", "-D", "-N", "node1")
        until(lambda: lab.succeeds("sacctmgr", "-i", "add", "federation", "both", "clusters=lab,sibling"))
        yield lab, sibling


def test_a_siblings_nodes_jobs_and_reservations_are_not_ours(federation):
    lab, sibling = federation
    for there, name, cluster in (([], "ours", "lab"), (sibling, "theirs", "sibling")):
        lab.run(*there, "sbatch", "-t5", "-M", cluster, "-J", name, "-w", "node1", "--wrap", "sleep 600")
        reserve = f"reservationname={name} nodes=node1 users=root starttime=now+3600 duration=10 flags=ignore_jobs"
        until(lambda: lab.succeeds(*there, "scontrol", "create", "reservation", *reserve.split()))  # noqa: B023

    def slurm_shows_both(*words):
        until(lambda: {"ours", "theirs"} <= set(lab.run(*words).stdout.split()), 60)

    slurm_shows_both("squeue", "-h", "-t", "running", "-w", "node1", "-o", "%j")
    slurm_shows_both("sacct", "-a", "-X", "-n", "-s", "running", "-S", "now-600", "-E", "now", "-o", "JobName")
    slurm_shows_both("sacctmgr", "-n", "show", "reservation", "end=now+7200", "format=Name")
    lab.run(*sibling, "scontrol", "update", "nodename=node1", "state=drain", "reason=theirs")
    assert json.loads(lab.run(sys.executable, "-c", WHAT_HARBOR_SEES).stdout) == {
        "drained": {"node1": False, "cloud1": False},
        "off": ["cloud1"],
        "running": ["ours"],
        "attempts": ["ours"],
        "reservations": ["ours"],
        "bookings": ["ours"],
    }
