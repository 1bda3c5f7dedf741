"""Each job's progress as its output shows it, and the speed of each finished run."""

import zlib

import msgspec

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.bundle import JobProgress
from harbor_slurm.model.progress import Progress, merge
from harbor_slurm.model.run import Run
from harbor_slurm.store.base import Database

_decoder = msgspec.json.Decoder(Progress)


class Runs:
    """Keeps progress, and the figures with which later runs of the same job are compared."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add_progress(self, node: str, increment: JobProgress) -> None:
        """Merges newly read lines into the job's progress. They may come twice, or late."""
        key = (increment.job, node, increment.time)
        row = self._db.query_one("select data from progress where job_id = ? and node = ? and time = ?", *key)
        whole = merge(_decoder.decode(zlib.decompress(row[0])), increment.progress) if row else increment.progress
        data = zlib.compress(msgspec.json.encode(whole))
        self._db.execute(
            """insert into progress (job_id, node, time, last, data) values (?, ?, ?, ?, ?)
            on conflict (job_id, node, time) do update set last = excluded.last, data = excluded.data""",
            *key, whole.looked or increment.time, data,
        )  # fmt: skip

    def progress(self, job_id: str) -> list[tuple[str, float, Progress]]:
        """Returns each record of progress, after the node that read it and the time of its Prolog or Epilog."""
        rows = self._db.query("select node, time, data from progress where job_id = ? order by node, time", job_id)
        return [(node, time, _decoder.decode(zlib.decompress(data))) for node, time, data in rows]

    def save(self, attempt: Attempt, run: Run) -> None:
        self._db.execute(
            """insert into runs (job_id, start, finish, data) values (?, ?, ?, ?)
            on conflict (job_id, start) do update set finish = excluded.finish, data = excluded.data""",
            *attempt.key, attempt.end or 0, msgspec.json.encode(run),
        )  # fmt: skip

    def of(self, attempt: Attempt) -> Run | None:
        row = self._db.query_one("select data from runs where job_id = ? and start = ?", *attempt.key)
        return msgspec.json.decode(row[0], type=Run) if row else None
