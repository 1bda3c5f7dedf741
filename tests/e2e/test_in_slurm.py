"""Slurm's own mail, AdminComment and the summary's accounting, on real Slurm. The hardware is simulated."""

import json
from contextlib import contextmanager

import pytest

from tests.e2e.conftest import INSTALLED, on_the_second_pair, only_on
from tests.support.mail import MailServer
from tests.support.waiting import until

pytestmark = pytest.mark.slurm
ANNOTATE = "from harbor_slurm.commands import running; from harbor_slurm.features.verdicts import command; "
ANNOTATE += "running.run(command.annotate)"
ODD_NAME = "=cmd<script>\n~!id\x1b[2J"
RAISES = "echo 'Traceback (most recent call last):'; echo 'KeyError: private-words'; exit 1"


@contextmanager
def slurms_mail(site):
    """Yields a function that lists what the site's own MailProg was given: subject, address and body."""
    box, program, before = site.dir / "work/mailbox", site.dir / "site-mail", site.slurm_conf.read_text()
    box.mkdir()
    program.write_text(
        f'#!/bin/bash\n{{ printf \'%s\\0\' "$2" "$3"; /bin/cat; }} >{box}/.$$ && /bin/mv {box}/.$$ {box}/m$$\n'
    )
    program.chmod(0o755)
    conf = site.dir / "with-mail.conf"
    conf.write_text(f"MailProg={program}\n")
    site.run("harbor", "init", "--dir", site.dir / "opted-in", "--slurm-conf", conf)
    (site.dir / "opted-in/harbor.yaml").write_text(site.config.read_text())
    site.run("sed", "-i", "s/^patience=.*/patience=80/", site.dir / "opted-in/hooks/mail")  # for a busy machine

    def restart(text):
        site.slurm_conf.write_text(text)
        site.signal("head", "slurmctld", "TERM")
        site.start_controller()

    try:
        restart(before.replace("MailProg=/bin/true", f"MailProg={site.dir}/opted-in/hooks/mail"))
        yield lambda: [path.read_text().split("\0") for path in box.glob("m*")]
    finally:
        restart(before)


def annotate(site, since, **how):
    done = site.run("python", "-c", ANNOTATE, "-S", since, "--json", check=False, **how)
    return json.loads(done.stdout) if done.returncode == 0 else (done.returncode, done.stderr)


def comments(site, job):
    return site.run("sacct", "-XPn", "-j", job.id, "-o", "AdminComment").stdout.splitlines()


