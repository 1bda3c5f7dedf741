"""Finds nodes on which unrelated jobs fail more often than chance explains.

Each trial weighs for or against "this node is faulty", as a log likelihood ratio. A node's streak is the run of its
consecutive trials that weighs most. The heaviest streak in the fleet claims its trials, so that a bad node's failures
do not count against the nodes that ran the same jobs.
"""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from math import log, log1p
from operator import sub
from typing import NamedTuple

from harbor_slurm.features.offenders.api import Offender, Survey
from harbor_slurm.features.offenders.trials import Trials
from harbor_slurm.model.attempt import AttemptSummary
from harbor_slurm.model.diagnosis import iso

# Ways in which a node can be faulty: its chance of killing a job at launch, and its kills per hour after that.
FAULT_MODELS = ((0.9, 0.0), (0.35, 0.0), (0.1, 1 / 12), (0.0, 1 / 5), (0.0, 1 / 25), (0.0, 1 / 100))
THRESHOLD = 5.5  # what a streak must weigh, beyond the logarithm of the number of nodes tested
MAX_TRIAL_WEIGHT = 4.0
MAX_USER_FRACTION = 0.4  # of the threshold, so that it takes three users to pass it
TIE = 1.5  # nodes whose streaks differ by less cannot be told apart
LARGEST_TIE = 4
RECOVERED = 4.0  # the weight of good jobs that ends a streak
STALE_AFTER = 14 * 86_400  # a streak that ended this long ago is not reported

ExcusedPeriods = Callable[[str], Sequence[tuple[float, float]]]  # by node


class _Streak(NamedTuple):
    weight: float
    weights: Sequence[float]  # of every trial, under the fault model that fits best
    trials: Sequence[int]
    after: Sequence[int]  # the node's later trials


def survey(
    attempts: Iterable[AttemptSummary], until: float, excused_periods: ExcusedPeriods = lambda node: ()
) -> Survey:
    """Returns the suspects among the nodes of these attempts, which must come in the order of their ends."""
    trials = Trials(attempts)
    suspects = _Search(trials, until, excused_periods).run()
    alone = [suspect for suspect in suspects if len(suspect.nodes) == 1]
    groups = [suspect for suspect in suspects if len(suspect.nodes) > 1]
    return Survey(alone, groups, trials.all_jobs, len(trials.of_node))


def _weights(trials: Trials, at_launch: float, hourly: float) -> "array[float]":
    """Returns each trial's log likelihood ratio under one fault model."""
    spared = log1p(-at_launch)

    def weigh(jobs: int, early: float, late: float, hours: float, chance: float, rate: float) -> float:
        weight = ((1 - early) * spared if jobs else 0) - hourly * hours
        if early:
            weight += early * min(log1p(at_launch * max(1 / chance - 1, 0)), MAX_TRIAL_WEIGHT)
        if late:
            weight += late * min(log1p(hourly / rate), MAX_TRIAL_WEIGHT)
        return weight

    columns = (trials.jobs, trials.early, trials.late, trials.hours, trials.early_chance, trials.late_rate)
    return array("f", map(weigh, *columns))


