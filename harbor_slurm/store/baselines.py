"""The best value that each device has shown of each rated reading, and the values that admins have accepted."""

from itertools import takewhile
from typing import NamedTuple

from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.plausible import believed, is_possible
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.model.records import Part, Point, Scalar
from harbor_slurm.store.base import Database

BaselineKey = tuple[str, str, str]  # location, reading, device_id
Peer = tuple[str, str, str, float]  # node, location, device_id, best
_UNCONFIRMED = " unconfirmed"  # follows a reading's name, for a value above its best that has yet to last
_COLUMNS = "node, location, name, device_id, peer_group, best, first_reached, last_reached, seen, present"
_WANTED = {name for rated, kind in READINGS.items() if kind.rated for name in (rated, kind.capped_by)}


class Baseline(NamedTuple):
    """A device's best value of one reading, and when it was reached."""

    peer_group: str  # empty if the device has no known peers
    best: float
    first_reached: float
    last_reached: float | None


class Acceptance(NamedTuple):
    """An admin's word that a reading's value is as it should be."""

    location: str
    name: str
    value: Scalar
    by: str  # a principal's id
    at: float
    reason: str


def peer_group_of(part: Part, gpus: int, cap: float = 0) -> str:
    """Returns a key that like devices have in common, or an empty one if the model is unknown.

    Like devices are the same model in the same role, in a slot with the same limit, on a node with as many GPUs.
    """
    model = part.attrs.get("model") or str(part.attrs.get("pci_device", "")).strip(":")
    if part.kind == "gpu" or not model:
        return f"{model}|{cap:g}|{gpus}" if model else ""
    return f"{part.kind}|{model}|{part.attrs.get('role', '')}|{cap:g}|{'' if part.kind == 'gpu-set' else gpus}"


class _Observed(NamedTuple):
    peer_group: str
    cap: float | None
    points: list[Point]


def _observe(bundle: Bundle) -> dict[BaselineKey, _Observed]:
    """Returns the bundle's rated readings, except those with an impossible value."""
    points: dict[tuple[str, str], list[Point]] = {}
    for table in bundle.tables:
        for name, column in table.columns(_WANTED):
            points.setdefault((table.part, name), []).extend(column)
    parts, gpus = {part.id: part for part in bundle.parts}, sum(part.kind == "gpu" for part in bundle.parts)
    observed = {}
    for (location, name), column in points.items():
        if reading(name).rated and (part := parts.get(location)):
            cap = min((value for _, value in points.get((location, reading(name).capped_by or ""), ())), default=0)
            if is_possible(name, max(value for _, value in column)):
                known = cap or not reading(name).capped_by or part.kind != "gpu"
                observed[location, name, part.device_id] = _Observed(
                    peer_group_of(part, gpus, cap) if known else "", cap or None, column
                )
    return observed


def _best(peer_group: str, points: list[Point]) -> Baseline:
    best = max(value for _, value in points)
    times = [time for time, value in points if value == best]
    return Baseline(peer_group, best, min(times), max(times))


def bests(bundle: Bundle) -> dict[BaselineKey, Baseline]:
    """Returns the best values in one bundle."""
    return {key: _best(observed.peer_group, observed.points) for key, observed in _observe(bundle).items()}


