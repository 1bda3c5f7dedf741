"""When a cause is asserted, and when there are only suspects."""

import pytest

from harbor_slurm.model.records import Event
from tests.support.hand_built import diagnosis_of, job_case, lasting, leads_to, rule


@pytest.mark.parametrize(("later", "verdict"), [(1, "unconfirmed"), (60, "asserted")])
def test_faults_with_different_owners_must_be_clearly_ordered(later, verdict):
    case = job_case(Event("a", "ours", 9), Event("b", "theirs", 9 + later))
    assert diagnosis_of(case, rule("ours"), rule("theirs", owner="tenant")).verdict == verdict


def test_a_suspect_that_may_have_caused_a_fault_leaves_it_unconfirmed():
    case = job_case(Event("a", "doubt", 900), Event("b", "bug", 910))
    diagnosis = diagnosis_of(case, rule("doubt", role="suspect", causes=leads_to("bug")), rule("bug", owner="tenant"))
    assert (diagnosis.cause, [suspect.signature for suspect in diagnosis.suspects]) == (None, ["bug", "doubt"])


def test_of_two_faults_that_explain_each_other_the_first_is_the_cause():
    rules = rule("x", causes=leads_to("y")), rule("y", causes=leads_to("x"))
    assert diagnosis_of(job_case(Event("a", "x", 902), Event("a", "y", 900)), *rules).cause.signature == "y"


def test_what_is_proven_to_lie_behind_a_fault_is_the_cause():
    fan = rule("fan", role="suspect", slows=True, causes=leads_to("heat"), proven_by=["heat"])
    case = job_case(Event("a", "fan", 300), lasting("a/gpu0", "heat"), state="COMPLETED", slow=True)
    diagnosis = diagnosis_of(case, fan, rule("heat", slows=True))
    assert [hop.summary for hop in diagnosis.chain] == ["job 1: COMPLETED", "fan", "heat"]
