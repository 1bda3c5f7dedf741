"""What `harbor init` writes."""

import os
import re

import pytest

from harbor_slurm.features.install import account, first_settings
from harbor_slurm.util.errors import BadInput
from tests.support.install import SERVER


def test_a_first_rollout_stays_one_until_it_is_undone(etc):
    def recorded():
        return re.search("^only_nodes=(.*)", (etc.dir / "hooks/prolog").read_text(), re.M)[1]

    etc.init(only="n[1-2]")
    assert "n[1-2] only" in etc.init() and recorded() == "'n1 n2'"
    etc.init(only="ALL")
    assert "--only" not in etc.init() and recorded() == "''"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"server": "head:8742"}, "--server: 'head:8742' should look like"),
        ({"server": "http://head:99999"}, "not a host with a port"),
        ({"slurm_conf": "/nonexistent"}, "/nonexistent: No such file"),
        ({"only": "n[1-"}, "not a hostlist"),
        ({"directory": "a b"}, "without spaces"),
        ({"directory": "/dev/null/x"}, "cannot write"),
    ],
)
def test_bad_options(etc, options, message):
    with pytest.raises(BadInput, match=message):
        etc.init(**options)


def test_services_find_slurm_where_this_shell_does(etc, tmp_path, monkeypatch):
    (tmp_path / "sacct").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    etc.init()
    assert f'Environment="PATH={tmp_path}:' in etc.unit.read_text()


def test_a_uid_that_is_taken_is_passed_over(monkeypatch):
    monkeypatch.setattr(account, "NAME", "no-such-account")
    monkeypatch.setattr(account, "USUAL_UID", 0)
    assert account.name_of(account.uid()) == "no-such-account"


def test_broken_settings_leave_the_servers_unit_alone(etc, open_to_all):
    etc.init(SERVER)
    before = etc.unit.read_text()
    etc.add("sever: x")
    assert "sever: unknown key" in etc.init() and etc.unit.read_text() == before


def test_a_uid_with_no_account_is_set_by_its_number(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1_234_567)
    text = first_settings.text(first_settings.choose(tmp_path / "harbor.yaml", None))
    assert "node_user: 1234567" in text and "server_user: 1234567" in text
