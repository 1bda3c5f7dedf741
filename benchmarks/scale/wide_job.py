"""One job on many nodes, slowed by a link that narrows under it."""

import json
import time
from pathlib import Path

from benchmarks.scale.nodes import Job, Node, altered
from benchmarks.scale.server import HarborServer
from benchmarks.scale.slurm import attempt_of
from harbor_slurm.store.store import Store


def play(store: Store, nodes: list[Node], job: Job, slow_from: float) -> None:
    """Stores the evidence and the record of a job that slows down from that time on."""
    for node in nodes:
        node.faults.insert(0, altered("gpu.power", lambda watts: 0.75 * watts, slow_from))  # all wait for one
        with store.transaction():
            for data in (*node.run(job, job.end), node.upload(job.end + 0.2, "epilog", job.id)):
                store.intake.add_bundle(data, job.end)
    store.intake.add_bundle(nodes[0].progress(job, job.end, lambda at: 1270 if at >= slow_from else 1840), job.end)
    store.attempts.put([attempt_of(job, job.end)])


def measure(folder: Path, count: int, hours: float) -> dict[str, float]:
    end = int(time.time()) - 300
    start = end - int(hours * 3600)
    nodes, slow_from = [Node(number, start - 60) for number in range(count)], start + 0.6 * (end - start)
    culprit, job = nodes[count * 2 // 3], Job(1, start, end, [node.name for node in nodes])
    culprit.faults.append(altered("pcie.width", lambda _: 4, slow_from, gpu=3))
    server = HarborServer(folder, job.nodes)
    play(server.store, nodes, job, slow_from)
    # So that the server has diagnosed nothing beforehand, and has no incident to go by.
    server.store.db.execute("update attempts set diagnosis_state = 'on_demand'")
    server.store.node_states.mark_evaluated(job.nodes)
    with server.serving():
        seconds, text = server.run("harbor-job", job.id, "--json")
        memory = server.peak_mib()
    cause = json.loads(text)[0]["cause"] or {}
    right = (cause.get("signature"), cause.get("node")) == ("pcie-width-below-rated", culprit.name)
    return {"harbor-job, s": seconds, "server's peak memory, MiB": memory, "names the link": right}
