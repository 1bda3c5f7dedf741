"""The error that ended a program that no pattern knows. The run times' formats are from real runs."""

import pytest

from tests.support.exam import explained, quotes

TRACEBACK = 'Traceback (most recent call last):\n  File "t.py", line 3, in <module>\n    main()\n'
HANDLED = 'Traceback (most recent call last):\n  File "t.py", line 9, in fetch\n    get()\n'
WORK = "".join(f" iteration {n}  rms error 3e-{n}\n" for n in range(1, 6))
SRUN = "srun: error: n1: task 0: Exited with exit code 1\n"
SUMMARY = "".join(
    f"{key}: 12\n"
    for key in "Job ID,Cluster,User/Group,State,Nodes,Cores per node,CPU Utilized,CPU Efficiency".split(",")
)


@pytest.fixture
def explain(tmp_path):
    def explain(text, **others):
        for name, content in {"job_out": text, **others}.items():
            (tmp_path / name.replace("_", ".")).write_text(content + "\n")
        return explained(tmp_path)

    return explain


OWN = {
    "At line 5 of file f.f90 (unit = 10)\nFortran runtime error: Cannot open file 'mesh.dat'\n\nError termination. "
    "Backtrace:\n#0  0x7f1602a218c2 in ???\n" + WORK: "Cannot open file 'mesh.dat'",
    "ERROR STOP timestep must be positive": "timestep must be positive",
    " grid file topo.nc does not exist\nSTOP 2": "topo.nc does not exist",
    "terminate called after throwing an instance of 'std::runtime_error'\n  what():  grid size must be even\n"
    "run.sh: line 1: 21645 Aborted                 ./cc": "grid size must be even",
    "thread 'main' (21) panicked at a.rs:1:278:\nindex out of bounds: the len is 1 but the index is 5\n"
    "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace": "the len is 1",
    "memory allocation of 105553116266496 bytes failed\nstack backtrace:\n   0: std::alloc::rust_oom\n"
    "   1: a::main\n   2: a::b\n   3: a::c\nrun.sh: line 1: 21296 Aborted                 ./rs": "memory allocation of",
    "panic: runtime error: index out of range [5] with length 1\n\ngoroutine 1 [running]:\nmain.main()\n"
    "\t/w/a.go:9 +0x1d\nexit status 2": "index out of range",
    "2026/05/04 10:00:08 open c.yaml: no such file or directory": "open c.yaml",
    'Exception in thread "main" java.lang.RuntimeException: job failed\n\tat A.main(A.java:1)\n'
    'Caused by: java.lang.NumberFormatException: For input string: "x"\n\t... 1 more': "NumberFormatException",
    "Error in library(Seurat) : there is no package called 'Seurat'\nExecution halted": "no package called",
    'Error in file(file, "rt") : cannot open the connection\nCalls: read.csv -> file\nExecution halted': "cannot open",
    "Error in solve.default(m) : \n  Lapack routine dgesv: system is exactly singular\nExecution halted": "singular",
    "ERROR: LoadError: BoundsError: attempt to access 1-element Vector{Int64} at index [3]\nStacktrace:\n"
    " [1] top-level scope\n   @ /w/a.jl:1\nin expression starting at /w/a.jl:1": "BoundsError",
    "cannot open in.txt: No such file or directory at a.pl line 1.": "cannot open in.txt",
    "run.sh: line 7: solver: command not found": "solver: command not found",
    "run.sh: 7: solver: not found": "solver: not found",
    "run.sh: line 3: OUT: unbound variable": "OUT: unbound variable",
    "./sim: error while loading shared libraries: libfoo.so.2: cannot open shared object file": "libfoo.so.2",
    " %%%%%%%%%%%%\n     Error in routine read_grid (1):\n     file ./Si.grid not found\n %%%%%%%%%%%%\n\n"
    "     stopping ...": "Si.grid not found",
    "*****************************\n*  FATAL ERROR              *\n"
    "*  unknown keyword SMEARNG  *\n*****************************": "keyword SMEARNG",
    "+---------------+\n| ERROR         |\n| too few cells |\n+---------------+": "too few",
    "KeyError: 'timeout'": "KeyError",
    "Error: in.dat not found\nCopying results back\nRemoving scratch folder\nAll done": "in.dat not found",
    TRACEBACK + "KeyError: 'flushed'\n" + WORK: "flushed",
    "ERROR: info file not found": "info file",
    "Error: option --foo cannot be ignored": "--foo",
    "2026-05-04 10:00:00 INFO loader: ready\n2026-05-04 10:00:01 ERROR trainer: no such split": "no such split",
    "ERROR: wing.msh not found\n" + "".join(f"ERROR: lost connection to {'xyz' * n}\n" for n in range(400)): "wing.msh",
    "Error: The INFO field is not defined": "INFO field",
    "#########\n[ERROR] Program stopped due to fatal error\n-1- Please add a gradient keyword\n#########": "Please add",
    "hydra.errors.ConfigCompositionException: Could not override 'lr'": "Could not override",
    TRACEBACK + "mylib.MissingSplit: split 'dev' is not defined": "split 'dev'",
    "[E::bam_open] fail to open file 'a.bam': No such file or directory": "a.bam",
    "F0504 10:00:00.000001  4102 net.cc:41] Check failed: batch > 0 batch must be positive": "must be positive",
    "ERROR: cutoff exceeds half the box\n" + SUMMARY + "Job finished at 10:00": "cutoff exceeds",
    TRACEBACK + "ValueError: bad rate\nTraining finished": "bad rate",
    TRACEBACK + "TypeError: no\nException ignored in: <function A.__del__>\n" + HANDLED + "KeyError: 'x'": "TypeError",
    "run.sh: line 2: module: command not found\n" + WORK + TRACEBACK + "KeyError: 'x'": "KeyError",
    "ERROR: sheet.csv is missing a column\n[Mon May  4 10:00:00 2026]\nError in rule align:\n    jobid: 3\n"
    "Exiting because a job execution failed.": "missing a column",
    '{"level": "ERROR", "message": "step failed", "exc_info": "Traceback (most recent call last):\\n  File \\"t.py\\", '
    "line 3, in f\\nKeyError: 'x'\"}": "KeyError: 'x'",
}


