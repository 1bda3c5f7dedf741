"""PyTorch's flight-recorder dumps name the ranks that a hung job waits for."""

import cProfile
import json
import os
import pickle
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harbor_slurm.parsers import flight_recorder, plain_pickle
from harbor_slurm.util.errors import BadInput
from tests.support.exam import explained
from tests.support.hung_jobs import STEPS, Job
from tests.support.made_up_dumps import DONE, WAITING, dump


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
    diagnosis = explained(tmp_path)
    lead = diagnosis["cause"] or diagnosis["suspects"][0]
    assert (diagnosis["verdict"], lead["signature"]) == (verdict, signature) and words in lead["evidence"][0]["quote"]
    assert lead["ranks"] == ([] if signature == "collective-stuck" else [2])


def test_gloo_marks_no_entry_as_completed(tmp_path):
    for rank, calls in enumerate((4, 3, 4)):
        status = {"pg_status": {"0": {"last_completed_collective": 3}}}
        (tmp_path / f"trace_{rank}").write_bytes(
            pickle.dumps(dump([("all_reduce", 4, "scheduled")] * calls, 3) | status)
        )
    assert explained(tmp_path)["suspects"][0]["evidence"][0]["quote"].endswith("4 of group 0: rank 1 never joined it")


def roots(dumps, every_dump=True):
    """Takes each rank's dump, pickled or not."""
    read = [
        flight_recorder.read(f"trace_{rank}", content if isinstance(content, bytes) else pickle.dumps(content))
        for rank, content in dumps.items()
    ]
    return {hit.name.removeprefix("job."): hit.ranks for hit in flight_recorder.compare(read, every_dump).hits}


def write(folder, dumps):
    for rank, data in dumps.items():
        (folder / f"nccl_trace_rank_{rank}").write_bytes(data)
    return folder


def of_calls(groups, programs, backend="nccl"):
    """A rank's program is a list of a group's name, a call, and the entry's state."""
    dumps = {}
    for rank, program in enumerate(programs):
        entries, counts = [], {}
        for group, call, state in program:
            is_p2p = call.startswith(("send", "recv"))
            counts[group, is_p2p] = counts.get((group, is_p2p), 0) + 1
            entry = {"record_id": len(entries), "process_group": (group, ""), "pg_id": int(group), "is_p2p": is_p2p}
            entry |= {"collective_seq_id": counts.get((group, False), 0), "p2p_seq_id": counts.get((group, True), 0)}
            entry |= {"profiling_name": f"{backend}:{call}", "retired": state == "completed"}
            entries.append(entry | {"state": state if backend == "nccl" else "scheduled"})
        config = {name: {"ranks": str(ranks)} for name, ranks in groups.items() if rank in ranks}
        dumps[rank] = {"entries": entries, "pg_config": config if backend == "nccl" else {"": {"ranks": "[]"}}}
    return dumps


SAMPLES = [("gpu-error", "rank-gpu-stopped", "gpu", [12, 14]), ("lock-gil", "rank-absent", "workload", [9, 14])]


@pytest.mark.parametrize(("name", "signature", "layer", "ranks"), SAMPLES)
def test_real_dumps_name_exactly_their_ranks(samples, name, signature, layer, ranks):
    diagnosis = explained(samples / f"flight-recorder/megatron-16-ranks-{name}.tar.gz")
    lead, findings = diagnosis["suspects"][0], diagnosis["suspects"] + diagnosis["also"]
    assert (diagnosis["verdict"], lead["signature"], lead["layer"], lead["ranks"]) == (
        "unconfirmed",
        signature,
        layer,
        ranks,
    )
    assert {rank for finding in findings for rank in finding["ranks"]} == set(ranks)
    assert not any(finding["layer"] == "network" or finding["drain"] for finding in findings)


@pytest.mark.parametrize(("name", "ranks"), [(name, ranks) for name, _, _, ranks in SAMPLES])
def test_no_rank_is_blamed_for_the_loss_of_its_real_dump(samples, name, ranks):
    with tarfile.open(samples / f"flight-recorder/megatron-16-ranks-{name}.tar.gz") as archive:
        dumps = {int(file.name.split("_")[-1]): archive.extractfile(file).read() for file in archive if file.isfile()}
    for lost in dumps:
        named = roots({rank: data for rank, data in dumps.items() if rank != lost})
        assert list(named.values()) == [[rank for rank in ranks if rank != lost]]
    assert roots({rank: dumps[rank] for rank in range(8)}) == {"collective_timeout": []}


