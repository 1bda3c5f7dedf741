"""Outcomes, and the parts of an id, are read from records that hold only the scheduler's words."""

import msgspec
import pytest

from harbor_slurm.model.attempt import Attempt, AttemptSummary
from harbor_slurm.model.job_key import id_parts
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.parsers.sacct_text import STATES

RECORD = {"cluster": "c", "id": "7", "raw_id": 7, "name": "job", "user": "ana", "uid": 1, "submit": 1}


def test_every_state_of_sacct_has_an_outcome_of_its_own():
    assert [Outcome.of(state).value for state in STATES.values()] == list(STATES.values())


def test_a_record_with_no_outcome_is_read_by_its_state_and_stored_as_it_was():
    attempt = msgspec.convert(RECORD | {"state": "TIMEOUT"}, Attempt)
    assert attempt.outcome is Outcome.TIMED_OUT and msgspec.to_builtins(attempt) == RECORD | {"state": "TIMEOUT"}


@pytest.mark.parametrize("shape", [Attempt, AttemptSummary])
def test_a_scheduler_with_other_words_gives_the_outcome_beside_its_own(shape):
    attempt = msgspec.convert(RECORD | {"state": "OOMKilled", "outcome": "OUT_OF_MEMORY"}, shape)
    assert (attempt.state, attempt.outcome) == ("OOMKilled", Outcome.OUT_OF_MEMORY)


def test_an_unknown_state_is_never_taken_for_success():
    assert Outcome.of("NEW_WORD").is_failure and not Outcome.COMPLETED.is_failure and not Outcome.RUNNING.is_failure


@pytest.mark.parametrize(
    ("shown_id", "parts"),
    [
        ("7", ("7", "", "", "")),
        ("7_3.batch", ("7", "3", "", "batch")),
        ("7_[4-99%2]", ("7", "[4-99%2]", "", "")),
        ("7+1.0", ("7", "", "1", "0")),
        ("team/llama-3.1", ("team/llama-3.1", "", "", "")),
    ],
)
def test_the_parts_of_an_id(shown_id, parts):
    assert id_parts(shown_id) == parts
