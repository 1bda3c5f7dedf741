"""Whole verdicts on what Slurm, MPI, containers and simulation codes print."""

import pytest

from tests.support.exam import explained, quotes

EXIT = "srun: error: cn04: task 0: Exited with exit code 1"
CHDIR = "slurmstepd: error: couldn't chdir to `/proj/a': No such file or directory: going to /tmp instead"
CANCELLED = "slurmstepd: error: *** STEP 812.0 ON cn04 CANCELLED AT 2026-03-02T10:00:07 ***"
TIMEOUT = "[2026-03-02T10:00:07.113] error: *** JOB 812 ON cn04 CANCELLED AT 2026-03-02T10:00:07 DUE TO TIME LIMIT ***"
PYXIS = "slurmstepd: error: pyxis:     [ERROR] URL https://registry.example/v2/md/manifests/v3 returned error code: "
NO_CONTAINER = "slurmstepd: error: pyxis: couldn't start container"
GROMACS = "Program:     gmx mdrun, version 2022.5\n\nFatal error:"
MPI_FAILED = "Abort(1615) on node 9 (rank 9 in comm 0): Fatal error in PMPI_Waitall: Other MPI error, error stack:"


@pytest.fixture
def explain(tmp_path):
    def read(*lines):
        path = tmp_path / "slurm-812.out"
        path.write_text("\n".join(lines) + "\n")
        return explained(path)

    return read


@pytest.mark.parametrize(
    ("signature", "lines"),
    [
        ("time-limit", [TIMEOUT, "Received the TERM signal, stopping within 20 steps"]),
        ("time-limit", [TIMEOUT, "forrtl: error (78): process killed (SIGTERM)"]),
        (
            "request-refused",
            ["srun: error: Unable to create step for job 812: Memory specification can not be satisfied"],
        ),
        ("script-error", ["slurmstepd: error: execve(): bad interpreter(/bin/bsh): No such file or directory"]),
        ("container-refused", [f"{PYXIS}404 Not Found", NO_CONTAINER, EXIT]),
        ("wrong-interface", ["[1772445607.233051] [cn04:41:0] ucp_context.c:1754 UCX ERROR no usable transports"]),
        ("mpi-misuse", ["[cn04:04102] *** MPI_ERR_TRUNCATE: message truncated", EXIT]),
        ("simulation-unstable", ["Too many LINCS warnings (1219)", MPI_FAILED, EXIT]),
        ("solver-failed", ["     convergence NOT achieved after 100 iterations: stopping", "   JOB DONE."]),
    ],
)
def test_the_tenants_doing_is_asserted_with_its_line(explain, signature, lines):
    diagnosis = explain(*lines)
    assert (diagnosis["cause"]["signature"], diagnosis["cause"]["owner"]) == (signature, "tenant")
    assert " ".join(lines[0].split()) in quotes(diagnosis)


@pytest.mark.parametrize(
    ("signature", "lines"),
    [
        ("launch-failed", ["srun: error: Task launch for StepId=812.0 failed on node cn05: Job credential expired"]),
        (
            "batch-script-not-run",
            ["slurmstepd: error: execve(): /var/spool/d/job00812/slurm_script: Permission denied"],
        ),
        (
            "working-directory-missing",
            [CHDIR, "python3: can't open file '/tmp/a.py': [Errno 2] No such file or directory"],
        ),
        ("container-did-not-start", [f"{PYXIS}503 Service Unavailable", NO_CONTAINER, EXIT]),
        (
            "libfabric-error",
            [MPI_FAILED, "MPIDI_OFI_handle_cq_error(1062): OFI poll failed (a.c:1:f:Input/output error)"],
        ),
        ("no-licence", ["Licensed number of users already reached.", EXIT]),
        ("slurm-error", ["slurmstepd: error: Cannot find slurmd cpu cgroup", EXIT]),
        ("slurm-error", ["[2026-03-02T10:00:07.113] error: Unable to open /dev/null: Permission denied"]),
        ("mpi-error", [MPI_FAILED, EXIT]),
        ("io-error", ["Fortran runtime error: Input/output error", "Error termination. Backtrace:", EXIT]),
        ("file-transfer-failed", [GROMACS, "Cannot write trajectory frame; maybe you are out of disk space?", EXIT]),
    ],
)
def test_what_has_several_causes_is_put_on_nobody(explain, signature, lines):
    diagnosis = explain(*lines)
    assert (diagnosis["verdict"], diagnosis["suspects"][0]["signature"]) == ("unconfirmed", signature)


def test_a_simulation_that_passes_on_a_gpus_error_is_not_blamed(explain):
    diagnosis = explain(GROMACS, "cudaStreamSynchronize failed: unspecified launch failure", EXIT)
    assert diagnosis["verdict"] == "unconfirmed"


def test_a_crash_is_placed_on_its_node_and_the_tasks_that_slurm_then_killed_are_no_suspects(explain):
    crash, killed = "srun: error: cn05: task 4: Segmentation fault", "srun: error: cn04: tasks 0-3: Killed"
    suspects = explain(crash, CANCELLED, killed)["suspects"]
    assert (suspects[0]["signature"], suspects[0]["node"]) == ("segmentation-fault", "cn05")
    assert "killed" not in [suspect["signature"] for suspect in suspects]


@pytest.mark.parametrize(
    "line",
    [
        CHDIR,
        "slurmstepd: error: Unable to create TMPDIR [/local/ana]: Permission denied",
        "WARNING: There was an error initializing an OpenFabrics device.",
        "trapFpe: Floating point exception trapping enabled (FOAM_SIGFPE).",
    ],
)
def test_a_harmless_line_leaves_the_job_clean(explain, line):
    assert explain(line)["verdict"] == "clean"


def test_debians_slurmstepd_is_no_host(explain):
    diagnosis = explain("slurmstepd-cn04: error: execve(): solver: No such file or directory", EXIT)
    assert diagnosis["cause"]["node"] == "cn04"


def test_a_module_that_did_not_load_counts_only_once_something_is_missing(explain):
    lmod = 'Lmod has detected the following error: The following module(s) are unknown: "md/9"'
    missing = "/var/spool/slurmd/job00812/slurm_script: line 5: gmx: command not found"
    assert explain(lmod, missing)["cause"]["signature"] == "environment-not-loaded"
    assert explain(lmod, *(f"step {step} loss 0.4" for step in range(20)))["verdict"] == "clean"
