"""Which parts depend on which."""

from collections import defaultdict, deque

from harbor_slurm.model.records import Link

_SUREST_FIRST = ("uses", "shares", "may_use")
_WIRING = ("via", "cabled_to")


class Dependencies:
    """A case's links, indexed in both directions."""

    def __init__(self, links: list[Link]) -> None:
        self._from: dict[str, list[Link]] = defaultdict(list)
        self._into: dict[str, list[Link]] = defaultdict(list)
        for link in links:
            self._from[link.a].append(link)
            self._into[link.b].append(link)

    def direct(self, start: str, relation: str) -> list[str]:
        """Returns the parts that `start` has a link of this relation to."""
        return [link.b for link in self._from[start] if link.relation == relation]

    def dependents(self, part: str) -> list[str]:
        """Returns the parts that depend on this one directly, and for a switch those cabled to its ports."""
        near = [link.a for link in self._into[part]]
        return near + [link.a for port in near for link in self._into[port] if link.relation == "cabled_to"]

    def served_by(self, part: str) -> frozenset[str]:
        """Returns the devices whose traffic passes through this part."""
        served = [part]
        for here in served:
            served += [link.a for link in self._into[here] if link.relation in _WIRING and link.a not in served]
        return frozenset(served[1:])

    def paths(self, start: str) -> dict[str, list[Link]]:
        """Returns the surest, then shortest, path to every part that `start` depends on."""
        paths: dict[str, list[Link]] = {start: []}
        for doubt in range(len(_SUREST_FIRST)):
            todo = deque(paths)
            while todo:
                here = todo.popleft()
                for link in self._from[here]:
                    if link.b not in paths and _doubt(link) <= doubt:
                        paths[link.b] = [*paths[here], link]
                        todo.append(link.b)
        return paths


def surest(relations: list[str]) -> str | None:
    """Returns the relation that ties a job most surely to a part, or None if there is none."""
    return min(relations, key=_SUREST_FIRST.index, default=None)


def relation(path: list[Link]) -> str:
    """Returns how surely a path ties a job to a part, which is as surely as its least sure link does."""
    return _SUREST_FIRST[max(map(_doubt, path), default=0)]


def _doubt(link: Link) -> int:
    return _SUREST_FIRST.index(link.relation) if link.relation in _SUREST_FIRST else 0
