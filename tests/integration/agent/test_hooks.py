"""The generated hooks, called as Slurm calls them: with no PATH and no HOME."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from harbor_slurm.util import hostlist
from tests.support.site import outline
from tests.support.waiting import until

HOOKS = ("prolog", "epilog", "healthcheck", "job-end", "unkillable")


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)
    return path


def with_site_lines(node, *lines, version="22.05.8"):
    script(node.folder / "bin/sinfo", f"echo slurm-wlm {version}")
    node.environment["PATH"] = f"{node.folder}/bin"
    node.slurm_conf.write_text("\n".join([*lines, ""]))
    return node.harbor("init", "--dir", node.etc).stdout


def break_python(node, replacement):
    for name in HOOKS:
        hook = node.etc / "hooks" / name
        hook.write_text(hook.read_text().replace(sys.executable, str(replacement)))


@pytest.mark.parametrize("trouble", ["no python", "python fails", "no config", "config is a fifo", "state is a file"])
def test_every_hook_exits_0_in_silence(node, trouble):
    if "python" in trouble:
        break_python(
            node, "/nonexistent" if trouble == "no python" else script(node.folder / "py", "echo x >&2; exit 9")
        )
    elif "config" in trouble:
        node.config.unlink()
        if "fifo" in trouble:
            os.mkfifo(node.config)
    else:
        node.state.parent.write_text("")
    for name in HOOKS:
        done = node.hook(name)
        assert done.stdout + done.stderr == ""


def test_a_hook_does_not_wait_for_a_python_that_never_ends(node):
    """It returns while the stuck process still lives, and that process holds none of the hook's streams."""
    gate = node.folder / "gate"
    os.mkfifo(gate)
    break_python(node, script(node.folder / "py", f"read -r <{gate}"))
    node.configure("hook_deadline: 1")
    node.hook("prolog")
    assert node.one_shots()
    gate.write_text("\n")


def test_the_one_shot_imports_no_more_than_pynvml_before_it_answers(node):
    program = "import sys; sys.path += {}; import {}; print(*sys.modules)"

    def modules(names):
        return set(subprocess.check_output([sys.executable, "-IS", "-c", program.format(sys.path, names)]).split())

    extra = modules("harbor_slurm.agent.oneshot, harbor_slurm.gpus.nvidia.nvml") - modules("pynvml")
    assert {name for name in extra if not name.startswith(b"harbor_slurm")} <= {
        b"__future__",
        b"fcntl",
        b"gc",
        b"mmap",
        b"select",
    }


@pytest.mark.parametrize(
    "form",
    [
        "host_root: {root}\r\nstate_dir: {state}  # moved\r\n# state_dir: /old\r\n",
        "\ufeffstate_dir: '{state}'\nhost_root: {root}",
        "# old line ends\rstate_dir: {state}\rhost_root: {root}\r",
        '{{"host_root": "{root}", "state_dir": "{state}", "hook_deadline": 2.5}}',
    ],
)
def test_hooks_follow_edits_to_the_configuration(node, form):
    node.state = node.folder / "new place/node"
    node.config.write_text(form.format(root=node.machine.host_root, state=node.state.parent))
    break_python(node, "/nonexistent")  # so only the recorder can have recorded it
    node.start_recorder()
    node.begin()
    assert outline(node.finish("COMPLETED")) == "COMPLETED clean cleared"


def test_a_stopped_recorder_blocks_no_hook_however_many_call(node):
    node.start_recorder()
    break_python(node, "/nonexistent")
    node.recorder.send_signal(signal.SIGSTOP)
    port = int((node.state / "recorder").read_text().split()[1])
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for _ in range(2000):
            sender.sendto(bytes(200), ("127.0.0.1", port))
    node.hook("prolog", job=9)
    node.recorder.send_signal(signal.SIGCONT)
    emptied = f":{port:04X} 00000000:0000 07 00000000:00000000 "
    until(lambda: emptied in Path("/proc/net/udp").read_text())
    node.begin()
    assert node.hooks_recorded() == ["prolog"]


def test_only_a_caller_with_the_token_is_heard(node):
    node.start_recorder()
    endpoint = node.state / "recorder"
    assert endpoint.stat().st_mode & 0o077 == 0
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"guess\tprolog\t1\tn1\t7\t0\t0\t", ("127.0.0.1", int(endpoint.read_text().split()[1])))
    node.begin(job=8)
    assert node.hooks_recorded(7) == []


def test_job_end_wakes_the_correlator(node):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(10)
        node.configure(f"server: http://127.0.0.1:{server.getsockname()[1]}", "server_user: root")
        node.hook("job-end")
        assert server.recv(16) == b"wake"


