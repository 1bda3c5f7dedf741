"""Verdicts change only on purpose. `HARBOR_REWRITE_GOLDEN=1` records the present ones."""

import os

from benchmarks.slowdowns.score import outline
from harbor_slurm.signatures.library import signatures
from tests.conftest import CHECKOUT
from tests.support.exam import sit


def assert_frozen(name, lines):
    path = CHECKOUT / "tests/golden" / name
    if os.environ.get("HARBOR_REWRITE_GOLDEN"):
        path.write_text("".join(f"{line}\n" for line in lines))
    assert lines == path.read_text().splitlines()


def test_the_shared_incidents_keep_their_verdicts(samples):
    cases = sorted((samples.parent / "incidents").glob("c*"))
    assert_frozen("incident-verdicts.txt", [f"{case.name.partition('-')[0]} {outline(sit(case)[2])}" for case in cases])


def test_the_signatures_keep_their_tests():
    lines = [" ".join([signature.id, *(test.expect for test in signature.tests)]) for signature in signatures()]
    assert_frozen("signature-tests.txt", sorted(lines))
