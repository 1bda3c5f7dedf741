"""Turns accounting history into trials of nodes, each with how likely it was to fail on healthy nodes.

A trial is one user's jobs on the same nodes within one block of time, or one crash of a node.
"""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from math import log1p
from operator import mul

from harbor_slurm.model.attempt import AttemptSummary
from harbor_slurm.model.job_outcome import Outcome

FAILED = frozenset({Outcome.FAILED, Outcome.NODE_FAILURE, Outcome.BOOT_FAILURE})
LAUNCH = 600  # seconds in which a failure is one of starting up, however long the job meant to run
BLOCK = 6 * 3600  # seconds within which one user's jobs on the same nodes are one trial
OUTAGE_SPAN, OUTAGE_USERS, OUTAGE_NODE_SETS, OUTAGE_FRACTION = 900, 3, 5, 0.7


class Trials:
    """Every trial, oldest first. They are kept in columns, so that a million take little memory."""

    def __init__(self, attempts: Iterable[AttemptSummary]) -> None:
        self.user, self.start, self.end, self.last_failure = array("q"), array("q"), array("q"), array("q")
        self.jobs, self.failed = array("I"), array("I")
        # Means over a trial's jobs: the fractions that failed at launch and later, and hours run after launch.
        self.early, self.late, self.hours = array("f"), array("f"), array("f")
        self.of_node: dict[str, array[int]] = defaultdict(lambda: array("I"))
        self.all_jobs = 0
        self._kind, self._user_block = array("I"), array("I")
        self._kinds: dict[Hashable, int] = {}
        self._users: dict[str, int] = {}
        self._crashes: list[int] = []
        self._node_hours = 0.0
        for _, block in groupby(attempts, lambda attempt: attempt.end // BLOCK):
            self._add_block(block)
        self.early_chance = self._fit(self.early, array("f", [1]) * len(self.early))
        self._at_risk = array("f", map(_at_risk, self.hours))
        self._late_rate = self._fit(self.late, self._at_risk)
        for crash in self._crashes:
            self.late[crash] = 1
            self._late_rate[crash] = len(self._crashes) / (self._node_hours + 1) / _hazard(0)
        # Expected failures per hour, at the age that the trial reached.
        self.late_rate = array("f", map(mul, self._late_rate, map(_hazard, self.hours)))

    def expected_failures(self, trial: int) -> float:
        """Returns how many of a trial's jobs would fail on healthy nodes."""
        return self.jobs[trial] * min(1, self.early_chance[trial] + self._late_rate[trial] * self._at_risk[trial])

    def _add_block(self, attempts: Iterable[AttemptSummary]) -> None:
        alike: dict[tuple[str, tuple[str, ...]], list[AttemptSummary]] = defaultdict(list)
        crashes: dict[tuple[str, ...], AttemptSummary] = {}
        for attempt in _without_outages(attempts):
            self.all_jobs += 1
            alike[attempt.owner, attempt.nodes].append(attempt)
            if attempt.down:  # one trial, however many jobs it killed, and of the crashed nodes alone
                crashes[tuple(down.node for down in attempt.down)] = attempt
        user_blocks: dict[str, int] = {}
        entries = [(jobs, nodes, False) for (_, nodes), jobs in alike.items()]
        entries += [([attempt], nodes, True) for nodes, attempt in crashes.items()]
        for jobs, nodes, is_crash in sorted(entries, key=lambda entry: entry[0][-1].end):
            trial, last = len(self.user), jobs[-1]
            early = late = seconds = last_failure = 0
            for attempt in jobs:
                beyond_launch = attempt.end - attempt.start - LAUNCH
                seconds += max(beyond_launch, 0)
                if attempt.outcome in FAILED and not attempt.down:
                    early, late, last_failure = early + (beyond_launch <= 0), late + (beyond_launch > 0), attempt.end
            if is_crash:
                self._crashes.append(trial)
                seconds, last_failure = 0, last.end
            self.user.append(self._users.setdefault(last.owner, len(self._users)))
            self.start.append(jobs[0].start)
            self.end.append(last.end)
            self.last_failure.append(last_failure)
            self.jobs.append(0 if is_crash else len(jobs))
            self.failed.append(early + late + is_crash)
            self.early.append(early / len(jobs))
            self.late.append(late / len(jobs))
            self.hours.append(seconds / 3600 / len(jobs))
            self._node_hours += seconds / 3600 / len(jobs) * len(nodes)
            self._kind.append(self._kinds.setdefault((last.partition, len(nodes).bit_length()), len(self._kinds)))
            self._user_block.append(user_blocks.setdefault(last.owner, trial))
            for node in nodes:
                self.of_node[node].append(trial)

    def _fit(self, failed_fraction: Sequence[float], exposure: Sequence[float]) -> "array[float]":
        """Returns each trial's expected failure rate.

        That is the fleet's rate, scaled for the partition and size, for the user, and for that user's block of time."""
        rates = array("f", [(sum(failed_fraction) + 0.5) / (sum(exposure) + 1)]) * len(failed_fraction)
        for groups, prior in ((self._kind, 0.5), (self.user, 1.5), (self._user_block, 0.7)):
            size = len(failed_fraction) if groups is self._user_block else 0
            observed: array[float] | dict[int, float] = array("d", [0]) * size or defaultdict(float)
            expected: array[float] | dict[int, float] = array("d", [0]) * size or defaultdict(float)
            for group, failures, exposed, rate in zip(groups, failed_fraction, exposure, rates, strict=True):
                observed[group] += failures
                expected[group] += exposed * rate
            # A trial is left out of its own group's figure, or every failure would excuse itself.
            rates = array(
                "f",
                (
                    rate * (observed[group] - failures + prior) / (expected[group] - exposed * rate + prior)
                    for group, failures, exposed, rate in zip(groups, failed_fraction, exposure, rates, strict=True)
                ),
            )
        return rates


def _hazard(hours: float) -> float:
    """Returns the relative rate at which jobs fail by themselves at this age.

    A job's own bugs mostly show early, so a failure in its first hour says less about a node than one in its tenth."""
    return 1 + 12 / (1 + 6 * hours)


def _at_risk(hours: float) -> float:
    """Returns the integral of `_hazard` up to this age."""
    return hours + 2 * log1p(6 * hours)


def _without_outages(attempts: Iterable[AttemptSummary]) -> Iterator[AttemptSummary]:
    """Drops a partition's jobs for the times when most of them failed, for several users and on unrelated nodes."""
    for _, span in groupby(attempts, lambda attempt: attempt.end // OUTAGE_SPAN):
        ended = list(span)
        partitions = defaultdict(list)
        for attempt in ended:
            partitions[attempt.partition].append(attempt)
        in_outage = {name for name, jobs in partitions.items() if _is_outage(jobs)}
        yield from (attempt for attempt in ended if attempt.partition not in in_outage)


def _is_outage(jobs: Sequence[AttemptSummary]) -> bool:
    failed = [attempt for attempt in jobs if attempt.outcome in FAILED]
    if len({attempt.owner for attempt in failed}) < OUTAGE_USERS:
        return False
    # Only disjoint sets of nodes count, so that one node which kills every job is no outage.
    node_sets, taken = 0, set[str]()
    for attempt in failed:
        if taken.isdisjoint(attempt.nodes):
            node_sets += 1
            taken.update(attempt.nodes)
    spared = {attempt.nodes for attempt in jobs if attempt.outcome not in FAILED}
    return node_sets >= OUTAGE_NODE_SETS and node_sets >= OUTAGE_FRACTION * (node_sets + len(spared))
