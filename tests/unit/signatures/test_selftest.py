"""Each signature's own tests, and what loading a malformed one says."""

import pytest

from harbor_slurm.signatures.library import signatures
from harbor_slurm.signatures.selftest import failures, missing_tests
from harbor_slurm.util.errors import BadInput
from tests.support.hand_built import rule


@pytest.mark.parametrize("signature", signatures(), ids=lambda signature: signature.id)
def test_each_signatures_own_tests(signature):
    assert failures(signature) + missing_tests(signature) == []


def test_every_tag_that_is_caused_exists():
    assert {causes.tag for signature in signatures() for causes in signature.causes} <= {
        signature.tag for signature in signatures()
    }


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"when": {"rose": "ecc.typo"}}, "no reading is called ecc.typo"),
        ({"when": {"rose": "gpu.lost", "event": "x"}}, "exactly one of"),
        ({"when": {"above": "gpu.lost"}}, "lacks the key `limit`"),
        ({"role": "suspicion", "drain": True}, "only a provider's fault"),
    ],
)
def test_a_malformed_signature(fields, message):
    with pytest.raises(BadInput, match=message):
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
