import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harbor_slurm import config, hostlist
from harbor_slurm.errors import BadInput

EXAMPLE = """server: http://head:8742  # café
state_dir: /srv/harbor
admins: [alice, "%hpc-ops"]
mail: {smtp: "localhost:25", from: harbor@example.org, to: [ops@example.org]}
expected:
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "harbor.yaml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it(path, encoding):
    path.write_text(EXAMPLE, encoding, newline="\r\n")
    loaded = config.load(str(path))
    assert (loaded.server, loaded.state_dir, loaded.admins) == (
        "http://head:8742",
        "/srv/harbor",
        ("alice", "%hpc-ops"),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sever: x", "sever: unknown key; did you mean server?"),
        ("mail: {too: x}", "mail.too: unknown key"),
        ("admins: alice", "admins: expected a list, got text"),
        ("hook_deadline: 0", "hook_deadline: expected a number >= 1"),
        ("state_dir: here", "state_dir: 'here' is not an absolute path"),
        ("server: http://a b", "server: 'http://a b' is not a host"),
        ("expected: [{reading: pcie.width, value: 16, nodes: 'n['}]", "expected[0].nodes: 'n[' is not a hostlist"),
        ("host_root: /\nadmins: [a\nstate_dir: /x", "line 2 ('admins: [a') is not valid YAML"),
        ("state_dir: /a\nstate_dir: /b", "state_dir is set twice"),
        ("- a list", "expected a mapping, got a list"),
        ("a: &a [*a, *a]", "expands to more than"),
        ("a: \0", "not valid YAML"),
        ("[" * 5000, "not valid YAML"),
        ("#" * (2 << 20), "larger than 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_names_the_file_and_the_key(path, text, message):
    path.write_text(text)
    with pytest.raises(BadInput) as raised:
        config.load(str(path))
    assert str(raised.value).startswith(f"{path}: ") and message in str(raised.value)


@pytest.mark.skipif(os.geteuid() != 0, reason="the rule is root's")
def test_root_refuses_what_others_can_write(path):
    path.write_text("")
    for place, mode in ((path, 0o666), (path.parent, 0o777)):
        place.chmod(mode)
        with pytest.raises(BadInput, match=f"can write to {place}\\."):
            config.load(str(path))
        place.chmod(0o755)
    path.parent.chmod(0o1777)
    assert config.load(str(path)) == config.Settings()
    os.chown(path, 61001, -1)
    with pytest.raises(BadInput, match="refused"):
        config.load(str(path))


def test_hostlists():
    assert hostlist.expand("r[1-2]n[09-10],login") == ["r1n09", "r1n10", "r2n09", "r2n10", "login"]
    assert hostlist.compress(["n10", "n9", "n01", "n02", "n", "m7"]) == "m7,n,n[9,01-02,10]"
    for text in ("n[2-1]", "n[a]", "n]", "n[0-999999999]", "n[0-999][0-999]"):
        with pytest.raises(BadInput):
            hostlist.expand(text)


@settings(derandomize=True)
@given(st.sets(st.from_regex(r"[ab]-?[0-9]{0,3}", fullmatch=True)))
def test_a_compressed_hostlist_expands_to_the_same_names(names):
    assert sorted(hostlist.expand(hostlist.compress(names))) == sorted(names)


def test_a_path_that_begins_with_two_slashes(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "_WARY_USERS", {os.geteuid()})
    (tmp_path / "harbor.yaml").write_text("spool_mib: 7")
    assert config.load(f"/{tmp_path}/harbor.yaml").spool_mib == 7