def test_unkillable_step(node):
    node.begin()
    node.hook("unkillable", gpus="")
    until(lambda: [event for bundle in node.bundles() for event in bundle.events])
    diagnosis = node.finish("CANCELLED")
    assert diagnosis["hardware"] == "suspect" and [finding["signature"] for finding in diagnosis["also"]] == [
        "step-unkillable"
    ]


def test_a_first_rollout_records_only_its_nodes(node):
    with_site_lines(node, f"Epilog={script(node.folder / 'site', 'exit 4')}")
    node.harbor("init", "--dir", node.etc, "--only", "n[10-11],n2")
    node.hook("epilog", status=4)
    assert not node.one_shots() and not node.state.exists()
    node.begin(SLURMD_NODENAME="n11")
    assert node.bundles()[0].node == "n11"


def test_site_scripts_keep_their_output_and_exit_codes(node):
    keys = ("Prolog", "epilog", "HealthCheckProgram", "EpilogSlurmctld", "UnkillableStepProgram")
    paths = [
        script(node.folder / f"site/{key}", f"echo $SLURM_JOB_ID; exit {code}") for code, key in enumerate(keys, 3)
    ]
    with_site_lines(node, *(f"{key} = {path}  # ours" for key, path in zip(keys, paths, strict=True)))
    node.config.write_text("]broken")
    assert [node.hook(name, job=12, status=code).stdout for code, name in enumerate(HOOKS, 3)] == ["12\n"] * 5


def test_harbor_reads_after_the_sites_prolog_and_before_its_epilog(node):
    """The site's scripts stand for a GPU reset, which wipes the counters."""
    answers, wiped = node.machine.folder / "nvml.answers", node.folder / "wiped"
    shutil.copy(answers, wiped)
    reset = script(node.folder / "reset", f"/bin/cp {wiped} {answers}.new; /bin/mv {answers}.new {answers}")
    with_site_lines(node, f"Prolog={reset}", f"Epilog={reset}")
    for job, errors_before, errors_during in ((1, 5, 1), (2, 5, 0)):
        node.machine.gpus[0].uncorrectable = errors_before
        node.machine.save()
        node.begin(job)
        node.machine.gpus[0].uncorrectable = errors_during
        node.machine.save()
        diagnosis = node.finish(job=job)
        assert (diagnosis["hardware"], diagnosis["gaps"][0]["name"]) == (
            "faulty" if errors_during else "cleared",
            "history",
        )


def test_a_glob_runs_in_reverse_and_stops_at_the_first_failure(node):
    for name, code in (("10-a", 0), ("20-b", 7), ("30-c", 0)):
        script(node.folder / f"prolog.d/{name}", f"echo {name}; exit {code}")
    with_site_lines(node, f"Prolog={node.folder}/prolog.d/*")
    assert node.hook("prolog", status=7).stdout == "30-c\n20-b\n"


@pytest.mark.parametrize(
    ("version", "left_in_place", "removed"), [("22.05.8", "b\n", "b\n"), ("24.11.5", "", "a\nb\n")]
)
def test_several_prolog_lines_run_as_that_slurm_would_run_them(node, version, left_in_place, removed):
    lines = [f"Prolog={script(node.folder / name, f'echo {name}')}" for name in "ab"]
    printed = with_site_lines(node, *lines, version=version)
    assert f"{node.slurm_conf}:2: {lines[1]}" in printed
    assert node.hook("prolog").stdout == left_in_place
    with_site_lines(node, *(f"#{line}" for line in lines), f"Include {node.etc}/slurm.conf", version=version)
    assert node.hook("prolog").stdout == removed


def test_generated_hooks_pass_shellcheck(node):
    if not shutil.which("shellcheck"):
        pytest.skip("shellcheck is not installed")
    with_site_lines(node, "Prolog=/site/it's*")
    assert subprocess.run(["shellcheck", *(node.etc / "hooks").iterdir()], check=False).returncode == 0


@pytest.mark.parametrize("form", ["gpu[{}]", "{}", "login,gpu[{}]"])
def test_of_a_long_node_list_the_first_nodes_are_passed_on(node, form):
    nodes = form.format(",".join(map(str, range(1, 4000, 2))))
    break_python(node, script(node.folder / "py", f'echo "${{@: -1}}" >{node.folder}/told'))
    node.hook("prolog", SLURM_NODELIST=nodes)
    received = hostlist.expand((node.folder / "told").read_text())
    assert len(received) > 100 and received == hostlist.expand(nodes)[: len(received)]
