"""From simulated hardware, through the real collectors and store, to a verdict."""

import json

import msgspec
import pytest

from harbor_slurm.engine.diagnose import diagnose
from harbor_slurm.model.attempt import Step
from harbor_slurm.model.case import JOB, Case, Job
from harbor_slurm.model.records import Event, Link, Part
from harbor_slurm.model.signature import Signature
from harbor_slurm.signatures.library import signatures
from harbor_slurm.signatures.selftest import failures, missing_tests
from tests.support.faults import judged
from tests.support.site import outline

OWN_ERROR = "FAILED unconfirmed cleared workload-failed"


def also(found):
    return [finding["signature"] for finding in found["also"]]


def job_with_xids(fleet, xids, state="FAILED", gpus=range(8), then=10):
    """Each Xid is (seconds since the last, GPU, code)."""
    attempt = fleet.start(1, ["n1"], gpus)
    for seconds, gpu, code in xids:
        fleet.run(seconds - 0.01, ["n1"])
        fleet.machines["n1"].xid(gpu, code, "pid=5, name=secret, text")
        fleet.run(0.01, ["n1"])
    fleet.run(then, ["n1"])
    fleet.end(attempt, state, int(state == "FAILED"))
    return judged(fleet)


@pytest.mark.parametrize("signature", signatures(), ids=lambda signature: signature.id)
def test_each_signatures_own_tests(signature):
    assert failures(signature) + missing_tests(signature) == []


def test_every_tag_that_is_caused_exists():
    assert {causes.tag for signature in signatures() for causes in signature.causes} <= {
        signature.tag for signature in signatures()
    }


@pytest.mark.parametrize(
    ("xids", "verdict"),
    [
        ([(9, 0, 13), (0.1, 0, 13), (0.1, 0, 43)], "asserted cleared xid-application n1 gpu0"),
        ([(9, 0, 45)], "unconfirmed cleared workload-failed"),
        ([(9, 0, 48), (0.02, 0, 63), (0.02, 0, 94), (1, 0, 154)], "asserted faulty ecc-uncorrectable n1 gpu0"),
        ([(9, 0, 64), (0.06, 0, 94)], "asserted faulty row-remap-failed n1 gpu0"),
        ([(9, 1, 74), (0.5, 2, 31), (0.5, 4, 79)], "asserted faulty gpu-off-the-bus n1 gpu4"),
        ([(9, 1, 74), (0.1, 2, 74)], "unconfirmed suspect xid-nvlink n1 gpu1"),
        ([(9, 1, 109)], "asserted faulty xid-switch-timeout n1 gpu1"),
        ([(9, 1, 8)], "unconfirmed suspect xid-stalled-work n1 gpu1"),
        ([(9, 1, 119), (6, 1, 119)], "asserted faulty xid-fatal n1 gpu1"),
        ([(9, 1, 31), (120, 2, 119)], "asserted faulty xid-application n1 gpu1"),
        ([(9, 1, 199)], "unconfirmed suspect xid-unplaced n1 gpu1"),
    ],
)
def test_xid_sequences(fleet, xids, verdict):
    found = job_with_xids(fleet, xids)
    assert outline(found) == f"FAILED {verdict}"
    assert not any(suspect["drain"] for suspect in found["suspects"])


def test_a_fault_outranks_slurms_ending(fleet):
    assert outline(job_with_xids(fleet, [(9, 0, 79)], "TIMEOUT", then=7200)).endswith("gpu-off-the-bus n1 gpu0")


@pytest.mark.parametrize(
    ("state", "then", "verdict"),
    [
        ("TIMEOUT", 10, "asserted cleared time-limit"),
        ("COMPLETED", 10, "clean cleared"),
        ("FAILED", 7200, "unconfirmed cleared workload-failed"),
    ],
)
def test_an_application_xid_that_the_job_outlived(fleet, state, then, verdict):
    found = job_with_xids(fleet, [(9, 0, 31)], state, then=then)
    assert (outline(found), also(found)) == (f"{state} {verdict}", ["xid-application"])


