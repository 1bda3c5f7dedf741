"""The panel of an installed Harbor, with real Slurm and MUNGE."""

import pytest

from tests.e2e.conftest import INSTALLED, only_on
from tests.support.waiting import until

pytestmark = pytest.mark.slurm
VISIT = """
import sys, urllib.error, urllib.request as web
browser = web.build_opener(web.ProxyHandler({}), web.HTTPCookieProcessor())
try:
    print(browser.open(browser.open(sys.argv[1]).url + sys.argv[2]).read().decode())
except urllib.error.HTTPError as refusal:
    print(refusal.code, refusal.read().decode())
"""


def visit(site, user, path):
    link = site.run("harbor", "panel", user=user).stdout.strip()
    return site.run("python", "-c", VISIT, link, path, user=user).stdout


@only_on(INSTALLED)
def test_a_link_is_for_whoever_asked_for_it(site):
    if not site.separate_users:
        pytest.skip("separate users need root")
    job = site.submit("-J", "<script>secret", script="exit 3").wait()
    for user in ("alice", "olga"):
        until(lambda user=user: "&lt;script&gt;secret" in visit(site, user, f"job/{job.id}"), 60, 1)
    refused = visit(site, "bob", f"job/{job.id}")
    assert refused.startswith("403") and "secret" not in refused
    fleet = visit(site, "bob", "")
    assert all(f'href="/node/{node}"' in fleet for node in site.nodes) and "secret" not in fleet
