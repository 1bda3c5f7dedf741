"""Keeps a log's hits in bounded memory: one for each kind of line, and a count of the rest."""

from collections import Counter, defaultdict

from harbor_slurm.model.digest import Hit

EPISODE = 300  # seconds; like messages further apart stay apart, as a job may lie between them
Key = tuple[object, ...]
Group = dict[Key, Hit]


class KeptHits:
    """Groups of hits, each of which is thinned when it grows too large."""

    def __init__(self, most: int) -> None:
        """`most` is the limit for each group."""
        self._most = most
        self.groups: dict[tuple[str, str | None], Group] = defaultdict(dict)  # by event, and host in a system log
        self._cut: Counter[str] = Counter()

    def add(self, group: Group, key: Key, hit: Hit) -> None:
        if len(group) >= self._most:
            self._thin(group)
        group[key] = hit

    def _thin(self, group: Group) -> None:
        """Folds a quarter of a group into counts.

        The first hits stay for their order, the last because they ended a job, and so does any that is unlike the rest.
        """
        quarter, firsts, repeats = self._most // 4, dict[Key, Hit](), []
        for at, (key, hit) in enumerate(group.items()):
            like = firsts.setdefault((hit.pattern, hit.location, hit.fields.get("code")), hit)
            if like is not hit and at >= quarter:
                repeats.append((key, like))
        first = next(iter(group.values()))
        for key, like in repeats[:quarter] or [(key, first) for key in list(group)[quarter : 2 * quarter]]:
            dropped = group.pop(key)
            like.count += dropped.count
            self._cut[dropped.name] += dropped.count * (dropped.role == "cause")

    def every(self) -> list[Hit]:
        return [hit for group in self.groups.values() for hit in group.values()]

    def gaps(self) -> list[str]:
        return [f"{count:,} further {name} lines were only counted" for name, count in (+self._cut).items()]


def episode(hit: Hit) -> float | None:
    """Returns the number of the stretch of time that a hit falls in, if it is dated."""
    return hit.stamp.seconds // EPISODE if hit.stamp else None
