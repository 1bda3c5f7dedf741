"""Thins a long series evenly, but not where its level changes. Nothing is averaged, so its noise stays as it was."""

from collections.abc import Sequence

FIRST, LATEST = 30, 300
EDGES, EDGE_WIDTH = 20, 8
MOST_BREAKS = 100


def thinned_out(
    values: Sequence[float], weights: Sequence[int], breaks: Sequence[int], most: int
) -> list[tuple[int, int]]:
    """Returns the indices to keep, each with its own weight plus that of those dropped after it.

    Values must be positive. The points on both sides of each of `breaks` are kept.
    """
    count = len(values)
    spared = {*range(FIRST), *range(count - LATEST, count)}
    spared.update(index - back for index in breaks[-MOST_BREAKS:] for back in (0, 1))
    for edge in _edges(values):
        spared.update(range(edge - EDGE_WIDTH, edge + EDGE_WIDTH))
    heaviest = max(sum(weights) / most, 2)
    while True:
        kept: list[tuple[int, int]] = []
        for index, weight in enumerate(weights):
            if index in spared or kept[-1][1] + weight > heaviest:
                kept.append((index, weight))
            else:
                kept[-1] = (kept[-1][0], kept[-1][1] + weight)
        if len(kept) <= max(most, len(spared)):
            return kept
        heaviest *= 1.3


def _edges(values: Sequence[float]) -> list[int]:
    """Returns the indices at which the medians on the two sides differ most."""
    medians = [sorted(values[i : i + EDGE_WIDTH])[EDGE_WIDTH // 2] for i in range(len(values) - EDGE_WIDTH + 1)]
    ratios = {i: medians[i] / medians[i - EDGE_WIDTH] for i in range(EDGE_WIDTH, len(medians))}
    edges: list[int] = []
    for index in sorted(ratios, key=lambda i: -max(ratios[i], 1 / ratios[i])):
        if all(abs(index - edge) >= EDGE_WIDTH for edge in edges):
            edges.append(index)
            if len(edges) == EDGES:
                break
    return edges
