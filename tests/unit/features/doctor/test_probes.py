"""Checks that run side by side."""

import threading

from harbor_slurm.features.doctor.api import Check
from harbor_slurm.features.doctor.probes import Probe


def test_a_check_that_breaks_keeps_what_it_had_found():
    def breaks():
        yield Check("a", "warning", "first")
        raise ZeroDivisionError("division by zero")

    assert Probe("a", breaks, 30, "repair a").checks() == [
        Check("a", "warning", "first"),
        Check("a", "fault", "ZeroDivisionError: division by zero", "repair a"),
    ]


def test_a_check_that_hangs_keeps_what_it_had_found_and_hides_no_other():
    def hangs():
        yield Check("a", "warning", "first")
        began.set()
        over.wait()

    began, over = threading.Event(), threading.Event()
    probes = [Probe("a", hangs, 0, "repair a"), Probe("b", lambda: [Check("b", "ok", "well")], 30, "repair b")]
    assert began.wait(30)
    checks = [(check.status, check.summary, check.fix) for probe in probes for check in probe.checks()]
    over.set()
    assert checks == [("warning", "first", None), ("fault", "no answer within 0 s", "repair a"), ("ok", "well", None)]
