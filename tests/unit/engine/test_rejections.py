"""What a diagnosis says of the candidates that fell."""

from typing import get_args

import msgspec
import pytest

from harbor_slurm.engine import wording
from harbor_slurm.engine.rejections import MOST_REJECTIONS
from harbor_slurm.model.case import JOB
from harbor_slurm.model.diagnosis import Rejection, RejectionReason
from harbor_slurm.model.records import Event, Link, Part, Series
from tests.support.hand_built import END, diagnosis_of, job_case, leads_to, rule


def fell(diagnosis):
    return {rejection.signature: (rejection.reason, rejection.by) for rejection in diagnosis.rejected}


def test_every_candidate_but_the_cause_has_its_reason():
    case = job_case(
        Event("a", "cause", 900),
        Event("a", "effect", 910),
        Event("b", "hang", 950, basis="job"),
        Event("b", "later", 920),
        Event("a/gpu2", "elsewhere", 100),
        Event("b", "too-late", END + 100),
        Event("b", "busy", 100),
        Event("b", "printed", 990, basis="job"),
        earlier=[Event("a", "old", 1)],
        series=[Series("a/gpu0", "gpu.lost", "test", "boot", [(0, 0), (END, 0)])],
    )
    rules = [rule(name) for name in ("effect", "later", "elsewhere", "too-late", "old")]
    rules += [rule("cause", causes=leads_to("effect")), rule("hang", role="symptom", owner="tenant")]
    rules += [rule("busy", slows={"only": True}), rule("printed", kills={"cleared_by": "gpu.lost"})]
    assert fell(diagnosis_of(case, *rules)) == {
        "effect": ("explained", "cause"),
        "hang": ("explained", "cause"),
        "later": ("outranked", "cause"),
        "elsewhere": ("off_path", None),
        "too-late": ("after_the_end", None),
        "busy": ("no_slowdown", None),
        "printed": ("refuted", None),
        "old": ("before_the_job", None),
    }


def test_a_suspect_that_the_shortlist_has_no_room_for_is_outranked():
    other = {"layer": "host", "owner": "provider", "says": "other", "check": "other"}
    case = job_case(Event("a", "doubt", 900), Event("b", "hang", 950, basis="job"))
    rules = rule("doubt", role="suspect", shortlist=[other, other]), rule("hang", role="symptom", owner="tenant")
    assert fell(diagnosis_of(case, *rules)) == {"hang": ("outranked", "doubt")}


def test_like_rejections_on_many_nodes_are_one_entry():
    nodes = [f"n{number}" for number in range(300)]
    case = job_case(Event("a", "cause", 900), *(Event(node, "effect", 910) for node in nodes))
    case.parts += [Part(node, "node", node=node) for node in nodes]
    case.links += [Link(JOB, "uses", node) for node in nodes]
    diagnosis = diagnosis_of(case, rule("cause", title="A dead GPU", causes=leads_to("effect")), rule("effect"))
    summary = "It follows from another finding: a dead GPU."
    assert diagnosis.rejected == [Rejection("effect", "effect", "explained", summary, "cause", None, 300)]


def test_the_list_is_bounded_and_keeps_the_likeliest():
    names = [f"fault-{number}" for number in range(30)]
    case = job_case(*(Event("a", name, 900 + number) for number, name in enumerate(names)))
    diagnosis = diagnosis_of(case, *map(rule, names))
    assert list(fell(diagnosis)) == names[1 : 1 + MOST_REJECTIONS]
    assert diagnosis.more_rejected == len(names) - 1 - MOST_REJECTIONS


@pytest.mark.parametrize("fields", [{"owner": "tenant"}, {"role": "symptom"}, {"slows": {"only": True}}])
@pytest.mark.parametrize("gpu", ["a/gpu1", "a/gpu2"])
def test_what_may_be_a_neighbours_error_is_left_out(gpu, fields):
    case = job_case(Event(gpu, "secret", 900), state="COMPLETED")
    assert b"secret" not in msgspec.json.encode(diagnosis_of(case, rule("secret", **fields)))


def test_a_rejection_holds_no_words_from_the_evidence():
    case = job_case(Event("a", "cause", 900), Event("fs/tank", "slow", 100, {"path": "/tank/ana"}, quote="tank"))
    slow = rule("slow", on="fs", slows=True, says="{path} on {device}")
    (rejection,) = diagnosis_of(case, rule("cause"), slow).rejected
    assert b"tank" not in msgspec.json.encode(rejection)


@pytest.mark.parametrize("reason", get_args(RejectionReason))
def test_every_reason_has_a_sentence(reason):
    sentence = wording.rejection(reason, None)
    assert sentence[0].isupper() and sentence.endswith(".")
