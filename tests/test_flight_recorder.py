import json
import os
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harbor_slurm.errors import BadInput
from harbor_slurm.readers import plain_pickle
from tests.exam import explained

DONE, WAITING = ("all_reduce", 8, "completed"), ("all_reduce", 8, "started")


def dump(calls, world):
    entries = [
        {
            "process_group": ("0", "default_pg"),
            "collective_seq_id": number,
            "profiling_name": f"nccl:{name}",
            "input_sizes": [[size]],
            "input_dtypes": ["Float"],
            "state": state,
            "frames": [{"name": "step", "filename": "train.py", "line": 3}],
        }
        for number, (name, size, state) in enumerate(calls, 1)
    ]
    return {"version": "2.4", "pg_config": {"0": {"ranks": str(list(range(world)))}}, "entries": entries}


@pytest.mark.parametrize(
    "save", [lambda value: pickle.dumps(value, 2), pickle.dumps, lambda value: json.dumps(value).encode()]
)
@pytest.mark.parametrize(
    ("odd_one", "verdict", "signature", "words"),
    [
        ([DONE, ("broadcast", 8, "started")], "asserted", "collective-mismatch", "rank 2 called broadcast"),
        ([DONE, ("all_reduce", 9, "started")], "asserted", "collective-mismatch", "rank 2 called all_reduce of [[9]]"),
        ([DONE], "unconfirmed", "rank-absent", "rank 2 never joined"),
        (None, "unconfirmed", "rank-absent", "rank 2 left no dump"),
        ([DONE, WAITING], "unconfirmed", "collective-stuck", "4 rank(s) called all_reduce"),
    ],
)
def test_ranks_are_lined_up(tmp_path, save, odd_one, verdict, signature, words):
    for rank, calls in enumerate([[DONE, WAITING], [DONE, WAITING], odd_one, [DONE, WAITING]]):
        if calls:
            (tmp_path / f"nccl_trace_rank_{rank}").write_bytes(save(dump(calls, 4)))
    found = explained(tmp_path)
    lead = found["cause"] or found["suspects"][0]
    assert (found["verdict"], lead["signature"]) == (verdict, signature) and words in lead["evidence"][0]["quote"]


def test_gloo_marks_no_entry_as_completed(tmp_path):
    for rank, calls in enumerate((4, 3, 4)):
        status = {"pg_status": {"0": {"last_completed_collective": 3}}}
        (tmp_path / f"trace_{rank}").write_bytes(
            pickle.dumps(dump([("all_reduce", 4, "scheduled")] * calls, 3) | status)
        )
    assert explained(tmp_path)["suspects"][0]["evidence"][0]["quote"].endswith("4 of group 0: rank 1 never joined it")


def test_sizes_may_differ_in_an_all_to_all(tmp_path):
    for rank in (0, 1):
        (tmp_path / f"trace_{rank}").write_bytes(pickle.dumps(dump([("all_to_all", rank, "started")], 2)))
    assert explained(tmp_path)["verdict"] == "unconfirmed"


def test_a_pickle_that_would_run_code_is_not_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "trace_0").write_bytes(pickle.dumps({"entries": [Trap()]}))
    with pytest.raises(BadInput, match="more than plain data"):
        explained(tmp_path / "trace_0")
    assert not (tmp_path / "ran").exists()


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@settings(derandomize=True, deadline=None)
@given(PLAIN, st.integers(2, 5))
def test_plain_data_comes_back_as_it_was(value, protocol):
    assert plain_pickle.loads(pickle.dumps(value, protocol)) == value
