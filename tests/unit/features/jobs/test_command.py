"""`harbor-job`, from its command line to its report."""

import msgspec
import pytest

from harbor_slurm.features.jobs.api import JobQuery
from tests.support.commands import harbor
from tests.support.site import outline

ANA, BO = 1000, 1001


def test_a_report_names_the_cause(day):
    report = harbor(day, "job 9", ANA)
    assert report.out.startswith("Job 9  job  ana  FAILED  1 node, 8 GPUs  31s\n\nASSERTED  ")
    assert "Device gpu5" in report.words and "sbatch --exclude=n2" in report.words and report.status == 0


def test_only_verbose_says_what_was_rejected(day):
    (rejection, *_) = harbor(day, "job 9 --json").json[0]["rejected"]
    assert f"({rejection['signature']}). {rejection['summary']}" in harbor(day, "job -v 9").words
    assert "Rejected" not in harbor(day, "job 9").out


def test_reports_follow_the_order_asked_and_json_the_order_of_time(day):
    headings = [line.split()[1] for line in harbor(day, "job 9 7").out.splitlines() if line.startswith("Job ")]
    assert headings == ["9", "7"]
    assert [outline(diagnosis) for diagnosis in harbor(day, "job 9 7 --json").json] == [
        "FAILED unconfirmed cleared workload-failed",
        "FAILED asserted faulty gpu-off-the-bus n2 gpu5",
    ]


def test_an_array_is_summed_up_by_error(day):
    words = harbor(day, "job 20").words
    assert words.startswith("Array 20 sweep ana 3 tasks: 2 FAILED, 1 COMPLETED ASSERTED 2 runs: ")
    assert "Tasks 1-2 Nodes n1 (2)" in words and "CLEAN 1 run: nothing went wrong Tasks 0" in words


def test_a_jobs_name_cannot_act_on_the_terminal(day):
    assert r"Job 8  =a|b\x1b[2J  ana" in day.report(JobQuery(["8"]))


def test_a_filter_can_leave_nothing(day):
    assert harbor(day, "job 7 -s CD").out == "Job 7 does not match the filters.\n"


def test_the_reply_holds_no_more_than_the_json(day):
    reply = day.ask(JobQuery(["7"]), ANA)
    assert msgspec.json.decode(msgspec.json.encode(reply.diagnoses)) == harbor(day, "job 7 --json", ANA).json
    assert b"run7" not in msgspec.json.encode(reply)


@pytest.mark.parametrize("options", ["", "--json", "-o WorkDir"])
def test_another_users_job_is_refused(day, options):
    refusal = harbor(day, f"job 7 {options}", BO)
    assert (refusal.out, refusal.status) == ("", 1) and "another user's" in refusal.err


def test_a_further_log_is_read_as_the_jobs_own(day, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    log = tmp_path / "rank0.log"
    log.write_text('Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyError: 42\n')
    assert "rank0.log:3" in harbor(day, f"job 7 --log {log}", ANA).out.replace("\n", "").replace(" ", "")


def test_a_note_goes_to_standard_error(day):
    listing = harbor(day, "job -a -n -S 2020-01-01", BO)
    assert listing.out == "" and "harbor: only admins see other users' jobs\n" in listing.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'7;x'", "is not a job id"),
        ("9" * 10, "is not a job id"),
        ("7.3", "has no step 3"),
        ("7_1", "knows no job 7_1"),
        ("-o bogus", "is not a column"),
        ("7 --json -o bogus", "is not a column"),
        ("-s bogus", "is not a job state"),
        ("-N n[", "is not a hostlist"),
        ("7.batch --baseline 8", "compares whole jobs"),
    ],
)
def test_a_bad_question_names_its_mistake(day, arguments, message):
    refusal = harbor(day, f"job {arguments}")
    assert (refusal.out, refusal.status) == ("", 2) and message in refusal.err