def test_a_neighbours_gpu_and_its_process_names(fleet):
    found = job_with_xids(fleet, [(9, 6, 31), (9, 7, 79)], gpus=[0, 1])
    assert (outline(found), also(found)) == (OWN_ERROR, ["gpu-off-the-bus"])
    assert "secret" not in json.dumps(found)


@pytest.mark.parametrize(
    ("fault", "signature"), [({"width": 4}, "pcie-width-below-rated"), ({"remapped": (0, 9, 0, 1)}, "row-remap-failed")]
)
def test_a_standing_fault_does_not_explain_a_crash(fleet, fault, signature):
    vars(fleet.machines["n1"].gpus[0]).update(fault)
    found = job_with_xids(fleet, [])
    assert (outline(found), also(found)) == ("FAILED unconfirmed faulty workload-failed", [signature])


@pytest.mark.parametrize(
    ("state", "verdict"),
    [
        ("OUT_OF_MEMORY", "asserted cleared out-of-memory"),
        ("DEADLINE", "asserted cleared deadline"),
        ("REQUEUED", "unconfirmed cleared requeued"),
        ("A_NEW_STATE", "unconfirmed cleared workload-failed"),
    ],
)
def test_a_failed_job_is_never_clean(fleet, state, verdict):
    assert outline(job_with_xids(fleet, [], state)) == f"{state} {verdict}"


def test_a_dead_node_that_slurm_does_not_name_is_not_guessed(fleet):
    fleet.end(fleet.start(1, ["n1", "n2"]), "NODE_FAIL")
    assert outline(judged(fleet)) == "NODE_FAIL unconfirmed suspect node-died-unnamed"


def test_a_node_that_recorded_throughout_did_not_die(fleet):
    attempt = fleet.start(1, ["n1", "n2"])
    fleet.run(600)
    fleet.end(attempt, "NODE_FAIL", down="n2")
    found = judged(fleet)
    assert outline(found) == "NODE_FAIL asserted cleared node-left-slurm n2" and not found["cause"]["drain"]


def test_what_killed_a_node_outranks_its_death(fleet):
    attempt = fleet.start(1, ["n1"])
    fleet.machines["n1"].xid(0, 79, "GPU has fallen off the bus.")
    fleet.run(60)
    fleet.power_off("n1")
    fleet.run(300)
    fleet.end(attempt, "NODE_FAIL")
    assert outline(judged(fleet)).endswith("gpu-off-the-bus n1 gpu0")


def test_a_fault_after_the_end_but_before_a_late_epilog(fleet):
    attempt = fleet.start(1, ["n1"])
    fleet.run(60)
    end = int(fleet.now)
    fleet.run(100)
    fleet.machines["n1"].gpus[0].uncorrectable = 1
    fleet.end(attempt, "FAILED", 1)
    attempt.end = end
    assert judged(fleet)["cause"] is None


def test_a_failed_component_is_explained_by_its_sibling(fleet):
    first, second = fleet.start(1, ["n1"], id="1+0"), fleet.start(2, ["n2"], id="1+1")
    fleet.machines["n2"].gpus[1].lost = "error"
    fleet.end(second, "FAILED", 1)
    fleet.end(first, "FAILED", 1)
    assert outline(judged(fleet, "1+0")).endswith("gpu-off-the-bus n2 gpu1")


def test_a_step_between_two_far_readings_is_neither_blamed_nor_cleared(fleet):
    attempt = fleet.start(1, ["n1"])
    attempt.steps.append(Step("0", "s", "FAILED", attempt.start + 100, attempt.start + 200, ["n1"], 1))
    fleet.machines["n1"].gpus[0].uncorrectable = 1
    fleet.run(1000)
    fleet.end(attempt)
    assert outline(judged(fleet, "1.0")) == "FAILED unconfirmed unobserved workload-failed"


def test_a_whole_node_at_half_width_is_caught_by_the_other_nodes(fleet):
    for gpu in fleet.machines["n1"].gpus:
        gpu.width = 8
    fleet.end(fleet.start(1, ["n1", "n2", "n3"]))
    item = judged(fleet)["cause"]["evidence"][0]
    assert (item["expected"], item["expected_from"], item["peers"]) == (16, "peers", 16)


