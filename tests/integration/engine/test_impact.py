"""What a failed job lost: the work since its last checkpoint, or at most its whole run."""

from tests.support.commands import harbor
from tests.support.faults import json_diagnosis, load
from tests.support.simulated_jobs import text

STEP = "1840 samples/s\n"
SAVED = "  successfully saved checkpoint from iteration    1000 to /ckpt\n"


def fails(fleet, job, hours, printed=lambda hour: ""):
    """Returns the cost of a job on one node whose GPU falls off the bus after `hours` and a half."""
    attempt = fleet.start(job, ["n1"], name=f"run {job}")
    load(fleet, ["n1"])
    for hour in range(1, hours + 1):
        fleet.run(3600, ["n1"])
        fleet.prints(attempt, printed(hour))
    fleet.run(1798, ["n1"])
    fleet.machines["n1"].xid(3, 79, "GPU has fallen off the bus.")
    fleet.run(1, ["n1"])
    fleet.end(attempt, "FAILED", 1)
    return json_diagnosis(fleet, job)["cost"]


def incident(fleet):
    (listed,) = harbor(fleet, "incidents --json").json
    return listed["gpu_hours"], listed["gpu_hours_at_most"], harbor(fleet, "incidents").words


def test_the_loss_counts_from_the_last_checkpoint_and_without_one_is_an_upper_bound(fleet):
    cost = fails(fleet, 1, 5, lambda _: STEP + SAVED)
    assert (cost["gpu_hours"], cost["at_most"]) == (4, False)
    assert "Lost 4.00 GPU-hours 8 GPUs for the 30 min since the last checkpoint" in text(fleet, 1)
    assert incident(fleet)[:2] == (4, False)

    cost = fails(fleet, 2, 5, lambda _: STEP)
    assert (cost["gpu_hours"], cost["at_most"]) == (44, True) and "Lost at most 44 GPU-hours" in text(fleet, 2)
    hours, at_most, listed = incident(fleet)
    assert (hours, at_most) == (48, True) and "at most 48" in listed


def test_a_checkpoint_that_was_due_may_have_gone_unseen(fleet):
    cost = fails(fleet, 1, 5, lambda hour: SAVED * (hour <= 3))
    assert (cost["gpu_hours"], cost["at_most"], json_diagnosis(fleet)["speed"]) == (20, True, None)
