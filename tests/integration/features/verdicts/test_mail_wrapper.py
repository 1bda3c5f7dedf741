"""The MailProg wrapper with things broken around it."""

import os
import re
import signal
import subprocess

import pytest

from harbor_slurm.features.install.init import install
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
        self.advice = self.init()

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
    assert f"MailProg={wrapper.path}" in wrapper.advice and "comment out" not in wrapper.advice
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