@pytest.mark.parametrize("ending", ["", SRUN], ids=["alone", "under srun"])
@pytest.mark.parametrize("text", OWN, ids=OWN.values())
def test_a_programs_own_reason_is_asserted_and_quoted(explain, text, ending):
    diagnosis = explain(f"{WORK}{text}\n{ending}")
    assert (diagnosis["verdict"], diagnosis["cause"]["owner"], diagnosis["cause"]["drain"]) == (
        "asserted",
        "tenant",
        False,
    )
    assert OWN[text] in quotes(diagnosis)[0]


UNPROVEN = {
    "FATAL: the flux is gone": "flux",
    "STOP 3": "STOP 3",
    "Error: something went wrong": "went wrong",
    "fatal error: all goroutines are asleep - deadlock!": "deadlock",
    "free(): double free detected in tcache 2\nrun.sh: line 1: 21 Aborted                 ./cc": "double free",
    TRACEBACK + "RuntimeError: worker state 7": "worker state 7",
    TRACEBACK: "Traceback",
    "Fatal error:\nUnexpected failure of device 2: invalid response": "device 2",
    "Fortran runtime error: I/O error while reading: invalid record": "I/O error",
    "ERROR: cannot open /data/a.nc: server not responding": "not responding",
    "Error: could not find any GPU": "any GPU",
    TRACEBACK + "ImportError: libcuda.so.1: cannot open shared object file": "libcuda.so.1",
    TRACEBACK + "ValueError: connection to the store timed out": "timed out",
    "ERROR: link mlx0 is down\nFATAL: required peer count not reached": "is down",
    HANDLED + "OSError: network is unreachable\n\n"
    "During handling of the above exception, another exception occurred:\n\n"
    + TRACEBACK + "OSError: could not find the file in the cache": "unreachable",
    SRUN + "cp: cannot stat 'out.dat': No such file or directory": "Exited with exit code 1",
    "the solver failed": "solver failed",
    "AssertionError: CUDA is not available": "not available",
    "RuntimeError: Expected 8 GPUs on this node but only 7 are visible": "only 7",
    "Error: cannot open stream to 10.0.0.4: No route to host": "No route",
    "*** Aborted at 1700000000 (unix time) ***\nPC: @ 0x0 (unknown)": "Aborted at",
    'ScriptError:\nCommand "python train.py --batch_size 8"': "train.py",
    "gpu07:41:90 [2] misc/socket.cc:97 NCCL WARN Net : address of an odd family": "odd family",
    "lua: write error: 3 blocks instead of 4\nstack traceback:\n" + "\ta.lua:9: in main chunk\n" * 12: "3 blocks",
    "[8]ERROR: Caught signal number 11 SEGV: out of range\n[8]ERROR: Try option -debug": "SEGV",
    "FATAL: user: unknown userid 606": "606",
    "2026-05-04 10:00:00 INFO NaN found in u. Stopping": "NaN found",
    "Error: simulation failed at time step 400": "time step 400",
    "lua: a.lua:3: attempt to call a nil value\nstack traceback:\n\ta.lua:3: in main chunk\n\t[C]: in ?": "nil value",
    "Command terminated by signal 9\n17.05user 5.88system 0:28.81elapsed\n4194inputs+0outputs": "signal 9",
    "2026-05-04 10:00:00 INFO child exited with code 3": "code 3",
    "coredump: folder /cores does not exist\nFatal Python error: Aborted": "Aborted",
    "WARNING no route: cannot bind the port\nERROR the store did not start": "cannot bind",
    "Error: system call for " + "['a/b', 'c/d'], " * 40 + "ended abnormally: -11": "abnormally: -11",
}  # fmt: skip


