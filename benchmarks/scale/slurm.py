"""Stand-ins for Slurm's programs, which answer from a table and count their calls."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from benchmarks.scale.nodes import Job
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.util import hostlist

# A row of the table: id, start, end, the final state and exit code, and sacct's line with @ for those.
SACCT = r"""case $1 in --helpformat) echo FIELDS; exit;; esac
while [ $# -gt 0 ]; do
    case $1 in --delimiter=*) between=${1#*=};; -j) ids=$2;; -S) since=${2#uts};; -E) until=${2#uts};; esac
    shift
done
exec awk -F '\t' -v between="$between" -v ids="$ids" -v since="$since" -v until="$until" -v now="$(date +%s)" '
    BEGIN { for (i = split(ids, listed, ","); i; i--) wanted[listed[i]] }
    $2 <= now && (ids != "" ? $1 in wanted : $2 <= until + 0 && $3 >= since + 0) {
        over = $3 <= now
        sub(/@/, over ? $4 : "RUNNING|0:0", $5); sub(/@/, over ? $3 : "Unknown", $5); gsub(/\|/, between, $5); print $5
    }' "$here/jobs"
""".replace("FIELDS", " ".join(sacct.FIELDS))
SINFO = r"""for last; do :; done
between=${last#*:0}
exec awk -v OFS="${between%%,*}" '{ print $1, "none", "Unknown", "Unknown", "allocated" }' "$here/nodes"
"""


class StandIns:
    """Scripts in one folder that stand in for sacct, sinfo and scontrol."""

    def __init__(self, folder: Path, nodes: Iterable[str]) -> None:
        self.folder = folder
        folder.mkdir()
        (folder / "nodes").write_text("".join(f"{name}\n" for name in nodes))
        scontrol = '[ "$2" = config ] && echo "SlurmUser = slurm(64030)"; exit 0\n'
        for name, script in {"sacct": SACCT, "sinfo": SINFO, "scontrol": scontrol}.items():
            (folder / name).write_text(f'#!/bin/sh\nhere={folder}\necho {name} >> "$here/calls"\n{script}')
            (folder / name).chmod(0o755)
        self.schedule([])
        self.calls()

    def schedule(self, jobs: Iterable[Job]) -> None:
        """Sets the jobs that accounting knows. Each shows from its start, and is running until its end."""
        (self.folder / "new").write_text(
            "".join(
                f"{job.id}\t{job.start}\t{job.end}\t{_ending(job)}\t{line}\n" for job in jobs for line in _lines(job)
            )
        )
        (self.folder / "new").replace(self.folder / "jobs")

    def calls(self) -> Counter[str]:
        """Returns how often each program was called since this was last asked."""
        path = self.folder / "calls"
        made = Counter(path.read_text().split() if path.exists() else ())
        path.write_text("")
        return made


def attempt_of(job: Job, now: float) -> Attempt:
    """Returns the job's record as accounting would give it at that time."""
    ending, end = (_ending(job), str(job.end)) if job.end <= now else ("RUNNING|0:0", "Unknown")
    rows = (line.replace("@", ending, 1).replace("@", end).split("|") for line in _lines(job))
    return sacct.attempts(dict(zip(sacct.FIELDS, row, strict=True)) for row in rows)[0]


def _ending(job: Job) -> str:
    return "FAILED|1:0" if job.fails else "COMPLETED|0:0"


def _lines(job: Job) -> list[str]:
    count, nodes = len(job.nodes), hostlist.compress(job.nodes)
    tres = f"billing={96 * count},cpu={96 * count},gres/gpu={8 * count},mem=1800G,node={count}"
    return [
        f"{job.id}{step}|{job.id}{step}|{name}|u{job.uid}|{job.uid}|lab|gpu|normal|@|{job.start}|{job.start}|@|"
        f"2-00:00:00|{job.nodes[0] if name == 'batch' else nodes}|{tres}|/home/u{job.uid}/runs||"
        "00:00:00|sbatch job.sh|simulated"
        for step, name in (("", job.name), (".batch", "batch"), (".extern", "extern"), (".0", "python"))
    ]
