"""Reading harbor.yaml, and the errors for mistakes in it."""

import pytest

from harbor_slurm import config
from harbor_slurm.util.errors import BadInput

EXAMPLE = """server: http://head:8742  # “café”
state_dir: /srv/café
admins: [alice, "%hpc-ops"]
mail: {smtp: "localhost:25", from: harbor@example.org, to: [ops@example.org]}
expected:
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "harbor.yaml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_as_people_save_it(path, encoding):
    path.write_text(EXAMPLE, encoding, newline="\r\n")
    loaded = config.load(str(path))
    assert (loaded.server, loaded.state_dir, loaded.admins) == (
        "http://head:8742",
        "/srv/café",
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
        ("server:\xa0http://head  # here\njob_days: 9", "line 1: a no-break space follows the colon"),
        ("mail: {smtp:relay}", "write a colon and a space after the key: `smtp: ...`"),
        ("expected: [{reading: pcie.width, value: 160}]", "expected[0]: value 160: pcie.width is one of 1, 2, 4"),
        ("expected: [{reading: pcie.speed, value: 4}]", "128 GT/s, for generations 1 to 7"),
        ("expected: [{reading: gpu.power_limit, value: 700000}]", "which is in watts"),
        ("tools: {a: b, ipmitool: []}", "tools.ipmitool: expected text that is not empty or a list of length >= 1"),
        ("prometheus: {timeout: 1}", "prometheus: lacks the key `url`"),
        ("evidence_days: 0", "evidence_days: expected a number > 0 and <= 36500, got 0"),
        ("server: 2024-01-01", "server: expected text, got a date; put it in quotes"),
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