@pytest.mark.parametrize("text", UNPROVEN, ids=UNPROVEN.values())
def test_any_other_error_is_quoted_and_never_clean(explain, text):
    diagnosis = explain(WORK + text)
    assert diagnosis["verdict"] == "unconfirmed"
    assert any(UNPROVEN[text] in quote for quote in quotes(diagnosis))


@pytest.mark.parametrize(
    "text",
    [
        "dear diary",
        "rms error 3e-7",
        "Error: 1.2e-9",
        "ERROR = 0.00031",
        "Final L2 error: 4.1e-03",
        "12 passed, 0 failed",
        "errors: 0, warnings: 2",
        "No errors found.",
        "convergence failures = 4",
        "test error rate 0.081",
        "            Estimate Std. Error t value Pr(>|t|)",
        "StdErr=/home/ana/error.log\nerror file: run.err",
        "Note: The following floating-point exceptions are signalling: IEEE_UNDERFLOW_FLAG",
        "WARNING: could not find the cache; building it",
        "2026-05-04 10:00:00 WARNING download failed, retrying",
        "STOP 0",
        "No uncorrectable ECC error encountered",
        "Will retry on CUDA out of memory",
        "Removed 12 rows containing missing values",
        "rm: cannot remove 'tmp/*': No such file or directory",
        "Optimization terminated successfully.",
        "0 of 400 jobs failed",
        "Error: 0.0031 (tolerance 0.01)",
        "fatal: not a git repository\n" + WORK + "Training completed",
        HANDLED + "KeyError: 'a'\nUsing the default instead\nresult 42\nJob completed successfully",
        "0:01:47.4 82G / 113G WARN General (model.cpp : 366) Failed to determine the threshold",
        "Warning message:\nIn file(a) :\n  cannot open file 'cache.rds': No such file or directory",
        "Epoch 00013: early stopping",
        "ERROR: cannot open cache.bin\n" + WORK,
        "Error in log('a') : non-numeric argument\nfitting\nwriting tables\nwriting plots\nAll done",
        HANDLED + "KeyError: 'x'\n" + "".join(f"2026-05-04 10:00:0{n} INFO indexed part {n}\n" for n in range(6)),
        "Exception ignored in: <function A.__del__ at 0x7f>\n" + HANDLED + "AttributeError: no close",
        '+ grep -q "CUDA out of memory" log',
    ],
)
def test_what_is_no_error_or_was_outlived_is_clean(explain, text):
    assert explain(WORK + text)["verdict"] == "clean"


