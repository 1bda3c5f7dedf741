import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.cluster import DEBIAN_13, why_not
from tests.support.site import Site
from tests.support.waiting import until

SITE_SCRIPT = """#!/bin/bash
# The site's own hook: notes that it ran, and fails on request.
echo "${0##*/} $SLURMD_NODENAME $SLURM_JOB_ID" >>LAB/work/site.log
[[ ! -e LAB/work/fail-${0##*/} ]]
"""

# Shorter than in production, so that tests wait less. Any shorter would cost more processor time than it saves, and the
# longer pause lets the server take a job's bundles together. test_manual.py runs with the production timers.
SHORT_TIMERS = {
    "HARBOR_RECORDER_INTERVALS": "heartbeat=8 fast_heartbeat=1.5 follow=5 retry=2 rest=8",
    "HARBOR_SERVER_INTERVALS": "pause=2 poll=6 min_poll=1.5 settle=3 gather=2",
}


def _cluster(name, root, only_gpus=()):
    """Each has one worker to itself. Its tests mostly wait, so several run side by side."""
    return pytest.param((root, only_gpus), id=name, marks=pytest.mark.xdist_group(name))


# The first pair runs the tests that every release must pass. Only its node2 has more than GPUs.
RELEASES = [
    _cluster("installed-slurm", None, only_gpus=("node1", "node3")),
    _cluster("slurm-24.11", DEBIAN_13, only_gpus=("node1", "node3")),
]
INSTALLED, NEWER = _cluster("second-installed-slurm", None), _cluster("second-slurm-24.11", DEBIAN_13)


def only_on(cluster):
    """For slow tests of what does not depend on Slurm's release."""
    return pytest.mark.parametrize("running_site", [cluster], indirect=True, scope="package")


# Both releases, on the pair of clusters that would otherwise be done long before the first.
on_the_second_pair = pytest.mark.parametrize("running_site", [INSTALLED, NEWER], indirect=True, scope="package")


@contextmanager
def taken_down_after(site, request):
    try:
        yield site
    finally:
        site.stop()
    if request.session.testsfailed:
        print(f"the cluster's logs are in {site.dir}")
    else:
        shutil.rmtree(site.dir)


@pytest.fixture(scope="package", params=RELEASES)
def running_site(request, standin, wheel):
    """It ends with its worker's last test here, since even an idle cluster takes a tenth of a core."""
    root, only_gpus = request.param
    if reason := why_not(root):
        pytest.skip(reason)
    with taken_down_after(Site(root, standin, wheel, only_gpus=only_gpus), request) as site:
        site.environment |= SHORT_TIMERS
        for name in ("site-prolog", "site-epilog", "nhc"):
            (site.dir / name).write_text(SITE_SCRIPT.replace("LAB", str(site.dir)))
            (site.dir / name).chmod(0o755)
        site.open(
            f"Prolog={site.dir}/site-prolog",
            f"Epilog={site.dir}/site-epilog",
            f"HealthCheckProgram={site.dir}/nhc",
            "HealthCheckInterval=120",
        )
        yield site


@pytest.fixture
def site(running_site):
    """The cluster, which is put back in order after each test."""
    site, config = running_site, running_site.config.read_text()
    yield site
    site.config.write_text(config)
    site.run("scancel", "-p", "gpu", check=False)
    for node in site.nodes:
        site.machines[node].repair()
        if not site.is_running(node, "recorder"):
            site.start_recorder(node)
    if not site.is_running("head", "server"):
        site.start_server()
    site.resume()
    site.dismiss_incidents()


@pytest.fixture
def sound(site):
    """Clears the faults that other tests left on record or on their way. That is slow, so few tests ask for it."""

    def cleared():
        if any(any(site.disk(node).glob("state/node/spool/*.fault")) for node in site.nodes):
            return False
        nodes = json.loads(site.run("harbor", "nodes", "--json").stdout)
        faulty = [node["node"] for node in nodes if node["state"] == "faulty"]
        for node in faulty:  # a new recorder reads the GPUs that the last one was leaving alone
            site.signal(node, "recorder", "TERM")
            site.start_recorder(node)
        with ThreadPoolExecutor() as pool:  # each waits for its node's next heartbeat
            list(pool.map(lambda node: site.run("harbor", "verify", node, check=False), faulty))
        return not site.dismiss_incidents() and not faulty

    until(cleared, 150, 0.5)
