"""Accounting history as trials of nodes, each with how likely it was to fail on healthy ones."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from math import log1p
from operator import mul

from harbor_slurm.model.outcome import Outcome

FAILED = frozenset({"FAILED", "NODE_FAIL", "BOOT_FAIL"})
LAUNCH = 600  # seconds in which a failure is one of starting up, however long the job meant to run
SHIFT = 6 * 3600  # within which one user's jobs on the same nodes are one trial
OUTAGE_SPAN, OUTAGE_USERS, OUTAGE_PLACES, OUTAGE_SHARE = 900, 3, 5, 0.7


class Trials:
    """In columns, oldest first, so that a million stay small."""

    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        self.user, self.start, self.end, self.last_failure = array("q"), array("q"), array("q"), array("q")
        self.jobs, self.failed = array("I"), array("I")
        # Means over a trial's jobs: the share that failed at launch, the share that failed later, hours after launch.
        self.early, self.late, self.hours = array("f"), array("f"), array("f")
        self.of_node: dict[str, array[int]] = defaultdict(lambda: array("I"))
        self.all_jobs = 0
        self._kind, self._sitting = array("I"), array("I")
        self._kinds: dict[Hashable, int] = {}
        self._users: dict[str, int] = {}
        self._falls: list[int] = []
        self._node_hours = 0.0
        for _, shift in groupby(outcomes, lambda outcome: outcome.end // SHIFT):
            self._add_shift(shift)
        self.early_chance = self._fit(self.early, array("f", [1]) * len(self.early))
        self._at_risk = array("f", map(_at_risk, self.hours))
        self._late_rate = self._fit(self.late, self._at_risk)
        for fall in self._falls:
            self.late[fall] = 1
            self._late_rate[fall] = len(self._falls) / (self._node_hours + 1) / _riskiness(0)
        # Failures an hour, at the age that the trial reached.
        self.late_rate = array("f", map(mul, self._late_rate, map(_riskiness, self.hours)))

    def expected_failures(self, trial: int) -> float:
        return self.jobs[trial] * min(1, self.early_chance[trial] + self._late_rate[trial] * self._at_risk[trial])

    def _add_shift(self, outcomes: Iterable[Outcome]) -> None:
        alike: dict[tuple[str, tuple[str, ...]], list[Outcome]] = defaultdict(list)
        falls: dict[tuple[str, ...], Outcome] = {}
        for outcome in _outside_outages(outcomes):
            self.all_jobs += 1
            alike[outcome.owner, outcome.nodes].append(outcome)
            if outcome.down:  # one event, however many jobs it took, and no fault of their other nodes
                falls[tuple(down.node for down in outcome.down)] = outcome
        sittings: dict[str, int] = {}
        entries = [(jobs, nodes, False) for (_, nodes), jobs in alike.items()]
        entries += [([outcome], nodes, True) for nodes, outcome in falls.items()]
        for jobs, nodes, is_fall in sorted(entries, key=lambda entry: entry[0][-1].end):
            trial, last = len(self.user), jobs[-1]
            early = late = seconds = last_failure = 0
            for outcome in jobs:
                beyond_launch = outcome.end - outcome.start - LAUNCH
                seconds += max(beyond_launch, 0)
                if outcome.state in FAILED and not outcome.down:
                    early, late, last_failure = early + (beyond_launch <= 0), late + (beyond_launch > 0), outcome.end
            if is_fall:
                self._falls.append(trial)
                seconds, last_failure = 0, last.end
            self.user.append(self._users.setdefault(last.owner, len(self._users)))
            self.start.append(jobs[0].start)
            self.end.append(last.end)
            self.last_failure.append(last_failure)
            self.jobs.append(0 if is_fall else len(jobs))
            self.failed.append(early + late + is_fall)
            self.early.append(early / len(jobs))
            self.late.append(late / len(jobs))
            self.hours.append(seconds / 3600 / len(jobs))
            self._node_hours += seconds / 3600 / len(jobs) * len(nodes)
            self._kind.append(self._kinds.setdefault((last.partition, len(nodes).bit_length()), len(self._kinds)))
            self._sitting.append(sittings.setdefault(last.owner, trial))
            for node in nodes:
                self.of_node[node].append(trial)

    def _fit(self, seen: Sequence[float], exposure: Sequence[float]) -> "array[float]":
        """The fleet's rate, scaled for the partition and size, the user, and how that user fared in that shift."""
        rates = array("f", [(sum(seen) + 0.5) / (sum(exposure) + 1)]) * len(seen)
        for groups, doubt in ((self._kind, 0.5), (self.user, 1.5), (self._sitting, 0.7)):
            size = len(seen) if groups is self._sitting else 0
            found: array[float] | dict[int, float] = array("d", [0]) * size or defaultdict(float)
            due: array[float] | dict[int, float] = array("d", [0]) * size or defaultdict(float)
            for group, failures, exposed, rate in zip(groups, seen, exposure, rates, strict=True):
                found[group] += failures
                due[group] += exposed * rate
            # A trial is left out of its own group's figure, or every failure would excuse itself.
            rates = array(
                "f",
                (
                    rate * (found[group] - failures + doubt) / (due[group] - exposed * rate + doubt)
                    for group, failures, exposed, rate in zip(groups, seen, exposure, rates, strict=True)
                ),
            )
        return rates


def _riskiness(hours: float) -> float:
    """A job's own bugs mostly show early, so a failure in its first hour says less of a node than one in its tenth."""
    return 1 + 12 / (1 + 6 * hours)


def _at_risk(hours: float) -> float:
    """The integral of `_riskiness`."""
    return hours + 2 * log1p(6 * hours)


def _outside_outages(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """An outage is when most jobs of a partition fail, of several users and in several places."""
    for _, span in groupby(outcomes, lambda outcome: outcome.end // OUTAGE_SPAN):
        ended = list(span)
        partitions = defaultdict(list)
        for outcome in ended:
            partitions[outcome.partition].append(outcome)
        struck = {name for name, jobs in partitions.items() if _is_outage(jobs)}
        yield from (outcome for outcome in ended if outcome.partition not in struck)


def _is_outage(jobs: Sequence[Outcome]) -> bool:
    failed = [outcome for outcome in jobs if outcome.state in FAILED]
    if len({outcome.owner for outcome in failed}) < OUTAGE_USERS:
        return False
    # Places that share no node, so that one node which eats every job is no outage.
    places, taken = 0, set[str]()
    for outcome in failed:
        if taken.isdisjoint(outcome.nodes):
            places += 1
            taken.update(outcome.nodes)
    spared = {outcome.nodes for outcome in jobs if outcome.state not in FAILED}
    return places >= OUTAGE_PLACES and places >= OUTAGE_SHARE * (places + len(spared))
