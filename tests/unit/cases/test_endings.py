"""How a run really ended, which is not always the scheduler's word for it."""

import signal

import pytest

from harbor_slurm.cases.job_case import bare_case
from harbor_slurm.model.attempt import Step
from harbor_slurm.model.job_outcome import Outcome
from tests.support.records import attempt


def step(state, end=2000, **fields):
    return Step("0", "python", state, 1000, end, ["n1"], **fields)


@pytest.mark.parametrize(
    ("job_state", "its_step", "of_job", "of_step"),
    [
        ("TIMEOUT", step("CANCELLED"), Outcome.TIMED_OUT, Outcome.TIMED_OUT),
        ("TIMEOUT", step("CANCELLED", end=1500), Outcome.TIMED_OUT, Outcome.CANCELLED),
        ("COMPLETED", step("CANCELLED", signal=signal.SIGSEGV), Outcome.COMPLETED, Outcome.FAILED),
        ("FAILED", step("OUT_OF_MEMORY"), Outcome.OUT_OF_MEMORY, Outcome.OUT_OF_MEMORY),
    ],
)
def test_a_job_and_its_step_explain_each_other(job_state, its_step, of_job, of_step):
    job = attempt(state=job_state, steps=[its_step])
    cases = bare_case(job, None, 3000), bare_case(job, its_step, 3000)
    assert [(case.outcome, case.failed) for case in cases] == [(of_job, True), (of_step, True)]


def test_an_ending_that_harbor_does_not_know_is_a_failure_under_the_schedulers_own_word():
    case = bare_case(attempt(state="LAUNCH_FAILED"), None, 3000)
    assert case.failed and case.events[0].fields["state"] == "LAUNCH_FAILED"


def test_another_schedulers_word_is_read_by_its_outcome():
    assert not bare_case(attempt(state="Succeeded", given_outcome=Outcome.COMPLETED), None, 3000).failed
