"""Verdicts change only on purpose. `make golden` records the present ones."""

import pytest

from benchmarks.slowdowns.score import outline
from harbor_slurm.signatures.library import signatures
from tests.support.exam import sit
from tests.support.golden import assert_current


def assert_frozen(name, lines):
    assert_current(f"tests/golden/{name}", "".join(f"{line}\n" for line in lines))


@pytest.mark.golden
def test_the_shared_incidents_keep_their_verdicts(samples):
    cases = sorted((samples.parent / "incidents").glob("c*"))
    assert_frozen("incident-verdicts.txt", [f"{case.name.partition('-')[0]} {outline(sit(case)[2])}" for case in cases])


@pytest.mark.golden
def test_the_signatures_keep_their_tests():
    lines = [" ".join([signature.id, *(test.expect for test in signature.tests)]) for signature in signatures()]
    assert_frozen("signature-tests.txt", sorted(lines))
