"""A fleet that runs one single-node job after another, and then ends them all at once."""

import asyncio
import math
import time
from collections.abc import Coroutine
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from benchmarks.scale.nodes import HEARTBEAT, Job, Node, model
from benchmarks.scale.server import HarborServer, context_at, cpu_seconds
from benchmarks.scale.slurm import attempt_of
from harbor_slurm.model.output_claim import OutputClaim

JOB_SECONDS = 86_400 * 4096 // 200_000
FAILING = 0.15
FOLLOW = 30
EVALUATED = "select node, evaluated_until from nodes"


class Traffic:
    """Simulated nodes that talk to a real server."""

    def __init__(self, folder: Path, nodes: int, now: float, curve: str | None = None) -> None:
        self._rng, self._ids, self._begins = Random(1), count(1), now
        self._nodes = [Node(number, now - JOB_SECONDS * (number + 0.5) / nodes - 30) for number in range(nodes)]
        self.harbor_server = HarborServer(folder, [node.name for node in self._nodes], curve)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._jobs: dict[str, list[Job]] = {}
        self._ending = False

    def _job(self, node: Node, start: int, end: int) -> Job:
        return Job(next(self._ids), start, end, [node.name], self._rng.random() < FAILING)

    def fill(self) -> None:
        """Gives each node two weeks of trends, and puts it part of the way through a job."""
        store, now = self.harbor_server.store, self._begins
        for node in self._nodes:
            job = self._job(node, start := int(node.uploaded) + 1, start + JOB_SECONDS + 33)
            self._jobs[node.name] = [job, self._job(node, job.end + 2, job.end + JOB_SECONDS)]
            with store.transaction():
                store.trends.learn(node.fortnight(), now)
                for data in (*node.run(job, now), node.upload(now), node.progress(job, now)):
                    store.intake.add_bundle(data, now)
                store.attempts.put([attempt_of(job, now)])
        context_at(store, now).monitor.evaluate_pending(math.inf)
        self._schedule()

    def _schedule(self) -> None:
        self.harbor_server.slurm.schedule(job for jobs in self._jobs.values() for job in jobs)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _live(self, node: Node) -> None:
        post, (job, following) = self.harbor_server.post, self._jobs[node.name]
        beat, every = time.time() + self._rng.uniform(0, HEARTBEAT), math.inf
        check = node.next_check()
        job.reported = max(job.reported, time.time() - self._rng.uniform(0, len(self._nodes) / 8))
        while True:
            await asyncio.sleep(min(beat, check, math.inf if self._ending else job.end) - time.time())
            now = time.time()
            if now >= job.end and not self._ending:
                await post("bundle", node.upload(now, "epilog", job.id))
                await self._read_output(node, job)
                job = following
                await asyncio.sleep(job.start + 0.3 - time.time())
                await post("bundle", node.upload(time.time(), "prolog", job.id))
                await post("claim-output", msgspec.json.encode(OutputClaim(node.name, job.id, following=True)))
            elif now >= check:
                await post("bundle", node.upload(now))
                check = node.next_check()
            elif now >= beat:
                beat = now + HEARTBEAT
                reply = await post("heartbeat", node.heartbeat(now, job))
                every = max(reply.get("progress_every", 0), FOLLOW)
                if now - max(job.reported, job.start) >= every - HEARTBEAT / 2 and now < job.end:
                    await post("bundle", node.progress(job, now))

    async def _read_output(self, node: Node, job: Job) -> None:
        await self.harbor_server.post("claim-output", msgspec.json.encode(OutputClaim(node.name, job.id, located=True)))
        await self.harbor_server.post("bundle", node.output(job))

    async def steady(self, warm_up: float, seconds: float) -> dict[str, float]:
        """Measures the server while jobs start and end at their usual rate."""
        harbor_server = self.harbor_server
        for node in self._nodes:
            self._spawn(self._live(node))
        await asyncio.sleep(warm_up)
        harbor_server.slurm.calls()
        began, before = time.time(), (cpu_seconds(harbor_server.server), cpu_seconds(harbor_server.munged))
        db = harbor_server.store.db
        evaluated = set(db.query(EVALUATED))
        await asyncio.sleep(seconds)
        now = time.time()
        ended = "select count(*) from attempts where finish between ? and ?"
        return {
            "server, of a core": (cpu_seconds(harbor_server.server) - before[0]) / (now - began),
            "munged, for both ends, of a core": (cpu_seconds(harbor_server.munged) - before[1]) / (now - began),
            "jobs a day": sum(began <= jobs[0].end < now for jobs in self._jobs.values()) * 86_400 / (now - began),
            "jobs undiagnosed after 90 s": db.query_one(f"{ended} and diagnosis is null", 0, now - 90)[0],
            "nodes evaluated a minute": len(set(db.query(EVALUATED)) - evaluated) * 60 / (now - began),
            "nodes unheard for a minute": db.query_one("select count(*) from nodes where heard < ?", now - 60)[0],
            "incidents": len(harbor_server.store.incidents.live()),
            "server's calls to Slurm a minute": harbor_server.slurm.calls().total() * 60 / (now - began),
            "server's peak memory, MiB": harbor_server.peak_mib(),
        }

    async def burst(self) -> dict[str, float]:
        """Ends every job at once, and measures the server until all is stored. Heartbeats go on meanwhile."""
        harbor_server, self._ending = self.harbor_server, True
        stopped = time.time()
        await asyncio.sleep(3)
        end, ready = int(time.time() + 1 + len(self._nodes) / 300), []  # time to make their bundles
        for node in self._nodes:
            await asyncio.sleep(0)
            job = next(job for job in reversed(self._jobs[node.name]) if job.start < stopped + 2)
            self._jobs[node.name], job.end = (
                [other for other in self._jobs[node.name] if other.number <= job.number],
                end,
            )
            ready.append((node, job, node.upload(max(end, node.uploaded + 0.1), "epilog", job.id)))
        self._schedule()
        await asyncio.sleep(end - time.time())
        began, retries, spent = time.monotonic(), harbor_server.retries, cpu_seconds(harbor_server.server)

        async def end_job(node: Node, job: Job, epilog: bytes) -> None:
            await harbor_server.post("bundle", epilog)
            await self._read_output(node, job)

        uploads, reports = asyncio.gather(*(end_job(*ending) for ending in ready)), []
        while not uploads.done():
            job = ready[len(reports) % len(ready)][1]
            reports.append((await asyncio.to_thread(harbor_server.run, "harbor-job", job.id))[0])
            await asyncio.wait([uploads], timeout=2)
        await uploads
        took, evidence = time.monotonic() - began, harbor_server.store.evidence
        lost = sum(
            "epilog" not in [event.hook for _, event in evidence.hook_events(node.name, job.id)]
            or not evidence.outputs(job.id)
            for node, job, _ in ready
        )
        return {
            "all stored, s": took,
            "server's processor time for that, s": cpu_seconds(harbor_server.server) - spent,
            "lost": lost,
            "sent again": harbor_server.retries - retries,
            "slowest report meanwhile, s": max(reports),
        }


def measure(folder: Path, nodes: int, warm_up: float, seconds: float, curve: str | None) -> dict[str, float]:
    (folder / "trial").mkdir()
    model()
    began, tried = time.time(), min(nodes, 48)
    Traffic(folder / "trial", tried, began).fill()
    ready = time.time() + (time.time() - began) * nodes / tried  # filling takes minutes, and must end in the present
    traffic = Traffic(folder, nodes, ready, curve)
    traffic.fill()
    time.sleep(max(ready - time.time(), 0))

    async def both() -> dict[str, float]:
        figures = await traffic.steady(warm_up, seconds) | await traffic.burst()
        going_on = figures["server, of a core"] * figures["all stored, s"]
        return figures | {
            "the burst's time less steady traffic's, s": figures["server's processor time for that, s"] - going_on
        }

    with traffic.harbor_server.serving():
        return asyncio.run(both())
