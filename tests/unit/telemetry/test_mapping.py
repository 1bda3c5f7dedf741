"""A site's mapping files."""

import pytest

from harbor_slurm.model.readings import READINGS
from harbor_slurm.telemetry import mapping
from harbor_slurm.util.errors import BadInput
from tests.support import manual


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Returns the site's folder of mappings."""
    monkeypatch.setenv("HARBOR_CONFIG", str(tmp_path / "harbor.yaml"))
    (tmp_path / mapping.FOLDER).mkdir()
    return tmp_path / mapping.FOLDER


READING = "id: x\nparts:\n- on: node\n  readings: [{%s}]"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (READING % "metric: m, reading: host.oom_kill", r"parts\[0\].readings\[0\]: .*did you mean host.oom_kills"),
        (READING % "metric: 'm{a=1}', reading: host.oom_kills", "is not a metric's name"),
        (READING % "metric: m", "needs one of reading and tells"),
        (READING % "metric: m, reading: host.oom_kills, scael: 2", "scael: unknown key"),
        (READING % "metric: m, reading: host.oom_kills, match: {a: '('}", "not an RE2 expression"),
        (READING % "metric: m, reading: host.oom_kills, values: {up: 1}", "should turn a number into a number"),
        (READING % "metric: m, reading: ib.rate, while: {reading: ib.up}", "nothing here gives the reading 'ib.up'"),
        (READING.replace("node", "nic") % "metric: m, reading: ib.up", "which label holds the nic's name"),
        (READING.replace("node", "disk") % "metric: m, reading: ib.up", "is not one of its choices: drive, fan"),
        ("id: dcgm_exporter\nenabled: false", "its id is none of cumulus, dcgm-exporter"),
        ("- id: x", "should hold one mapping"),
    ],
)
def test_a_mistake_in_a_mapping_names_its_file_and_cause(site, text, words):
    (site / "ours.yaml").write_text(text)
    with pytest.raises(BadInput, match=f"ours.yaml: .*{words}"):
        mapping.load([site / "ours.yaml"])


def test_a_site_can_turn_a_shipped_mapping_off(site):
    (site / "off.yaml").write_text("id: ufm\nenabled: false")
    assert {exporter.id for exporter in mapping.load()} - {
        exporter.id for exporter in mapping.load([site / "off.yaml"])
    } == {"ufm"}


def test_the_manuals_mappings_load(site):
    blocks = manual.page("telemetry").split("```yaml\n")[1:]
    examples = [block.partition("```")[0] for block in blocks if block.startswith("# /etc/harbor/telemetry.d")]
    for number, text in enumerate(examples):
        (site / f"{number}.yaml").write_text(text)
    loaded = mapping.load(path for path, _ in mapping.site_files())
    assert len(examples) > 1 and all(rules.gives <= READINGS.keys() for exporter in loaded for rules in exporter.parts)
