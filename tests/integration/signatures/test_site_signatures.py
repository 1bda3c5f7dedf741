"""A site adds, tunes and disables signatures with a YAML file."""

import json

from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.signatures import checks
from harbor_slurm.signatures import library
from tests.support.site import outline
from tests.support.site_signatures import OURS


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
    diagnosis = node.check(0)
    assert (outline(diagnosis), [finding["fix"] for finding in diagnosis["also"]]) == ("clean cleared", ["Call Dana."])
    assert node.harbor("signatures", "test").stdout.endswith(" 0 failed\n")
    assert "above_celsius: 80" in node.harbor("signatures", "hbm-hot").stdout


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
        return fleet.ask(JobQuery(ids=["1"])).diagnoses[0].verdict

    disabled = "id: pcie-width-below-rated\ndisabled: true"
    assert [verdict_with(text) for text in ("", disabled, "id: [", "")] == ["asserted", "clean", "clean", "asserted"]


def test_a_sites_pattern_lines_are_read_as_a_log_would_be(tmp_path):
    line = "May  4 10:04:30 gpu07 kernel: cdu 2: coolant leak"

    def tried(match, **lines):
        (tmp_path / "a.yaml").write_text(json.dumps([{"id": "leak", "event": "kernel.leak", "match": match, **lines}]))
        [(name, _, problems)] = checks.pattern_problems(library.load([], [tmp_path / "a.yaml"]))
        return name, [problem.partition(" '")[0] for problem in problems]

    assert tried(r"cdu \d+: coolant leak", matches=line, ignores=line.replace("kernel", "me[9]")) == ("leak", [])
    assert tried(r"kernel: cdu \d+: coolant leak", matches=[line]) == ("leak", ["it does not match"])
    assert tried(r"cdu \d+", ignores=[line]) == ("leak", ["it matches"])
