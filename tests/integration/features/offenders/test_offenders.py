import json
import random
import time
from itertools import count

import msgspec
import pytest
from click.testing import CliRunner

from benchmarks.offenders import play
from harbor_slurm.commands import connection
from harbor_slurm.config import Settings
from harbor_slurm.features.context import Context
from harbor_slurm.features.offenders.command import offenders as command
from harbor_slurm.features.offenders.history import offenders
from harbor_slurm.model.attempt import Attempt, NodeDown, Step
from harbor_slurm.model.health import Maintenance
from harbor_slurm.simulator.fleet import SimulatedAccounting
from harbor_slurm.store import attempts
from harbor_slurm.store.maintenance import PlannedWork
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, Unreachable

HOUR, DAY = 3600, 86_400
NODES = [f"n{number:02}" for number in range(16)]


class History(SimulatedAccounting):
    """Twenty simulated days in which each node runs two jobs a day, and one in twelve fails."""

    def __init__(self, groups=tuple([node] for node in NODES)):
        super().__init__()
        self.now, self.asked, self.down_before, self._ids = int(time.time()), [], 0, count(1)
        rng = random.Random(1)
        for nodes in groups:
            for half_day in range(40):
                state = "FAILED" if rng.random() < 1 / 12 else "COMPLETED"
                self.add(nodes, (half_day + rng.random()) / 2, rng.randrange(10), state)

    def add(self, nodes, days_ago, user, state="FAILED", seconds=None, **fields):
        number, end = next(self._ids), int(self.now - days_ago * DAY)
        start = end - (seconds or (30 if state == "FAILED" else 4 * HOUR))
        job = Attempt("c", str(number), number, "secret", f"user{user}", 5000 + user, state, start, start, end, nodes)
        self.attempts.append(msgspec.structs.replace(job, **fields))

    def sicken(self, nodes, days_ago=0, days=4, **fields):
        """Every job there fails, of eight users."""
        since, until = self.now - (days_ago + days) * DAY, self.now - days_ago * DAY
        self.attempts = [
            attempt for attempt in self.attempts if not (since < attempt.end < until and nodes[0] in attempt.nodes)
        ]
        for job in range(16):
            self.add(nodes, days_ago + days * job / 16, job % 8, **fields)
        return self

    def attempts_between(self, since, until, timeout):
        self.asked.append((since, until))
        if since < self.down_before:
            raise Unreachable("sacct failed: Connection refused")
        return super().attempts_between(since, until, timeout)

    def named(self, store=None):
        store = store or Store(None)
        store.attempts.put(self.attempts)
        return [offender.nodes for offender in offenders(store, self.now - 30 * DAY, self.now)]


def test_a_node_that_fails_everyone_is_named_and_a_healthy_fleet_is_not(monkeypatch):
    monkeypatch.setattr(attempts, "PAGE", 7)
    assert History().named() == []
    assert History().sicken(["n03"]).named() == [["n03"]]
    assert History().sicken(["n03"], seconds=3 * HOUR).named() == [["n03"]]


def test_a_black_hole_is_no_outage():
    history = History()
    for job in range(400):
        history.add(["n03"], job / 20_000, job % 10)
    assert history.named() == [["n03"]]


def test_one_users_array_or_resubmit_loop_names_nobody():
    history = History()
    for job in range(600):
        history.add([NODES[job % 3]], 1 + job / 5000, user=3)
        history.add(["n09"], job / 100, user=4)
    assert history.named() == []


