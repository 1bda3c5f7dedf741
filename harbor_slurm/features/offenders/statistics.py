"""Nodes on which unrelated jobs fail more than their share.

Each trial weighs for or against "this node is ill", as a log likelihood ratio. A spell is the run of a node's trials
that weighs most. The heaviest spell in the fleet takes its trials with it, so they count against no neighbour.
"""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from math import log, log1p
from operator import sub
from typing import NamedTuple

from msgspec import Struct

from harbor_slurm.features.offenders.trials import Trials
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.model.outcome import Outcome

# Ways to be ill: the chance of killing a job at launch, and kills an hour after it.
ILLS = ((0.9, 0.0), (0.35, 0.0), (0.1, 1 / 12), (0.0, 1 / 5), (0.0, 1 / 25), (0.0, 1 / 100))
BAR = 5.5  # what a spell must weigh, beyond the logarithm of the number of nodes tested
ONE_TRIAL = 4.0  # the most that a trial can weigh
ONE_USER = 0.4  # of the bar, so that it takes three users
TIE = 1.5  # nodes whose spells differ by less cannot be told apart
LARGEST_TIE = 4
RECOVERED = 4.0  # the weight of good jobs that ends a spell
STALE_AFTER = 14 * 86_400

Excuses = Callable[[str], Sequence[tuple[float, float]]]  # a node's times whose failures are not held against it


class Offender(Struct):
    """A suspect. The counts are of the jobs since its trouble seems to have begun."""

    nodes: list[str]  # several where they ran the same jobs, so that any one of them may be the cause
    since: str
    jobs: int
    failed: int
    failed_at_launch: int
    expected: float
    users: int  # whose jobs failed
    last_failure: str
    check: str


class Survey(NamedTuple):
    offenders: list[Offender]  # one node each
    groups: list[Offender]  # all but one of a group may be healthy, so they are named only on request
    jobs: int
    nodes: int


class _Spell(NamedTuple):
    weight: float
    weights: Sequence[float]  # of every trial, for the ill that fits best
    trials: Sequence[int]
    after: Sequence[int]


def survey(outcomes: Iterable[Outcome], until: float, excuses: Excuses = lambda node: ()) -> Survey:
    """The outcomes come in the order of their ends. The clearest suspect is first."""
    trials = Trials(outcomes)
    found = _Search(trials, until, excuses).run()
    alone, groups = (
        [offender for offender in found if len(offender.nodes) == 1],
        [offender for offender in found if len(offender.nodes) > 1],
    )
    return Survey(alone, groups, trials.all_jobs, len(trials.of_node))


def _weights(trials: Trials, at_launch: float, hourly: float) -> "array[float]":
    spared = log1p(-at_launch)

    def weigh(jobs: int, early: float, late: float, hours: float, chance: float, rate: float) -> float:
        weight = ((1 - early) * spared if jobs else 0) - hourly * hours
        if early:
            weight += early * min(log1p(at_launch * max(1 / chance - 1, 0)), ONE_TRIAL)
        if late:
            weight += late * min(log1p(hourly / rate), ONE_TRIAL)
        return weight

    columns = (trials.jobs, trials.early, trials.late, trials.hours, trials.early_chance, trials.late_rate)
    return array("f", map(weigh, *columns))


class _Search:
    def __init__(self, trials: Trials, until: float, excuses: Excuses) -> None:
        self._trials, self._until, self._excuses = trials, until, excuses
        self._ills = [_weights(trials, *ill) for ill in ILLS]
        self._bar = BAR + log(len(trials.of_node) or 1)
        self._spent: set[int] = set()

    def run(self) -> list[Offender]:
        found: dict[str, Offender] = {}
        weighed = {node: self._spell(trials).weight for node, trials in self._trials.of_node.items()}
        suspects = [node for node, weight in weighed.items() if weight >= self._bar - TIE]
        queue = sorted((-weighed[node], node) for node in suspects)
        while queue:
            _, node = heapq.heappop(queue)
            spell = self._spell(self._unspent(node))
            if spell.weight < self._bar:
                continue
            if not queue or spell.weight >= -queue[0][0]:  # else it has lost trials to another, and waits its turn
                if not self._is_shared_by_users(spell):
                    shares = self._by_user(spell)
                    loudest = max(shares, key=shares.__getitem__)
                    self._spent.update(trial for trial in spell.trials if self._trials.user[trial] == loudest)
                else:
                    nodes = self._tied_with(node, spell, suspects)
                    if len(nodes) <= LARGEST_TIE and (current := self._still_open(nodes, spell)):
                        found.setdefault(node, self._describe(nodes, current))
                    self._spent.update(spell.trials)
            heapq.heappush(queue, (-spell.weight, node))
        return list(found.values())

    def _unspent(self, node: str) -> list[int]:
        return [one for one in self._trials.of_node[node] if one not in self._spent]

    def _spell(self, trials: Sequence[int]) -> _Spell:
        best = _Spell(0, (), (), ())
        for weights in self._ills:
            sums = list(accumulate(map(weights.__getitem__, trials), initial=0.0))
            rises = list(map(sub, sums, accumulate(sums, min)))
            if (weight := max(rises)) > best.weight:
                last = rises.index(weight)
                first = last - rises[last::-1].index(0)
                best = _Spell(weight, weights, trials[first:last], trials[last:])
        return best

    def _by_user(self, spell: _Spell) -> dict[int, float]:
        shares: dict[int, float] = defaultdict(float)
        for trial in spell.trials:
            shares[self._trials.user[trial]] += spell.weights[trial]
        return shares

    def _is_shared_by_users(self, spell: _Spell) -> bool:
        return sum(min(share, ONE_USER * self._bar) for share in self._by_user(spell).values()) >= self._bar

    def _tied_with(self, node: str, spell: _Spell, suspects: Sequence[str]) -> list[str]:
        failures = {trial for trial in spell.trials if self._trials.failed[trial]}
        return [
            other
            for other in suspects
            if other == node
            or (
                2 * len(failures.intersection(self._trials.of_node[other])) > len(failures)
                and self._spell(self._unspent(other)).weight > spell.weight - TIE
            )
        ]

    def _still_open(self, nodes: Sequence[str], spell: _Spell) -> list[int]:
        """The trials to hold against the nodes: none if they were repaired, or have run well or not at all since."""
        trials = self._trials
        if excused := [times for node in nodes for times in self._excuses(node)]:
            held = (*spell.trials, *spell.after)
            spell = self._spell([one for one in held if not any(a <= trials.end[one] <= b for a, b in excused)])
        if not self._is_shared_by_users(spell) or sum(spell.weights[one] for one in spell.after) < -RECOVERED:
            return []
        stopped = trials.end[spell.trials[-1]] < self._until - STALE_AFTER
        return [] if stopped else [*spell.trials, *spell.after]

    def _describe(self, nodes: list[str], held: Sequence[int]) -> Offender:
        trials = self._trials
        return Offender(
            nodes=sorted(nodes),
            since=iso(min(trials.start[one] for one in held)),
            jobs=sum(trials.jobs[one] for one in held),
            failed=sum(trials.failed[one] for one in held),
            failed_at_launch=sum(round(trials.early[one] * trials.jobs[one]) for one in held),
            expected=round(sum(map(trials.expected_failures, held)), 1),
            users=len({trials.user[one] for one in held if trials.failed[one]}),
            last_failure=iso(max(trials.last_failure[one] for one in held)),
            check="; ".join(f"harbor verify {node} --burn-in" for node in sorted(nodes)),
        )
