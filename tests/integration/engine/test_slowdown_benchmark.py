import pytest

from benchmarks.slowdowns import scenario, score
from benchmarks.slowdowns.ask import Played, ask
from benchmarks.slowdowns.faults import Culprit

SEEDS = (4, 58, 66, 84, 86, 113)  # two runs each, on two nodes


def test_a_seed_gives_the_same_truth_and_another_seed_another():
    assert scenario.draw(7) == scenario.draw(7)
    assert scenario.draw(7).runs[-1].truth != scenario.draw(7 + len(scenario.KINDS)).runs[-1].truth


def test_every_kind_costs_what_it_should():
    for seed in range(len(scenario.KINDS)):
        truth = scenario.draw(seed).runs[-1].truth
        assert (0.05 <= truth.loss <= 0.6) == (truth.kind not in scenario.NOT_SLOWED), truth


@pytest.mark.parametrize(
    ("device", "slowed", "expected"),
    [("gpu1", True, "right"), ("gpu2", False, "untraced"), ("gpu2", True, "wrong"), ("gpu3", False, "wrong")],
)
def test_blaming_a_sound_part_or_a_bystander_is_wrong(device, slowed, expected):
    cause, bystander = (Culprit("gpu-narrow", "", (("node-11", name),)) for name in ("gpu1", "gpu2"))
    finding = {"signature": "any", "node": "node-11", "device": device, "drain": True, "slowed": slowed}
    diagnosis = {"verdict": "asserted", "cause": finding, "suspects": [], "slowdown": {"baseline": 10, "now": 7}}
    truth = scenario.Truth("gpu-narrow", 0.3, [cause], [bystander])
    assert score.outcome(Played(0, truth, "", diagnosis, "")) == expected


@pytest.mark.slow
def test_a_dozen_jobs_bring_no_wrong_assertion():
    scenarios = [scenario.draw(seed) for seed in SEEDS]
    for drawn in scenarios:
        for run in drawn.runs:
            run.minutes = 7  # to keep the suite quick
    results = [played for drawn in scenarios for played in ask(drawn)]
    assert len(results) == 12
    assert [score.account(played) for played in results if score.outcome(played) == score.WRONG] == []
    assert {score.outcome(played) for played in results if played.truth.kind in ("healthy", "hot-gpu")} == {score.RIGHT}
