"""Job ids and states as users type them."""

import pytest

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.schedulers.slurm.notation import SlurmNotation
from harbor_slurm.util.errors import BadInput

notation = SlurmNotation()


def attempt(shown_id="7", state="FAILED", submit=0, name="job", uid=1):
    return Attempt("c", shown_id, 7, name, "ana", uid, state, submit, submit, submit + 10)


@pytest.mark.parametrize(
    ("text", "ref"), [("007", ("7", "", None)), ("7_3.batch", ("7", "_3", "batch")), ("7+1.0", ("7", "+1", "0"))]
)
def test_an_id_is_taken_apart(text, ref):
    assert notation.parse_id(text) == ref


@pytest.mark.parametrize("text", ["", "0", "4294967296", "7_", "7.x", "7_[1-3]", "-7", "\u0667"])
def test_anything_else_is_refused(text):
    with pytest.raises(BadInput, match="is not a job id, such as 4471"):
        notation.parse_id(text)


def test_states_may_be_abbreviated():
    assert notation.parse_states(["nf", "Timeout"]) == {"NODE_FAIL", "TIMEOUT"}


def test_a_task_is_found_among_those_that_still_wait():
    waiting = attempt("7_[2,4-10:3%2]")
    members = [task for task in range(12) if notation.is_member(waiting, notation.parse_id(f"7_{task}"))]
    assert members == [2, 4, 7, 10] and not notation.is_member(waiting, notation.parse_id("7+2"))


@pytest.mark.parametrize(
    ("first", "second", "jobs"),
    [
        (attempt(state="NODE_FAIL"), attempt(submit=20, name="renamed"), 1),
        (attempt(), attempt(submit=20), 1),  # requeued by hand after it failed
        (attempt(), attempt(submit=20, name="other"), 2),
        (attempt(state="REQUEUED"), attempt(submit=5000), 2),
        (attempt(state="REQUEUED"), attempt(submit=20, uid=2), 2),
    ],
)
def test_a_requeue_is_told_from_a_reused_id(first, second, jobs):
    assert len(notation.split_jobs([first, second])) == jobs
