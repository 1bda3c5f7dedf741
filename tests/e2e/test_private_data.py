"""`PrivateData` as real Slurm tells it."""

import json
from contextlib import contextmanager

import pytest

from tests.e2e.conftest import INSTALLED, only_on
from tests.support.waiting import until

pytestmark = pytest.mark.slurm
SCRAPE = """
import http.client
(connection := http.client.HTTPConnection("head", 8742)).request("GET", "/metrics")
print(connection.getresponse().status)
"""


@contextmanager
def private(site, **by_file):
    def write(texts):
        for path, text in texts.items():
            path.write_text(text)
        site.run("sacctmgr", "-i", "reconfigure")
        site.run("scontrol", "reconfigure")
        site.signal("head", "server", "TERM")  # or it would take seconds to ask again
        until(lambda: site.succeeds("sinfo"))
        site.start_server()

    before = {(path := site.slurm_conf.with_stem(name)): path.read_text() for name in by_file}
    try:
        write({path: f"{text}PrivateData={by_file[path.stem]}\n" for path, text in before.items()})
        yield
    finally:
        write(before)


@only_on(INSTALLED)
def test_harbor_hides_what_slurm_hides_and_a_job_still_gets_its_preflight(site):
    if not site.separate_users:
        pytest.skip("separate users need root")
    site.machines["node2"].gpus[0].width = 4
    site.machines["node2"].save()
    with private(site, slurm="nodes", slurmdbd="events"):
        assert "node1" not in site.run("sinfo", "-hN", user="bob", check=False).stdout
        for command, kinds in (("nodes", "nodes"), ("incidents", "events,nodes")):
            refused = site.run("harbor", command, user="bob", check=False)
            assert (refused.returncode, refused.stdout) == (1, "") and f"PrivateData={kinds}," in refused.stderr
        assert site.run("python", "-c", SCRAPE).stdout == "403\n"
        job = site.submit("-w", "node[1-2]", "--gres=gpu:1", script="harbor preflight --json").wait()
        report = json.loads((site.dir / f"work/slurm-{job.id}.out").read_text())
        assert report["checked"] == ["node1", "node2"] and "server" not in json.dumps(report["gaps"]), report
        assert ("node2", "gpu0") in [(fault["node"], fault["device"]) for fault in report["faults"]], report