def test_the_error_comes_with_the_lines_around_it(explain):
    [item] = explain(WORK + TRACEBACK + "KeyError: 'x'")["cause"]["evidence"]
    assert (item["line"], item["context"][-2:]) == (9, ["    main()", "KeyError: 'x'"])


def test_the_machines_fault_outweighs_an_error_that_names_no_cause(explain):
    diagnosis = explain(
        "FATAL: the flux is gone", n7_dmesg="[ 9000.000001] NVRM: Xid (PCI:0000:3b:00): 79, GPU is off."
    )
    assert (diagnosis["cause"]["signature"], diagnosis["also"]) == ("gpu-off-the-bus", [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("train_sh", '#!/bin/bash\nif grep -q "CUDA out of memory" log; then exit 1; fi'),
        ("submit", "#!/bin/bash\nsrun a || echo Segmentation fault\nFATAL=1"),
        ("config_yaml", "retry_on:\n  - CUDA out of memory"),
        ("hparams", "lr: 0.1\nretry_on: ['CUDA out of memory']"),
        ("model_py", "MESSAGE = '''\nCUDA out of memory\n'''"),
        ("solver_f90", "program a\n  error stop 'cannot open mesh'\nend program"),
        ("notes_md", TRACEBACK + "KeyError: 'old'"),
        ("retry_json", '{"retry_on": "CUDA error: uncorrectable ECC error encountered"}'),
        ("nginx-error_log", "2026/05/04 10:00:00 [error] 12#12: open() failed (2: No such file or directory)"),
        ("dnf_log", TRACEBACK + "KeyError: 'repo'"),
    ],
)
def test_what_lies_beside_a_log_is_not_its_output(explain, name, text):
    assert explain(WORK + "Training completed", **{name: text})["verdict"] == "clean"


def test_a_script_alone_is_named_and_not_refused(tmp_path):
    (tmp_path / "train.sh").write_text('#!/bin/bash\necho "CUDA out of memory"\n')
    diagnosis = explained(tmp_path)
    assert (diagnosis["verdict"], diagnosis["gaps"][0]["reason"]) == ("clean", "it is a script, not a log")


def test_a_service_whose_log_ends_in_an_error_is_not_clean(tmp_path):
    line = "May  4 10:04:30 n7 stagerd[91]: {}\n"
    (tmp_path / "journal").write_text(line.format("starting") + line.format("Error: mount of /bb failed"))
    [suspect] = explained(tmp_path)["suspects"]
    assert (suspect["layer"], suspect["node"], suspect["evidence"][0]["line"]) == ("storage", "n7", 2)


@pytest.mark.parametrize("stamp", ["[00004.1]", "[Mon May  4 10:00:00 2026]"])
def test_a_program_that_stamps_its_lines_as_dmesg_does_is_still_a_job(explain, stamp):
    diagnosis = explain(f"{stamp} engine: 48 threads\n{stamp} engine: ready\n{stamp} FATAL: missing file a.hdf5")
    assert diagnosis["cause"]["signature"] == "program-error"


@pytest.mark.parametrize(("own", "other"), [("gpu06: ", "gpu07: "), ("3: ", "0: "), ("[rank3]: ", "[rank0]: ")])
def test_another_processs_progress_outlives_no_error(explain, own, other):
    progress = "".join(f"{other}step {n} loss 2\n" for n in range(30))
    diagnosis = explain(f"{own}RuntimeError: CUDA error: uncorrectable ECC error encountered\n{progress}")
    assert diagnosis["cause"]["signature"] == "printed-ecc"


def test_an_error_before_buffered_progress_counts_once_the_job_is_seen_to_fail(explain):
    assert "mesh file" in quotes(explain(f"Error: mesh file not found\n{WORK}{SRUN}"))[0]


@pytest.mark.parametrize("label", ["namd3", "rank3", "gpu3"])
def test_a_name_on_one_line_is_no_host(explain, label):
    diagnosis = explain(f"{label}: RuntimeError: CUDA error: uncorrectable ECC error encountered\n{SRUN}")
    assert diagnosis["cause"]["node"] in ("n1", None)
