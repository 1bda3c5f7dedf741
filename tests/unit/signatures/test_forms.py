"""The short and the long form of a signature, and a site's changes in either."""

from pathlib import Path

import pytest
import yaml

from harbor_slurm.features.signatures import checks
from harbor_slurm.model.signature import Causes, Kills
from harbor_slurm.signatures import forms, library
from harbor_slurm.util.errors import BadInput

PLAIN = {"id": "x", "title": "X", "on": "gpu", "when": {"event": "kernel.xid"}, "role": "fault", "layer": "gpu"}
PLAIN |= {"says": "x", "fix": "X.", "check": "X."}
# Each key that the first release's manual documents, with a value other than its default.
EVERY_LONG_KEY = """
id: x
title: X
"on": [gpu, nic]
when:
  all:
    - {event: kernel.xid, where: {code: [1]}, besides: {code: [2]}, times: 2, says: y}
    - any:
        - {above: gpu.power, limit: gpu.power_limit, scale: 0.5, while: {not: {below: gpu.utilization, limit: 5}}}
        - {above: gpu.power_limit, limit: expected, floor: 1}
        - {lasted: {off_expected: gpu.count, scale: 0.5, origin: [past]}, at_least: 1m, or_ongoing: true}
        - {trend: ib.symbol_errors, by_at_least: 2, within: 7d, on_days: 2}
        - {rose: ib.symbol_errors, by_at_least: 2, within: 1h}
        - {changed: gpu.count}
        - {fell: gpu.count}
unless: {event: kernel.gpu_off_bus}
causes: [{tag: crash, scope: path, within: 1m, during: true, lead: 1m, after: 1s}]
shortlist: [{layer: host, owner: tenant, says: z, check: Z.}]
<<: {layer: gpu, owner: provider, false_positives: [None.], role: suspicion, effect: slows, tag: y,
     proven_by: [crash, slowdown], needs_proof: true, fatal_within: 2m, also_slows: true, only_if_slow: true,
     hardware: false, slows_if: {above: gpu.utilization, limit: 5}, gpus_meanwhile: idle, rests_on: heat, tune: {a: 1},
     wear: false, transient: true, cleared_by: gpu.lost, says: x, fix: X., check: X., shows: [gpu.power],
     drain: proven, ending: true, needs_onset: true, explains_states: [FAILED], kills_within: 1h, says_lifted: w,
     tests: [{expect: unknown}]}
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "site.yaml").write_text(text)
        return library.load([], [tmp_path / "site.yaml"])

    return loaded


def test_the_examples_of_the_first_releases_manual_load_and_pass():
    loaded = library.load([], [Path(__file__).with_name("first_release.yaml")])
    changed = {name: item for name, item in loaded.items.items() if item.origin != library.SHIPPED}
    assert (
        loaded.problems + [text for item in changed.values() for text in checks.signature_problems(item, loaded)] == []
    )
    assert changed["hbm-hot"].signature.tune == {"above_celsius": 80}
    assert changed["fan-failed"].signature.fix == "Open a ticket with Facilities."
    assert changed["iommu-in-the-way"].disabled
    assert (changed["coolant-leak"].signature.tag, loaded.patterns[0].event) == ("leak", "kernel.leak")


def test_every_key_of_the_long_form_loads_and_is_written_back():
    fields = yaml.safe_load(EVERY_LONG_KEY)
    signature = library.build(fields)
    assert signature.kills == Kills("1h", ["FAILED"], True, True, True, "2m", "gpu.lost")
    assert (signature.slows.only, signature.slows.gpus, signature.slows.rests_on) == (True, "idle", "heat")
    assert (signature.fallback, signature.says_several) == (True, "w")
    assert forms.long_form(signature) == fields


def test_every_shipped_signature_comes_back_from_its_long_form():
    assert [library.build(forms.long_form(signature)) for signature in library.as_shipped()] == library.as_shipped()


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ({}, {"tag": "x", "owner": "provider", "effect": "kills"}),
        ({"layer": "framework"}, {"layer": "framework", "owner": "tenant"}),
        ({"role": "suspect"}, {"role": "suspicion"}),
        ({"role": "symptom"}, {"role": "echo", "effect": "kills"}),
        ({"role": "warning"}, {"role": "echo", "effect": "warns"}),
        ({"kills": False}, {"effect": "warns"}),
        ({"kills": {"within": "1m"}}, {"kills_within": "1m"}),
        ({"slows": True}, {"effect": "slows", "gpus_meanwhile": "spin"}),
        ({"slows": {"gpus": None}}, {"effect": "slows"}),
        ({"slows": True, "layer": "host"}, {"effect": "slows", "layer": "host", "gpus_meanwhile": "idle"}),
        ({"kills": True, "slows": True}, {"effect": "kills", "also_slows": True, "gpus_meanwhile": "spin"}),
    ],
)
def test_the_short_form_stands_for_the_long(short, long):
    assert library.build(PLAIN | short) == library.build(PLAIN | long)


def test_only_a_cause_without_a_scope_takes_its_tags_window():
    causes = ["collective-timeout", {"tag": "any-node-down", "within": "1d"}]
    causes += [{"tag": "collective-timeout", "scope": "job", "within": "3m"}]
    assert library.build(PLAIN | {"causes": causes}).causes == [
        Causes("collective-timeout", "job", "3m", lead="2m"),
        Causes("node-down", "job", "1d"),
        Causes("some-node-down", "job", "1d"),
        Causes("collective-timeout", "job", "3m"),
    ]


def test_the_table_of_tags_names_only_tags_that_exist():
    windows, families = forms.tag_table()
    tags = {signature.tag for signature in library.as_shipped()}
    assert {tag for family in families.values() for tag in family} <= windows.keys() <= tags
    assert tags.isdisjoint(families)


@pytest.mark.parametrize(
    ("change", "differences"),
    [
        ("effect: warns", {"effect": "warns"}),
        ("role: suspicion", {"role": "suspicion"}),
        ("layer: workload", {"layer": "workload"}),
        ("causes: []", {"causes": None}),
        ("needs_proof: false", {"needs_proof": None}),
        ("kills: {needs_proof: false}", {"needs_proof": None}),
        ("slows: false", {"also_slows": None}),
        ("kills: false", {"effect": "slows", "also_slows": None}),
        ("role: warning", {"role": "echo", "effect": "warns", "also_slows": None}),
    ],
)
def test_a_change_touches_only_what_it_names(load, change, differences):
    before, after = (
        forms.long_form(load(text).items["port-flapping"].signature)
        for text in ("", f"- {{id: port-flapping, {change}}}")
    )
    assert {key: after.get(key) for key in before | after if before.get(key) != after.get(key)} == differences


def test_defaults_reach_the_new_signatures_below_them_and_no_other(load):
    new = "when: {event: kernel.xid}, title: X, role: fault, says: x, fix: X."
    loaded = load(
        "- defaults: {on: nic, layer: network, check: Look.}\n"
        f"- {{id: a, {new}}}\n- {{id: b, on: gpu, {new}}}\n- {{id: hbm-hot, fix: Y.}}"
    )
    assert [loaded.items[name].signature.on for name in ("a", "b", "hbm-hot")] == ["nic", "gpu", "gpu"]


def test_a_key_that_does_nothing_loads_and_fails_the_test(load):
    loaded = load("- {id: hbm-hot, unless: {above: gpu.lost, limit: 0, at_least: 5m}}")
    assert loaded.problems == []
    assert "unless: at_least does nothing beside above" in checks.signature_problems(loaded.items["hbm-hot"], loaded)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"role": "fualt"}, "role: 'fualt' is not one of its choices: fault, suspect, symptom, warning"),
        ({"role": "warning", "slows": True}, "a warning is never a cause"),
        ({"kills": "yes please"}, "kills is true, false or a mapping"),
        ({"kills": {"withn": "1m"}}, "kills.withn: unknown key; did you mean within?"),
        ({"kills": {"within": "5 min"}}, "kills.within: expected a duration such as 30s, 5m, 2h or 1d, got '5 min'"),
        ({"causes": ["crsh"]}, "crsh has no default window, so give it a scope and within; did you mean crash?"),
        ({"causes": [{"tag": "crash", "scope": "job"}]}, "causes[0]: lacks the key `within`"),
        ({"when": {"abve": "gpu.lost"}}, "did you mean above?"),
        ({"when": {"any": [{"event": "a", "rose": "b"}]}}, "when.any[0]: a condition takes exactly one of: event,"),
        ({"when": {"any": []}}, "when.any: expected a list of length >= 1"),
        ({"when": {"any": [{"above": "gpu.lost"}]}}, "when.any[0]: lacks the key `limit`"),
        ({"when": {"above": "gpu.lots", "limit": 0}}, "when: no reading is called gpu.lots; did you mean gpu.lost?"),
        ({"when": {"rose": "gpu.power"}}, "gpu.power is no counter"),
        ({"when": {"event": "a", "within": "1m"}}, "when.within: unknown key"),
        ({"when": {"lasted": {"event": "a"}}}, "when.lasted: lasted takes above, below or off_expected"),
        ({"when": {"above": "gpu.lost", "limit": 0, "while": {"event": "a"}}}, "while takes above, below"),
        ({"when": "kernel.xid"}, "when: expected a mapping, got text"),
        ({"drain": "always"}, "drain: expected true or false or proven, got text"),
    ],
)
def test_a_mistake_is_named_with_its_key(fields, message):
    with pytest.raises(BadInput) as raised:
        library.build(PLAIN | fields)
    assert message in str(raised.value)
