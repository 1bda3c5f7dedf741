"""The store on a disk that it shares."""

import json
import os
import sqlite3
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.config.alerts import Endpoint, Mail, Team
from harbor_slurm.features.alerts.store_alerts import StoreAlerts
from harbor_slurm.model import bundle
from harbor_slurm.model.records import Event
from harbor_slurm.server import tasks
from harbor_slurm.server.assembly import create_context
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.store import backend
from harbor_slurm.store.errors import NoRoom
from harbor_slurm.store.sqlite.backend import SqliteBackend
from harbor_slurm.store.store import Store
from harbor_slurm.store.troubles import troubles
from harbor_slurm.util.errors import BadInput
from tests.support.loopback import WebServer
from tests.support.mail import MailServer
from tests.support.raw_store import file_in, rows, unpack_format
from tests.support.small_disk import fill, free, small_disk

MIB, HOUR = 1 << 20, 3600
SIZE = 12 * MIB


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk", SIZE // MIB) as folder:
        yield folder


def harbor_server(disk):
    settings = Settings(server="http://head", state_dir=str(disk), store_in_memory=True)
    return create_context(settings, backend.open_store(settings), SimulatedScheduler())


def send(context, at, size=40_000, events=()):
    made = bundle.Bundle("n1", "boot", at, 0, events=list(events), sources={"noise": os.urandom(size).hex()})
    context.store.intake.add_bundle(bundle.encode(made), at)


def kinds(context):
    return [trouble.kind for trouble in troubles(context.store, context.settings, time.time())]


@pytest.mark.parametrize(("left_by_others", "kept"), [(SIZE, SIZE / 10), (2 * MIB, 0.95 * MIB)])
def test_the_store_leaves_room_for_others_and_goes_on_working(disk, left_by_others, kept):
    fill(disk, left_by_others)
    context, count = harbor_server(disk), left_by_others // 30_000
    for number in range(count):
        send(context, time.time() - 2 * HOUR - (count - number) * 600)
        if number % 5 == 4:
            tasks.prune(context)
            assert free(disk) >= kept
    assert max(rows(context.store, "bundles", "last"))[0] > time.time() - 3 * HOUR
    assert context.store.space.used_bytes() > left_by_others / 8 and kinds(context) == ["dropped-early"]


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
            backend.backend_of(context.settings).back_up(f"{disk}/backup-{number}")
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
            StoreAlerts(settings).notify(troubles(context.store, settings, time.time()))
        (mail,) = smtp.messages
    web.close()
    hook, (alert,) = posted
    assert "disk is nearly full" in mail["Subject"] and hook["subject"] == mail["Subject"]
    assert alert["labels"] == {"alertname": "HarborStore", "trouble": "no-room", "team": "ops", "severity": "critical"}


def test_a_store_in_memory_is_refused_and_then_moved_to_its_own_place(disk, tmp_path):
    harbor_server(disk).store.facts.pruned.set(7)
    with pytest.raises(BadInput, match=r"in memory \(tmpfs\).*Set store_dir"):
        backend.open_store(Settings(server="http://head", state_dir=str(disk)))

    (mounts := tmp_path / "mounts").write_text(f"1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:9 / {disk} rw - tmpfs none rw")
    settings = Settings(server="http://head", state_dir=str(disk), store_dir=str(tmp_path / "ssd"))
    folders = backend.folder_of(settings), backend.default_folder(settings.state_dir)
    store = Store(SqliteBackend(settings, *folders, backend.marker_of(settings), str(mounts)).open())
    assert store.facts.pruned.get() == 7 and store.db.path == f"{tmp_path}/ssd/store/harbor.db"
    assert not list(disk.glob("store/harbor.db*"))


def large_old_store(disk, sql):
    """Unpacks a store of the previous release, and adds 2,500 rows to it. Returns all that it then holds."""
    unpack_format("state-0006", disk)
    with closing(sqlite3.connect(file_in(disk))) as db, db:
        db.execute(f"with numbers (n) as (select 100 union all select n + 1 from numbers limit 2500) {sql}")
    return dump(disk)


def dump(disk):
    with closing(sqlite3.connect(file_in(disk))) as db:
        return list(db.iterdump())


def test_an_upgrade_without_room_is_refused_and_works_once_there_is_some(disk):
    before = large_old_store(disk, "insert into runs select n, 0, 0, zeroblob(1000) from numbers")
    fill(disk, 2 * MIB)
    with pytest.raises(
        BadInput, match=r"its upgrade needs [4-6]\.\d MiB free in .* Make room there.*No data was changed"
    ):
        backend.store_in(str(disk))
    assert dump(disk) == before
    for path in filter(Path.is_file, disk.iterdir()):
        path.unlink()
    assert len(rows(backend.store_in(str(disk)), "runs")) >= 2500
    assert sum(path.stat().st_size for path in disk.glob("store/*")) < 4 * MIB  # the log is given back


def test_an_upgrade_that_needs_more_than_was_estimated_is_undone(disk):
    before = large_old_store(disk, "insert into outputs select n, 'n1', 0, hex(zeroblob(500)) from numbers")
    fill(disk, 2 * MIB)
    with pytest.raises(BadInput, match=r"cannot open the store.*(about to fill up|disk is full)"):
        backend.store_in(str(disk))
    assert dump(disk) == before and free(disk) > 1.5 * MIB
