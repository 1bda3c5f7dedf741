"""`harbor offenders`: what it fetches, and what it says of the jobs that it lacks."""

import json

import msgspec
import pytest
from click.testing import CliRunner

from harbor_slurm.commands import connection
from harbor_slurm.config import Settings
from harbor_slurm.features.offenders.command import offenders
from harbor_slurm.server.assembly import create_context
from harbor_slurm.store.backend import memory_store
from harbor_slurm.util.errors import BadInput, Unreachable
from tests.support.job_history import DAY, History


@pytest.fixture
def day_one(monkeypatch):
    """The command, run by an ordinary user against a server that has polled once."""
    history = History().break_nodes(["n03"], days=8)
    context = create_context(Settings(), memory_store(), history)
    context.correlator.poll()
    history.asked.clear()
    monkeypatch.setattr("harbor_slurm.config.load", Settings)

    def send(settings, operation, body, timeout, reply_type):
        reply = context.handle(operation, context.auth.principal("5001"), body)
        return msgspec.json.decode(msgspec.json.encode(reply), type=reply_type)

    with connection.through(send):
        yield history, context, lambda *words: CliRunner().invoke(offenders, words, catch_exceptions=False).output


def test_on_day_one_history_is_fetched_once_and_waits_for_no_diagnosis(day_one):
    history, context, run = day_one
    waiting = context.store.attempts.awaiting_diagnosis(history.now + 1, 10_000)
    text = run()
    assert "SUSPECT  n03" in text and "harbor verify n03 --burn-in" in text and "Not seen" not in text
    assert max(until - since for since, until in history.asked) <= DAY
    history.asked.clear()
    answer = json.loads(run("--json"))
    assert history.asked == []
    assert (answer["schema"], answer["jobs"], answer["nodes"], answer["gaps"]) == (1, len(history.attempts), 16, [])
    (suspect,) = answer["suspects"]
    assert (suspect["nodes"], suspect["failed"], suspect["users"]) == (["n03"], 16, 8) and suspect["expected"] < 4
    assert not any(word in text + str(answer) for word in ("secret", "user1", "5001"))
    assert context.store.attempts.awaiting_diagnosis(history.now + 1, 10_000) == waiting


def test_nodes_that_cannot_be_answer_apart_are_counted_and_named_on_request(day_one):
    history, _, run = day_one
    for day in range(2, 18):
        history.add(["p1", "p2"], day / 2 + 0.5, day % 8)
        for healthy in range(8):
            history.add([f"q{healthy}", f"r{healthy}"], day / 2 + 0.6, healthy, "COMPLETED")
    assert "1 group of nodes" in run() and "p[" not in run()
    assert "SUSPECT  p[1-2]: they ran the same jobs" in run("--groups")
    for flags, named in (((), [["n03"]]), (("--groups",), [["n03"], ["p1", "p2"]])):
        answer = json.loads(run("--json", *flags))
        assert ([suspect["nodes"] for suspect in answer["suspects"]], answer["groups"]) == (named, 1)


def test_what_slurm_cannot_give_is_reported_and_asked_for_later(day_one):
    history, context, run = day_one
    history.down_before = history.now - 5 * DAY
    assert "Connection refused" in " ".join(run().split())
    history.asked.clear()
    assert len(json.loads(run("--json"))["gaps"]) == 1 and history.asked == []
    with pytest.raises(Unreachable):
        run("-S", "now-20days", "-E", "now-10days")
    history.down_before = 0
    context.store.facts.history_failed.set(history.now - 61)
    assert "Not seen" not in run()
    assert max(until for _, until in history.asked) < history.now - 3 * DAY


def test_nothing_is_fetched_beyond_retention_and_bad_times_are_refused(day_one):
    history, _, run = day_one
    assert "job_days" in run("-E", "1999-01-01") and history.asked == []
    assert "job_days" in run("-S", "1999-01-01") and len(history.asked) <= 366
    for words in (("-S", "soon"), ("-S", "tomorrow"), ("-S", "now-1days", "-E", "now-2days")):
        with pytest.raises(BadInput):
            run(*words)
