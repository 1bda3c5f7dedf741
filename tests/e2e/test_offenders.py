import json
import time

import pytest

from tests.e2e.conftest import NEWER, only_on
from tests.support.cluster import USERS
from tests.support.waiting import until

pytestmark = pytest.mark.slurm

SLURM_COMPLETED, SLURM_FAILED = 3, 5
# A store whose first poll began after the jobs had ended.
FRESH_STORE = """
import sys, time
from harbor_slurm.store.backend import store_in
facts = store_in(sys.argv[1]).facts
facts.polled_since.set(int(time.time()))
facts.polled_until.set(int(time.time()))
"""
FORGET_HISTORY = """
import time
from harbor_slurm.store.backend import store_in
store_in("/mnt/state").facts.history_since.set(int(time.time()) - 86_400)
"""
ASK = """
import msgspec, sys
from harbor_slurm.config import Settings
from harbor_slurm.features.offenders.render import for_json
from harbor_slurm.schedulers.backend import job_source
from harbor_slurm.server.assembly import create_context
from harbor_slurm.store.backend import store_in
store = store_in(sys.argv[1])
context = create_context(Settings(), store, job_source(Settings()))
report = for_json(context.handle("offenders", context.auth.principal("0"), b"{}"), False)
stored = [[attempt.state, attempt.nodes, len(attempt.steps)] for attempt in store.attempts.with_job_id(sys.argv[2])]
print(msgspec.json.encode([report, stored]).decode())
"""


@only_on(NEWER)
def test_history_from_before_the_first_poll_is_fetched_without_steps(site):
    job = site.submit("-w", site.nodes[0], script="exit 1").wait()
    until(lambda: "FAILED" in site.run("sacct", "-X", "-j", job.id, "-o", "state").stdout)
    time.sleep(1)
    site.run("python", "-c", FRESH_STORE, "/mnt/state/fresh")
    report, stored = json.loads(site.run("python", "-c", ASK, "/mnt/state/fresh", job.id).stdout)
    assert stored == [["FAILED", [site.nodes[0]], 0]]
    assert report["jobs"] >= 1 and report["gaps"] == []

    report = json.loads(site.run("harbor", "offenders", "--json", "-S", "now-3days", user="bob").stdout)
    assert report["gaps"] == [] and report["schema"] == 1
    ((fetched_since,),) = site.store("select value from facts where key = 'history_since'")
    assert float(fetched_since) <= time.time() - 3 * 86_400


def backdate(site, model, jobs):
    """Copies a real job's row in slurmdbd's database, since weeks of history cannot be waited for."""
    sql = [f"create temporary table copy select * from lab_job_table where id_job = {model.id};"]
    for number, (uid, node, start, end, failed) in enumerate(jobs, 9_000_000):
        sql += [
            f"update copy set job_db_inx = {number}, id_job = {number}, id_user = {uid}, nodelist = '{node}',",
            f"time_submit = {start}, time_eligible = {start}, time_start = {start}, time_end = {end},",
            f"state = {SLURM_FAILED if failed else SLURM_COMPLETED}, exit_code = {256 * failed};",
            "insert into lab_job_table select * from copy;",
        ]
    site.run("mariadb", "--no-defaults", "--socket=/run/db.sock", "slurm_acct_db", input="\n".join(sql))


@only_on(NEWER)
def test_an_ordinary_user_is_told_of_a_node_that_failed_jobs_before_harbor_came(site):
    model = site.submit("-J", "secret-project").wait()
    until(lambda: "COMPLETED" in site.run("sacct", "-X", "-j", model.id, "-o", "state").stdout)
    bad, began, jobs = site.nodes[1], int(time.time()) - 25 * 86_400, []
    for shift in range(60):
        uid, start = list(USERS.values())[shift % 3], began + shift * 6 * 3600
        for node in site.nodes:
            failed = node == bad and shift >= 48
            jobs.append((uid, node, start, start + (20 if failed else 3600), failed))
    backdate(site, model, jobs)
    site.run("python", "-c", FORGET_HISTORY)  # another test may have had those days fetched

    ask = ("harbor", "offenders", "-S", "now-26days", "-E", "now-9days")
    text, as_json = (site.run(*ask, *flags, user="bob").stdout for flags in ((), ("--json",)))
    report = json.loads(as_json)
    assert (report["jobs"], report["gaps"]) == (180, [])
    assert [(suspect["nodes"], suspect["failed"], suspect["users"]) for suspect in report["suspects"]] == [
        ([bad], 12, 3)
    ]
    assert f"SUSPECT  {bad}" in text
    assert not any(word in text + as_json for word in ("secret", "alice", str(USERS["alice"]), "9000"))
