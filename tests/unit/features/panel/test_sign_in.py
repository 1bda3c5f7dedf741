"""Signing in to the panel: by a link, through the site's proxy, and in the demo."""

import pwd
import time

import msgspec
import pytest

from harbor_slurm import config
from harbor_slurm.simulator import demo_panel
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.store.sign_ins import MOST
from harbor_slurm.util.errors import Unreachable
from tests.support.panel import ANA, BO, SETTINGS, browser, link, words
from tests.support.raw_store import rows

SECRET = "a secret of enough letters"


@pytest.fixture
def fleet(tmp_path):
    return SimulatedFleet(tmp_path, [], SETTINGS)


def test_a_link_works_once_and_a_session_until_it_ends(fleet):
    client, path = browser(fleet), link(fleet, ANA)
    assert "Set-Cookie" not in client.head(path).headers
    assert {"HttpOnly", "SameSite=Lax"} <= set(client.get(path).headers["Set-Cookie"].split("; "))
    assert "has been used" in words(browser(fleet).get(path), 401)
    session = client.get_cookie("harbor_session").value
    assert client.get("/").status_code == 200 and session not in str(rows(fleet.store, "sign_ins"))
    assert browser(fleet).get(f"/sign-in/{session}").status_code == 401
    assert client.post("/v1/jobs", data=b"{}").status_code == 403  # a session is no credential
    client.post("/sign-out")
    client.set_cookie("harbor_session", session)
    assert client.get("/").status_code == 401


def test_a_sign_out_that_cannot_be_stored_says_so(fleet, monkeypatch):
    def full(*_):
        raise Unreachable("the store cannot be written: the disk is full")

    client = browser(fleet, ANA)
    monkeypatch.setattr(fleet.store.sign_ins, "revoke", full)
    assert "the disk is full" in words(client.post("/sign-out"), 503)


def test_links_expire_and_do_not_pile_up(fleet):
    sign_ins, token = fleet.store.sign_ins, link(fleet, ANA).rpartition("/")[2]
    assert sign_ins.redeem(token, time.time() + 301) is None
    others = [link(fleet, BO).rpartition("/")[2] for _ in range(MOST + 5)]
    assert sum(bool(sign_ins.redeem(other, time.time())) for other in others) == MOST
    assert sign_ins.redeem(token, time.time()) == str(ANA)


@pytest.fixture
def proxied(tmp_path):
    (tmp_path / "secret").write_text(SECRET + "\r\n")
    (tmp_path / "secret").chmod(0o600)
    proxy = {"addresses": ["192.0.2.0/28"], "secret_file": str(tmp_path / "secret")}
    settings = {"server": "http://head", "panel": {"url": "https://portal.example.org/harbor/", "proxy": proxy}}
    fleet = SimulatedFleet(tmp_path, [], msgspec.convert(settings, config.Settings))
    fleet.scheduler.user = str(pwd.getpwnam("bin").pw_uid)
    client = browser(fleet)

    def get(path="/", user="daemon", secret=SECRET, address="192.0.2.5"):
        headers = {"X-Forwarded-User": user, "X-Harbor-Proxy-Secret": secret, "X-Forwarded-For": "192.0.2.5"}
        return client.get(path, headers=headers, environ_base={"REMOTE_ADDR": address})

    return get


def test_only_the_configured_proxy_is_believed(proxied, tmp_path):
    assert "Search daemon Fleet" in words(proxied()) and proxied(address="::ffff:192.0.2.5").status_code == 200
    for wrong in ({"address": "192.0.2.16"}, {"secret": ""}, {"secret": SECRET + "é"}, {"user": ""}):
        assert proxied(**wrong).status_code == 401
    assert "no such user" in words(proxied(user="daemon, root"), 403)
    for mighty in (pwd.getpwuid(0).pw_name, "bin"):  # the second is SlurmUser here
        assert "does not sign in through the proxy" in words(proxied(user=mighty), 403)
    (tmp_path / "secret").chmod(0o644)
    assert proxied().status_code == 503


def test_a_proxy_may_keep_or_strip_its_path(proxied):
    assert all('href="/harbor/"' in proxied(path).text for path in ("/", "/harbor/"))
    assert proxied("/harbor/?q=job 5").location == "/harbor/job/5"


def test_the_demos_link_works_again_and_again(fleet):
    app = demo_panel.application(fleet, "token")
    for path, status in (("/demo/token", 200), ("/demo/token", 200), ("/demo/guess", 401), ("/demo/é", 401)):
        assert app.test_client().get(path, follow_redirects=True).status_code == status
