"""The cause graph: its edges, the roles, and how proof spreads."""

import dataclasses
from itertools import pairwise, permutations

import pytest

from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.model.records import Event
from tests.support.hand_built import diagnosis_of, job_case, lasting, leads_to, matches_of, roles, rule

HANG = rule("hang", role="symptom", owner="tenant")


def suspect(id, proven_by):
    return rule(id, role="suspect", causes=leads_to(proven_by), proven_by=[proven_by], drain="proven")


def chain_of(*names):
    """Returns a suspect for each name but the last, which the next one proves."""
    return [suspect(cause, effect) for cause, effect in pairwise(names)]


def test_proof_spreads_along_a_chain_of_any_depth_whatever_the_order_of_the_signatures():
    names = ["tray", "switch", "port", "adapter"]
    case = job_case(*(Event("a", name, 900) for name in names), Event("a", "hang", 950, basis="job"))
    for rules in permutations(chain_of(*names, "hang")):
        assert roles(case, *rules, HANG) == dict.fromkeys(names, "fault") | {"hang": "echo"}
        cause = diagnosis_of(case, *rules, HANG).cause
        assert (cause.signature, cause.drain) == ("tray", True)


def test_a_chain_that_ends_in_a_suspicion_proves_nothing():
    case = job_case(Event("a", "switch", 900), Event("a", "port", 900))
    assert set(roles(case, *chain_of("switch", "port", "hang")).values()) == {"suspicion"}


def test_suspicions_that_predict_each_other_prove_nothing():
    case = job_case(Event("a", "x", 900), Event("a", "y", 900))
    assert roles(case, *chain_of("x", "y", "x")) == {"x": "suspicion", "y": "suspicion"}


def test_a_jobs_errors_prove_nothing_about_a_gpu_that_may_be_another_jobs():
    def role(gpu):
        case = job_case(Event(gpu, "link", 900), Event("a", "hang", 950, basis="job"))
        return roles(case, suspect("link", "hang"), HANG)["link"]

    assert (role("a/gpu0"), role("a/gpu1"), role("a/gpu2")) == ("fault", "suspicion", "suspicion")


def test_a_slowdown_proves_the_suspect_that_came_with_it():
    congestion = rule("congestion", role="suspect", slows=True, proven_by=["slowdown"])
    assert roles(job_case(lasting("a", "congestion"), state="COMPLETED", slow=True), congestion) == {
        "congestion": "fault"
    }
    assert roles(job_case(lasting("a", "congestion"), state="COMPLETED"), congestion) == {"congestion": "suspicion"}


def test_a_fault_that_jobs_survive_needs_proof_only_if_the_job_failed():
    drop = rule("drop", kills={"needs_proof": True})
    assert roles(job_case(Event("a", "drop", 900)), drop) == {"drop": "suspicion"}
    assert roles(job_case(Event("a", "drop", 900), state="COMPLETED"), drop) == {"drop": "fault"}


def test_a_jobs_death_proves_a_suspect_unless_the_job_has_a_fault_of_its_own():
    rules = rule("drop", role="suspect", kills={"fatal_within": "2m"}), rule("bug", owner="tenant")
    assert roles(job_case(Event("a", "drop", 950)), *rules)["drop"] == "fault"
    assert roles(job_case(Event("a", "drop", 100)), *rules)["drop"] == "suspicion"
    assert roles(job_case(Event("a", "drop", 950), Event("b", "bug", 990)), *rules)["drop"] == "suspicion"


def test_a_jobs_own_log_makes_hardware_a_suspect_at_most_unless_it_is_trusted():
    printed, ecc = Event("a", "ecc", 9, basis="job"), rule("ecc", drain=True)
    diagnosis = diagnosis_of(job_case(printed), ecc)
    assert (diagnosis.verdict, diagnosis.hardware, diagnosis.suspects[0].drain) == ("unconfirmed", "suspect", False)
    assert diagnosis_of(job_case(printed, trust_job_logs=True), ecc).verdict == "asserted"


@pytest.mark.parametrize(
    ("scope", "time", "reached"),
    [
        ("part", 510, ["a/gpu0"]),
        ("node", 510, ["a/gpu0", "a/gpu2"]),
        ("job", 510, ["a/gpu0", "b/gpu0"]),
        ("job", 400, []),
        ("job", 900, []),
    ],
)
def test_an_edge_keeps_to_its_scope_and_its_time(scope, time, reached):
    effects = [Event(gpu, "effect", time) for gpu in ("a/gpu0", "a/gpu2", "b/gpu0")]
    rules = rule("cause", causes=leads_to("effect", scope=scope)), rule("effect")
    graph = matches_of(job_case(Event("a/gpu0", "cause", 500), *effects), *rules).graph
    assert [effect.part.id for effect in graph.caused_by(graph.candidates[0])] == reached


@pytest.mark.parametrize(("role", "explained"), [("fault", ["effect", "hang"]), ("suspect", [])])
def test_only_a_fault_explains_away_a_fault_or_a_symptom_that_it_does_not_name(role, explained):
    case = job_case(Event("a", "cause", 500), Event("b", "effect", 510), Event("b", "hang", 900, basis="job"))
    graph = matches_of(case, rule("cause", role=role, causes=leads_to("effect")), rule("effect"), HANG).graph
    assert [effect.signature.id for effect in graph.explained_by(graph.candidates[0])] == explained


def test_concluding_changes_nothing():
    matches = matches_of(job_case(Event("a", "late", 900), Event("b", "early", 100)), rule("late"), rule("early"))
    before = [matches.finding(candidate) for candidate in matches.candidates]
    assert conclude(matches) == conclude(matches)
    assert [matches.finding(candidate) for candidate in matches.candidates] == before
    with pytest.raises(dataclasses.FrozenInstanceError):
        matches.candidates[0].relation = None
