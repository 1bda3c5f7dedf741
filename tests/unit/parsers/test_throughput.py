"""Reading speed from logs written for these tests, in the programs' own wordings, and merging what was read."""

import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harbor_slurm.analysis.speed import assess
from harbor_slurm.features.explain.speed import latest_speed, runs_by_job
from harbor_slurm.gpus.backend import tool_parsers
from harbor_slurm.model.leading import cadence, leading
from harbor_slurm.model.progress import MOST_READINGS, Progress, merge
from harbor_slurm.parsers.files import recognise
from harbor_slurm.parsers.files.inputs import Inputs
from harbor_slurm.parsers.speed.throughput_formats import SitePattern
from tests.support.progress_logs import START, noisy, read, run

MEGATRON = (
    " iteration {:8}/   900 | consumed samples: 64 | elapsed time per iteration (ms): {} | global batch size: {} |"
)
FIGURES = [
    (MEGATRON.format(7, 2000.0, 512), "samples/s", 256, 7),
    (" iteration  7/ 900 | elapsed time per iteration (ms): 250.0 | lm loss: 2.1E+00 |", "steps/s", 4, 7),
    (" iteration  7/ 90 | elapsed time per iteration (s): 8.00 | samples per second: 32.5 |", "samples/s", 32.5, 7),
    (
        "Training epoch 0, iteration 3/99 | global_batch_size: 64 | global_step: 1.2e+03 | train_step_timing in s: 2",
        "samples/s",
        32,
        1200,
    ),
    ("\x1b[31mstep: 70  \x1b[32mloss:  2.8  \x1b[34mtps: 7,250  \x1b[36mtflops: 3\x1b[39m", "tokens/s/GPU", 7250, 70),
    ("epoch=0/micro_step=8/global_step=2, RunningAvgSamplesPerSec=50.1, CurrSamplesPerSec=30.5,", "samples/s", 30.5, 2),
    ("0/10, SamplesPerSec=77.5, MemAllocated=1GB", "samples/s", 77.5, 10),
    ("\r 21%|██   | 60/290 [1:52:41<6:18:38,  4.00s/it]Saving model checkpoint to out", "steps/s", 0.25, 60),
    ("Epoch 4:  88%|███▊ | 176/200 [05:26<00:44,  0.90it/s, v_num=1, val_loss=3.1]", "steps/s", 0.9, 176),
    (
        "completed step: 3, seconds: 4.8, TFLOP/s/device: 47.7, Tokens/s/device: 914.5, loss: 8",
        "tokens/s/GPU",
        914.5,
        3,
    ),
    ("1,840 samples/s", "samples/s", 1840, None),
    ("samples/sec: 1840", "samples/s", 1840, None),
    ("step=5 samples_per_sec=1840.2 loss=2", "samples/s", 1840.2, 5),
    ("step 10 samples/s 1840", "samples/s", 1840, 10),
    ("step 10 loss 2.5 1840 samples/s 12 ms", "samples/s", 1840, 10),
    ("3: throughput: 1840 images/sec", "samples/s", 1840, None),
    ('{"global_step": 4, "train_samples_per_second": 1.84e3}', "samples/s", 1840, 4),
    ("iter 9 | \x1b[1m52.5k\x1b[0m tok/s", "tokens/s", 52500, 9),
    ("Tokens per second: 1,200,300", "tokens/s", 1200300, None),
    ("tokens_per_second_per_gpu:812.5", "tokens/s/GPU", 812.5, None),
    ("step 3: 250 ms/step", "steps/s", 4, 3),
]
OTHER_SPEEDS = [
    "Loading checkpoint shards:  50%|█  | 2/4 [00:03<00:03,  1.60s/it]",
    "Validation DataLoader 0:  50%|█  | 20/40 [00:03<00:03,  6.60it/s]",
    "Evaluating:  50%|█  | 20/40 [00:03<00:03,  6.60it/s]",
    "Map (num_proc=8):  50%|█  | 2000/4000 [00:01<00:01, 1840.00 examples/s]",
    "Generating train split: 2000 examples [00:01, 1840.00 examples/s]",
    "model.safetensors:  50%|█  | 2.1G/4.2G [00:30<00:30, 70.0MB/s]",
    "{'eval_loss': 2.1, 'eval_runtime': 4.0, 'eval_samples_per_second': 250.0, 'eval_steps_per_second': 3.0}",
    "{'train_runtime': 40.0, 'train_samples_per_second': 250.0, 'train_steps_per_second': 3.0}",
    "[eval] 5200 samples/s",
    "Avg prompt throughput: 10.0 tokens/s, Avg generation throughput: 80.2 tokens/s",
    "samples/s: nan",
    "samples/s: 0",
    "samples/s: 1e999",
    "read 1840 samples/shard",
]


