"""Evidence packs of jobs on simulated hardware: what they hold, what they leave out, and how they replay."""

import csv
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import zipfile
from html.parser import HTMLParser

import msgspec
import pytest

from harbor_slurm.diagnosis.engine import diagnose
from harbor_slurm.errors import BadInput, Refused
from harbor_slurm.evidence.case import Case
from harbor_slurm.explain.files_case import files_case
from harbor_slurm.explain.pack import Outcome
from harbor_slurm.fleet.export import subjects
from harbor_slurm.fleet.export.aliases import Aliases
from harbor_slurm.fleet.export.redaction import redacted
from harbor_slurm.fleet.library import signatures
from harbor_slurm.lab.fleet import SimulatedFleet
from harbor_slurm.lab.parts import NfsMount
from harbor_slurm.readers import packs, recognise
from harbor_slurm.readers.inputs import Inputs
from harbor_slurm.transport.export import ExportRequest
from tests.conftest import CHECKOUT
from tests.exam import explained
from tests.lab.node import BIN
from tests.lab.site import outline
from tests.test_layers import ask, gpu, judged, load
from tests.test_site_signatures import OURS

ANA, BO = 4201, 4202
# Every word that a tenant chose holds CANARY, and no word of Harbor's does.
TENANT = {"name": "canary-<script>job", "user": "canary-ana", "uid": ANA, "account": "canary-lab"}
CRASH = """[rank0]: Traceback (most recent call last):
[rank0]:   File "/canary/train.py", line 1
=cmd|canary \x1b[31m<img src=x>
[rank0]: canary.CanaryError: no /canary/shard.tar
"""
ECHOES = """[rank3]: NCCL WARN NET/IB : canary_0:1 Got async event : port error
[rank3]:[E ProcessGroupNCCL.cpp:6] Watchdog caught collective operation timeout: canary Timeout(ms)=1000)
srun: error: canary-host: task 3: Killed
"""
JOBS = {
    1: "FAILED asserted cleared exception",
    2: "COMPLETED asserted faulty storage-starves-gpus n2 /canary/data",
    3: "FAILED unconfirmed cleared workload-failed",
    5: "CANCELLED asserted cleared job-cancelled",
    6: "COMPLETED clean cleared",
    7: "FAILED asserted faulty gpu-off-the-bus n2 gpu5",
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
    fleet.end(attempt, "FAILED", 1, output=ECHOES)
    fleet.service.correlator.poll()
    return fleet


class Pack:
    def __init__(self, data):
        self.data = data
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self.names = archive.namelist()
            self.files = {name.partition("/")[2]: archive.read(name) for name in self.names}
        self.everything = b"\n".join([*map(str.encode, self.names), *self.files.values()]).decode()
        self.page = " ".join(re.sub(r"<[^>]*>", " ", self.files["report.html"].decode()).split())

    def json(self, name):
        return json.loads(self.files[name])

    def rows(self, name):
        return list(csv.DictReader(io.StringIO(self.files[name].decode())))

    def saved(self, folder):
        (folder / "pack.zip").write_bytes(self.data)
        return folder / "pack.zip"

    def unpacked(self, folder):
        shutil.unpack_archive(self.saved(folder), folder / "out")
        return next((folder / "out").iterdir())


def export(fleet, job=None, uid=0, **request):
    return Pack(ask(fleet, "export", ExportRequest(job and str(job), **request), uid)["archive"])


@pytest.fixture(scope="module")
def pack(day):
    return export(day, 7)


def harbor(*words, status=0, config="/nonexistent", **how):
    environment = {"PATH": "/nonexistent"} | ({} if config == "/nonexistent" else {"HARBOR_CONFIG": str(config)})
    done = subprocess.run([BIN / "harbor", *words], env=environment, capture_output=True, timeout=120, **how)
    assert done.returncode == status and b"Traceback" not in done.stderr, done.stderr
    return done


@pytest.mark.parametrize("job", JOBS)
def test_a_pack_replays_to_the_very_diagnosis_that_the_cluster_gave(day, job, tmp_path):
    pack, live = export(day, job), judged(day, job)
    replayed = json.loads(json.dumps(explained(pack.saved(tmp_path))))
    assert outline(replayed) == JOBS[job]
    assert replayed == pack.json("cases/1/diagnosis.json")
    assert replayed | {"incident": None} == live | {"incident": None}


@pytest.mark.parametrize("uid", [0, ANA])
@pytest.mark.parametrize("job", JOBS)
def test_a_redacted_pack_holds_no_word_of_a_tenants_and_gives_the_same_verdict(day, job, uid, tmp_path):
    assert "canary" in export(day, job, uid).everything
    pack = export(day, job, uid, redact=True)
    assert re.findall(rf"(?i).{{0,60}}(?:canary|uid {ANA}|/home|/scratch|slurm-\d\.out).{{0,60}}", pack.everything) == []
    expected = re.sub("/canary/data", r"mount \\d+ of tank01", JOBS[job])
    assert re.fullmatch(expected, outline(explained(pack.saved(tmp_path))))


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
        case = files_case([recognise.read(found) for found in Inputs().open(paths)], 1.8e9)
        aliases, before = Aliases([case]), Outcome.of(diagnose(case, signatures()))
        text = msgspec.json.encode(redacted(case, aliases, signatures()))
        after = Outcome.of(diagnose(msgspec.json.decode(text, type=Case), signatures()))
        assert after == msgspec.structs.replace(before, part=before.part and aliases.place(before.part)), folder.name
        lines = [line for event in (*case.events, *case.last_words) for line in (event.quote, *event.context)]
        assert [line for line in lines if line and len(line) > 20 and msgspec.json.encode(line)[1:-1] in text] == []


def test_a_user_exports_only_their_own_job_and_learns_nothing_of_a_neighbour(day, tmp_path):
    assert "name=canary-stranger" in export(day, 3).everything
    own = export(day, 3, ANA)
    assert "stranger" not in own.everything and "canary-ana" in own.page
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
    assert {found["href"] for tag, found in tags if tag == "a"} <= pack.files.keys()
    assert "canary-&lt;script&gt;job" in html and "&lt;img src=x&gt;" in html and "\x1b" not in pack.everything


def test_a_spreadsheet_runs_no_line_of_a_jobs(fleet):
    fleet.end(fleet.start(1, ["n1"]), "FAILED", 1, output='=HYPERLINK("x")\n')
    assert [row["text"] for row in export(fleet, 1).rows("cases/1/events.csv") if row["text"]] == ['\'=HYPERLINK("x")']


def test_the_tables_hold_serials_and_the_faulty_parts_readings(day, pack):
    lost = day.machines["n2"].gpus[5]
    (row,) = (row for row in pack.rows("cases/1/parts.csv") if row["uuid"] == lost.uuid)
    assert (row["node"], row["device"], row["serial"]) == ("n2", "gpu5", lost.serial)
    readings = [one for one in pack.rows("cases/1/readings.csv") if one["part"] == row["part"]]
    assert [one["value"] for one in readings if one["reading"] == "gpu.lost"][-1] == "1"


def test_sha256sum_checks_every_file(pack, tmp_path):
    checked = subprocess.check_output(["sha256sum", "-c", "SHA256SUMS"], cwd=pack.unpacked(tmp_path), text=True)
    assert {line.removesuffix(": OK") for line in checked.splitlines()} == pack.files.keys() - {"SHA256SUMS"}


def test_a_pack_is_read_unpacked_renamed_or_packed_again(pack, tmp_path):
    folder = pack.unpacked(tmp_path)
    (folder / ".DS_Store").write_text("litter")
    forms = [shutil.make_archive(tmp_path / "a", kind, folder.parent, folder.name) for kind in ("zip", "gztar")]
    forms += [shutil.make_archive(tmp_path / "flat", "zip", folder), folder.rename(tmp_path / "ticket 12")]
    assert [outline(explained(form)) for form in forms] == [JOBS[7]] * 4


def rewrite(name, old, new, checksum_too=False):
    def change(folder):
        before = (folder / name).read_bytes()
        assert old in before
        (folder / name).write_bytes(after := before.replace(old, new))
        if checksum_too:
            rewrite("SHA256SUMS", *(hashlib.sha256(one).hexdigest().encode() for one in (before, after)))(folder)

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
    assert outline(explained(folder)) == JOBS[7]
    assert "another verdict for job 7" in caplog.text and "recorded: asserted an-older-guess" in caplog.text


def test_a_sites_own_signature_travels_with_the_pack(tmp_path, monkeypatch):
    (tmp_path / "signatures.d").mkdir()
    (tmp_path / "signatures.d/site.yaml").write_text(OURS)
    with monkeypatch.context() as at_the_site:
        at_the_site.setenv("HARBOR_CONFIG", str(tmp_path / "harbor.yaml"))
        fleet = SimulatedFleet(tmp_path, ["n1"])
        attempt = fleet.start(1, ["n1"])
        fleet.machines["n1"].log("cdu 3: coolant leak")
        fleet.run(2)
        fleet.end(attempt, "FAILED", 1)
        pack = export(fleet, 1, redact=True)
    done = harbor("explain", "--json", pack.saved(tmp_path))
    assert json.loads(done.stdout)["cause"]["summary"] == "loop 3 of n1 leaks"
    assert b"its site's own signatures: coolant-leak" in done.stderr


def test_an_array_leads_with_the_machines_fault_and_says_what_did_not_fit(fleet, tmp_path, monkeypatch):
    for task, (width, state) in enumerate([(16, "COMPLETED"), (4, "COMPLETED"), (16, "FAILED"), (16, "COMPLETED")]):
        gpu(width=width)(fleet.machines["n1"])
        attempt = fleet.start(10 + task, ["n1"], id=f"10_{task}")
        load(fleet, ["n1"])
        fleet.work(120, ["n1"])
        fleet.end(attempt, state, int(state == "FAILED"))
    monkeypatch.setattr(subjects, "MOST_CASES", 3)
    pack = export(fleet, 10)
    assert [one["title"] for one in pack.json("manifest.json")["cases"]] == ["job 10_1", "job 10_2", "job 10_3"]
    assert "only the 3 most telling cases fit" in pack.page
    folder = pack.unpacked(tmp_path)
    assert [explained(path)["job"]["id"] for path in (folder, folder / "cases/2")] == ["10_1", "10_2"]
    assert export(fleet, "10_2.batch").json("cases/1/case.json")["job"]["id"] == "10_2.batch"


def test_the_command_writes_a_private_file_whole_or_not_at_all(day, tmp_path):
    config, path = tmp_path / "harbor.yaml", tmp_path / "out/7.zip"
    config.write_text(f"state_dir: {day.machines['n1'].folder.parent}\n")
    path.parent.mkdir()
    written = json.loads(harbor("export", "7", "-o", path, "--json", config=config).stdout)
    assert path.stat().st_mode & 0o777 == 0o600 and written["manifest"]["subject"] == "7"
    assert b"is not a job id" in harbor("export", "x", "-o", path, status=2, config=config).stderr
    assert os.listdir(path.parent) == ["7.zip"] and hashlib.sha256(path.read_bytes()).hexdigest() == written["sha256"]
    assert b"cannot write" in harbor("export", "7", "-o", tmp_path / "no/7.zip", status=2, config=config).stderr
    assert b"give one of" in harbor("export", "7", "--node", "n1", "-o", path, status=2, config=config).stderr

    piped = harbor("export", "7", "--redact", "-o", "-", config=config).stdout
    done = harbor("explain", input=piped)
    assert b"ASSERTED" in done.stdout and b"gpu5" in done.stdout and b"redacted; its checksums hold" in done.stderr


FROZEN = {
    "pack-1-job.zip": "FAILED asserted faulty gpu-off-the-bus n2 gpu5",
}


@pytest.mark.parametrize("name", FROZEN)
def test_packs_of_earlier_releases_still_open(name, caplog):
    """Made on simulated hardware. Never make one again: add another."""
    found = explained(CHECKOUT / "tests/formats" / name)
    assert outline(found | {"job": found["job"] or {"state": "-"}}) == FROZEN[name]
    assert "its checksums hold" in caplog.text and "another verdict" not in caplog.text
