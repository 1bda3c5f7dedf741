"""No secret is taken from where others can read it, or sent where they can."""

import grp
import os

import msgspec
import pytest

from harbor_slurm import config
from harbor_slurm.config.alerts import Endpoint
from harbor_slurm.config.secret_files import refuse_exposed
from harbor_slurm.delivery import webhook
from harbor_slurm.util import secret_file
from harbor_slurm.util.errors import BadInput

KEY = "aB3" * 8


def loaded(tmp_path, text):
    (tmp_path / "harbor.yaml").write_text(text)
    return config.load(str(tmp_path / "harbor.yaml"))


@pytest.mark.parametrize(
    ("endpoint", "message"),
    [
        ("webhook: {url: 'http://desk.example/in', token_file: /t}", "the token is sent only over https"),
        ("alertmanager: {url: 'http://am.example', user: u, password_file: /p}", "password is sent only over https"),
        ("webhook: {url: 'http://localhost.example/in', token_file: /t}", "only over https"),
        ("slack: {url: 'https://chat.example/hooks/short'}", "url_file"),
        (f"webhook: {{url: 'https://chat.example/hooks/{KEY}'}}", "url_file"),
        (f"webhook: {{url: 'https://desk.example/in?code={KEY}'}}", "url_file"),
        ("webhook: {url: 'https://desk.example/in?api_key=sesame'}", "url_file"),
    ],
)
def test_a_secret_in_the_clear_is_refused_and_not_repeated(tmp_path, endpoint, message):
    with pytest.raises(BadInput, match=message) as refusal:
        loaded(tmp_path, f"teams: {{ops: {{{endpoint}}}}}")
    assert KEY not in str(refusal.value) and "sesame" not in str(refusal.value)


def test_a_panels_link_may_hold_no_token(tmp_path):
    with pytest.raises(BadInput, match="every user would see it"):
        loaded(tmp_path, "panel: {links: {Grafana: 'https://g.example/d/x?auth_token=sesame'}}")
    assert loaded(tmp_path, "panel: {links: {Grafana: 'https://g.example/d/x?key={node}'}}").panel.links


@pytest.mark.parametrize(
    "endpoint",
    [
        "webhook: {url: 'https://desk.example/api/v2/incidents?queue=hardware', token_file: /t}",
        "webhook: {url: 'http://127.0.0.1:9/in', token_file: /t}",
        "alertmanager: {url: 'http://am.example:9093'}",
        "slack: {url_file: /s}",
    ],
)
def test_what_exposes_nothing_is_taken(tmp_path, endpoint):
    assert loaded(tmp_path, f"teams: {{ops: {{{endpoint}}}}}").teams["ops"].channels


@pytest.mark.parametrize(("path", "login"), [("in", {"token_file": "/t"}), (f"hooks/{KEY}", {})])
def test_an_address_in_a_file_is_held_to_https_too(tmp_path, monkeypatch, path, login):
    monkeypatch.setattr(webhook.web, "post", lambda *_: pytest.fail("it was sent"))
    (tmp_path / "url").write_text(f"http://desk.example/{path}")
    (tmp_path / "url").chmod(0o600)
    with pytest.raises(BadInput, match="only over https"):
        webhook.post(Endpoint(url_file=str(tmp_path / "url"), **login), b"{}")


@pytest.mark.parametrize("mode", [0o644, 0o604, 0o602])
def test_a_file_that_is_open_to_everyone_is_refused_at_each_use_and_at_the_start(tmp_path, mode):
    (path := tmp_path / "token").write_text("sesame\n")
    settings = msgspec.convert({"teams": {"ops": {"slack": {"url_file": str(path)}}}}, config.Settings)
    path.chmod(mode)
    with pytest.raises(BadInput, match=f"chmod o-rw {path}"):
        secret_file.read(str(path), "the token")
    with pytest.raises(BadInput, match=r"teams\.ops\.slack\.url_file in .* is open to every user"):
        refuse_exposed(settings)
    path.chmod(0o600)
    refuse_exposed(settings)
    assert secret_file.read(str(path), "the token") == b"sesame"


@pytest.mark.skipif(os.geteuid() != 0, reason="giving a file to a group needs root")
def test_a_group_may_read_a_secret_only_if_it_is_one_accounts(tmp_path):
    (path := tmp_path / "token").write_text("sesame\n")
    path.chmod(0o640)
    os.chown(path, 0, grp.getgrnam("daemon").gr_gid)
    assert secret_file.read(str(path), "the token") == b"sesame"
    os.chown(path, 0, grp.getgrnam("users").gr_gid)
    with pytest.raises(BadInput, match="open to the members of group"):
        secret_file.read(str(path), "the token")
