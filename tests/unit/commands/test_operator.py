"""What the commands that change something share."""

import io

import pytest

from harbor_slurm.commands.operator import Operator, patiently, words_of
from harbor_slurm.features.nodes.api import Deviation
from harbor_slurm.util.errors import BadInput


@pytest.fixture(autouse=True)
def no_settings(tmp_path, monkeypatch):
    (tmp_path / "harbor.yaml").write_text("{}")
    monkeypatch.setenv("HARBOR_CONFIG", str(tmp_path / "harbor.yaml"))


@pytest.mark.parametrize(("typed", "agrees"), [("y\n", True), ("n\n", False), ("\n", False), ("", False)])
def test_only_a_yes_confirms(monkeypatch, typed, agrees):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert Operator().confirms("Drain?") is agrees and Operator(yes=True).confirms("Drain?")


def test_with_json_only_json_goes_to_standard_output(capsys):
    operator = Operator(as_json=True)
    operator.say("Drained.")
    operator.report(Deviation("gpu3", "pcie.width", 8))
    assert capsys.readouterr() == ('{"device": "gpu3", "name": "pcie.width", "value": 8}\n', "Drained.\n")


def test_patience_ends_with_the_last_answer():
    assert patiently(list, bool, 0) == [] and patiently(lambda: ["n1"], bool, 60) == ["n1"]


def test_a_reason_is_trimmed_and_bounded():
    assert (words_of(" a cable "), words_of(None)) == ("a cable", "")
    with pytest.raises(BadInput, match="500 characters"):
        words_of("x" * 501)
