"""Which attempts an id picks, and what a user is told when it picks none."""

import pytest

from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.selection import Selection
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.errors import BadInput, Refused

ANA, BO = 1000, 1001


@pytest.fixture(scope="module")
def choose(tmp_path_factory):
    def attempt(shown_id, raw_id, name="job", uid=ANA):
        steps = [Step("0", "train", "FAILED")]
        return Attempt("c", shown_id, raw_id, name, "ana", uid, "FAILED", now, now, now + 9, steps=steps)

    def ids_chosen(text, uid=ANA):
        caller = context.caller(context.auth.principal(str(uid)))
        (chosen,) = Selection(context.store, context.correlator, caller, JobQuery(ids=[text])).choose()
        return sorted(stored.attempt.id for stored in chosen.attempts)

    fleet = SimulatedFleet(tmp_path_factory.mktemp("fleet"), [])
    context, now = fleet.context, int(fleet.now)
    fleet.scheduler.attempts += [attempt("7_0", 8), attempt("7_1", 7), attempt("9", 9, "allocation", uid=0)]
    return ids_chosen


def test_an_arrays_id_picks_every_task_and_a_tasks_id_one(choose):
    assert (choose("7"), choose("7_0"), choose("7_1.0")) == (["7_0", "7_1"], ["7_0"], ["7_1"])


@pytest.mark.parametrize(
    ("text", "uid", "error", "message"),
    [
        ("7_2", ANA, BadInput, "knows no job 7_2$"),
        ("7_1.5", ANA, BadInput, "job 7_1 has no step 5"),
        ("7", BO, Refused, "is another user's"),
        ("9", ANA, BadInput, "does not yet say whose job 9 is"),
    ],
)
def test_an_id_that_picks_nothing_says_why(choose, text, uid, error, message):
    with pytest.raises(error, match=message):
        choose(text, uid)
