"""What every scheduler's `JobRuntime` must do. A test class inherits this and gives the fixtures that it names."""

import select

import msgspec
import pytest

from harbor_slurm.schedulers.runtime import JobEvent, NodeGpus
from harbor_slurm.util.errors import HarborError

GPUS = {f"pci/0000:{bus}:00": {"minor": minor, "uuid": f"GPU-{minor}"} for minor, bus in enumerate(("18", "2a", "3a"))}


def receive(events):
    assert select.select([events.fileno()], [], [], 30)[0]
    ((event, caller),) = events.receive()
    return event, caller


class JobRuntimeContract:
    """Needs `runtime`, and `scheduler`: a stand-in for the scheduler on node `n1`, which has the GPUs in `GPUS`.

    `scheduler` has `config`, `root`, `endpoint` and `job` (an id), and these methods:
    `start(gpus)` and `end()` report the job's events, and return a function that tells whether the job may go on;
    `confine(pid)` puts a process in the job's cgroup, and returns its supervisor's command line;
    `send_output_to(path, script)` gives the job its stdout and its script; `go_down()` makes every call fail.
    """

    @pytest.fixture
    def events(self, runtime, scheduler):
        events = runtime.events(scheduler.endpoint)
        events.publish()
        yield events
        events.close()

    def test_with_no_event_it_does_not_block(self, events):
        assert events.receive() == []

    def test_it_tells_of_a_start_and_an_end_and_holds_the_job_until_released(self, events, scheduler):
        may_go_on = scheduler.start([1])
        start, caller = receive(events)
        caller.release()
        assert (start.hook, start.job, start.node, start.hosts()) == ("prolog", scheduler.job, "n1", ["n1"])
        assert may_go_on(30) and start.uid is not None
        assert msgspec.json.decode(msgspec.json.encode(start), type=JobEvent) == start  # the agent saves it

        may_go_on = scheduler.end()
        end, caller = receive(events)
        caller.keep_waiting()
        assert (end.hook, end.job) == ("epilog", scheduler.job) and end.called >= start.called and not may_go_on(0.1)
        caller.release()
        assert may_go_on(30)

    @pytest.mark.parametrize("words", [[], ["prolog"], ["x"] * 12])
    def test_nonsense_is_no_event(self, runtime, words):
        assert runtime.parse_event(words) is None

    @pytest.mark.parametrize("seconds", [None, 30])
    def test_a_jobs_gpus_are_found_and_never_guessed(self, runtime, events, scheduler, seconds):
        scheduler.start([0, 2])
        start, caller = receive(events)
        caller.release()
        assignments, (first, _, third) = runtime.gpu_assignments(seconds), GPUS
        node = NodeGpus("n1", GPUS, start.config)
        assert assignments.devices(start.gpu_ids, start.visible, node) == ([first, third], "uses")
        assert assignments.devices("unheard-of", "", node) == (list(GPUS), "may_use")
        assert assignments.configured("n1", start.config).count == len(GPUS)

    def test_a_process_leads_to_its_cgroup_and_its_job(self, runtime, scheduler):
        assert runtime.cgroups(scheduler.root) is None and runtime.cgroup_of_process(scheduler.root, 41) is None
        command_line = scheduler.confine(41)
        cgroup = runtime.cgroup_of_process(scheduler.root, 41)
        assert runtime.cgroups(scheduler.root) == [cgroup]
        assert runtime.job_of_cgroup(scheduler.root, cgroup) == runtime.supervised_by(command_line).job == scheduler.job
        assert runtime.supervised_by(b"python\0train.py\0") is None

    def test_it_finds_a_jobs_stdout_and_the_logs_that_its_script_names(self, runtime, scheduler, tmp_path):
        (tmp_path / "job.out").touch()
        scheduler.send_output_to(tmp_path / "job.out", f"python train.py >>{tmp_path}/train.log")
        paths = runtime.locate_logs(scheduler.job)
        files = [path for pattern in paths.patterns for path in runtime.files_fitting(pattern, paths.values)]
        assert files == [f"{tmp_path}/job.out"]
        event = JobEvent("epilog", 0, "n1", scheduler.job, "", "", scheduler.config)
        (log,) = runtime.log_finder()(event, paths, "/home/ana", False, False).named
        assert (log.pattern, log.appended) == (f"{tmp_path}/train.log", True)

    def test_a_pattern_fits_no_other_jobs_file(self, runtime, tmp_path):
        for name in ("7-0.out", "7-1.out", "77-0.out", "7-old.out"):
            (tmp_path / name).touch()
        files = sorted(runtime.files_fitting(f"{tmp_path}/%j-%t.out", {"j": "7"}))
        assert files == [f"{tmp_path}/7-0.out", f"{tmp_path}/7-1.out"]

    def test_only_an_output_that_names_no_job_may_be_left_from_another(self, runtime, scheduler):
        event = JobEvent("prolog", 0, "n1", scheduler.job, "", "", "", outputs=("train.out", "%j.err"))
        assert runtime.logs_that_may_exist(event) == ["train.out"]

    def test_a_scheduler_that_is_down_is_an_error_and_not_an_empty_answer(self, runtime, scheduler):
        scheduler.go_down()
        with pytest.raises(HarborError):
            runtime.locate_logs(scheduler.job)
        event = JobEvent("epilog", 0, "n1", scheduler.job, "", "", scheduler.config)
        assert runtime.log_finder()(event, None, "/home/ana", True, True).error
