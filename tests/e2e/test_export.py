"""An evidence pack through the real server, with real MUNGE."""

import json

import pytest

from tests.e2e.conftest import INSTALLED, only_on
from tests.support.site import outline

pytestmark = pytest.mark.slurm


@only_on(INSTALLED)
def test_its_owner_exports_a_job_and_nobody_else_does(site):
    if not site.separate_users:
        pytest.skip("separate users need root")
    job = site.submit("-w", "node1", "-J", "secret-model", script="python -c 'open(\"/secret/shard\")'").wait()
    job.expect("FAILED asserted cleared exception node1")
    path = site.dir / f"work/{job.id}.zip"
    refused = site.run("harbor", "export", job.id, "-o", path, user="bob", check=False)
    assert refused.returncode == 1 and "another user's" in refused.stderr and not path.exists()
    for flags in ([], ["--redact"]):
        site.run("harbor", "export", job.id, "-o", path, *flags, user="alice")
        replayed = site.run("harbor", "explain", "--json", path, user="alice").stdout
        assert outline(json.loads(replayed)) == "FAILED asserted cleared exception node1"
        assert [word in replayed for word in ("secret-model", "/secret/shard", "alice")] == [not flags] * 3
