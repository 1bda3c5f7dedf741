"""The body of the failure mail, and the verdicts for AdminComment."""

import pytest

from harbor_slurm.commands import connection
from harbor_slurm.features.verdicts import mail, render
from harbor_slurm.features.verdicts.api import MailQuery, VerdictsQuery
from harbor_slurm.schedulers.mail import JobMail
from harbor_slurm.util.errors import Refused
from tests.support.commands import transport_to


def comments(fleet):
    fleet.store.attempts.put(fleet.scheduler.attempts)
    return [render.comment(verdict) for verdict in fleet.ask(VerdictsQuery((0, 0))).verdicts]


def test_a_requeue_is_named_in_the_mail_and_in_the_last_attempts_verdict(fleet):
    def body(owner="1000", requeued=True, to_its_owner=False, tasks=0, last_try=True):
        with connection.through(transport_to(fleet)):
            return mail.body(fleet.context.settings, JobMail("7", owner, requeued, to_its_owner, tasks), last_try)

    attempt = fleet.start(7, ["n1", "n2"], name="secret")
    fleet.run(60)
    assert body() == ""
    fleet.power_off("n2")
    fleet.run(300)
    fleet.end(attempt, "NODE_FAIL", down="n2")
    again = fleet.start(7, ["n1"], name="secret")
    died = "asserted node-died on n2, owner provider, hardware faulty"
    assert body().endswith(f"\n  Verdict   {died}\n\nFor the evidence and the fix, run on the cluster: harbor-job 7\n")
    assert "secret" not in body() and "secret" in body(to_its_owner=True)
    assert body(requeued=False) == body(last_try=False) == ""  # the dead node's Epilog is awaited
    assert body(owner="1001") == body(tasks=2, last_try=False) == ""
    fleet.run(60)
    fleet.end(again)
    assert comments(fleet) == [died, f"clean, hardware cleared; before its requeue: {died}"]


def test_late_evidence_revises_the_verdict(fleet, monkeypatch):
    held = []
    with monkeypatch.context() as patch:
        patch.setattr(fleet, "deliver", held.append)
        attempt = fleet.start(7, ["n2"])
        fleet.run(30, ["n2"])
        fleet.machines["n2"].gpus[0].uncorrectable = 1
        fleet.run(30, ["n2"])
        fleet.end(attempt, "FAILED", 1)
    (before,) = comments(fleet)
    for bundle in held:
        fleet.deliver(bundle)
    assert before.startswith("unconfirmed, suspect ") and before.endswith("hardware unobserved")
    assert comments(fleet) == ["asserted ecc-uncorrectable on n2 gpu0, owner provider, hardware faulty"]


def test_only_an_admin_may_ask(fleet):
    for request in (VerdictsQuery((0, 0)), MailQuery("7", "1000", requeued=False)):
        with pytest.raises(Refused):
            fleet.ask(request, uid=1001)
