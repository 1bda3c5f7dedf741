"""The store on a disk that it shares."""

import json
import os
import time
from http.server import BaseHTTPRequestHandler

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.config.alerts import Endpoint, Mail, Team
from harbor_slurm.features.alerts.store_alerts import StoreAlerts
from harbor_slurm.features.context import Context
from harbor_slurm.model import bundle
from harbor_slurm.model.records import Event
from harbor_slurm.server import tasks
from harbor_slurm.simulator.fleet import SimulatedAccounting
from harbor_slurm.store import file_system, opening
from harbor_slurm.store.backup import back_up
from harbor_slurm.store.room import NoRoom
from harbor_slurm.store.troubles import troubles
from harbor_slurm.util.errors import BadInput
from tests.support.loopback import WebServer
from tests.support.mail import MailServer
from tests.support.small_disk import fill, free, small_disk

MIB, HOUR = 1 << 20, 3600
SIZE = 12 * MIB


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk", SIZE // MIB) as folder:
        yield folder


def harbor_server(disk):
    settings = Settings(server="http://head", state_dir=str(disk), store_in_memory=True)
    return Context(settings, opening.open_store(settings), SimulatedAccounting())


def send(context, at, size=40_000, events=()):
    made = bundle.Bundle("n1", "boot", at, 0, events=list(events), sources={"noise": os.urandom(size).hex()})
    context.store.intake.add_bundle(bundle.encode(made), at)


def kinds(context):
    return [trouble.kind for trouble in troubles(context.store, context.settings, time.time())]


@pytest.mark.parametrize(("left_by_others", "kept"), [(SIZE, SIZE / 10), (2 * MIB, 0.95 * MIB)])
def test_the_store_leaves_its_share_free_and_goes_on_working(disk, left_by_others, kept):
    fill(disk, left_by_others)
    context, count = harbor_server(disk), left_by_others // 30_000
    for number in range(count):
        send(context, time.time() - 2 * HOUR - (count - number) * 600)
        if number % 5 == 4:
            tasks.prune(context)
            assert free(disk) >= kept
    assert context.store.db.one("select max(last) from bundles")[0] > time.time() - 3 * HOUR
    assert context.store.db.bytes_used() > left_by_others / 8 and kinds(context) == ["dropped-early"]


def test_the_space_is_given_back_when_others_need_it(disk):
    context = harbor_server(disk)
    for number in range(140):
        send(context, time.time() - (142 - number) * HOUR)
    tasks.prune(context)
    assert kinds(context) == []
    fill(disk, MIB // 4)
    tasks.prune(context)
    (trouble,) = troubles(context.store, context.settings, time.time())
    assert free(disk) >= SIZE / 10 and "has been dropped early" in trouble.summary


def test_with_nothing_to_drop_evidence_waits_and_a_fault_is_still_taken(disk):
    context = harbor_server(disk)
    with pytest.raises(NoRoom, match="nearly full"):
        while True:
            send(context, time.time(), 200_000)
    tasks.prune(context)
    send(context, time.time(), 100, [Event("", "kernel.xid", time.time())])
    assert free(disk) > SIZE / 40 and "no-room" in kinds(context)


def test_backups_stop_before_the_disk_is_full(disk):
    context = harbor_server(disk)
    send(context, time.time(), MIB)
    with pytest.raises(BadInput, match="must stay free"):
        for number in range(100):
            back_up(context.store.db.path, f"{disk}/backup-{number}")
    assert number > 2 and free(disk) > SIZE / 20 and not list(disk.glob(".harbor-draft*"))


def test_every_kind_of_destination_hears_once_even_from_a_full_disk(disk):
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(200)
            self.end_headers()

    context, posted, web = harbor_server(disk), [], WebServer(Receiver)
    fill(disk)
    with MailServer() as smtp:
        team = Team(mail=("ops@example.org",), webhook=Endpoint(web.url), alertmanager=Endpoint(web.url))
        settings = Settings(state_dir=str(disk), mail=Mail(smtp.address), teams={"ops": team})
        for _ in ("a start", "a restart"):
            StoreAlerts(settings).tell(troubles(context.store, settings, time.time()))
        (mail,) = smtp.messages
    web.close()
    hook, (alert,) = posted
    assert "disk is nearly full" in mail["Subject"] and hook["subject"] == mail["Subject"]
    assert alert["labels"] == {"alertname": "HarborStore", "trouble": "no-room", "team": "ops", "severity": "critical"}


def test_a_store_in_memory_is_refused_and_then_moved_to_its_own_place(disk, tmp_path, monkeypatch):
    harbor_server(disk).store.db.set_fact("test", 7)
    with pytest.raises(BadInput, match=r"in memory \(tmpfs\).*Set store_dir"):
        opening.open_store(Settings(server="http://head", state_dir=str(disk)))

    (mounts := tmp_path / "mounts").write_text(f"1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:9 / {disk} rw - tmpfs none rw")
    monkeypatch.setattr(file_system, "MOUNTS", str(mounts))
    settings = Settings(server="http://head", state_dir=str(disk), store_dir=str(tmp_path / "ssd"))
    store = opening.open_store(settings)
    assert store.db.fact("test") == 7 and store.db.path == f"{tmp_path}/ssd/store/harbor.db"
    assert not list(disk.glob("store/harbor.db*"))


@pytest.mark.parametrize(
    ("mount", "words"),
    [
        ("nfs4 filer:/x rw", "network file system (nfs4)"),
        ("lustre 10.0.0.1@o2ib:/fs rw", "network file system (lustre)"),
        ("ext4 /dev/zram0 rw", "in memory"),
        ("overlay overlay rw,lowerdir=/a,upperdir=/dev,workdir=/b", "in memory"),
        ("overlay overlay rw,lowerdir=/a,upperdir=/of/the/containers/host,workdir=/b", None),
        ("xfs /dev/nvme0n1 rw", None),
    ],
)
def test_where_a_store_is_unsafe(tmp_path, monkeypatch, mount, words):
    (tmp_path / "the state").mkdir()
    (tmp_path / "link").symlink_to("the state")
    lines = ["1 0 8:1 / / rw - ext4 /dev/a rw", "2 1 0:5 / /dev rw - tmpfs none rw"]
    lines += [f"3 1 0:6 / {tmp_path}/the rw - nfs filer:/y rw", rf"4 1 0:7 / {tmp_path}/the\040state rw - {mount}"]
    (tmp_path / "mounts").write_text("\n".join(lines))
    monkeypatch.setattr(file_system, "MOUNTS", str(tmp_path / "mounts"))
    why = opening.why_unsafe(Settings(state_dir=str(tmp_path / "link")))
    assert words in why if words else why is None
