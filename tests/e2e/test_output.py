"""A job's output is read on one of its nodes, as its owner, and joins the node's readings."""

import json
import os
import pickle
import time

import pytest

from tests.support.made_up_dumps import dump
from tests.support.waiting import until

pytestmark = pytest.mark.slurm
OWN_ERROR = "FAILED unconfirmed cleared workload-failed"
TIMEOUT = (
    'echo "[rank3]:[E$(date +"%m%d %T").1 ProcessGroupNCCL.cpp:616] [Rank 3] Watchdog caught collective operation '
    'timeout: WorkNCCL(SeqNum=7, Timeout(ms)=4000)"; exit 1'
)


def output_gaps(job):
    def read():
        found = job.diagnoses()[0]
        gaps = [gap["reason"] for gap in found["gaps"] if gap["name"] == "output"]
        return found["job"]["state"] != "RUNNING" and gaps != ["no node has read it"] and [gaps]

    return until(read)[0]


def test_an_exception_is_quoted_without_its_secrets_and_read_by_one_node(site):
    program = "raise ValueError('login failed, token=hf_abcdefghijabcdefghij')"
    job = site.submit(
        "-N3", "--gres=gpu:1", "-e", "%x-%j.err", "-J", "x", script=f'echo a; /usr/bin/python3 -c "{program}"'
    )
    (found,) = job.wait().expect("FAILED asserted cleared exception")
    item = found["cause"]["evidence"][0]
    assert (item["file"], item["quote"]) == (
        f"{site.dir}/work/x-{job.id}.err",
        "ValueError: login failed, token=[removed]",
    )
    time.sleep(3)
    assert site.store(f"select node from outputs where job_id = '{job.id}'") == [["node1"]]
    assert "abcdefghij" not in json.dumps(found)


def test_a_printed_ecc_error_gets_no_clean_node_drained(site):
    job = site.submit(
        "-w", "node3", "--gres=gpu:8", script="echo CUDA error: uncorrectable ECC error encountered; exit 1"
    )
    assert output_gaps(job.wait()) == []
    (found,) = job.expect(OWN_ERROR)
    assert found["also"] == [] and "the readings do not bear out" in found["ruled_out"][0]


def test_a_timeout_is_traced_to_the_link_that_dropped(site):
    job = site.hold("-w", "node[1-2]", "--gres=gpu:8", then=TIMEOUT)
    site.machines["node2"].log("mlx5_core 0000:5e:00.0 mlx5_3: Port: 1 Link DOWN", since_boot=9e6)
    time.sleep(4)
    job.release()
    (found,) = job.wait().expect("FAILED asserted faulty link-dropped node2 mlx5_3")
    assert found["echoes"] == 1 and "Watchdog" in found["chain"][-1]["evidence"][0]["quote"]


def test_a_timeout_is_traced_to_the_heat_with_its_history(site):
    job = site.hold("-w", "node1", "--gres=gpu:8", then=TIMEOUT)
    machine = site.machines["node1"]
    for temperature, reasons in ((70, 0), (85, 0), (93, 0x48), (60, 0)):
        machine.gpus[2].temperature, machine.gpus[2].clock_reasons = temperature, reasons
        machine.save()
        time.sleep(2.5)
    job.release()
    job.wait().expect("FAILED asserted faulty gpu-overheated node1 gpu2")
    assert "85 -> 93" in job.text()


@pytest.mark.parametrize(("swap", "gap"), [("ln -s {secret}", "Permission denied"), ("mkfifo", "not a regular file")])
def test_a_path_that_the_owner_may_not_read_is_a_gap(site, swap, gap):
    if not site.separate_users:
        pytest.skip("separate users need root")
    secret = site.dir / "root-only"
    secret.write_text("Traceback\nValueError: root's own words\n")
    secret.chmod(0o600)
    job = site.submit(
        "--gres=gpu:1", script=f"out=slurm-$SLURM_JOB_ID.out; rm $out; {swap.format(secret=secret)} $out; exit 1"
    )
    assert [reason.rpartition(": ")[2] for reason in output_gaps(job.wait())] == [gap]
    assert "own words" not in json.dumps(job.expect(OWN_ERROR))


def test_flight_recorder_dumps_are_collected_also_without_a_recorder(site):
    site.signal("node1", "recorder", "TERM")
    folder = site.dir / "work/dumps"
    folder.mkdir()
    os.chmod(folder, 0o777)
    for rank, size in enumerate((8, 8, 9)):
        (folder / f"{rank}").write_bytes(pickle.dumps(dump([("all_reduce", size, "scheduled")], 3)))
    script = "for rank in 0 1 2; do cp $rank nccl_trace_rank_$rank; done; exit 1"
    job = site.submit("-w", "node1", "--gres=gpu:3", "-D", folder, script=script).wait()
    job.expect("FAILED asserted cleared collective-mismatch node1")
    smaller = site.submit("-w", "node1", "--gres=gpu:1", "-D", folder, script=script).wait()
    assert "dumps are of 3 ranks, and the job had 1 GPU" in output_gaps(smaller)[0]
    smaller.expect(OWN_ERROR)


def test_a_site_can_turn_it_off(site):
    site.signal("node1", "recorder", "TERM")
    site.config.write_text(site.config.read_text() + "read_job_output: false\n")
    job = site.submit("-w", "node1", "--gres=gpu:1", script="echo CUDA out of memory; exit 1").wait()
    time.sleep(2)
    job.expect(OWN_ERROR)
    assert site.store(f"select * from outputs where job_id = '{job.id}'") == []