@on_the_second_pair
def test_the_failure_mail_and_the_admin_comment(site):
    since = site.run("date", "+%FT%T").stdout.strip()
    with slurms_mail(site) as mails:
        gpu = ["--gres=gpu:1", "--mail-type=FAIL"]
        own = site.submit(*gpu, "-w", "node1", "-J", ODD_NAME, script=RAISES)
        abroad = site.submit(*gpu, "-w", "node2", "--mail-user=who@example.org", script=RAISES, user="bob")
        array = site.submit("--mail-type=END", "--array=1-2", "-w", "node3", script="exit $((SLURM_ARRAY_TASK_ID % 2))")
        noted = {text: site.hold("-w", "node3", "--mail-type=END") for text in ("ticket 7", "Ticket 8", '{"a": 1}')}
        for text, job in noted.items():
            site.run("scontrol", "update", f"job={job.id}", f"admincomment={text}")
            job.release()
        until(lambda: len(mails()) == 6, 90, 0.3)

    def mail_of(job):
        (found,) = [mail for mail in mails() if f"Job_id={job.id} " in mail[0] or f"Job_id={job.id}_" in mail[0]]
        return found

    subject, address, body = mail_of(own)
    assert "Name==cmd<script> ~!id [2J Failed" in subject and address == own.user
    assert r"=cmd<script>\n~!id\x1b[2J" in body and "KeyError: private-words" in body and "Fix" in body
    _, address, body = mail_of(abroad)
    assert address == "who@example.org" and "private-words" not in body and "KeyError" not in body
    assert "An exception in the program ended this job" in body and f"harbor-job {abroad.id}" in body
    assert "2 tasks: 1 " in mail_of(array)[2] and [mail_of(job)[2] for job in noted.values()] == [""] * 3
    assert site.run("harbor-job", own.id, "-Pno", "JobName").stdout == "\\x3dcmd<script>\\n~!id\\x1b[2J\n"

    status, output = annotate(site, since)
    assert status == 2 and "admin_comment: true" in output
    site.config.write_text(site.config.read_text() + "admin_comment: true\n")
    if site.separate_users:
        assert annotate(site, since, user="alice")[0] == 1
        status, output = annotate(site, since, user="olga")  # Harbor's admin, and not Slurm's
        assert status == 1 and "Slurm lets only" in output
    lower, upper, quoted = noted.values()
    lost_case = [upper.id] * (site.version < (24, 11))

    def annotated():
        assert sorted(annotate(site, since)["left_alone"]) == sorted([quoted.id, *lost_case])
        assert comments(site, own) == ["[harbor: asserted exception, owner tenant, hardware cleared]"]
        assert comments(site, lower)[0].startswith("ticket 7 [harbor: clean, ")
        assert [text.split()[1] for text in comments(site, array)] == ["unconfirmed,", "clean,"]
        return lost_case or comments(site, upper)[0].startswith("Ticket 8 [harbor: clean, ")

    until(annotated, 40, 0.5)
    assert comments(site, quoted) == ['{"a": 1}'] and (not lost_case or comments(site, upper) == ["Ticket 8"])

    earlier = "admincomment=a [harbor: unconfirmed, hardware unobserved] b"
    site.run("sacctmgr", "-i", "modify", "job", "where", f"jobid={own.id}", "set", earlier)
    assert own.id in annotate(site, since)["written"]
    assert comments(site, own) == ["a [harbor: asserted exception, owner tenant, hardware cleared] b"]
    assert own.id not in annotate(site, since)["written"]


@only_on(INSTALLED)
def test_the_summary_reads_waits_and_reservations_and_is_mailed(site):
    def reserve(name, node):
        when = ["users=root", "starttime=now", "duration=10", "flags=ignore_jobs"]
        site.run("scontrol", "create", "reservation", f"reservationname={name}", f"nodes={node}", *when)

    site.store("insert or replace into facts values ('history_since', 1)")  # the cluster is new: spare the fetch
    try:
        reserve("empty", "node2")
        reserve("harbor-burn-in-node3", "node3")
        site.submit("-p", "urgent", "-w", "node2")
        site.submit("-p", "urgent", "--hold")
        with MailServer(cluster=site) as smtp:
            mail = {"smtp": smtp.address, "to": ["ops@example.org"]}
            site.config.write_text(site.config.read_text() + f"mail: {json.dumps(mail)}\n")

            def reported():
                found = json.loads(site.run("harbor", "summary", "--json", "--mail", user="olga").stdout)
                assert [queue["waiting"] for queue in found["queues"] if queue["partition"] == "urgent"] == [1]
                (use,) = [
                    reservation
                    for reservation in found["reservations"]
                    if reservation["name"] in ("empty", "harbor-burn-in-node3")
                ]
                assert use["nodes"] == ["node2"] and use["unused_node_hours"] == use["node_hours"] > 0
                return found

            assert until(reported, 30, 1)["nodes"] == 3
            assert smtp.messages[-1]["Subject"].startswith("Harbor summary for lab: ")
    finally:
        site.store("delete from facts where key = 'history_since'")
        site.run("scancel", "-p", "urgent")
        for name in ("empty", "harbor-burn-in-node3"):
            site.run("scontrol", "delete", f"reservationname={name}", check=False)
    assert not site.separate_users or site.run("harbor", "summary", user="bob", check=False).returncode == 1
