"""Reads a job's flight-recorder dumps. This runs only as the job's owner."""

import glob
import os
import stat
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from harbor_slurm.agent.output.trimming import trimmed
from harbor_slurm.model.digest import Output
from harbor_slurm.parsers import flight_recorder
from harbor_slurm.parsers.speed.throughput_times import SKEW
from harbor_slurm.util.disk import open_regular
from harbor_slurm.util.errors import HarborError

MOST_DUMPS = 64
FOLDERS = ("/tmp", "{home}/.cache/torch", "{workdir}")


def read(home: str, workdir: str, started: float, ended: float) -> Output:
    """Compares the dumps that were written during the job.

    Their names tell no job, so those of unlike jobs are digested apart. The server knows which can be this one's.
    """
    paths = list(_written_meanwhile(home, workdir, started, ended))
    by_job: dict[tuple[str, int], list[flight_recorder.Dump]] = defaultdict(list)
    unread = len(paths[MOST_DUMPS:])
    for path in paths[:MOST_DUMPS]:
        try:
            file, info = open_regular(path)
            with file:
                if info.st_size > flight_recorder.MAX_BYTES:
                    unread += 1
                    continue
                dump = flight_recorder.read(path, file.read(info.st_size))
        except OSError:
            unread += 1
        except HarborError:
            continue  # a profiler's traces have such names too
        else:
            if not 0 < dump.oldest < started - SKEW:
                by_job[path.rpartition("rank_")[0], dump.world].append(dump)
    digests = []
    for (_, world), dumps in by_job.items():
        digests.append(flight_recorder.compare(dumps, every_dump=not unread and len(by_job) == 1))
        digests[-1].world = max(world, *(dump.rank + 1 for dump in dumps))
    gaps = [f"{unread} of its {len(paths)} flight-recorder dumps were not read"] if unread else []
    return trimmed(Output(digests, gaps))


def _written_meanwhile(home: str, workdir: str, started: float, ended: float) -> Iterator[str]:
    folders = {os.path.normpath(folder.format(home=home, workdir=workdir)) for folder in FOLDERS}
    for path in sorted(path for folder in folders for path in glob.glob(f"{glob.escape(folder)}/*trace*rank_[0-9]*")):
        with suppress(OSError):
            info = os.stat(path)
            if stat.S_ISREG(info.st_mode) and info.st_uid == os.getuid() and started <= info.st_mtime <= ended + SKEW:
                yield path