def test_a_slot_that_is_narrow_on_every_node_is_by_design(fleet):
    for machine in fleet.machines.values():
        machine.gpus[7].width = 8
    fleet.end(fleet.start(1, ["n1", "n2", "n3"]))
    assert outline(judged(fleet)) == "COMPLETED clean cleared"


def test_a_new_part_does_not_inherit_the_old_ones_past(fleet):
    fleet.run(1)
    vars(fleet.machines["n1"].gpus[0]).update(uuid="GPU-new", model="NVIDIA L4", width=8)
    fleet.boot("n1")
    fleet.end(fleet.start(1, ["n1"]))
    assert outline(judged(fleet)) == "COMPLETED clean cleared"


def rule(id, **fields):
    tests = [{"expect": outcome} for outcome in ("fires", "silent", "unknown")]
    words = dict.fromkeys(("id", "title", "tag", "says", "fix", "check"), id)
    usual = {
        "on": "node",
        "when": {"event": id},
        "role": "fault",
        "effect": "kills",
        "layer": "host",
        "owner": "provider",
    }
    return msgspec.convert(words | usual | {"tests": tests} | fields, Signature)


def two_node_case(*events):
    parts = [Part(JOB, "job"), Part("a", "node", node="a"), Part("b", "node", node="b"), Part("fs/tank", "fs")]
    links = [
        Link(JOB, "uses", "a"),
        Link(JOB, "uses", "b"),
        Link("a", "mounts", "fs/tank"),
        Link("b", "mounts", "fs/tank"),
    ]
    return Case(
        Job("1", "j", "u", "FAILED", ["a", "b"], start=0, end=999), True, "FAILED", parts, links, events=list(events)
    )


def test_like_findings_are_lifted_to_the_part_that_they_share():
    rules = [rule("stale", drain=True), rule("server", on="fs", when=None, gathers={"tags": ["stale"]})]
    finding = diagnose(two_node_case(Event("a", "stale", 9)), rules).cause
    both = diagnose(two_node_case(Event("a", "stale", 9), Event("b", "stale", 10)), rules).cause
    assert ((finding.part, finding.drain), (both.part, both.node, both.drain)) == (
        ("a", True),
        ("fs/tank", None, False),
    )


@pytest.mark.parametrize(("later", "verdict"), [(1, "unconfirmed"), (60, "asserted")])
def test_rivals_with_different_owners_must_be_ordered(later, verdict):
    case = two_node_case(Event("a", "ours", 9), Event("b", "theirs", 9 + later))
    assert diagnose(case, [rule("ours"), rule("theirs", owner="tenant")]).verdict == verdict


def test_a_jobs_own_word_makes_hardware_a_suspect_at_most():
    found = diagnose(two_node_case(Event("a", "ecc", 9, basis="job")), [rule("ecc", drain=True)])
    assert (found.verdict, found.hardware, found.suspects[0].drain) == ("unconfirmed", "suspect", False)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"when": {"rose": "ecc.typo"}}, "no reading is called ecc.typo"),
        ({"when": {"rose": "gpu.lost", "event": "x"}}, "exactly one of"),
        ({"when": {"above": "gpu.lost"}}, "take a limit"),
        ({"role": "suspicion", "drain": True}, "only a provider's fault"),
    ],
)
def test_a_malformed_signature(fields, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        rule("x", **fields)


def test_all_not_and_changed_have_three_values():
    when = {"all": [{"changed": "gpu.power_limit"}, {"not": {"above": "gpu.mig", "limit": 0}}]}
    tests = [
        {"readings": {"gpu.power_limit": [700, 300], "gpu.mig": [0]}, "expect": "fires"},
        {"readings": {"gpu.power_limit": [700, 700]}, "expect": "silent"},
        {"readings": {"gpu.power_limit": [700, 300]}, "expect": "unknown"},
        {"readings": {"gpu.power_limit": [700], "gpu.mig": [0]}, "expect": "fires"},
    ]
    assert failures(rule("x", when=when, tests=tests)) == ["test 4 expects fires, but the result is unknown"]


def test_every_signature_names_its_false_positives_in_whole_sentences():
    assert [
        signature.id
        for signature in signatures()
        if not signature.false_positives or not all(text.endswith(".") for text in signature.false_positives)
    ] == []
