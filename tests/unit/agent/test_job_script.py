"""Which files a job's commands name."""

import os

import pytest

from harbor_slurm.schedulers.slurm import srun_line
from harbor_slurm.schedulers.slurm.runtime import job_script


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("srun -N2 --exclusive -lu -o logs/%t.out --error=e.txt python a.py -o model.pt", ["logs/%t.out", "e.txt"]),
        ("srun --gres gpu:1 -ologs/a --output b python a.py --output results.txt", ["logs/a", "b"]),
        (
            'D="logs/$SLURM_JOB_ID"; cd /r\npython a.py \\\n >"${D}/a.log" 2>&1  # >not.log',
            ["/r/logs/%j/a.log", "logs/%j/a.log"],
        ),
        ("if true; then OUT=${OUT:-logs}; fi; python a.py >$OUT/a.log", ["logs/a.log"]),
        ("python a.py 2>&1 | tee -a ~/a.log; echo failed >status; a >/dev/null", ["/home/u/a.log"]),
        ("python a.py >logs/$SEED.log 2>logs/$(date +%s).err", ["logs/%*.log", "logs/%*.err"]),
        ("srun bash -c python a.py &>log.$SLURM_PROCID", ["log.%t"]),
        ("torchrun --tee 3 --log-dir=out a.py", ["out/%*/attempt_%t/%t/std%*.log"]),
    ],
)
def test_the_files_that_a_script_names(command, names):
    logs = job_script.named_in(command, {}, "/w", "/home/u")
    assert [named.pattern for named in logs] == [os.path.join("/w", name) for name in names]


@pytest.mark.parametrize("flags", ["", "--async", "--wait-for-children", "-l --no-allocate", "-n 2 --mem=1G"])
def test_sruns_output_is_found_after_any_flag(flags):
    assert ("o", "a.log") in srun_line.options(f"{flags} -o a.log train -o b.log".split())
    assert ("o", "b.log") not in srun_line.options(f"{flags} train -o b.log".split())
