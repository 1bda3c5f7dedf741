"""Each job's progress, as its output told it, and what finished runs leave as baselines."""

import zlib

import msgspec

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.bundle import JobProgress
from harbor_slurm.model.progress import Progress, merge
from harbor_slurm.model.run import Run
from harbor_slurm.store.database import Database

_decoder = msgspec.json.Decoder(Progress)


class Runs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add_progress(self, node: str, told: JobProgress) -> None:
        """An increment may come twice, or late."""
        key = (told.job, node, told.time)
        row = self._db.one("select data from progress where job = ? and node = ? and time = ?", *key)
        whole = merge(_decoder.decode(zlib.decompress(row[0])), told.progress) if row else told.progress
        data = zlib.compress(msgspec.json.encode(whole))
        self._db.change("insert or replace into progress values (?, ?, ?, ?, ?)", *key, whole.looked or told.time, data)

    def progress(self, job: str) -> list[tuple[str, float, Progress]]:
        """With the node that read it, and the time of the Prolog or Epilog that it belongs to."""
        rows = self._db.rows("select node, time, data from progress where job = ?", job)
        return [(node, time, _decoder.decode(zlib.decompress(data))) for node, time, data in rows]

    def save(self, attempt: Attempt, run: Run) -> None:
        row = (attempt.job_id, attempt.start or 0, attempt.end or 0, msgspec.json.encode(run))
        self._db.change("insert or replace into runs values (?, ?, ?, ?)", *row)

    def of(self, attempt: Attempt) -> Run | None:
        row = self._db.one("select data from runs where raw_id = ? and start = ?", attempt.job_id, attempt.start or 0)
        return msgspec.json.decode(row[0], type=Run) if row else None
