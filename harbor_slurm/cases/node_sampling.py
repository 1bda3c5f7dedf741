"""Chooses the nodes of a wide job that are examined in full: those unlike the rest, and some that are like them.

The choice is made from the summaries of every node's bundles, which know no signature.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise, zip_longest
from statistics import fmean, median

from harbor_slurm.model.bundle_summary import BundleSummary

IN_FULL = 32  # nodes
ORDINARY = 8  # of those, at least so many are ordinary, for the others to be compared with
BY_TRAITS = 12  # nodes that are chosen for a trait before any outlier has its turn
FAR = 5  # times the usual distance from the job's median
CLOSE = 0.02  # of the median; a difference this small is none


@dataclass
class NodeSummary:
    """What is known of one node of a wide job without reading its bundles."""

    node: str
    bundle_summaries: list[BundleSummary]  # in order, from before the job to its end
    troubles: set[str] = field(default_factory=set)  # each keeps the hardware from being cleared unless it is examined
    notes: set[str] = field(default_factory=set)  # other things that set it apart
    changed_at: float = float("inf")


@dataclass
class NodeSample:
    """The nodes that were chosen."""

    in_full: set[str]
    doubtful: list[str]  # not examined, though something is amiss


def sample_nodes(node_summaries: Sequence[NodeSummary], named: Sequence[str]) -> NodeSample:
    """Chooses the nodes to examine. `named` are those that the scheduler or the job's own errors point to."""
    holders = _by_trait(node_summaries)
    troubles = {trouble for summary in node_summaries for trouble in summary.troubles}
    gravest_first = sorted(holders, key=lambda trait: (trait not in troubles, len(holders[trait])))
    by_traits, outliers = _in_turn([holders[trait] for trait in gravest_first]), _in_turn(_outliers(node_summaries))
    odd = list(dict.fromkeys(chain(named, by_traits[:BY_TRAITS], outliers[:IN_FULL], by_traits)))
    unlike, everyone = set(odd), [summary.node for summary in node_summaries]
    like = [node for node in everyone if node not in unlike]
    first = odd[: IN_FULL - min(ORDINARY, len(like))]
    in_full = {*first, *like[:: max(len(like) // (IN_FULL - len(first) or 1), 1)][: IN_FULL - len(first)]}
    unseen = {node for nodes in holders.values() if in_full.isdisjoint(nodes) for node in nodes}
    return NodeSample(
        in_full,
        [
            summary.node
            for summary in node_summaries
            if summary.node not in in_full and (summary.troubles or summary.node in unseen)
        ],
    )


def _in_turn(lists: list[list[str]]) -> list[str]:
    """Takes one node from each list in turn, and each node once."""
    return list(dict.fromkeys(node for tier in zip_longest(*lists) for node in tier if node))


def _by_trait(node_summaries: Sequence[NodeSummary]) -> dict[object, list[str]]:
    """Returns, for each unusual trait, the nodes that have it, in the order in which they changed."""
    states = [
        {pair for summary in node_summary.bundle_summaries for pair in (*summary.states.items(), (0, summary.gaps))}
        for node_summary in node_summaries
    ]
    counts = Counter(pair for shown in states for pair in shown)
    usual: dict[int, tuple[int, int]] = {}
    for (group, state), count in counts.most_common():
        usual.setdefault(group, (state, count))
    holders: dict[object, list[str]] = defaultdict(list)
    for node_summary, shown in sorted(zip(node_summaries, states, strict=True), key=lambda pair: pair[0].changed_at):
        # Nodes that lack a part, or have one more, have groups of their own. So does one snapshot that was cut short.
        unusual = [pair for pair in shown if pair[1] != usual[pair[0]][0]]
        last = node_summary.bundle_summaries[-1].states if node_summary.bundle_summaries else {}
        own_groups = frozenset(group for group in last if usual[group][1] <= len(node_summaries) // 2)
        for trait in (
            *sorted(node_summary.troubles),
            *sorted(node_summary.notes),
            *sorted(unusual),
            *[own_groups] * bool(own_groups),
        ):
            holders[trait].append(node_summary.node)
    return holders


def _outliers(node_summaries: Sequence[NodeSummary]) -> list[list[str]]:
    """Returns, for each level, the nodes that are far from the job's median, the furthest first.

    A missing level is 0.
    """
    levels = [dict(_levels(summary.bundle_summaries)) for summary in node_summaries]
    by_level = []
    for key in sorted(set().union(*levels)):
        values = [level.get(key, 0) for level in levels]
        middle = median(values)
        distances = [abs(value - middle) for value in values]
        usual = median(distances) + CLOSE * abs(middle) or fmean(distances)
        far = sorted(
            (
                (distance / usual, summary.node)
                for distance, summary in zip(distances, node_summaries, strict=True)
                if distance > FAR * usual
            ),
            reverse=True,
        )
        by_level += [far[:IN_FULL]] if far else []
    return [[node for _, node in far] for far in sorted(by_level, reverse=True)]


def _levels(bundle_summaries: list[BundleSummary]) -> Iterator[tuple[tuple[int, int], float]]:
    """Yields a node's errors over the whole job, and its levels on average and lately."""
    rises: Counter[int] = Counter()
    for before, after in pairwise(bundle_summaries):
        for name, rise, _ in after.rises_since(before):
            rises[name] += int(max(rise, 0))
    yield from (((0, name), rise) for name, rise in rises.items())
    during = bundle_summaries[1:-1] or bundle_summaries[-1:]
    totals: dict[int, list[float]] = defaultdict(list)
    for bundle_summary in during:
        for key, level in bundle_summary.levels.items():
            totals[key].append(level)
    yield from (((1, key), sum(values) / len(values)) for key, values in totals.items())
    for age, bundle_summary in enumerate(bundle_summaries[:-3:-1], 2):
        yield from (((age, key), level) for key, level in bundle_summary.levels.items())