def test_an_outage_names_nobody():
    history = History()
    for job in range(600):
        history.add([NODES[job % 6]], job / 20_000, job // 6 % 10)
    assert history.named() == []


def test_a_partition_whose_jobs_all_fail_more_names_nobody():
    history = History()
    for job in range(200):
        state = "FAILED" if job % 7 > 1 else "COMPLETED"
        history.add([f"d{job % 2}"], job / 10, job // 2 % 10, state, partition="debug")
    assert history.named() == []


def test_failed_large_jobs_say_little_of_each_node():
    history = History()
    for job in range(20):
        history.add(NODES[:8], job / 4, job % 10)
    assert history.named() == []


def test_a_bad_nodes_partners_are_not_named():
    history = History().sicken(["n03"])
    for job in range(12):
        history.add(["n02", "n03"], job / 3, job % 10)
    assert history.named() == [["n03"]]
    pairs = [NODES[first : first + 2] for first in range(0, 16, 2)]
    assert History(pairs).sicken(["n02", "n03"]).named() == []


def test_a_node_that_slurm_says_went_down_answers_alone():
    history = History()
    for job in range(6):
        history.add(NODES, job, job, "NODE_FAIL", down=[NodeDown("n07", "")])
    assert history.named() == [["n07"]]


def test_old_trouble_repairs_and_planned_work_are_not_held_against_a_node():
    assert History().sicken(["n03"], days_ago=8).named() == []  # it has run well since
    assert History().sicken(["idle"], days_ago=8).named() == [["idle"]]
    assert History().sicken(["idle"], days_ago=16).named() == []
    history, repaired, planned, relapsed = History().sicken(["n03"]), Store(None), Store(None), Store(None)
    repaired.audit.add(history.now + 1, "root", "verified", "passed", node="n03")
    relapsed.audit.add(history.now - 5 * DAY, "root", "verified", "passed", node="n03")
    told = Maintenance(nodes=["n03"], since="", until="", by="root")
    planned.maintenance.save(PlannedWork(history.now - 5 * DAY, history.now, told))
    assert [history.named(store) for store in (repaired, planned, relapsed)] == [[], [], [["n03"]]]


@pytest.fixture
def day_one(monkeypatch):
    """The command, run by an ordinary user against a service that has polled once."""
    history = History().sicken(["n03"], days=8)
    context = Context(Settings(), Store(None), history)
    context.correlator.poll()
    history.asked.clear()
    monkeypatch.setattr("harbor_slurm.config.load", Settings)
    monkeypatch.setattr(
        connection,
        "ask",
        lambda _, name, query: context.handle(name, context.auth.principal("5001"), msgspec.json.encode(query)),
    )
    return history, context, lambda *words: CliRunner().invoke(command, words, catch_exceptions=False).output


def test_on_day_one_history_is_fetched_once_and_waits_for_no_diagnosis(day_one):
    history, context, run = day_one
    waiting = context.store.attempts.awaiting_diagnosis(history.now + 1, 10_000)
    text = run()
    assert "SUSPECT  n03" in text and "harbor verify n03 --burn-in" in text and "Not seen" not in text
    assert max(until - since for since, until in history.asked) <= DAY
    history.asked.clear()
    told = json.loads(run("--json"))
    assert history.asked == []
    assert (told["schema"], told["jobs"], told["nodes"], told["gaps"]) == (1, len(history.attempts), 16, [])
    (suspect,) = told["suspects"]
    assert (suspect["nodes"], suspect["failed"], suspect["users"]) == (["n03"], 16, 8) and suspect["expected"] < 4
    assert not any(word in text + str(told) for word in ("secret", "user1", "5001"))
    assert context.store.attempts.awaiting_diagnosis(history.now + 1, 10_000) == waiting


def test_nodes_that_cannot_be_told_apart_are_counted_and_named_on_request(day_one):
    history, _, run = day_one
    for day in range(2, 18):
        history.add(["p1", "p2"], day / 2 + 0.5, day % 8)
        for healthy in range(8):
            history.add([f"q{healthy}", f"r{healthy}"], day / 2 + 0.6, healthy, "COMPLETED")
    assert "1 group of nodes" in run() and "p[" not in run()
    assert "SUSPECT  p[1-2]: they ran the same jobs" in run("--groups")
    for flags, named in (((), [["n03"]]), (("--groups",), [["n03"], ["p1", "p2"]])):
        told = json.loads(run("--json", *flags))
        assert ([suspect["nodes"] for suspect in told["suspects"]], told["groups"]) == (named, 1)


def test_history_replaces_no_record_that_has_its_steps():
    store, (bare, *_) = Store(None), History().attempts
    store.attempts.put([full := msgspec.structs.replace(bare, steps=[Step("0", "train", "COMPLETED")])])
    store.attempts.put_history([bare])
    assert store.attempts.with_job_id(bare.raw_id) == [full]


def test_what_slurm_cannot_give_is_told_and_asked_for_later(day_one):
    history, context, run = day_one
    history.down_before = history.now - 5 * DAY
    assert "Connection refused" in " ".join(run().split())
    history.asked.clear()
    assert len(json.loads(run("--json"))["gaps"]) == 1 and history.asked == []
    with pytest.raises(Unreachable):
        run("-S", "now-20days", "-E", "now-10days")
    history.down_before = 0
    context.store.db.set_fact("history_failed", history.now - 61)
    assert "Not seen" not in run()
    assert max(until for _, until in history.asked) < history.now - 3 * DAY


def test_nothing_is_fetched_beyond_retention_and_bad_times_are_refused(day_one):
    history, _, run = day_one
    assert "job_days" in run("-E", "1999-01-01") and history.asked == []
    assert "job_days" in run("-S", "1999-01-01") and len(history.asked) <= 366
    for words in (("-S", "soon"), ("-S", "tomorrow"), ("-S", "now-1days", "-E", "now-2days")):
        with pytest.raises(BadInput):
            run(*words)


def test_the_benchmark_finds_planted_nodes():
    tally = play(100, planted=True, days=70)
    assert tally["found", "all"] >= 2 and tally["alone", "bad"] >= 0.8 * tally["alone", "named"]
