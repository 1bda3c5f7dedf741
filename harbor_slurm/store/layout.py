"""What each node is now cabled to and mounts, and which versions it runs, so that its peers can be found."""

from collections import Counter

from harbor_slurm.model import parts
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.records import Part
from harbor_slurm.store.baselines import likeness
from harbor_slurm.store.database import Database

_VERSIONED = {"driver": "version", "gpu": "firmware", "nic": "firmware", "drive": "firmware"}


def versions(every: list[Part]) -> list[tuple[str, str, str]]:
    """Place, likeness and version. Drivers are alike where the GPUs are."""
    gpus = [part for part in every if part.kind == "gpu"]
    found = []
    for part in every:
        if version := part.attrs.get(_VERSIONED.get(part.kind, "")):
            like = likeness(gpus[0] if gpus and part.kind == "driver" else part, len(gpus))
            found += [(part.id, f"{part.kind}|{like}", str(version))] if like else []
    return found


class Layout:
    def __init__(self, db: Database) -> None:
        self._db = db

    def learn(self, bundle: Bundle) -> None:
        """Only from a node's newest bundle."""
        named = {part.id: part for part in bundle.parts}
        parts.add_from_events(named, bundle.events)
        shared = [
            part.id for part in (*bundle.parts, *parts.file_systems("", named.values())[0]) if kind(part.kind).shared
        ]
        self._db.change_many("insert or ignore into depends values (?, ?)", [(place, bundle.node) for place in shared])
        sql = "select place, likeness, version from versions where node = ?"
        if (now := versions(bundle.parts)) and set(now) != set(self._db.rows(sql, bundle.node)):
            self._db.change("delete from versions where node = ?", bundle.node)
            self._db.change_many(
                "insert or ignore into versions values (?, ?, ?, ?)", [(bundle.node, *row) for row in now]
            )

    def nodes(self) -> list[str]:
        return [node for (node,) in self._db.rows("select node from nodes order by node")]

    def count(self) -> int:
        return int(self._db.one("select count(*) from nodes")[0])

    def sharing(self, place: str) -> list[str]:
        """The nodes that have depended on a switch or a file server."""
        return [node for (node,) in self._db.rows("select node from depends where place = ? order by node", place)]

    def versions_elsewhere(self, like: str, node: str) -> Counter[str]:
        fleet = self._db.rows("select version, count from version_counts where likeness = ?", like)
        own = self._db.rows("select version from versions where node = ? and likeness = ?", node, like)
        return Counter(dict(fleet)) - Counter(version for (version,) in own)
