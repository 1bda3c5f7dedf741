"""The fault campaign, short unless `make faults` asks for more."""

import os

import pytest

from tests.e2e.conftest import INSTALLED, only_on
from tests.faults.campaign import Campaign
from tests.faults.stage import Stage

pytestmark = [pytest.mark.slurm, only_on(INSTALLED)]
SEED, ROUNDS = int(os.environ.get("HARBOR_FAULT_SEED", 1)), int(os.environ.get("HARBOR_FAULT_ROUNDS", 3))
GRACE = 2 if "PYTEST_XDIST_WORKER" in os.environ else 0  # seconds for a hook, where other tests take the processors


def test_no_fault_breaks_a_promise(site):
    if not site.separate_users:
        pytest.skip("mounting a disk to fill needs root")
    with Stage(site) as stage:
        Campaign(stage, SEED, GRACE).run(ROUNDS)