class Baselines:
    """Keeps baselines.

    The database also keeps a count of them by peer group, so that no query reads the whole fleet.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    def learn_from(self, bundle: Bundle) -> bool:
        """Learns a bundle's best values, and returns whether any device did better than before.

        A rise may be a misreading, so it counts only once it has lasted.
        """
        observed, node = _observe(bundle), bundle.node
        known, trusted = self.of(node) if observed else {}, {}
        for key, (peer_group, cap, points) in observed.items():
            if old := known.get(key):
                waiting = known.get(waiting_key := (key[0], key[1] + _UNCONFIRMED, key[2]))
                if waiting or max(value for _, value in points) > old.best:
                    earlier = (
                        [(at, waiting.best) for at in (waiting.first_reached, waiting.last_reached) if at]
                        if waiting
                        else []
                    )
                    readings = sorted({*earlier, *points})
                    # The cap may have been misread with it.
                    points = believed(key[1], readings, old.best, 0 if cap and peer_group != old.peer_group else cap)
                    self._save_unconfirmed(
                        node, waiting_key, readings, max([old.best, *(value for _, value in points)])
                    )
            if points:
                trusted[key] = _best(peer_group, points)
        return self._learn(node, trusted, known)

    def _save_unconfirmed(self, node: str, key: BaselineKey, readings: list[Point], best: float) -> None:
        """Remembers since when the last reading has been above `best`, if it is."""
        self._db.execute(
            "delete from baselines where node = ? and location = ? and name = ? and device_id = ?", node, *key
        )
        if (last := readings[-1])[1] > best:
            since = min(at for at, _ in takewhile(lambda point: point[1] == last[1], reversed(readings)))
            sql = f"insert into baselines ({_COLUMNS}) values (?, ?, ?, ?, '', ?, ?, ?, ?, false)"
            self._db.execute(sql, node, *key, last[1], since, last[0], last[0])

    def learn(self, node: str, observed: dict[BaselineKey, Baseline]) -> bool:
        """Learns these values without doubting them, and returns whether any device did better than before."""
        return self._learn(node, observed, self.of(node) if observed else {})

    def _learn(self, node: str, observed: dict[BaselineKey, Baseline], known: dict[BaselineKey, Baseline]) -> bool:
        rows, newcomers, improved = [], [], False
        for key, new in observed.items():
            old = known.get(key)
            kept = new if old is None or new.best > old.best else old
            if old and new.best == old.best:
                last = max(old.last_reached or 0, new.last_reached or 0) or None
                kept = Baseline(old.peer_group, old.best, min(old.first_reached, new.first_reached), last)
            kept = kept._replace(peer_group=new.peer_group or (old.peer_group if old else ""))
            rows.append((node, *key, *kept, new.last_reached or 0))
            newcomers += [(node, *key[:2])] if old is None else []  # or a part that has only now told its UUID
            improved |= old is None or new.best > old.best
        self._db.execute_many(
            f"""insert into baselines ({_COLUMNS}) values (?, ?, ?, ?, ?, ?, ?, ?, ?, true)
            on conflict (node, location, name, device_id) do update set peer_group = excluded.peer_group,
                best = excluded.best, first_reached = excluded.first_reached, last_reached = excluded.last_reached,
                seen = case when excluded.seen > baselines.seen then excluded.seen else baselines.seen end""",
            rows,
        )
        # Of the devices that have been in a location, the one seen last is present. One with an id goes first.
        here = "where node = ? and location = ? and name = ?"
        self._db.execute_many(
            f"""update baselines set present = (device_id = (
                select device_id from baselines {here} order by device_id != '' desc, seen desc limit 1)) {here}""",
            [(*newcomer, *newcomer) for newcomer in newcomers],
        )
        return improved

    def of(self, node: str) -> dict[BaselineKey, Baseline]:
        sql = """select location, name, device_id, peer_group, best, first_reached, last_reached from baselines
            where node = ?"""
        rows = self._db.query_bulk(tuple[str, str, str, str, float, float, float | None], sql, node)
        return {row[:3]: Baseline._make(row[3:]) for row in rows}

    def peer_counts(self, name: str, peer_group: str) -> list[tuple[str, float, int]]:
        """Returns a location, a best, and how many devices of the group have both, for each such pair in the fleet."""
        sql = "select location, best, count from peer_counts where name = ? and peer_group = ? and count > 0"
        return self._db.query(sql, name, peer_group) if peer_group else []

    def nearby_peers(self, name: str, peer_group: str, node: str, device_id: str) -> list[Peer]:
        """Returns the group's devices on this node, and a few anywhere that have this device's id."""
        peers = "select node, location, device_id, best from baselines where name = ? and peer_group = ? and present"
        sql = f"""{peers} and node = ?
            union select * from ({peers} and device_id = ? and device_id != '' limit 3) as same_id"""
        return self._db.query(sql, name, peer_group, node, name, peer_group, device_id) if peer_group else []

    def accepted(self, node: str) -> list[Acceptance]:
        sql = """select location, name, number, text, principal, at, reason from accepted where node = ?
            order by location, name"""
        return [
            Acceptance(location, name, text if number is None else number, *rest)
            for location, name, number, text, *rest in self._db.query(sql, node)
        ]

    def accept(self, node: str, acceptance: Acceptance) -> None:
        location, name, value, *rest = acceptance
        number, text = (None, value) if isinstance(value, str) else (value, None)
        with self._db.transaction():
            self.withdraw(node, acceptance)
            self._db.execute(
                """insert into accepted (node, location, name, number, text, principal, at, reason)
                values (?, ?, ?, ?, ?, ?, ?, ?)""",
                node, location, name, number, text, *rest,
            )  # fmt: skip

    def withdraw(self, node: str, acceptance: Acceptance) -> None:
        sql = "delete from accepted where node = ? and location = ? and name = ?"
        self._db.execute(sql, node, acceptance.location, acceptance.name)
