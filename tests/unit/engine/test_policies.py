"""The three policies, and the rule that picks among them."""

import pytest

from harbor_slurm.engine.policies import FAILURE, HEALTH, SLOWDOWN, choose_policy
from harbor_slurm.model.case import JOB
from harbor_slurm.model.records import Event, Series
from harbor_slurm.model.speed import Speed
from tests.support.hand_built import END, FELL, job_case, lasting, leads_to, matches_of, node_case, rule

TIME_LIMIT = rule("time-limit", owner="tenant", layer="scheduler", fallback=True)
HEAT = rule("heat", slows=True)


def reasons(policy, case, *rules):
    graph = matches_of(case, *rules).graph
    return {candidate.signature.id: policy.why_not(candidate, graph) for candidate in graph.candidates}


def order(policy, case, *rules):
    return [candidate.signature.id for candidate in policy.ranked(matches_of(case, *rules).graph)]


@pytest.mark.parametrize(
    ("event", "fields", "reason"),
    [
        (Event("a/gpu0", "x", 900), {}, None),
        (Event("a/gpu2", "x", 900), {}, "off_path"),
        (Event("a", "x", 900), {"role": "warning"}, "warning"),
        (Event("a", "x", END + 5), {}, None),
        (Event("a", "x", END + 60), {}, "after_the_end"),
        (Event("a", "x", END + 60), {"fallback": True}, None),
        (Event("a", "x", 900), {"kills": {"states": ["OUT_OF_MEMORY"]}}, "wrong_outcome"),
        (Event("a", "x", 100), {"kills": {"within": "5m"}}, "outlived"),
        (Event("a", "x", 900), {"slows": True}, "only_slows"),
    ],
)
def test_what_can_have_ended_a_job(event, fields, reason):
    assert reasons(FAILURE, job_case(event), rule("x", **fields)) == {"x": reason}


@pytest.mark.parametrize(("first", "reason"), [(0, None), (1, "already_there")])
def test_some_faults_harm_only_the_job_under_which_they_begin(first, reason):
    lost = Series("a/gpu0", "gpu.lost", "test", "boot", [(0, first), (900, 1)])
    fault = rule("x", when={"above": "gpu.lost", "limit": 0}, kills={"needs_onset": True})
    assert reasons(FAILURE, job_case(series=[lost]), fault) == {"x": reason}


@pytest.mark.parametrize(("causes", "reason"), [(["hang"], None), ([], "other_question")])
def test_what_slowed_a_job_explains_its_failure_only_by_way_of_a_symptom(causes, reason):
    case = job_case(lasting("a", "heat"), Event("b", "hang", FELL + 60, basis="job"), slow=True)
    rules = rule("heat", slows=True, causes=leads_to(*causes)), rule("hang", role="symptom", owner="tenant")
    assert reasons(FAILURE, case, *rules)["heat"] == reason


def test_failures_rank_by_certainty_and_then_by_time():
    times = {"late": 900, "early": 800, "time-limit": 1, "suspect": 700, "symptom": 600}
    rules = rule("late"), rule("early"), TIME_LIMIT, rule("suspect", role="suspect"), rule("symptom", role="symptom")
    case = job_case(*(Event("a", name, time) for name, time in times.items()))
    assert order(FAILURE, case, *rules) == ["early", "late", "time-limit", "suspect", "symptom"]


@pytest.mark.parametrize(
    ("event", "fields", "reason"),
    [
        (lasting("a", "x"), {"slows": True}, None),
        (lasting("a", "x", since=10), {"slows": True}, "speed_mismatch"),
        (lasting("a", "x", since=900), {"slows": True}, "speed_mismatch"),
        (Event("a", "x", FELL), {"slows": True}, "speed_mismatch"),
        (lasting("a/gpu2", "x"), {"slows": True}, "off_path"),
        (lasting("a", "x"), {}, "cannot_slow"),
    ],
    ids=["it fits", "long before", "long after", "only a moment", "another job's", "only fatal"],
)
def test_what_can_have_slowed_a_job(event, fields, reason):
    assert reasons(SLOWDOWN, job_case(event, state="COMPLETED", slow=True), rule("x", **fields)) == {"x": reason}


def test_slowdowns_rank_by_what_the_gpus_did_before_their_time():
    rules = rule("link", slows={"gpus": "spin"}), rule("reads", slows={"gpus": "idle"})
    case = job_case(lasting("a", "link", FELL - 20), lasting("b", "reads"), state="COMPLETED", slow=True)
    assert order(SLOWDOWN, case, *rules) == ["link", "reads"]
    case.speed.idled = (0.1, 0.9)
    assert order(SLOWDOWN, case, *rules) == ["reads", "link"]


def test_a_programs_error_is_no_matter_of_a_nodes_health_unless_a_person_gave_its_log():
    rules, bug = (rule("bug", owner="tenant"), rule("doubt", role="suspect")), Event("a", "bug", 5000)
    assert reasons(HEALTH, node_case(bug), *rules) == {"bug": "not_the_machine"}
    assert reasons(HEALTH, node_case(bug, trust_job_logs=True), *rules) == {"bug": None}
    for time, reason in ((4900, None), (100, "another_time")):
        case = node_case(bug, Event("a", "doubt", time), trust_job_logs=True)
        assert reasons(HEALTH, case, *rules) == {"bug": reason, "doubt": None}


def test_on_a_node_the_machines_fault_ranks_before_an_earlier_one_of_a_program():
    case = node_case(Event("a", "bug", 1), Event("a", "ecc", 900))
    assert order(HEALTH, case, rule("bug", owner="tenant"), rule("ecc")) == ["ecc", "bug"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, None),
        ({"role": "suspect"}, "no_effect"),
        ({"owner": "tenant"}, "no_effect"),
        ({"kills": {"transient": True}}, "survived"),
        ({"slows": True}, "no_cost"),
    ],
)
def test_what_counts_against_the_parts_of_a_job_that_went_well(fields, reason):
    usual = Speed(unit="it/s", basis="output", baseline=10, now=10, slow=False, against="runs", runs=["0"])
    case = job_case(lasting("a", "x", since=10), state="COMPLETED", speed=usual)
    assert reasons(HEALTH, case, rule("x", **fields)) == {"x": reason}


@pytest.mark.parametrize(
    ("case", "policy"),
    [
        (node_case(), HEALTH),
        (job_case(state="COMPLETED"), HEALTH),
        (job_case(), FAILURE),
        (job_case(state="COMPLETED", slow=True), SLOWDOWN),
        (job_case(lasting("a", "heat"), Event(JOB, "time-limit", END), state="TIMEOUT", slow=True), SLOWDOWN),
        (job_case(Event(JOB, "time-limit", END), state="TIMEOUT", slow=True), FAILURE),
        (job_case(lasting("a", "heat"), Event("b", "crash", END), slow=True), FAILURE),
    ],
    ids=["nodes", "went well", "failed", "slow", "slowed into its limit", "slow for no known fault", "slow, then died"],
)
def test_the_gravest_question_is_asked(case, policy):
    assert choose_policy(matches_of(case, HEAT, TIME_LIMIT, rule("crash")).graph).why_not is policy.why_not
