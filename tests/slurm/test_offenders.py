import json
import time

import pytest

from tests.lab.waiting import until
from tests.slurm.conftest import NEWER, only_on

pytestmark = pytest.mark.slurm

# A store whose first poll began after the jobs had ended.
FRESH_STORE = """
import sys, time
from harbor_slurm.store.store import Store, path_in
db = Store(path_in(sys.argv[1])).db
db.set_fact("polled_since", int(time.time()))
db.set_fact("polled_until", int(time.time()))
"""
ASK = """
import json, sys
from harbor_slurm.config import Settings
from harbor_slurm.server.service import Service
from harbor_slurm.slurm.interface import connect
from harbor_slurm.store.store import Store, path_in
store = Store(path_in(sys.argv[1]))
told = json.loads(Service(Settings(), store, connect("auto")).handle("offenders", 0, b'{"json":true}')["text"])
stored = store.attempts.with_raw_id(int(sys.argv[2]))
print(json.dumps([told, [[one.state, one.nodes, len(one.steps)] for one in stored]]))
"""


@only_on(NEWER)
def test_history_from_before_the_first_poll_is_fetched_without_steps(site):
    job = site.submit("-w", site.nodes[0], script="exit 1").wait()
    until(lambda: "FAILED" in site.run("sacct", "-X", "-j", job.id, "-o", "state").stdout)
    time.sleep(1)
    site.run("python", "-c", FRESH_STORE, "/mnt/state/fresh")
    told, stored = json.loads(site.run("python", "-c", ASK, "/mnt/state/fresh", job.id).stdout)
    assert stored == [["FAILED", [site.nodes[0]], 0]]
    assert told["jobs"] >= 1 and told["gaps"] == []

    told = json.loads(site.run("harbor", "offenders", "--json", "-S", "now-3days", user="bob").stdout)
    assert told["gaps"] == [] and told["schema"] == 1
    ((fetched_since,),) = site.store("select value from facts where key = 'history_since'")
    assert float(fetched_since) <= time.time() - 3 * 86_400
