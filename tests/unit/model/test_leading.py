"""Which lines of a job's output tell of a checkpoint."""

import pytest

from harbor_slurm.model.leading import saves
from harbor_slurm.simulator.output import SimulatedOutput

STEP = "1840 samples/s\n"
SAVED = "  successfully saved checkpoint from iteration    1000 to /ckpt\n"


def seen(tmp_path, *reads):
    output = SimulatedOutput(tmp_path / "out", 2e9)
    return [
        time - 2e9 for at, lines in enumerate(reads, 1) for time in saves(output.print_and_read(lines, 2e9 + 30 * at))
    ]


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
