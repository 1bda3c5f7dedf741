"""Times a job's report and the fleet page, on a store with few jobs and on one with many."""

import http.cookiejar
import math
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import msgspec

from benchmarks.scale.nodes import Job, Node
from benchmarks.scale.server import HarborServer, context_at
from benchmarks.scale.slurm import attempt_of

A_DAY = 200_000
REPEATS = 15
COPIED = """cluster, is_component, name, gpus, node_count, revision, diagnosis_state, ruleset_version, verdict,
    hardware, may_be_the_machine, cause_owner, cause_layer, gpu_hours_lost, loss_is_upper_bound, diagnosis"""


def _filled(folder: Path, count: int, jobs: int) -> HarborServer:
    """Returns a server whose store has so many jobs, of which one in seven failed.

    Only two have evidence. The rest are copies of those, with their diagnoses.
    """
    folder.mkdir()
    end = int(time.time()) - 600
    nodes = [Node(number, end - 1900) for number in range(count)]
    server = HarborServer(folder, [node.name for node in nodes])
    store, models = server.store, []
    context = context_at(store)
    for node, job in ((nodes[i], Job(jobs + i, end - 1800, end, [nodes[i].name], bool(i))) for i in range(2)):
        for data in (*node.run(job, end), node.upload(end + 0.2, "epilog", job.id), node.output(job)):
            store.intake.add_bundle(data, end)
        store.attempts.put([attempt_of(job, end)])
        context.diagnoser.diagnose(store.attempts.of_family(job.id))
        models.append(store.attempts.of_family(job.id)[0])
    for node in nodes:
        store.intake.add_bundle(node.upload(time.time()), time.time())
    context.monitor.evaluate_pending(math.inf)
    for first in range(1, jobs - 1, 20_000):
        rows, node_rows = [], []
        for number in range(first, min(first + 20_000, jobs - 1)):
            model, node = models[number % 7 == 0], nodes[number % count].name
            finish = end - 1900 - (jobs - number) * 86_400 // A_DAY
            start, uid = finish - 1700, 20_000 + number % 200
            own = {"id": str(number), "raw_id": number, "uid": uid, "submit": start, "start": start, "end": finish}
            record = msgspec.json.encode(msgspec.structs.replace(model.attempt, nodes=[node], **own))
            rows.append((10 + number, str(number), str(number), str(uid), start, start, finish, record, model.key))
            node_rows.append((10 + number, node, start, finish))
        store.db.execute_many(
            f"""insert into attempts (key, job_id, family, owner, submit, start, finish, record, {COPIED})
            select ?, ?, ?, ?, ?, ?, ?, ?, {COPIED} from attempts where key = ?""",
            rows,
        )
        store.db.execute_many("insert into attempt_nodes values (?, ?, ?, ?)", node_rows)
    return server


def measure(folder: Path, nodes: int, few: int, many: int) -> dict[str, float]:
    servers = {jobs: _filled(folder / str(jobs), nodes, jobs) for jobs in (few, many)}
    times: dict[tuple[str, int], list[float]] = {}
    with ExitStack() as stack:
        browsers = {}
        for jobs, server in servers.items():
            stack.enter_context(server.serving())
            cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
            browsers[jobs] = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
            browsers[jobs].open(
                next(word for word in server.run("harbor", "panel")[1].split() if "://" in word)
            ).close()
        for _ in range(REPEATS):
            for jobs, server in servers.items():
                times.setdefault(("harbor-job, stored", jobs), []).append(server.run("harbor-job", jobs + 1)[0])
                server.store.db.execute("update attempts set ruleset_version = 'old' where job_id = ?", str(jobs + 1))
                times.setdefault(("harbor-job, diagnosed afresh", jobs), []).append(
                    server.run("harbor-job", jobs + 1)[0]
                )
                began = time.monotonic()
                with browsers[jobs].open(f"http://127.0.0.1:{server.port}/") as page:
                    assert b"gpu0001" in page.read()
                times.setdefault(("fleet page", jobs), []).append(time.monotonic() - began)
    figures = {}
    for what in dict.fromkeys(what for what, _ in times):
        figures[f"{what}, s"] = median(times[what, many])
        figures[f"{what}, times that with {few:,}"] = median(times[what, many]) / median(times[what, few])
    return figures
