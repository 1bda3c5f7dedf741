"""Who may read and send what, with real MUNGE."""

import json
from pathlib import Path

import pytest

from tests.e2e.conftest import on_the_second_pair
from tests.support.waiting import until

pytestmark = [pytest.mark.slurm, on_the_second_pair]
UPLOADER = Path(__file__).with_name("uploader.py").read_text()


@pytest.fixture
def site_with_users(site):
    if not site.separate_users:
        pytest.skip("separate users need root")
    return site


def test_a_report_is_for_its_owner_and_the_admins(site_with_users):
    site = site_with_users
    job = site.submit("-J", "secret-model", script="srun true").wait()
    job.expect("COMPLETED clean cleared")
    for words in ([job.id], [job.id, "--json"], [f"{job.id}.0"], ["-j", job.id, "-P"]):
        refused = site.run("harbor-job", *words, user="bob", check=False)
        assert (refused.returncode, refused.stdout) == (1, "") and "another user's" in refused.stderr
    table = ("harbor-job", "-S", "now-1hour")  # it starts at midnight otherwise, which may have passed since
    for words in (["-a"], ["-u", "alice"], ["-a", "--json"]):
        assert "secret-model" not in site.run(*table, *words, user="bob").stdout
    for admin in ("olga", None):
        until(lambda user=admin: "secret-model" in site.run(*table, "-u", "alice", user=user).stdout)


def upload(site, how, user=None):
    return json.loads(site.run("python", "-c", UPLOADER, how, on="node1", user=user).stdout)


@pytest.mark.parametrize(
    ("how", "status", "reason"),
    [
        ("unsigned", 403, "no MUNGE credential"),
        ("forged", 403, "MUNGE refused"),
        ("for-another-uid", 403, "Unauthorized credential"),
        ("altered", 403, "altered or cut short"),
        ("for-another-path", 403, "another request"),
        ("replayed", 403, "Replayed credential"),
        ("oversized", 413, "larger than 4 MiB"),
        ("huge", 413, "exceeds"),
        ("cut-in-transit", 403, "cut short"),
        ("truncated", 400, "truncated"),
        ("bomb", 400, "expands to more than"),
        ("later-format", 503, "upgrade the server"),
    ],
)
def test_a_bad_upload_is_refused_with_its_reason(site, how, status, reason):
    answer = upload(site, how)
    assert answer["status"] == status and reason in answer["body"]
    assert site.store("select count(*) from bundles where node = 'intruder'") == [[0]]
    assert site.store("pragma integrity_check") == [["ok"]]


def test_evidence_comes_only_from_the_node_user(site_with_users):
    answer = upload(site_with_users, "well-formed", user="bob")
    assert answer["status"] == 403 and "node_user" in answer["body"]
