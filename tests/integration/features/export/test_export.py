"""Evidence packs of jobs on simulated hardware: what they hold, what they leave out, and how they replay."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import msgspec
import pytest

from harbor_slurm.diagnosis.pipeline import diagnose
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome
from harbor_slurm.features.explain.files_case import files_case
from harbor_slurm.features.export import subjects
from harbor_slurm.features.export.aliases import Aliases
from harbor_slurm.features.export.redaction import redacted
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.gpus.backend import tool_parsers
from harbor_slurm.model.case import Case
from harbor_slurm.model.load import Measurement
from harbor_slurm.model.pack import Conclusion
from harbor_slurm.parsers.files import packs, recognise
from harbor_slurm.parsers.files.inputs import Inputs
from harbor_slurm.signatures.library import signatures
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.simulator.parts import NfsMount
from harbor_slurm.util.errors import BadInput, Refused
from tests.conftest import CHECKOUT
from tests.support.commands import harbor
from tests.support.exam import explained
from tests.support.faults import gpu, json_diagnosis, load
from tests.support.node import BIN
from tests.support.packs import ANA, BO, LOST_GPU, PEER_ERRORS, TENANT, export, verify
from tests.support.site import outline

CRASH = """[rank0]: Traceback (most recent call last):
[rank0]:   File "/canary/train.py", line 1
=cmd|canary \x1b[31m<img src=x>
[rank0]: canary.CanaryError: missing /canary/shard.tar
"""
OURS = """
- {id: coolant-leak, title: A coolant leak, on: gpu, when: {event: kernel.xid, where: {code: [999]}}, tag: leak,
   role: fault, effect: kills, layer: platform, owner: provider, says: "{device} leaks", fix: Dry it., check: Look.}
"""
JOBS = {
    1: "FAILED asserted cleared exception n1",
    2: "COMPLETED asserted faulty storage-starves-gpus n2 /canary/data",
    3: "FAILED unconfirmed cleared oom-killed n1",
    5: "CANCELLED asserted cleared cancelled",
    6: "COMPLETED clean cleared",
    7: LOST_GPU,
}


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    fleet = SimulatedFleet(tmp_path_factory.mktemp("state"), ["n1", "n2"], fitted_out=True)
    n1, n2 = fleet.machines.values()
    n2.mounts[0] = NfsMount("tank01:/canary/export", "/canary/data")
    n1.mounts.append(NfsMount("filer:/home/canary-stranger", "/home/canary-stranger"))

    def start(job, nodes, gpus=range(8), **fields):
        attempt = fleet.start(job, nodes, gpus, **TENANT | fields)
        load(fleet, nodes)
        fleet.work(180, nodes)
        return attempt

    fleet.end(start(1, ["n1"]), "FAILED", 1, output=CRASH)

    attempt = start(2, ["n2"])
    n2.mounts[0].latency = 8
    load(fleet, ["n2"], utilization=15)
    fleet.work(300, ["n2"])
    fleet.end(attempt)
    n2.mounts[0].latency = 2

    neighbour = fleet.start(4, ["n1"], [6, 7], name="canary-stranger", user="canary-stranger", uid=BO)
    attempt = start(3, ["n1"], [0, 1])
    n1.xid(6, 31, "pid=7, name=canary-stranger, MMU Fault")
    n1.log("Out of memory: Killed process 7 (canary-stranger) total-vm:1kB")
    fleet.run(60)
    fleet.end(attempt, "FAILED", 1)
    fleet.end(neighbour, "FAILED", 1, output="KeyError: canary-stranger\n")

    fleet.end(start(5, ["n1"], cancelled_by=ANA), "CANCELLED")
    fleet.end(start(6, ["n1"]))

    attempt = start(7, ["n1", "n2"])
    n2.gpus[5].lost = "error"
    n2.xid(5, 79, "pid=9, name=canary-python, GPU has fallen off the bus.")
    fleet.run(2)
    fleet.run(60)
    fleet.end(attempt, "FAILED", 1, output=PEER_ERRORS)
    fleet.context.correlator.poll()
    return fleet


@pytest.fixture
def fleet(tmp_path):
    return SimulatedFleet(tmp_path, ["n1", "n2"])


@pytest.fixture(scope="module")
def pack(day):
    return export(day, 7)


@pytest.mark.parametrize("job", JOBS)
def test_a_pack_replays_to_the_very_diagnosis_that_the_cluster_gave(day, job, tmp_path):
    pack, live = export(day, job), json_diagnosis(day, job)
    replayed = json.loads(json.dumps(explained(pack.saved(tmp_path))))
    assert outline(replayed) == JOBS[job]
    assert pack.leaks()  # so that finding none in a redacted pack means something
    assert replayed == pack.json("cases/1/diagnosis.json")
    assert replayed | {"incident": None} == live | {"incident": None}


@pytest.mark.parametrize("uid", [0, ANA])
@pytest.mark.parametrize("job", JOBS)
def test_a_redacted_pack_holds_no_word_of_a_tenants_and_gives_the_same_verdict(day, job, uid, tmp_path):
    pack = export(day, job, uid, redact=True)
    assert pack.leaks() == []
    expected = re.sub("/canary/data", r"mount \\d+ of tank01", JOBS[job])
    assert re.fullmatch(expected, outline(explained(pack.saved(tmp_path))))


@pytest.mark.parametrize(("watts", "verdict"), [(600, "unconfirmed"), (400, "asserted")])
def test_a_slow_jobs_verdict_survives_redaction(tmp_path, watts, verdict):
    """A link narrows as the job slows. If its GPUs draw as much as before, it only has more work."""
    fleet = SimulatedFleet(tmp_path, ["n1"])
    job = fleet.start(1, ["n1"], **TENANT)
    for minute, (width, power, rate) in enumerate([(16, 600, 1840)] * 8 + [(4, watts, 1270)] * 8):
        load(fleet, ["n1"], power=power + minute % 3)
        fleet.machines["n1"].gpus[3].width = width
        fleet.run(60)
        fleet.prints(job, f"{rate} samples/s\n" * 4)
    fleet.end(job)
    fleet.context.correlator.poll()
    for redact in (False, True):
        assert export(fleet, 1, redact=redact).json("cases/1/diagnosis.json")["verdict"] == verdict


@pytest.mark.parametrize(("job", "signature"), [(2, "storage-slow"), (7, "link-dropped")])
def test_why_candidates_fell_is_redacted_with_the_rest(day, job, signature, tmp_path):
    """These two were found on a mount and on an adapter whose names the tenant chose."""
    pack = export(day, job, redact=True)
    rejected = pack.json("cases/1/diagnosis.json")["rejected"]
    assert signature in [rejection["signature"] for rejection in rejected]
    assert "canary" not in json.dumps(rejected).lower()
    assert rejected == json.loads(json.dumps(explained(pack.saved(tmp_path))))["rejected"]  # it needs nothing withheld


def test_redaction_keeps_what_a_vendor_needs(day):
    pack, lost = export(day, 7, redact=True), day.machines["n2"].gpus[5]
    cause = pack.json("cases/1/diagnosis.json")["cause"]
    assert (cause["serial"], cause["uuid"]) == (lost.serial, lost.uuid) and lost.serial in pack.page
    (xid,) = (row for row in pack.rows("cases/1/events.csv") if row["event"] == "kernel.xid")
    assert "code=79" in xid["fields"] and xid["text"] == ""


def test_on_the_sample_incidents_redaction_leaves_no_line_and_changes_no_verdict(samples):
    folders = sorted((samples.parent / "incidents").glob("c*"))
    assert folders
    for folder in folders:
        paths = [str(path) for path in sorted(folder.iterdir()) if path.name != "expect.json"]
        case = files_case(
            [contents for file in Inputs().open(paths) for contents in recognise.read(file, parsers=tool_parsers())],
            1.8e9,
        )
        aliases, before = Aliases([case]), Conclusion.of(diagnose(case, signatures()))
        text = msgspec.json.encode(redacted(case, aliases, signatures()))
        after = Conclusion.of(diagnose(msgspec.json.decode(text, type=Case), signatures()))
        assert after == msgspec.structs.replace(before, part=before.part and aliases.location(before.part)), folder.name
        lines = [line for event in (*case.events, *case.output_tail) for line in (event.quote, *event.context)]
        assert [line for line in lines if line and len(line) > 20 and msgspec.json.encode(line)[1:-1] in text] == []


def test_a_user_exports_only_their_own_job_and_learns_nothing_of_a_neighbour(day, tmp_path):
    assert "name=canary-stranger" in export(day, 3).everything
    own = export(day, 3, ANA)
    assert own.everything.count("stranger") == 0 and "canary-ana" in own.page
    assert outline(explained(own.saved(tmp_path))) == JOBS[3]
    assert "name=canary-python" in export(day, 7, ANA).page
    for request in ({"job": 3}, {"job": "3.batch"}, {"job": 3, "redact": True}, {"incident": 1}, {"node": "n1"}):
        with pytest.raises(Refused, match=r"another user's|only root"):
            export(day, uid=BO, **request)


def test_the_report_stands_alone_and_a_tenants_text_stays_text(day):
    pack, tags = export(day, 1), []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

    Page().feed(html := pack.files["report.html"].decode())
    assert not {tag for tag, _ in tags} & {"script", "img", "link", "iframe"} and not re.search(r"url\(|@import", html)
    assert {attributes["href"] for tag, attributes in tags if tag == "a"} <= pack.files.keys()
    assert "canary-&lt;script&gt;job" in html and "&lt;img src=x&gt;" in html and "\x1b" not in pack.everything


def test_a_spreadsheet_runs_no_line_of_a_jobs(fleet):
    fleet.end(fleet.start(1, ["n1"]), "FAILED", 1, output='=HYPERLINK("x")\n')
    assert [row["text"] for row in export(fleet, 1).rows("cases/1/events.csv") if row["text"]] == ['\'=HYPERLINK("x")']


def test_the_tables_hold_serials_and_the_faulty_parts_readings(day, pack):
    lost = day.machines["n2"].gpus[5]
    (row,) = (row for row in pack.rows("cases/1/parts.csv") if row["uuid"] == lost.uuid)
    assert (row["node"], row["device"], row["serial"]) == ("n2", "gpu5", lost.serial)
    readings = [other for other in pack.rows("cases/1/readings.csv") if other["part"] == row["part"]]
    assert [reading["value"] for reading in readings if reading["reading"] == "gpu.lost"][-1] == "1"


def test_sha256sum_checks_every_file(pack, tmp_path):
    checked = subprocess.check_output(["sha256sum", "-c", "SHA256SUMS"], cwd=pack.unpacked(tmp_path), text=True)
    assert {line.removesuffix(": OK") for line in checked.splitlines()} == pack.files.keys() - {"SHA256SUMS"}


def test_a_pack_is_read_unpacked_renamed_or_packed_again(pack, tmp_path):
    folder = pack.unpacked(tmp_path)
    (folder / ".DS_Store").write_text("litter")
    forms = [shutil.make_archive(tmp_path / "a", kind, folder.parent, folder.name) for kind in ("zip", "gztar")]
    forms += [shutil.make_archive(tmp_path / "flat", "zip", folder), folder.rename(tmp_path / "ticket 12")]
    assert [outline(explained(form)) for form in forms] == [LOST_GPU] * 4


def rewrite(name, old, new, checksum_too=False):
    def change(folder):
        before = (folder / name).read_bytes()
        assert old in before
        (folder / name).write_bytes(after := before.replace(old, new))
        if checksum_too:
            rewrite("SHA256SUMS", *(hashlib.sha256(data).hexdigest().encode() for data in (before, after)))(folder)

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (rewrite("cases/1/case.json", b'"code":79', b'"code":13'), "case.json does not match its checksum"),
        (rewrite("report.html", b"gpu5", b"gpu4"), "report.html does not match its checksum"),
        (lambda folder: (folder / "cases/1/events.csv").unlink(), "cases/1/events.csv is missing"),
        (lambda folder: (folder / "manifest.json").unlink(), "manifest.json is missing"),
        (lambda folder: (folder / "SHA256SUMS").unlink(), "SHA256SUMS is missing"),
        (lambda folder: (folder / "signatures.json").write_text("{}"), "signatures.json is not listed"),
        (rewrite("manifest.json", b'"version": 1', b'"version": 2'), "format 2.*upgrade Harbor"),
        (rewrite("cases/1/case.json", b'"failed":true', b'"failed":[]', True), "is malformed"),
    ],
)
def test_a_changed_pack_is_refused(pack, tmp_path, change, message):
    change(folder := pack.unpacked(tmp_path))
    for form in (folder, shutil.make_archive(tmp_path / "again", "zip", folder.parent, folder.name)):
        with pytest.raises(BadInput, match=message):
            explained(form)


def test_a_cut_damaged_or_oversized_archive_is_refused(pack, tmp_path, monkeypatch):
    path, middle = tmp_path / "pack.zip", len(pack.data) // 2
    for data in (pack.data[:100], pack.data[:-30], pack.data[:middle] + b"\0" * 50 + pack.data[middle + 50 :]):
        path.write_bytes(data)
        with pytest.raises(BadInput, match="is cut short or damaged"):
            explained(path)
    monkeypatch.setattr(packs, "MAX_BYTES", len(pack.data) * 2)
    with pytest.raises(BadInput, match="is too large"):
        explained(pack.saved(tmp_path))


def test_a_pack_is_never_mixed_with_other_evidence(day, pack, tmp_path):
    (tmp_path / "job.out").write_text(CRASH)
    (tmp_path / "other.zip").write_bytes(export(day, 6).data)
    for other in ("job.out", "other.zip"):
        with pytest.raises(BadInput, match=f"by itself, so give it without .*{other}"):
            explained(pack.saved(tmp_path), tmp_path / other)


def test_a_replay_says_when_todays_signatures_disagree(pack, tmp_path, caplog):
    rewrite("manifest.json", b"gpu-off-the-bus", b"an-older-guess", True)(folder := pack.unpacked(tmp_path))
    assert outline(explained(folder)) == LOST_GPU
    assert "another verdict for job 7" in caplog.text and "recorded: asserted an-older-guess" in caplog.text


def test_a_sites_own_signature_travels_with_the_pack(tmp_path, monkeypatch, caplog):
    (tmp_path / "signatures.d").mkdir()
    (tmp_path / "signatures.d/site.yaml").write_text(OURS)
    with monkeypatch.context() as at_the_site:
        at_the_site.setenv("HARBOR_CONFIG", str(tmp_path / "harbor.yaml"))
        fleet = SimulatedFleet(tmp_path, ["n1"])
        attempt = fleet.start(1, ["n1"])
        fleet.machines["n1"].xid(3, 999, "canary")
        fleet.run(2)
        fleet.end(attempt, "FAILED", 1)
        pack = export(fleet, 1, redact=True)
    assert explained(pack.saved(tmp_path))["cause"]["summary"] == "gpu3 leaks"
    assert "its site's own signatures: coolant-leak" in caplog.text and "signatures.json : coolant-leak" in pack.page


def test_an_array_leads_with_the_machines_fault(fleet, tmp_path):
    for task, (width, state) in enumerate([(16, "COMPLETED"), (4, "COMPLETED"), (16, "FAILED"), (16, "COMPLETED")]):
        gpu(width=width)(fleet.machines["n1"])
        attempt = fleet.start(10 + task, ["n1"], id=f"10_{task}")
        load(fleet, ["n1"])
        fleet.work(120, ["n1"])
        fleet.end(attempt, state, int(state == "FAILED"))
    pack = export(fleet, 10)
    titles = ["job 10_1", "job 10_2", "job 10_3", "job 10_0"]
    assert [case["title"] for case in pack.json("manifest.json")["cases"]] == titles
    folder = pack.unpacked(tmp_path)
    assert [explained(path)["job"]["id"] for path in (folder, folder / "cases/2")] == ["10_1", "10_2"]
    assert export(fleet, "10_2.batch").json("cases/1/case.json")["job"]["id"] == "10_2.batch"


def test_a_pack_says_what_did_not_fit(tmp_path):
    fleet = SimulatedFleet(tmp_path, [])
    for task in range(subjects.MOST_CASES + 1):
        attempt = fleet.start(10 + task, ["n1"], id=f"10_{task}")
        fleet.end(attempt)
    pack = export(fleet, 10)
    assert len(pack.json("manifest.json")["cases"]) == 32 and "only the 32 most telling cases fit" in pack.page


def test_the_command_writes_a_private_file_whole_or_not_at_all(day, tmp_path):
    (path := tmp_path / "out/7.zip").parent.mkdir()
    written = harbor(day, f"export 7 -o {path} --json").json
    assert path.stat().st_mode & 0o777 == 0o600 and written["manifest"]["subject"] == "7"
    for line, message in (
        (f"export x -o {path}", "is not a job id"),
        (f"export 7 -o {tmp_path}/no/7.zip", "cannot write"),
        (f"export 7 --node n1 -o {path}", "give one of"),
    ):
        refused = harbor(day, line)
        assert refused.status == 2 and message in refused.err
    assert os.listdir(path.parent) == ["7.zip"] and hashlib.sha256(path.read_bytes()).hexdigest() == written["sha256"]


def run_harbor(*words, config=None, **how):
    """Runs the installed command, with none of the scheduler's programs on its path."""
    environment = {"PATH": "/nonexistent"} | ({"HARBOR_CONFIG": str(config)} if config else {})
    done = subprocess.run([BIN / "harbor", *words], env=environment, capture_output=True, timeout=120, **how)
    assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr
    return done


def test_on_one_machine_a_pack_can_be_piped_into_explain(day, tmp_path):
    (config := tmp_path / "harbor.yaml").write_text(f"state_dir: {day.machines['n1'].folder.parent}\n")
    done = run_harbor("explain", input=run_harbor("export", "7", "--redact", "-o", "-", config=config).stdout)
    assert b"ASSERTED" in done.stdout and b"gpu5" in done.stdout and b"redacted; its checksums hold" in done.stderr


def act(fleet, action):
    intent = fleet.ask(DrainIntent("n2", "canary-ana complained", 20, [], action=action))
    fleet.ask(DrainOutcome(intent))


def lose_a_gpu(fleet, job):
    attempt, machine = fleet.start(job, ["n2"], **TENANT), fleet.machines["n2"]
    fleet.run(60)
    machine.gpus[5].lost = "error"
    machine.xid(5, 79, "pid=9, name=canary-python, GPU has fallen off the bus.")
    fleet.run(2)
    fleet.end(attempt, "FAILED", 1, output=PEER_ERRORS)
    json_diagnosis(fleet, job)  # polls go by the real clock, and would miss it


def repair(fleet):
    """A GPU falls off the bus. n2 is out for an hour, in which the GPU is replaced. Returns the old one's labels."""
    machine = fleet.machines["n2"]
    old = machine.gpus[5].uuid, machine.gpus[5].serial
    fleet.run(1)
    lose_a_gpu(fleet, 1)
    act(fleet, "drain")
    assert verify(fleet, burn_in=[Measurement(test="gpu-burn", problem="no /canary/gpu_burn")]) == "failed"
    fleet.ask(MaintenanceRequest(["n2"], int(fleet.now) + 1800, reason="for canary-lab"))
    fleet.now += 3579
    machine.repair()
    gpu(5, uuid="GPU-new", serial="42")(machine)
    fleet.boot("n2")
    fleet.run(1)
    assert verify(fleet, burn_in=[Measurement(test="gemm", value=640, unit="TFLOP/s")]) == "passed"
    act(fleet, "resume")
    fleet.run(60)
    return old


@pytest.fixture(scope="module")
def repaired(tmp_path_factory):
    """A fleet after `repair`, with the old GPU's UUID and serial number."""
    fleet = SimulatedFleet(tmp_path_factory.mktemp("repaired"), ["n1", "n2"])
    return fleet, *repair(fleet)


@pytest.mark.parametrize("redact", [False, True])
def test_a_nodes_pack_tells_of_its_fault_downtime_replacement_and_verifications(repaired, redact, tmp_path):
    fleet, uuid, serial = repaired
    pack = export(fleet, node="n2", redact=redact)
    history = pack.json("history.json")
    assert [
        (incident["state"], incident["jobs"], incident["finding"]["serial"]) for incident in history["incidents"]
    ] == [("closed", ["1"], serial)]
    assert [(period["why"], period["seconds"]) for period in history["downtime"]] == [
        ("drained", 3600),
        ("maintenance", 1800),
    ]
    assert history["seconds_down"] == 3600
    assert [
        (replacement["old"], replacement["old_serial"], replacement["new"]) for replacement in history["replacements"]
    ] == [(uuid, serial, "GPU-new")]
    assert [verification["outcome"] for verification in history["verifications"]] == ["failed", "passed"]
    assert "gemm the node 640 TFLOP/s" in pack.page and "gpu-burn the node failed" in pack.page
    assert "1 passed, of 2" in pack.page and f"{uuid} serial {serial} GPU-new" in pack.page
    assert (pack.leaks() == []) == redact and ("root" in {entry["who"] for entry in history["history"]}) != redact
    assert outline(explained(pack.saved(tmp_path))) == LOST_GPU


def test_a_period_cuts_downtime_and_leaves_out_what_is_outside_it(repaired, tmp_path):
    fleet = repaired[0]
    now = int(fleet.now)
    during = export(fleet, node="n2", since=now - 1000, until=now - 400).json("history.json")
    assert (during["seconds_down"], during["downtime"][0]["ongoing"], len(during["incidents"])) == (600, True, 1)
    assert during["replacements"] == during["verifications"] == []
    for pack in (export(fleet, node="n2", since=now - 30), export(fleet, node="n1")):
        assert "Incidents none Downtime none" in pack.page
        assert explained(pack.saved(tmp_path))["verdict"] == "clean"
    for request, message in (({"node": "n9"}, "no node 'n9'"), ({"incident": 9}, "no incident 9"), ({}, "one job")):
        with pytest.raises(BadInput, match=message):
            export(fleet, **request)


def test_after_a_recurrence_a_pack_has_the_stronger_fix_and_still_names_the_part_taken_out(fleet):
    uuid, _ = repair(fleet)
    lose_a_gpu(fleet, 2)
    pack = export(fleet, incident=1, redact=True)
    history = pack.json("history.json")
    (incident,) = history["incidents"]
    assert incident["finding"]["uuid"] == "GPU-new" and "stayed with the slot" in incident["fix"]
    assert [(replacement["old"], replacement["new"]) for replacement in history["replacements"]] == [(uuid, "GPU-new")]
    assert incident["jobs"] == ["1", "2"] and pack.leaks() == []


def test_an_incidents_evidence_outlives_retention(fleet, tmp_path):
    fleet.end(fleet.start(9, ["n1"]))
    repair(fleet)
    fleet.store.retention.prune(fleet.now + 30 * 86_400, 14, 400)
    assert fleet.store.evidence.bundles("n2", 0, fleet.now + 1) == []
    for request in ({"incident": 1}, {"node": "n2"}, {"job": 1, "uid": ANA}):
        assert outline(explained(export(fleet, **request).saved(tmp_path))) == LOST_GPU
    with pytest.raises(BadInput, match="past its retention"):
        export(fleet, 9)


def test_incidents_that_no_job_saw_or_that_name_a_mount_are_redacted_too(day, tmp_path):
    gpu(2, width=4)(day.machines["n1"])
    load(day, ["n1"])
    day.work(180, ["n1"])
    day.context.catch_up()
    incidents = {
        record.incident.finding.signature: record.incident.id for record in day.store.incidents.changed_since(0)
    }
    assert incidents.keys() >= {"pcie-width-below-rated", "storage-starves-gpus"}
    for signature, incident in incidents.items():
        pack = export(day, incident=incident, redact=True)
        assert pack.leaks() == [] and explained(pack.saved(tmp_path))["cause"]["signature"] == signature
    assert export(day, node="n2", redact=True).leaks() == []


FROZEN = {
    "pack-1-job.zip": LOST_GPU,
    "pack-1-node-redacted.zip": LOST_GPU,
}


@pytest.mark.parametrize("name", FROZEN)
def test_packs_of_earlier_releases_still_open(name, caplog):
    """Made on simulated hardware. Never make one again: add another."""
    assert outline(explained(CHECKOUT / "tests/formats" / name)) == FROZEN[name]
    assert "its checksums hold" in caplog.text and "another verdict" not in caplog.text
