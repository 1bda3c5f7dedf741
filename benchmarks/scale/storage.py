"""What healthy nodes add to the store in a day of half-hour jobs, before and after that day is thinned."""

import time
from itertools import count
from pathlib import Path

from benchmarks.scale.nodes import Job, Node
from benchmarks.scale.server import context_at
from benchmarks.scale.slurm import attempt_of
from benchmarks.scale.traffic import JOB_SECONDS
from harbor_slurm.store.backend import memory_store, store_in

DAY = 86_400


def measure(folder: Path, nodes: int = 3) -> dict[str, float]:
    store, ids, began = store_in(str(folder), durable=False), count(1), int(time.time()) - 4 * DAY
    fleet, diagnoser, sizes = [Node(number, began - 60) for number in range(nodes)], context_at(store).diagnoser, []
    start = began
    for day in range(1, 4):
        while start < began + day * DAY:
            for node in fleet:
                job = Job(number := next(ids), start, start + JOB_SECONDS - 2, [node.name], number % 7 == 0)
                ending = (job.end + 0.2, "epilog", job.id)
                for data in (
                    *node.run(job, job.end),
                    node.upload(*ending),
                    node.progress(job, job.end),
                    node.output(job),
                ):
                    store.intake.add_bundle(data, job.end)
                store.attempts.put([attempt_of(job, job.end)])
                diagnoser.diagnose(store.attempts.of_family(job.id))
            start += JOB_SECONDS
        store.retention.prune(start, 30, 365)
        sizes.append(store.space.used_bytes() / nodes / 1e6)
    empty = memory_store().space.used_bytes() / nodes / 1e6
    return {"each day, MB a node": sizes[2] - sizes[1], "the last day, still whole, MB a node": sizes[0] - empty}
