"""Settings that load, and that the doctor must not call sound."""

import pytest

from harbor_slurm import config
from harbor_slurm.features.doctor.host_checks.settings import mistakes

SOUND = """
admins: [root, "%root"]
standing_approval: {signatures: [gpu-off-the-bus]}
teams: {ops: {mail: [ops@example.org]}}
summary: {team: ops}
expected: [{reading: pcie.speed, value: 32, nodes: "gpu[01-99]"}]
"""


def summaries(tmp_path, text):
    (tmp_path / "harbor.yaml").write_text(text)
    return [check.summary for check in mistakes(config.load(str(tmp_path / "harbor.yaml")), lambda: ["gpu01"])]


def test_sound_settings(tmp_path):
    assert summaries(tmp_path, SOUND) == []


@pytest.mark.parametrize(
    ("right", "wrong", "key", "words"),
    [
        ("gpu-off-the-bus", "gpu-off-bus", "standing_approval.signatures", "did you mean gpu-off-the-bus?"),
        ("team: ops", "team: opss", "summary.team", "did you mean ops?"),
        ("{mail: [ops@example.org]}", "{}", "summary.team", "has no mail addresses"),
        ("[root,", '["alice,bob",', "admins", "['alice', 'bob']"),
        ("%root", "@ops", "admins", '"%ops"'),
        ("%root", "%no-such-group", "admins", "no group 'no-such-group'"),
        ("gpu[01-99]", "gpu*", "expected[0].nodes", "takes a hostlist"),
        ("gpu[01-99]", "gpu[1-9]", "expected[0].nodes", "Slurm has no node"),
        ("value: 32", "value: 5", "expected[0].value", "Generation 5 is 32"),
        ("summary:", "collectors: {impi: off}\nsummary:", "collectors", "'impi' is none of"),
    ],
)
def test_a_mistake_is_named(tmp_path, right, wrong, key, words):
    (summary,) = summaries(tmp_path, SOUND.replace(right, wrong))
    assert f"{key}: " in summary and words in summary
