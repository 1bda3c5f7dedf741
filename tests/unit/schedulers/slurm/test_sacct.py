"""Reading sacct's records, and the node events that complete them."""

import pytest

from harbor_slurm.model.attempt import Attempt, NodeDown
from harbor_slurm.schedulers.slurm import node_events, sacct


def test_sacct_fields_may_hold_anything():
    output = "1<>a\nb|<>x\n2<><>y\n"
    assert [list(row.values()) for row in sacct.rows(output, "ijk", "<>")] == [["1", "a\nb|", "x"], ["2", "", "y"]]


def test_an_odd_sacct_record_hides_no_other():
    job = dict.fromkeys(sacct.FIELDS, "") | {"JobID": "4", "JobIDRaw": "4", "UID": "7", "State": "REQUEUED"}
    step = job | {"JobIDRaw": "4.batch", "State": "CANCELLED"}  # 22.05 leaves its exit code empty
    (attempt,) = sacct.attempts([job | {"JobIDRaw": "3", "NodeList": "n["}, job, step])
    assert (attempt.raw_id, [(step.id, step.exit_code) for step in attempt.steps]) == (4, [("batch", 0)])


@pytest.mark.parametrize(
    ("name", "line", "after_a_file"),
    [
        ("train", "sbatch -N2 runs/train --big", True),
        ("train", "sbatch -J train train", False),
        ("a", "sbatch b", False),
    ],
)
def test_sacct_tells_of_suspension_and_of_who_named_the_job(name, line, after_a_file):
    job = dict.fromkeys(sacct.FIELDS, "") | {"JobID": "4", "JobIDRaw": "4", "UID": "7", "JobName": name}
    (attempt,) = sacct.attempts([job | {"Suspended": "1-02:03:04", "SubmitLine": line}])
    assert (attempt.suspended, attempt.named_after_file) == (93_784, after_a_file)


def test_a_node_that_was_down_just_before_the_attempt_is_not_named():
    events = [["n1", "994", "DOWN*", "Not responding"], ["n2", "1000", "DOWN", "rack move"], ["n3", "1007", "DOWN", ""]]
    attempt = Attempt("c", "1", 1, "job", "ana", 1, "NODE_FAIL", 996, 996, 1000, ["n1", "n2", "n3"])
    assert node_events.nodes_down(attempt, events) == [NodeDown("n2", "rack move")]


@pytest.mark.parametrize("version", ["22.05.8", "24.11.5", "25.11.2"])
def test_real_sacct_output(samples, version):
    def read(name):
        head, _, body = (samples / f"slurm/{version}/sacct-{name}.txt").read_text().partition("\n")
        return sacct.attempts(sacct.rows(body, head.split("|"), "|"))

    first, second = read("nodefail-requeued")
    assert (first.state, len(first.steps), second.state, len(second.steps)) == ("NODE_FAIL", 2, "COMPLETED", 1)
    assert [down.node for down in first.down] == ([] if version.startswith("22") else ["node2"])
    assert [(attempt.state, attempt.cancelled_by) for attempt in read("cancelled")] == [("CANCELLED", 1001)]
    assert [(attempt.gpus, attempt.family) for attempt in read("het")] == [
        (1, read("het")[0].job_id),
        (2, read("het")[0].job_id),
    ]
    assert [(attempt.start, attempt.nodes) for attempt in read("pending-array")] == [(None, [])]
    assert [read(name)[0].state for name in ("oom", "timeout")] == ["OUT_OF_MEMORY", "TIMEOUT"]
