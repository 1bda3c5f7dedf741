"""`harbor signatures`, run in process."""

import json

import pytest
from click.testing import CliRunner

from harbor_slurm.features.signatures.command import signatures
from tests.support.site_signatures import OURS


@pytest.fixture
def check_draft(tmp_path, monkeypatch):
    """Runs `harbor signatures test` on a draft that must fail, and returns what it printed."""
    monkeypatch.setenv("HARBOR_CONFIG", str(tmp_path / "harbor.yaml"))

    def run(text):
        (tmp_path / "draft.yaml").write_text(text)
        result = CliRunner().invoke(signatures, ["test", str(tmp_path / "draft.yaml")], catch_exceptions=False)
        assert result.exit_code == 1
        return result.output

    return run


def test_one_signature_is_shown_in_full(tmp_path, monkeypatch):
    monkeypatch.setenv("HARBOR_CONFIG", str(tmp_path / "harbor.yaml"))
    [row] = json.loads(CliRunner().invoke(signatures, ["gpu-leftover-process", "--json"]).output)
    assert (row["role"], row["effect"], row["layer"], row["owner"]) == ("echo", "warns", "gpu", "provider")
    assert "  Tune    above_celsius: " in CliRunner().invoke(signatures, ["hbm-hot"]).output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- {id: hbm-hto, disabled: true}", "hbm-hto: no signature has this id; did you mean hbm-hot?"),
        ("- {id: hbm-hot, tune: {limit: 80}}", "tune: it has no limit, only above_celsius"),
        ("- {id: hbm-hot, tune: {above_celsius: hot}}", "no reading is called hot"),
        ("- {id: hbm-hot, when: {above: gpu.temperature, limit: 1}}", "it needs a test that expects fires"),
        ("- {id: hbm-hot, role: note}", "role: 'note' is not one of its choices: fault, suspect, symptom, warning"),
        ("- {id: hbm-hot, fxi: x}", "fxi: unknown key; did you mean fix?"),
        ("- {id: hbm-hot, says: '{node.x}'}", "braces may hold only a name"),
        ("- id: [", "is not valid YAML"),
        ("- hbm-hot", "entry 1 is not a mapping"),
        (OURS.replace("on: node", "on: nodes"), "no kind of part is called nodes; did you mean node?"),
        (
            OURS.replace("when: {event: kernel.leak}", "when: {event: kernel.leek}"),
            "no pattern gives the event kernel.leek",
        ),
        (
            OURS.replace("expect: silent", "expect: fires"),
            "coolant-leak: test 2 expects fires, but the result is silent",
        ),
        (OURS.replace("  fix: Power {node} off.\n", ""), "lacks the key `fix`"),
        (OURS.replace("coolant leak'", "(leak'"), "is not an RE2 pattern"),
        (OURS.replace("  match:", "  part: nic/{port}\n  match:"), "part may name only groups"),
        (OURS.replace("  match:", "  after: pump\n  match:"), "takes no after or unless_then"),
        (OURS.replace("  match:", "  unless_then: drill\n  match:"), "takes no after or unless_then"),
    ],
)
def test_what_is_wrong_with_a_draft_is_reported_with_its_file(check_draft, text, message):
    output = check_draft(text)
    assert message in output and "draft.yaml" in output


def test_a_dangling_link_among_the_sites_files_is_reported_beside_a_draft(check_draft, tmp_path):
    (tmp_path / "signatures.d").mkdir()
    (tmp_path / "signatures.d/gone.yaml").symlink_to("nowhere")
    assert "gone.yaml" in check_draft(OURS)