FORMS = [{}, {"only_active": True}, {"buffer": 14}, {"timing": True}]


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("form", FORMS, ids=str)
@pytest.mark.parametrize("fault", ["python_stops", "gpu_fails", "gpu_stops", "link_stops", "dies"])
def test_a_fault_at_any_point_of_a_step_is_traced_across_groups(fault, form, batched):
    stuck, stopped, absent = {"collective_stuck": []}, {"gpu_stopped": [5]}, {"rank_absent": [5]}
    expected = {"gpu_fails": stopped, "gpu_stops": stopped if "timing" in form else stuck, "link_stops": stuck}
    step = len(Job().programs[5]) // STEPS
    for point in range(step, 2 * step):
        dumps = Job(batched=batched, **{"python_stops" if fault == "dies" else fault: {5: point}}).dumps(**form)
        if fault == "dies":
            del dumps[5]
        assert roots(dumps) == expected.get(fault, absent), point


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("form", FORMS, ids=str)
def test_the_dumps_of_a_healthy_job_are_clean(tmp_path, form, batched):
    assert explained(write(tmp_path, Job(batched=batched).dumps(**form)))["verdict"] == "clean"


def test_a_buffer_that_dropped_unfinished_work_does_not_blame_the_network():
    dumps = Job(stages=2, python_stops={1: 8}).dumps(buffer=5)
    assert roots(dumps) == {"rank_absent": [1]}
    del dumps[1]
    assert "collective_stuck" not in roots(dumps)


def test_roots_of_different_kinds_each_have_a_finding(tmp_path):
    diagnosis = explained(write(tmp_path, Job(python_stops={6: 12}, gpu_fails={1: 9}).dumps()))
    assert {suspect["signature"]: suspect["ranks"] for suspect in diagnosis["suspects"]} == {
        "rank-gpu-stopped": [1],
        "rank-absent": [6],
    }


def test_the_network_does_not_lead_while_a_rank_is_behind():
    assert roots(Job(python_stops={2: 8}, link_stops={0: 8}).dumps()) == {"rank_absent": [2]}


def test_a_dump_from_an_earlier_moment_blames_nobody():
    earlier = Job(python_stops={3: 2}).dumps()
    assert roots(Job(python_stops={5: 22}).dumps() | {3: earlier[3]}) == {"rank_absent": [5]}
    assert roots(Job(link_stops={3: 16}).dumps() | {3: earlier[3]}) == {"collective_timeout": []}
    assert roots(Job().dumps() | {3: earlier[3]}) == {}


def test_a_dump_left_by_a_longer_run_is_set_aside():
    old = Job().dump(3)
    for entry in old["entries"]:
        entry["time_created_ns"] -= 86_400 * 10**9
    assert roots(Job(python_stops={5: 2}).dumps() | {3: old}) == {"rank_absent": [5]}


def test_a_rank_is_not_named_for_a_dump_that_was_not_read():
    dumps = Job(python_stops={5: 12}).dumps()
    del dumps[5]
    assert roots(dumps, every_dump=False) == {"collective_timeout": []}


@pytest.mark.parametrize("queued", [False, True])
def test_a_rank_that_uses_its_groups_in_another_order_is_named(tmp_path, queued):
    first, second = ("0", "all_reduce", "scheduled"), ("1", "all_reduce", "scheduled")
    programs = [[second, first] if rank == 2 else [first, second] for rank in range(4)]
    dumps = of_calls({"0": [0, 1, 2, 3], "1": [0, 1, 2, 3]}, [program[: 1 + queued] for program in programs])
    lead = explained(write(tmp_path, {rank: pickle.dumps(content) for rank, content in dumps.items()}))["suspects"][0]
    assert (lead["signature"], lead["ranks"]) == ("collective-deadlock", [2])


def test_two_ranks_that_both_receive_first_are_named_and_those_behind_them_are_not():
    programs = [
        [("0", "all_reduce", "scheduled")],
        [("1", "recv 0<-1", "scheduled")],
        [("1", "recv 1<-0", "scheduled")],
    ]
    assert roots(of_calls({"0": [0, 1, 2], "1": [1, 2]}, programs)) == {"collective_deadlock": [1, 2]}


def test_a_receive_posted_ahead_does_not_excuse_a_rank_that_stopped():
    done = ("0", "all_reduce", "completed")
    programs = [[("1", "recv 0<-1", "scheduled"), done], [done, ("0", "all_reduce", "scheduled")]]
    assert roots(of_calls({"0": [0, 1], "1": [0, 1]}, programs)) == {"rank_absent": [0]}


def test_a_broadcast_that_ended_on_its_sender_is_no_sign_of_a_stopped_gpu():
    waiting = [("0", "broadcast", "scheduled")]
    programs = [[("0", "broadcast", "completed"), ("0", "all_reduce", "scheduled")], waiting, [], waiting]
    assert roots(of_calls({"0": [0, 1, 2, 3]}, programs)) == {"rank_absent": [2]}


def test_a_stalled_collective_that_ended_on_one_rank_blames_no_gpu():
    programs = [[("0", "all_reduce", "completed"), ("0", "all_reduce", "scheduled")]]
    programs += [[("0", "all_reduce", "scheduled")]] * 3
    assert roots(of_calls({"0": [0, 1, 2, 3]}, programs)) == {"collective_stuck": []}


