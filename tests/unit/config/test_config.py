import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harbor_slurm import config
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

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
        ("mail: {too: x}", "mail.too: unknown key; did you mean to?"),
        ("admins: [%ops]", 'Put the value in quotes: "%ops"'),
        ("admins:\n  - alice\n  - @ops", 'Put the value in quotes: "@ops"'),
        ("expected:\n- {reading: pcie.width, value: 16, nodes: gpu[01-04]}", 'in quotes: "gpu[01-04]"'),
        ("ignore_devices: [mlx5_[89], eth0]", 'in quotes: "mlx5_[89]"'),
        ("ignore_devices: [*_9]", 'in quotes: "*_9"'),
        ("expected: [{reading: ib.up, value: 1, model: 4090}]", "model: expected text, got a whole number; put it in"),
        ("teams: {a: {}, net-ops: {slack: 'https://x'}}", "teams.net-ops.slack: expected a mapping, got text"),
        ("teams: {a: {}, b: {slack: {}}}", "teams.b.slack: set one of url and url_file"),
        ("teams: {a: {layers: [gpus]}}", "teams.a.layers[0]: 'gpus' is not one of its choices: "),
        ("collectors: {nvml: off, ipmi: 3}", "collectors.ipmi: expected"),
        ("server:http://head:8742", "line 1 ('server:http://head:8742'): write a colon and a space"),
        ("# a:b\nserver:http://head:8742\nspool_mib: 1", "line 2 ('server:http://head:8742'): write a colon and a"),
        ("spool_mib: 1\nserver=http://head:8742\njob_days: 9", "line 2 ('server=http://head:8742'): write a colon"),
        ("mail:\n  smtp:relay", "line 2 ('smtp:relay'): write a colon and a space"),
        ("spool_mib:\xa01\njob_days: 9", "line 1: a no-break space follows the colon"),
        ("mail: {smtp:relay}", "write a colon and a space after the key: `smtp: ...`"),
        ("expected: [{reading: pcie.width, value: 160}]", "expected[0]: value 160: pcie.width is one of 1, 2, 4"),
        ("expected: [{reading: pcie.speed, value: 4}]", "128 GT/s, for generations 1 to 7"),
        ("expected: [{reading: gpu.power_limit, value: 700000}]", "which is in watts"),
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


def test_numbers_are_decimal_and_a_pci_address_is_text(path):
    path.write_text("evidence_days: 030\nspool_mib: 08\nprobation_jobs: 00\nignore_devices: [0000:17:00.0, 17:00]")
    loaded = config.load(str(path))
    assert (loaded.evidence_days, loaded.spool_mib, loaded.probation_jobs) == (30, 8, 0)
    assert loaded.ignore_devices == ("0000:17:00.0", "17:00")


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
