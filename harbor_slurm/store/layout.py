"""What each node is cabled to and mounts, and which versions it runs, so that its peers can be found."""

from collections import Counter

from harbor_slurm.model import parts
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.records import Part
from harbor_slurm.store.base import Database
from harbor_slurm.store.baselines import peer_group_of

_VERSIONED = {"driver": "version", "gpu": "firmware", "nic": "firmware", "drive": "firmware"}


def versions(node_parts: list[Part]) -> list[tuple[str, str, str]]:
    """Returns the location, peer group and version of each part that has one. Drivers are alike where the GPUs are."""
    gpus = [part for part in node_parts if part.kind == "gpu"]
    rows = []
    for part in node_parts:
        if version := part.attrs.get(_VERSIONED.get(part.kind, "")):
            peer_group = peer_group_of(gpus[0] if gpus and part.kind == "driver" else part, len(gpus))
            rows += [(part.id, f"{part.kind}|{peer_group}", str(version))] if peer_group else []
    return rows


class Layout:
    """Keeps what the nodes have in common."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def learn(self, bundle: Bundle) -> None:
        """Notes a node's shared parts and versions. Pass only its newest bundle."""
        named = {part.id: part for part in bundle.parts}
        parts.add_from_events(named, bundle.events)
        shared = [
            part.id for part in (*bundle.parts, *parts.file_systems("", named.values())[0]) if kind(part.kind).shared
        ]
        sql = "insert into depends (location, node) values (?, ?) on conflict do nothing"
        self._db.execute_many(sql, [(location, bundle.node) for location in shared])
        sql = "select location, peer_group, version from versions where node = ?"
        if (running := versions(bundle.parts)) and set(running) != set(self._db.query(sql, bundle.node)):
            self._db.execute("delete from versions where node = ?", bundle.node)
            self._db.execute_many(
                "insert into versions (node, location, peer_group, version) values (?, ?, ?, ?) on conflict do nothing",
                [(bundle.node, *row) for row in running],
            )

    def nodes(self) -> list[str]:
        """Returns every node that has sent evidence."""
        return self._db.query_bulk(str, "select node from nodes order by node")

    def count(self) -> int:
        return int(self._db.query_one("select count(*) from nodes")[0])

    def sharing(self, location: str) -> list[str]:
        """Returns the nodes that have depended on a switch or a file server."""
        return self._db.query_bulk(str, "select node from depends where location = ? order by node", location)

    def versions_elsewhere(self, peer_group: str, node: str) -> Counter[str]:
        """Counts the versions that the group's devices run on all other nodes."""
        fleet = self._db.query("select version, count from version_counts where peer_group = ?", peer_group)
        own = self._db.query("select version from versions where node = ? and peer_group = ?", node, peer_group)
        return Counter(dict(fleet)) - Counter(version for (version,) in own)
