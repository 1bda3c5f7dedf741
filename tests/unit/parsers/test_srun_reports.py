"""Each failed step keeps its own error, in whichever order srun's report and the task's last lines arrive."""

import pytest

from harbor_slurm.parsers.errors import srun_reports
from tests.support.exam import explained


def traceback(error):
    return ["Traceback (most recent call last):", '  File "a.py", line 1, in <module>', "    main()", error]


def report(task=0):
    return f"srun: error: n1: task {task}: Exited with exit code 1"


def parts(lines, failed_steps=0):
    data = "".join(f"{line}\n" for line in lines).encode()
    stops = [
        failure.stop for failure in srun_reports.failures([data], lambda start, stop: data[start:stop], failed_steps)
    ]
    return [data[start:stop].decode() for start, stop in zip([0, *stops], [*stops, len(data)], strict=True)]


def with_report(lines, at, task=0):
    return [*lines[:at], report(task), *lines[at:]]


FIRST, SECOND = traceback("ModuleNotFoundError: No module named 'x'"), traceback("KeyError: 'lr'")


@pytest.mark.parametrize("between", [[], ["step 1 loss 2.0", "step 2 loss 1.9"]])
@pytest.mark.parametrize("second_at", range(5))
@pytest.mark.parametrize("first_at", range(5))
def test_wherever_the_reports_fall(first_at, second_at, between):
    first, second, rest = parts([*with_report(FIRST, first_at), *between, *with_report(SECOND, second_at)])
    assert (first.splitlines(), rest) == (with_report(FIRST, first_at), "")
    assert "KeyError" in second


def test_a_step_that_said_nothing_takes_no_other_steps_error():
    assert ["KeyError" in part for part in parts([report(), *SECOND, report()])] == [False, True, False]


def test_the_scripts_own_later_error_is_no_steps():
    assert ["KeyError" in part for part in parts([*FIRST, report(), *SECOND])] == [False, True]


def test_tasks_of_one_step_stay_together_unless_slurm_knows_of_two_failed_steps():
    lines = [*FIRST, report(0), *SECOND, report(1)]
    assert (len(parts(lines)), len(parts(lines, failed_steps=1)), len(parts(lines, failed_steps=2))) == (2, 2, 3)


@pytest.mark.parametrize("at", [1, 4])
def test_in_a_loose_file_the_last_failed_steps_error_leads(tmp_path, at):
    (tmp_path / "job.out").write_text("\n".join([*with_report(FIRST, at), *with_report(SECOND, at)]) + "\n")
    evidence = explained(tmp_path)["cause"]["evidence"]
    assert [item["quote"] for item in evidence] == [SECOND[-1], FIRST[-1]]