def rates(progress):
    return [reading.rate for reading in leading(progress).readings]


@pytest.mark.parametrize(("line", "unit", "rate", "step"), FIGURES)
def test_a_figure_is_read(line, unit, rate, step):
    track = leading(read(line + "\n"))
    assert (track.unit, [(reading.rate, reading.step) for reading in track.readings]) == (unit, [(rate, step)])


@pytest.mark.parametrize("line", OTHER_SPEEDS)
def test_other_speeds_are_not_training(line):
    assert leading(read(line + "\n")) is None


@pytest.mark.parametrize("form", ["{rank}: step {step} 10 samples/s", "step {step} 10 samples/s", "{rank}: 10 tok/s"])
def test_ranks_count_once(form):
    assert len(rates(read("".join(form.format(rank=r, step=s) + "\n" for s in range(9) for r in range(8))))) == 9


def test_a_rank_that_lags_is_no_restart():
    text = "".join(f"{r}: step {s} 10 samples/s\n" for at in (0, 10) for r in (0, 1) for s in range(at, at + 10))
    assert [(reading.step, reading.restarted) for reading in leading(read(text)).readings] == [
        (s, False) for s in range(20)
    ]


def test_one_format_leads():
    text = "".join(f"CurrSamplesPerSec=9.5\n{MEGATRON.format(step, 500, 8)}\n" for step in range(9))
    assert rates(read(text)) == [16] * 9


def test_an_unnamed_evaluation_bar_does_not_lead():
    evaluation = "".join(f"\r 5%| | {i}/40 [00:01<00:01, 20.00it/s]" for i in range(1, 41))
    text = "".join(f"\r 5%| | {i}/900 [00:10<10:00, 2.00s/it]" + evaluation * (i % 10 == 0) for i in range(1, 31))
    assert rates(read(text + "\n")) == [0.5] * 30


def test_a_bar_that_shows_its_mean_hides_no_slowdown():
    clock, text = 0.0, ""
    for step in range(1, 2101):
        clock += 1 if step <= 2000 else 1.5
        text += (
            f"\rEpoch 0: 5%| | {step}/9000 [{int(clock // 60):02}:{int(clock % 60):02}<10:00, {step / clock:.2f}it/s]"
        )
    speed = assess(read(text + "\n"), {})
    assert (speed.slow, speed.baseline, speed.now) == (True, 1, pytest.approx(2 / 3, rel=0.05))


@pytest.mark.parametrize(
    ("between", "excuse"),
    [
        ("changing batch size from 64 to 32", "its batch size changed from 64 to 32"),
        ("seq_len=8192", "its sequence length changed"),
        ("Resuming from step 20", "it was restarted"),
    ],
)
def test_a_change_that_the_log_announces_is_no_slowdown(between, excuse):
    speed = assess(read("batch_size: 64\n" + "1840 samples/s\n" * 30 + f"{between}\n" + "1270 samples/s\n" * 30), {})
    assert (speed.slow, speed.excuse) == (False, excuse)


def test_sockets_are_noticed():
    assert read("n1:7:9 [0] NCCL INFO Using network Socket\n").sockets
    assert not read("n1:7:9 [0] NCCL INFO Using network IB\nNCCL WARN NET/Socket : no interface found\n").sockets


def test_a_site_pattern_leads():
    site = msgspec.convert({"name": "md", "unit": "ns/day", "match": r"Performance: +(?P<rate>[\d.]+)"}, SitePattern)
    track = leading(read("Performance: 88.5\n12 steps/s\n" * 6, [site]))
    assert (track.unit, track.readings[0].rate) == ("ns/day", 88.5)


