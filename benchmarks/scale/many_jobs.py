"""A report and the fleet page, from stores with few jobs and with many."""

import http.cookiejar
import math
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import msgspec

from benchmarks.scale.nodes import Job, Node
from benchmarks.scale.server import HarborServer
from benchmarks.scale.slurm import attempt_of
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features.nodes.monitor import HealthMonitor

A_DAY = 200_000
ROUNDS = 15


def _filled(folder: Path, count: int, jobs: int) -> HarborServer:
    """Two jobs have evidence, of which one failed. The rest are copies with their diagnoses; one in seven failed."""
    folder.mkdir()
    end = int(time.time()) - 600
    nodes = [Node(number, end - 1900) for number in range(count)]
    server = HarborServer(folder, [node.name for node in nodes])
    store, models = server.store, []
    diagnoser = Diagnoser(store, ())
    for node, job in ((nodes[i], Job(jobs + i, end - 1800, end, [nodes[i].name], bool(i))) for i in range(2)):
        for data in (*node.run(job, end), node.seal(end + 0.2, "epilog", job.id), node.output(job)):
            store.intake.add_bundle(data, end)
        store.attempts.put([attempt_of(job, end)])
        diagnoser.attempts(store.attempts.of_family(job.id))
        models.append(store.attempts.of_family(job.id)[0])
    for node in nodes:
        store.intake.add_bundle(node.seal(time.time()), time.time())
    HealthMonitor(store, diagnoser).evaluate_pending(math.inf)
    for first in range(1, jobs - 1, 20_000):
        rows, places = [], []
        for number in range(first, min(first + 20_000, jobs - 1)):
            model, node = models[number % 7 == 0], nodes[number % count].name
            finish = end - 1900 - (jobs - number) * 86_400 // A_DAY
            start, uid = finish - 1700, 20_000 + number % 200
            own = {"id": str(number), "raw_id": number, "uid": uid, "submit": start, "start": start, "end": finish}
            record = msgspec.json.encode(msgspec.structs.replace(model.attempt, nodes=[node], **own))
            rows.append((10 + number, number, start, uid, finish, model.judged_by, record, model.diagnosis))
            places.append((10 + number, node, start, finish))
        sql = "insert into attempts values (?1, 'simulated', ?2, ?3, ?2, ?2, ?4, ?3, ?5, 0, ?6, ?7, ?8)"
        store.db.change_many(sql, rows)
        store.db.change_many("insert into attempt_nodes values (?, ?, ?, ?)", places)
    return server


def measure(folder: Path, nodes: int, few: int, many: int) -> dict[str, float]:
    centres = {jobs: _filled(folder / str(jobs), nodes, jobs) for jobs in (few, many)}
    times: dict[tuple[str, int], list[float]] = {}
    with ExitStack() as stack:
        browsers = {}
        for jobs, server in centres.items():
            stack.enter_context(server.serving())
            cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
            browsers[jobs] = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
            browsers[jobs].open(
                next(word for word in server.run("harbor", "panel")[1].split() if "://" in word)
            ).close()
        for _ in range(ROUNDS):
            for jobs, server in centres.items():
                times.setdefault(("harbor-job, stored", jobs), []).append(server.run("harbor-job", jobs + 1)[0])
                server.store.db.change("update attempts set judged_by = 'stale' where raw_id = ?", jobs + 1)
                times.setdefault(("harbor-job, judged afresh", jobs), []).append(server.run("harbor-job", jobs + 1)[0])
                began = time.monotonic()
                with browsers[jobs].open(f"http://127.0.0.1:{server.port}/") as page:
                    assert b"gpu0001" in page.read()
                times.setdefault(("fleet page", jobs), []).append(time.monotonic() - began)
    found = {}
    for what in dict.fromkeys(what for what, _ in times):
        found[f"{what}, s"] = median(times[what, many])
        found[f"{what}, times that with {few:,}"] = median(times[what, many]) / median(times[what, few])
    return found