class _Search:
    """Takes the nodes heaviest first, and names each whose streak of unclaimed trials passes the threshold."""

    def __init__(self, trials: Trials, until: float, excused_periods: ExcusedPeriods) -> None:
        self._trials, self._until, self._excused_periods = trials, until, excused_periods
        self._models = [_weights(trials, *model) for model in FAULT_MODELS]
        self._threshold = THRESHOLD + log(len(trials.of_node) or 1)
        self._claimed: set[int] = set()

    def run(self) -> list[Offender]:
        offenders: dict[str, Offender] = {}
        weighed = {node: self._heaviest_streak(trials).weight for node, trials in self._trials.of_node.items()}
        suspects = [node for node, weight in weighed.items() if weight >= self._threshold - TIE]
        queue = sorted((-weighed[node], node) for node in suspects)
        while queue:
            _, node = heapq.heappop(queue)
            streak = self._heaviest_streak(self._unclaimed(node))
            if streak.weight < self._threshold:
                continue
            if not queue or streak.weight >= -queue[0][0]:  # else another node took trials from it: requeue it
                if not self._has_enough_users(streak):
                    by_user = self._by_user(streak)
                    heaviest_user = max(by_user, key=by_user.__getitem__)
                    self._claimed.update(trial for trial in streak.trials if self._trials.user[trial] == heaviest_user)
                else:
                    nodes = self._tied_with(node, streak, suspects)
                    if len(nodes) <= LARGEST_TIE and (current := self._current_trials(nodes, streak)):
                        offenders.setdefault(node, self._describe(nodes, current))
                    self._claimed.update(streak.trials)
            heapq.heappush(queue, (-streak.weight, node))
        return list(offenders.values())

    def _unclaimed(self, node: str) -> list[int]:
        return [trial for trial in self._trials.of_node[node] if trial not in self._claimed]

    def _heaviest_streak(self, trials: Sequence[int]) -> _Streak:
        """Finds the consecutive trials with the greatest sum of weights, under any fault model."""
        best = _Streak(0, (), (), ())
        for weights in self._models:
            sums = list(accumulate(map(weights.__getitem__, trials), initial=0.0))
            rises = list(map(sub, sums, accumulate(sums, min)))
            if (weight := max(rises)) > best.weight:
                last = rises.index(weight)
                first = last - rises[last::-1].index(0)
                best = _Streak(weight, weights, trials[first:last], trials[last:])
        return best

    def _by_user(self, streak: _Streak) -> dict[int, float]:
        by_user: dict[int, float] = defaultdict(float)
        for trial in streak.trials:
            by_user[self._trials.user[trial]] += streak.weights[trial]
        return by_user

    def _has_enough_users(self, streak: _Streak) -> bool:
        """Returns whether a streak still passes the threshold with each user's part of it capped."""
        return (
            sum(min(weight, MAX_USER_FRACTION * self._threshold) for weight in self._by_user(streak).values())
            >= self._threshold
        )

    def _tied_with(self, node: str, streak: _Streak, suspects: Sequence[str]) -> list[str]:
        """Returns the node and the suspects that share most of its failures and weigh about as much."""
        failures = {trial for trial in streak.trials if self._trials.failed[trial]}
        return [
            other
            for other in suspects
            if other == node
            or (
                2 * len(failures.intersection(self._trials.of_node[other])) > len(failures)
                and self._heaviest_streak(self._unclaimed(other)).weight > streak.weight - TIE
            )
        ]

    def _current_trials(self, nodes: Sequence[str], streak: _Streak) -> list[int]:
        """Returns the trials to hold against the nodes: none if they were repaired, have recovered or are long idle."""
        trials = self._trials
        if excused := [times for node in nodes for times in self._excused_periods(node)]:
            held = (*streak.trials, *streak.after)
            streak = self._heaviest_streak(
                [trial for trial in held if not any(a <= trials.end[trial] <= b for a, b in excused)]
            )
        if not self._has_enough_users(streak) or sum(streak.weights[trial] for trial in streak.after) < -RECOVERED:
            return []
        stopped = trials.end[streak.trials[-1]] < self._until - STALE_AFTER
        return [] if stopped else [*streak.trials, *streak.after]

    def _describe(self, nodes: list[str], held: Sequence[int]) -> Offender:
        trials = self._trials
        return Offender(
            nodes=sorted(nodes),
            since=iso(min(trials.start[trial] for trial in held)),
            jobs=sum(trials.jobs[trial] for trial in held),
            failed=sum(trials.failed[trial] for trial in held),
            failed_at_launch=sum(round(trials.early[trial] * trials.jobs[trial]) for trial in held),
            expected=round(sum(map(trials.expected_failures, held)), 1),
            users=len({trials.user[trial] for trial in held if trials.failed[trial]}),
            last_failure=iso(max(trials.last_failure[trial] for trial in held)),
            check="; ".join(f"harbor verify {node} --burn-in" for node in sorted(nodes)),
        )
