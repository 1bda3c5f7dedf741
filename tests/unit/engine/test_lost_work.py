"""What a failed job lost: the work since its last checkpoint, or at most its whole run."""

import json

import pytest

from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.model.leading import saves
from harbor_slurm.simulator.output import SimulatedOutput
from tests.integration.engine.test_slow_jobs import text
from tests.support.faults import ask, judged, load

STEP = "1840 samples/s\n"
SAVED = "  successfully saved checkpoint from iteration    1000 to /ckpt\n"


def fails(fleet, job, hours, printed=lambda hour: ""):
    """On one node, half an hour after the last of so many, as a GPU falls off the bus."""
    attempt = fleet.start(job, ["n1"], name=f"run {job}")
    load(fleet, ["n1"])
    for hour in range(1, hours + 1):
        fleet.run(3600, ["n1"])
        fleet.prints(attempt, printed(hour))
    fleet.run(1798, ["n1"])
    fleet.machines["n1"].xid(3, 79, "GPU has fallen off the bus.")
    fleet.run(1, ["n1"])
    fleet.end(attempt, "FAILED", 1)
    return judged(fleet, job)["cost"]


def incident(fleet):
    (found,) = json.loads(ask(fleet, "incidents", IncidentQuery(json=True))["text"])
    return found["gpu_hours"], found["gpu_hours_at_most"], ask(fleet, "incidents", IncidentQuery())["text"]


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
    assert (cost["gpu_hours"], cost["at_most"], judged(fleet)["speed"]) == (20, True, None)


def seen(tmp_path, *looks):
    output = SimulatedOutput(tmp_path / "out", 2e9)
    return [time - 2e9 for at, lines in enumerate(looks, 1) for time in saves(output.look(lines, 2e9 + 30 * at))]


@pytest.mark.parametrize(
    "line",
    [
        SAVED,
        "INFO - Finished saving the checkpoint in 49.27 seconds.\n",
        "Saved a checkpoint at step 500.\n",
        "[Torch] Checkpoint global_step500 is ready now!\n",
        "Checkpoint saved to /ckpt/no-dropout/500\n",
        "Model weights saved in out/checkpoint-500/model.safetensors\n",
    ],
)
def test_lines_that_tell_of_a_checkpoint(tmp_path, line):
    assert seen(tmp_path, STEP, line) == [60]


@pytest.mark.parametrize(
    "line",
    [
        "Checkpoint was not saved\n",
        "No checkpoint saved yet\n",
        "Checkpoints will be saved to /ckpt\n",
        "Saving a checkpoint every 500 steps\n",
        "Saving checkpoint failed\n",
        "OSError: while saving checkpoint: No space left on device\n",
        '    logger.info(f"Saving model checkpoint to {output_dir}")\n',
        "Loading saved checkpoint /ckpt/500\n",
        "Resuming from saved checkpoint /ckpt/500\n",
        "Saved model config to config.json\n",
        "Saved plot to loss.png\n",
    ],
)
def test_lines_that_do_not(tmp_path, line):
    assert seen(tmp_path, STEP, line, STEP) == []


def test_a_checkpoint_that_was_begun_counts_once_training_goes_on(tmp_path):
    begun = "Saving model checkpoint to out/checkpoint-500\n"
    assert seen(tmp_path, STEP, begun, STEP, begun, "Killed\n") == [90]