@pytest.mark.parametrize("match", ["(", r"(?P<speed>\d+)", r"\d+ fps", r"(?P<rate>\d*)", [], r"(?P<rate>\d)\1"])
def test_a_bad_site_pattern_is_refused(match):
    with pytest.raises(msgspec.ValidationError, match="match: "):
        msgspec.convert({"name": "x", "unit": "frames/s", "match": match}, SitePattern)


def test_a_large_log_is_sampled_to_its_end():
    progress = read("".join(MEGATRON.format(i, 500 if i < 60_000 else 550, 8) + "\n" for i in range(100_000)))
    speed, readings = assess(progress, {}), leading(progress).readings
    assert len(readings) <= MOST_READINGS and readings[-1].step == 99_999
    assert speed.slow and 60_000 <= speed.step < 60_100


@settings(deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([line for line, *_ in FIGURES] + ["batch size 4", "2026-01-05 10:00:00 1 tok/s"]),
            st.sampled_from("0123456789"),
            st.sampled_from(["0", "", "9" * 400, "1e-320", "9" * 15, ".", "\xff", "1"]),
            st.integers(1, 12),
        )
    )
)
def test_any_text_gives_readings_within_their_bounds(parts):
    progress = read("".join((line.replace(old, new) + "\n") * times for line, old, new, times in parts))
    assert msgspec.json.decode(msgspec.json.encode(progress), type=Progress) == progress
    speed = assess(progress, {"1": progress})
    assert speed is None or 0 <= speed.loss <= 1


def test_merging_ignores_order_and_repeats():
    parts = [run([100.0 + i] * 10, every=2, first=10 * i) for i in range(12)]
    shuffled = random.Random(1).sample(parts * 2, 24)
    assert merge(*shuffled) == merge(*parts)
    assert len(rates(merge(*shuffled))) == 120


def test_a_week_stays_small_and_keeps_the_moment_of_change():
    rng, week, parts = random.Random(2), Progress(), []
    for first in range(0, 120_000, 200):
        values = noisy(rng, 200, 0.005)
        parts.append(run([v * (0.9 if i >= 31_337 else 1) for i, v in enumerate(values, first)], 5, first))
        week = merge(week, parts[-1])
    readings = leading(week).readings
    assert len(readings) <= MOST_READINGS and sum(reading.lines for reading in readings) == 120_000
    assert merge(week, *parts[::50]) == week
    assert assess(week, {}).step == 31_337
    assert (cadence(week).usual, cadence(week).advanced) == (5, START + 5 * 119_999)


def explained(folder):
    return latest_speed(
        runs_by_job(
            [
                contents
                for file in Inputs().open([str(folder)])
                for contents in recognise.read(file, parsers=tool_parsers())
            ],
            START,
        )
    )


def test_files_of_several_jobs_assess_the_latest(tmp_path):
    for job, rate in ((98, 1840), (99, 1270), (100, 1270)):
        (tmp_path / f"slurm-{job}.out").write_text(f"samples_per_sec={rate}\n" * 6)
    speed = explained(tmp_path)
    assert (speed.slow, speed.baseline, speed.now, speed.runs) == (True, 1840, 1270, ["98"])


def test_a_file_tells_when_it_changed_even_without_a_year(tmp_path):
    lines = [f"I0528 20:{i:02}:40.000 train.py:9] {1840 if i < 26 else 1700} samples/s\n" for i in range(50)]
    (tmp_path / "train.log").write_text("".join(lines))
    assert explained(tmp_path).began == (START - 120, START)


@pytest.mark.parametrize(
    ("first", "second", "slow"), [("train-4470.out", "train-4471.out", True), ("slurm-7_1.out", "slurm-7_2.out", False)]
)
def test_jobs_are_compared_but_not_the_tasks_of_an_array(tmp_path, first, second, slow):
    (tmp_path / first).write_text("1840 samples/s\n" * 12)
    (tmp_path / second).write_text("1270 samples/s\n" * 12)
    assert explained(tmp_path).slow is slow
