"""A site adds, tunes and disables signatures with a YAML file."""

import json

import pytest

from harbor_slurm.features.signatures import checks
from harbor_slurm.signatures import library
from tests.support.site import outline

OURS = """
- event: kernel.leak
  match: 'cdu (?P<loop>\\d+): coolant leak'
- id: coolant-leak
  title: A coolant leak
  on: node
  when: {event: kernel.leak}
  tag: leak
  role: fault
  effect: kills
  layer: platform
  owner: provider
  drain: true
  says: loop {loop} of {node} leaks
  fix: Power {node} off.
  check: Look under the tray.
  tests:
    - {events: [{event: kernel.leak, loop: 2}], expect: fires, says: loop 2 of node1 leaks}
    - {events: [], expect: silent}
    - {expect: unknown}
"""


def install(node, text):
    (node.etc / "signatures.d").mkdir(exist_ok=True)
    (node.etc / "signatures.d/site.yaml").write_text(text)


def test_a_new_signature_with_its_own_pattern(node):
    install(node, OURS)
    assert node.harbor("signatures", "test").stdout.endswith(" 0 failed\n")
    assert "A coolant leak [site.yaml]" in node.harbor("signatures").stdout
    node.machine.log("cdu 3: coolant leak")
    assert node.check(1)["cause"]["summary"] == "loop 3 of n1 leaks"
    (node.folder / "n7.dmesg").write_text("[ 900.100000] cdu 4: coolant leak\n")
    assert (
        json.loads(node.harbor("explain", node.folder / "n7.dmesg", "--json").stdout)["cause"]["signature"]
        == "coolant-leak"
    )


def test_tuning_rewording_and_disabling(node):
    node.machine.gpus[0].memory_temperature, node.machine.gpus[1].width = 82, 4
    node.machine.save()
    install(
        node,
        "- {id: hbm-hot, tune: {above_celsius: 80}, fix: Call Dana.}\n- {id: pcie-width-below-rated, disabled: yes}",
    )
    found = node.check(0)
    assert (outline(found), [finding["fix"] for finding in found["also"]]) == ("clean cleared", ["Call Dana."])
    assert node.harbor("signatures", "test").stdout.endswith(" 0 failed\n")
    assert "above_celsius: 80" in node.harbor("signatures", "hbm-hot").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- {id: hbm-hto, disabled: true}", "hbm-hto: no signature has this id; did you mean hbm-hot?"),
        ("- {id: hbm-hot, tune: {limit: 80}}", "tune: it has no limit, only above_celsius"),
        ("- {id: hbm-hot, tune: {above_celsius: hot}}", "no reading is called hot"),
        ("- {id: hbm-hot, when: {above: gpu.temperature, limit: 1}}", "it needs a test that expects fires"),
        ("- {id: hbm-hot, role: warning}", "role: 'warning' is not one of its choices: echo, fault, suspicion"),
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
def test_what_is_wrong_with_a_draft_is_told_with_its_file(node, text, message):
    (node.folder / "draft.yaml").write_text(text)
    said = node.harbor("signatures", "test", node.folder / "draft.yaml", status=1).stdout
    assert message in said and "draft.yaml" in said


def test_a_broken_file_is_refused_by_commands_and_stops_no_recording(node):
    install(node, "- {event: kernel.x, match: '('}")
    assert "site.yaml: kernel.x" in node.harbor("check", status=2).stderr
    node.start_recorder()
    node.begin()


def test_a_running_server_follows_the_files_and_outlives_a_mistake(fleet, tmp_path, monkeypatch):
    monkeypatch.setenv("HARBOR_CONFIG", str(tmp_path / "harbor.yaml"))
    (tmp_path / "signatures.d").mkdir()
    fleet.run(1)
    fleet.machines["n1"].gpus[0].width = 4
    fleet.end(fleet.start(1, ["n1"]))

    def verdict_with(text):
        (tmp_path / "signatures.d/a.yaml").write_text(text)
        fleet.context.correlator.look_up([1], 1)
        return fleet.context.diagnoser.attempts(fleet.store.attempts.of_family(1))[0].verdict

    disabled = "id: pcie-width-below-rated\ndisabled: true"
    assert [verdict_with(text) for text in ("", disabled, "id: [", "")] == ["asserted", "clean", "clean", "asserted"]


def test_a_dangling_link_among_the_sites_files_is_told_beside_a_draft(node):
    (node.etc / "signatures.d").mkdir(exist_ok=True)
    (node.etc / "signatures.d/gone.yaml").symlink_to("nowhere")
    (node.folder / "draft.yaml").write_text(OURS)
    assert "gone.yaml" in node.harbor("signatures", "test", node.folder / "draft.yaml", status=1).stdout


def test_a_sites_pattern_lines_are_read_as_a_log_would_be(tmp_path):
    line = "May  4 10:04:30 gpu07 kernel: cdu 2: coolant leak"

    def tried(match, **lines):
        (tmp_path / "a.yaml").write_text(json.dumps([{"id": "leak", "event": "kernel.leak", "match": match, **lines}]))
        [(name, _, problems)] = checks.pattern_faults(library.load([], [tmp_path / "a.yaml"]))
        return name, [problem.partition(" '")[0] for problem in problems]

    assert tried(r"cdu \d+: coolant leak", matches=line, ignores=line.replace("kernel", "me[9]")) == ("leak", [])
    assert tried(r"kernel: cdu \d+: coolant leak", matches=[line]) == ("leak", ["it does not match"])
    assert tried(r"cdu \d+", ignores=[line]) == ("leak", ["it matches"])
