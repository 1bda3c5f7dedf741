"""Finds the parts of a directed graph that no edge leaves."""

from collections.abc import Iterator, Mapping, Sequence


def closed_components(edges: Mapping[object, Sequence[object]]) -> Iterator[list[object]]:
    """Yields the strongly connected components that no edge leaves, by Tarjan's algorithm.

    It has no recursion, since a pipeline can be long.
    """
    order: dict[object, int] = {}
    lowest: dict[object, int] = {}
    finished: set[object] = set()
    stack: list[object] = []
    for start in edges:
        path = [] if start in order else [(start, iter(edges[start]), 0)]
        while path:
            node, successors, depth = path[-1]
            if node not in order:
                order[node] = lowest[node] = len(order)
                stack.append(node)
            for successor in successors:
                if successor not in order:
                    path.append((successor, iter(edges.get(successor, ())), len(stack)))
                    break
                if successor not in finished:
                    lowest[node] = min(lowest[node], order[successor])
            else:
                path.pop()
                if lowest[node] < order[node]:
                    parent = path[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[node])
                    continue
                component = stack[depth:]
                del stack[depth:]
                if not any(successor in finished for member in component for successor in edges.get(member, ())):
                    yield component
                finished.update(component)
