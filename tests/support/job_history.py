"""A scheduler with twenty days of made-up accounting, for the tests of repeat offenders."""

import random
import time
from itertools import count

import msgspec

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.util.errors import Unreachable

HOUR, DAY = 3600, 86_400
NODES = [f"n{number:02}" for number in range(16)]


class History(SimulatedScheduler):
    """Twenty simulated days in which each node runs two jobs a day, and one in twelve fails."""

    def __init__(self, groups=tuple([node] for node in NODES)):
        super().__init__()
        self.now, self.asked, self.down_before, self._ids = int(time.time()), [], 0, count(1)
        rng = random.Random(1)
        for nodes in groups:
            for half_day in range(40):
                state = "FAILED" if rng.random() < 1 / 12 else "COMPLETED"
                self.add(nodes, (half_day + rng.random()) / 2, rng.randrange(10), state)

    def add(self, nodes, days_ago, user, state="FAILED", seconds=None, **fields):
        number, end = next(self._ids), int(self.now - days_ago * DAY)
        start = end - (seconds or (30 if state == "FAILED" else 4 * HOUR))
        job = Attempt("c", str(number), number, "secret", f"user{user}", 5000 + user, state, start, start, end, nodes)
        self.attempts.append(msgspec.structs.replace(job, **fields))

    def break_nodes(self, nodes, days_ago=0, days=4, **fields):
        """Makes every job there fail for some days, for eight users."""
        since, until = self.now - (days_ago + days) * DAY, self.now - days_ago * DAY
        self.attempts = [
            attempt for attempt in self.attempts if not (since < attempt.end < until and nodes[0] in attempt.nodes)
        ]
        for job in range(16):
            self.add(nodes, days_ago + days * job / 16, job % 8, **fields)
        return self

    def attempts_between(self, since, until, timeout, with_steps=True):
        self.asked.append((since, until))
        if since < self.down_before:
            raise Unreachable("sacct failed: Connection refused")
        return super().attempts_between(since, until, timeout, with_steps)
