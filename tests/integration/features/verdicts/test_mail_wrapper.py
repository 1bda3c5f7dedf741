"""The MailProg wrapper with things broken around it, and the verdicts for AdminComment. The hardware is simulated."""

import os
import re
import signal
import subprocess

import pytest

from harbor_slurm.cli import failure_mail
from harbor_slurm.features.install.init import install
from harbor_slurm.features.verdicts.api import MailQuery, VerdictsQuery
from harbor_slurm.schedulers.slurm.admin_comment import merged
from tests.support.operator_client import OperatorClient
from tests.support.waiting import until

FAILED = {"SLURM_JOB_ID": "7", "SLURM_JOB_UID": "1000", "SLURM_JOB_USER": "ana", "SLURM_JOB_MAIL_TYPE": "Failed"}


class Wrapper:
    """As `harbor init` wrote it, before a site's MailProg that keeps what it is given."""

    def __init__(self, folder):
        self.folder, self.path, self.box = folder, folder / "etc/hooks/mail", folder / "mail"
        program = self.script(
            "site-mail", f'{{ printf "%s|" "$@"; /bin/cat; }} >{self.box}~; /bin/mv {self.box}~ {self.box}'
        )
        (folder / "slurm.conf").write_text(f"MailProg={program}\n")
        self.said = self.init()

    def init(self):
        return install(str(self.folder / "etc"), None, str(self.folder / "slurm.conf"), None)

    def script(self, name, text):
        (self.folder / name).write_text(f"#!/bin/bash\n{text}\n")
        (self.folder / name).chmod(0o755)
        return self.folder / name

    def set(self, variable, value):
        self.path.write_text(re.sub(f"(?m)^{variable}=.*", f"{variable}={value}", self.path.read_text()))

    def call(self, subject="Failed", body=None, **variables):
        given = {"stdin": subprocess.DEVNULL} if body is None else {"input": body}
        subprocess.run(
            [self.path, "-s", subject, "ana"], env=FAILED | variables, check=True, capture_output=True, **given
        )

    def mail(self):
        until(self.box.exists, 60, 0.02)
        return self.box.read_text()


@pytest.fixture
def wrapper(tmp_path):
    return Wrapper(tmp_path)


def test_the_wrapper_is_offered_and_remembers_the_sites_program(wrapper):
    assert f"MailProg={wrapper.path}" in wrapper.said and "comment out" not in wrapper.said
    assert "MailProg" not in (wrapper.folder / "etc/slurm.conf").read_text()
    (wrapper.folder / "slurm.conf").write_text(f"MailProg={wrapper.path}\n")
    wrapper.init()
    wrapper.set("python", wrapper.script("python", "echo diagnosis"))
    wrapper.call("a\nBcc: $(id)\x1b")
    assert wrapper.mail() == "-s|a Bcc: $(id) |ana|diagnosis\n"


@pytest.mark.parametrize("broken", ["settings", "no python", "python hangs"])
def test_the_mail_goes_whatever_is_broken(wrapper, broken):
    if broken == "settings":
        (wrapper.folder / "etc/harbor.yaml").write_text("[")
    elif broken == "no python":
        wrapper.set("python", "/nonexistent")
    else:
        wrapper.set("python", wrapper.script("python", "exec /bin/sleep 600"))
        wrapper.set("patience", 1)
    wrapper.call()
    assert wrapper.mail() == "-s|Failed|ana|"


def test_stopping_slurms_unit_sends_the_mail_at_once(wrapper):
    note = wrapper.folder / "pid"
    wrapper.set("python", wrapper.script("python", f"echo $$ >{note}; exec /bin/sleep 600"))
    wrapper.set("patience", 600)
    wrapper.call()  # it has returned, and the wait goes on behind it
    group = os.getpgid(int(until(lambda: note.exists() and note.read_text())))
    assert group != os.getpgrp()
    os.killpg(group, signal.SIGTERM)
    assert wrapper.mail() == "-s|Failed|ana|"


@pytest.mark.parametrize(
    ("how", "body"),
    [
        ({"SLURM_JOB_MAIL_TYPE": "Began"}, ""),
        ({"SLURM_JOB_MAIL_TYPE": "Ended", "SLURM_JOB_STATE": "COMPLETED"}, ""),
        ({"SLURM_JOB_MAIL_TYPE": "Ended", "SLURM_JOB_STATE": "TIMEOUT"}, "diagnosis\n"),
        ({"SLURM_JOB_MAIL_TYPE": "Requeued"}, "diagnosis\n"),
        ({"body": b"somebody's own"}, "somebody's own"),
    ],
)
def test_which_mails_get_a_diagnosis(wrapper, how, body):
    wrapper.set("python", wrapper.script("python", "echo diagnosis"))
    wrapper.call(**how)
    assert wrapper.mail() == f"-s|Failed|ana|{body}"


@pytest.mark.parametrize(
    ("address", "is_hers"),
    [
        ("ana", True),
        ("ana@Example.org", True),
        ("ana@example.net", False),
        ("bo", False),
        ("ana@example.org,bo", False),
    ],
)
def test_whose_address_it_is(tmp_path, monkeypatch, address, is_hers):
    (tmp_path / "scontrol").write_text("#!/bin/sh\necho 'MailDomain              = example.org'\n")
    (tmp_path / "scontrol").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert failure_mail._is_the_owners(address, "ana") == is_hers


def lines(operator):
    return [verdict["line"] for verdict in operator.ask("verdicts", VerdictsQuery((0, 0)))["verdicts"]]


def test_a_requeue_is_told_in_the_mail_and_in_the_last_attempts_verdict(fleet):
    def mail(uid=1000, **how):
        fields = {"requeued": True, "to_its_owner": False, "last_try": True} | how
        return operator.ask("verdicts", MailQuery("7", uid, **fields))

    operator, attempt = OperatorClient(fleet), fleet.start(7, ["n1", "n2"], name="secret")
    fleet.run(60)
    assert mail() is None
    fleet.power_off("n2")
    fleet.run(300)
    fleet.end(attempt, "NODE_FAIL", down="n2")
    again = fleet.start(7, ["n1"], name="secret")
    assert "asserted node-died on n2" in mail() and "secret" not in mail() and "secret" in mail(to_its_owner=True)
    assert mail(requeued=False) is None and mail(last_try=False) is None  # the dead node's Epilog is awaited
    assert mail(uid=1001) is None and mail(tasks=2, last_try=False) is None
    fleet.run(60)
    fleet.end(again)
    died = "asserted node-died on n2, owner provider, hardware faulty"
    assert lines(operator) == [died, f"clean, hardware cleared; before its requeue: {died}"]


def test_late_evidence_revises_the_verdict(fleet, monkeypatch):
    operator, held = OperatorClient(fleet), []
    with monkeypatch.context() as patch:
        patch.setattr(fleet.store.intake, "add_bundle", lambda *bundle: held.append(bundle))
        operator.job(7, ["n2"], "FAILED", lambda: vars(fleet.machines["n2"].gpus[0]).update(uncorrectable=1))
    (before,) = lines(operator)
    for bundle in held:
        fleet.store.intake.add_bundle(*bundle)
    assert before.startswith("unconfirmed, suspect ") and before.endswith("hardware unobserved")
    assert lines(operator) == ["asserted ecc-uncorrectable on n2 gpu0, owner provider, hardware faulty"]


@pytest.mark.parametrize("theirs", ['"a"', "it's", "a\\b", "a\nb"])
def test_text_that_sacctmgr_would_alter_is_left_alone(theirs):
    assert merged(theirs, "clean", case_is_kept=True) is None
