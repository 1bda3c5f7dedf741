"""A simulated cluster's accounting, with planted bad nodes. It imports nothing of the statistics that it tests."""

import heapq
import math
import random
from dataclasses import dataclass
from itertools import accumulate, count

from harbor_slurm.model.attempt import Attempt, NodeDown

HOUR, DAY = 3600, 86_400
KINDS = ("black hole", "fails some launches", "kills within hours", "kills within days", "crashes")


@dataclass
class Fault:
    node: int
    kind: str
    since: float
    until: float
    strength: float  # a chance at launch, or the mean seconds to a kill
    killed: int = 0


@dataclass
class User:
    uid: int
    partition: str
    size: float
    length: float
    careless: float  # the chance that a job has a bug
    arrays: float
    retries: float


def name(node: int) -> str:
    return f"gpu{node:04}"


class Cluster:
    """First fit on contiguous nodes, with backfill. Jobs have whole nodes; in `pairs` they have whole pairs."""

    def __init__(self, seed: int, nodes: int, days: int, planted: int, begins: int = 0) -> None:
        self.random = rng = random.Random(seed)
        self.nodes, self.begins, self.ends = nodes, begins, begins + days * DAY
        edge = nodes // 16 * 2
        self.partitions = {"debug": (0, edge), "pairs": (edge, 2 * edge), "main": (2 * edge, nodes)}
        self.users = [self._user(1000 + number) for number in range(rng.randint(12, 30) + nodes // 8)]
        activity = {user.uid: rng.paretovariate(1.2) for user in self.users}
        self._queues = {part: [user for user in self.users if user.partition == part] for part in self.partitions}
        self._activity = {part: list(accumulate(activity[u.uid] for u in us)) for part, us in self._queues.items()}
        self.faults = [self._fault() for _ in range(planted)]
        self._faults_of = {node: [fault for fault in self.faults if fault.node == node] for node in range(nodes)}
        self.outages = [self._outage() for _ in range(days // 20)]
        self.attempts: list[Attempt] = []
        self._ids = count(1)
        for partition in self.partitions:
            self._schedule(partition)
        self.attempts.sort(key=lambda attempt: attempt.end)

    def _user(self, uid: int) -> User:
        rng = self.random
        partition = ("debug", "pairs", "main", "main")[uid % 4]
        careless = rng.betavariate(1.2, 7) + 0.25 * (partition == "debug")
        length = rng.lognormvariate(math.log(HOUR * (1 if partition == "debug" else 3)), 0.8)
        return User(uid, partition, rng.paretovariate(1.1), length, careless, rng.random() ** 3 / 5, rng.random())

    def _fault(self) -> Fault:
        rng, kind = self.random, self.random.choice(KINDS)
        low, high, days = {
            "black hole": (0.85, 1, 2),
            "fails some launches": (0.1, 0.6, 25),
            "kills within hours": (2 * HOUR, 16 * HOUR, 20),
            "kills within days": (DAY, 5 * DAY, 45),
            "crashes": (DAY, 7 * DAY, 35),
        }[kind]
        since = rng.uniform(self.begins, self.ends - 7 * DAY)
        until = min(since + DAY * rng.lognormvariate(math.log(days), 0.7), self.ends)
        return Fault(rng.randrange(self.nodes), kind, since, until, rng.uniform(low, high))

    def _outage(self) -> tuple[float, float, range]:
        """Of the whole cluster or of one rack. Jobs go on being started into it."""
        rng = self.random
        since, rack = rng.uniform(self.begins, self.ends), rng.randrange(0, self.nodes, 16)
        return since, since + rng.uniform(60, 3 * HOUR), rng.choice([range(self.nodes), range(rack, rack + 16)])

    def _submit(self, partition: str, room: int) -> list[tuple]:
        rng = self.random
        (user,) = rng.choices(self._queues[partition], cum_weights=self._activity[partition])
        size = 2 ** int(math.log2(max(1, min(user.size * rng.lognormvariate(0, 0.9), room / 2))))
        size = max(size, 2) if partition == "pairs" else size
        length = min(user.length * rng.lognormvariate(0, 1.1) * size**0.2, 3 * DAY) + 30
        broken = rng.random() < user.careless
        if rng.random() < user.arrays:
            tasks, size = min(int(8 * rng.paretovariate(1)), 500), 2 if partition == "pairs" else 1
            return [
                (user, size, length / 3 * rng.uniform(0.7, 1.3), broken or rng.random() < 0.02) for _ in range(tasks)
            ]
        return [(user, size, length, broken)]

    def _schedule(self, partition: str) -> None:
        rng, (first, last) = self.random, self.partitions[partition]
        busy, now, waiting, running, order = bytearray(last - first), float(self.begins), [], [], count()
        while now < self.ends:
            while len(waiting) < 6:
                waiting += self._submit(partition, len(busy))
            # Small jobs pass a waiting one, until it has been passed over for too long.
            for job in waiting[: 6 if rng.random() < 0.7 else 1]:
                if (at := busy.find(bytes(job[1]))) >= 0:
                    waiting.remove(job)
                    busy[at : at + job[1]] = b"\1" * job[1]
                    attempt = self._run(job, range(first + at, first + at + job[1]), now)
                    # The nodes idle a while before the next job comes.
                    heapq.heappush(running, (attempt.end + rng.expovariate(1 / 600), next(order), at, job, attempt))
            now, _, at, job, attempt = heapq.heappop(running)
            busy[at : at + job[1]] = bytes(job[1])
            if attempt.state in ("FAILED", "NODE_FAIL") and rng.random() < job[0].retries * 0.9:
                waiting.insert(0, (*job[:3], job[3] and rng.random() < 0.85))  # mostly onto the same nodes

    def _run(self, job: tuple, nodes: range, now: float) -> Attempt:
        rng, (user, size, length, broken) = self.random, job
        ends = [(length, rng.choices(("COMPLETED", "TIMEOUT", "CANCELLED"), (80, 8, 12))[0], None, None)]
        if broken:
            ends.append((min(rng.lognormvariate(math.log(90), 1.8), length * 0.99), "FAILED", None, None))
        ends.append((rng.expovariate(user.careless / (30 * HOUR)), "FAILED", None, None))  # a late bug
        ends.append((rng.expovariate(size / (150 * DAY)), rng.choice(("FAILED", "NODE_FAIL")), rng.choice(nodes), None))
        for since, until, struck in self.outages:
            if now < until and since < now + length and nodes[0] < struck.stop and struck.start <= nodes[-1]:
                ends.append((max(since - now, 0) + rng.uniform(5, 300), "FAILED", None, None))
        for fault in (fault for node in nodes for fault in self._faults_of[node]):
            if fault.strength <= 1:
                after = rng.uniform(2, 200) if fault.since <= now and rng.random() < fault.strength else math.inf
            else:
                after = max(fault.since - now, 0) + rng.expovariate(1 / fault.strength)
            if now + after < fault.until:
                ends.append((after, "NODE_FAIL" if fault.kind == "crashes" else "FAILED", fault.node, fault))
        after, state, culprit, fault = min(ends, key=lambda end: end[0])
        if fault:
            fault.killed += 1
        number = next(self._ids)
        attempt = Attempt("simulated", str(number), number, "job", f"u{user.uid}", user.uid, state, int(now))
        attempt.start, attempt.end, attempt.partition = int(now), int(now + after) + 1, user.partition
        attempt.nodes = [name(node) for node in nodes]
        if state == "NODE_FAIL" and rng.random() < 0.8:  # accounting does not always say which node
            attempt.down = [NodeDown(name(culprit), "Not responding")]
        if attempt.end <= self.ends:
            self.attempts.append(attempt)
        return attempt