def test_gloo_records_a_timeout_as_it_does_a_success():
    across, within = ("3", "all_reduce", "completed"), ("1", "all_reduce", "completed")
    programs = [[within, across] * 2, [within, across, within], [("2", *within[1:]), across] * 2]
    programs.append([("2", *within[1:])] * 2)
    assert roots(of_calls({}, programs, "gloo")) == {"rank_absent": [1]}


def test_a_json_dump_with_no_unfinished_work_has_no_entries(tmp_path):
    job = Job(python_stops={5: 12})
    dumps = {rank: job.dump(rank, only_active=True) for rank in job.programs}
    del dumps[5]["entries"]
    lead = explained(write(tmp_path, {rank: json.dumps(content).encode() for rank, content in dumps.items()}))[
        "suspects"
    ][0]
    assert lead["evidence"][0]["quote"].endswith("rank 5 never joined it")


def test_the_output_beside_the_dumps_tells_each_ranks_node_and_gpu(tmp_path):
    lines = [
        f"gpu0{rank // 4}:41:90 [{rank % 4}] NCCL INFO ncclCommInitRank comm 0x55 rank {rank} nranks 12 "
        f"cudaDev {rank % 4} nvmlDev {rank % 4} busId {rank % 4}d000 commId 0x9a - Init COMPLETE\n"
        for rank in range(12)
    ]
    (tmp_path / "slurm-7.out").write_text("".join(lines) + timed_out(0))
    diagnosis = explained(write(tmp_path, Job(gpu_fails={6: 11}).dumps()))
    lead = diagnosis["suspects"][0]
    assert (lead["signature"], lead["node"], lead["drain"]) == ("rank-gpu-stopped", "gpu01", False)
    assert lead["rank_places"] == [{"rank": 6, "node": "gpu01", "cuda_device": 2, "pci": "0000:2d:00.0"}]
    assert not any(suspect["layer"] == "network" for suspect in diagnosis["suspects"])


def test_every_rank_that_printed_an_error_is_listed_and_none_that_waited(tmp_path):
    errors = (f"[rank{rank}]: RuntimeError: CUDA error: uncorrectable ECC error encountered\n" for rank in (5, 2))
    (tmp_path / "slurm-7.out").write_text("".join(errors) + timed_out(0))
    assert explained(tmp_path)["cause"]["ranks"] == [2, 5]


def timed_out(rank, group=0, operation="ALLREDUCE"):
    return (
        f"[rank{rank}]:[E311 02:24:08.2 ProcessGroupNCCL.cpp:616] [Rank {rank}] Watchdog caught collective operation "
        f"timeout: WorkNCCL(SeqNum=71, OpType={operation}, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600018 "
        f"milliseconds before timing out.\n[rank{rank}]:[E311 02:24:08.3 ProcessGroupNCCL.cpp:2168] [PG ID {group} PG "
        f"GUID {group} Rank {rank}]  failure detected by watchdog at work sequence id: 71 PG status: last enqueued "
        "work: 72, last completed work: 70\n"
    )


@pytest.mark.parametrize(
    ("timeouts", "ranks"),
    [
        (timed_out(0), [2, 5]),
        (timed_out(0) + timed_out(1, group=3), []),
        (timed_out(0, operation="RECV"), []),
        ("", []),
    ],
    ids=["default group", "another group", "a transfer", "no timeout"],
)
def test_the_watchdogs_counters_name_ranks_without_dumps(tmp_path, timeouts, ranks):
    lines = [
        f"[rank{rank}]:[E311 02:24:09.1 ProcessGroupNCCL.cpp:1753] [PG ID 0 PG GUID 0(default_pg) Rank {rank}] "
        "Received a dump signal due to a collective timeout from  rank 0 and we will try our best to dump the debug "
        f"info. Last enqueued NCCL work: {70 if rank in (2, 5) else 72}, last completed NCCL work: 70.This is most\n"
        for rank in range(8)
    ]
    (tmp_path / "slurm-7.out").write_text(timeouts + "".join(lines))
    diagnosis = explained(tmp_path)
    assert (diagnosis["verdict"], diagnosis["suspects"][0]["ranks"]) == ("unconfirmed", ranks)


def test_work_grows_with_the_number_of_ranks_and_no_faster():
    def calls(data):
        job = Job(tensor=8, data=data, stages=4, python_stops={77: 12})
        dumps = [
            flight_recorder.read(f"trace_{rank}", json.dumps(job.dump(rank, only_active=True)).encode())
            for rank in job.programs
        ]
        profile = cProfile.Profile()
        assert [hit.ranks for hit in profile.runcall(flight_recorder.compare, dumps).hits] == [[77]]
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(32) < 5 * calls(8)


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
