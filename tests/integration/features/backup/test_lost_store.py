"""A store that is lost or damaged, and what a restore leaves."""

import json
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from harbor_slurm import config
from harbor_slurm.client import http
from harbor_slurm.features.backup import command as commands
from harbor_slurm.features.doctor.host_checks import server as server_check
from harbor_slurm.model import bundle
from harbor_slurm.server.assembly import create_context
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.store.backend import folder_of, open_store
from harbor_slurm.store.errors import Broken
from harbor_slurm.util.errors import BadInput, Code, Refused, Unreachable
from tests.support import serving
from tests.support.faults import json_diagnosis
from tests.support.mail import MailServer
from tests.support.operator_client import OperatorClient
from tests.support.raw_store import file_in
from tests.support.waiting import until


@pytest.fixture
def settings(tmp_path, monkeypatch):
    (tmp_path / "harbor.yaml").write_text(f"state_dir: {tmp_path}/state\n")
    monkeypatch.setenv("HARBOR_CONFIG", str(tmp_path / "harbor.yaml"))
    return config.load()


def run(command, *words):
    return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False).output


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (Path.unlink, "the store is lost"),
        (lambda path: shutil.rmtree(path.parent), "the store is lost"),
        (lambda path: path.write_bytes(b""), "the store is lost"),
        (zero, "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
    ],
)
def test_it_is_never_replaced_in_silence(settings, tmp_path, spoil, words):
    open_store(settings).db.query("pragma wal_checkpoint(truncate)")
    shutil.copytree(settings.state_dir, closed := tmp_path / "closed", ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    shutil.rmtree(settings.state_dir)
    closed.rename(settings.state_dir)
    spoil(file_in(settings.state_dir))

    with pytest.raises(Broken, match=f"{words}.*harbor restore"):
        open_store(settings)
    with pytest.raises(BadInput, match=f"no backup was written.*{words}.*harbor restore"):
        run(commands.backup, tmp_path / "backup")
    check = server_check.explain_failure(
        config.Settings(state_dir=settings.state_dir, store_in_memory=True), Unreachable(code=Code.NO_CONNECTION)
    )
    assert words in check.summary and "harbor restore" in check.fix and not (tmp_path / "backup").exists()
    assert "Began a new store" in run(commands.restore, "--empty")
    assert open_store(settings).incident_numbers.take() == 1


def server_of(fleet, settings, backup=None):
    """Gives the fleet a store as the server opens it, after a restore."""
    if backup:
        shutil.rmtree(folder_of(settings))
        run(commands.restore, backup)
    fleet.store = open_store(settings)
    fleet.store.db.query("pragma synchronous = off")
    fleet.context = create_context(settings, fleet.store, fleet.scheduler, lambda: fleet.now)
    return OperatorClient(fleet)


def test_after_a_restore_no_number_comes_twice_and_a_job_says_what_was_lost(settings, tmp_path):
    fleet, backup = SimulatedFleet(tmp_path, ["n1", "n2", "n3"], ago=3600), tmp_path / "backup"
    operator = server_of(fleet, settings)
    operator.job(1, ["n3"])
    operator.narrow("n1")
    run(commands.backup, backup)
    fleet.run(120)
    operator.job(2, ["n3"])
    operator.narrow("n2")
    assert {incident["id"] for incident in operator.incidents()} == {1, 2}

    for number in (3, 4):
        operator = server_of(fleet, settings, backup)
        operator.narrow("n2")
        assert {incident["id"] for incident in operator.incidents()} == {1, number}
    before, after = json_diagnosis(fleet, 1), json_diagnosis(fleet, 2)
    assert (before["hardware"], after["hardware"]) == ("cleared", "unobserved")
    assert "restored from a backup" in json.dumps(after) and "did not run" not in json.dumps(after)

    shutil.rmtree(Path(settings.state_dir, "server"))  # as on a new host
    operator = server_of(fleet, settings, backup)
    operator.narrow("n2")
    assert {incident["id"] for incident in operator.incidents()} == {1, 2001}


@pytest.mark.real_peer
@pytest.mark.skipif(not shutil.which("munged"), reason="munged is not installed")
def test_a_server_says_so_while_it_runs_and_after_a_restart(tmp_path, standin, monkeypatch):
    node, path = serving.prepare(tmp_path, standin), tmp_path / "state/store/harbor.db"
    monkeypatch.setenv("HARBOR_CONFIG", str(node.config))
    evidence = bundle.encode(bundle.Bundle("n1", "boot", time.time(), 0))

    @contextmanager
    def server():
        with serving.serving(node):
            until(lambda: serving.is_listening(node.port), 60)
            yield config.load()

    def is_called_lost(settings):
        with pytest.raises(Unreachable, match="the store is lost"):
            http.post(settings, "bundle", evidence)
        ((check,), _) = server_check.consult(settings, None)
        assert check.status == "fault" and check.summary.startswith("the store is lost") and str(copy) in check.fix
        with pytest.raises(Refused, match="is in use"):
            run(commands.restore, copy)

    with MailServer() as smtp:
        node.lines[0] = node.lines[0].replace("https", "http")
        node.lines.append(f"mail: {{smtp: '{smtp.address}', to: [ops@example.org]}}")
        with server() as settings:
            assert http.post(settings, "bundle", evidence) == {"new": True}
            path.unlink()
            assert "The store is lost" in until(lambda: smtp.messages)[0]["Subject"]
            (copy,) = path.parent.glob("harbor.db.rescued-*")
            is_called_lost(settings)
        with server() as settings:
            is_called_lost(settings)
    run(commands.restore, copy)
    assert not open_store(settings).intake.add_bundle(evidence, time.time())
