"""The best that each device has shown, from which its past and its peers are read; and what admins have accepted."""

from itertools import takewhile
from typing import NamedTuple

from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.plausible import believed, is_possible
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.model.records import Part, Point, Scalar
from harbor_slurm.store.database import Database

Key = tuple[str, str, str]  # place, reading, occupant
Peer = tuple[str, str, str, float]  # node, place, occupant, best
_UNCONFIRMED = " unconfirmed"  # after a reading's name: a value above its best, which has yet to last
_WANTED = {name for rated, kind in READINGS.items() if kind.rated for name in (rated, kind.capped_by)}


class Baseline(NamedTuple):
    likeness: str  # devices with the same likeness are peers
    best: float
    first_reached: float
    last_reached: float | None


class Acceptance(NamedTuple):
    place: str
    name: str
    value: Scalar
    by: str  # a principal's id
    at: float
    reason: str


def likeness(part: Part, gpus: int, cap: float = 0) -> str:
    """The same model in the same role, in a slot with the same limit, on a node with as many GPUs."""
    model = part.attrs.get("model") or str(part.attrs.get("pci_device", "")).strip(":")
    if part.kind == "gpu" or not model:
        return f"{model}|{cap:g}|{gpus}" if model else ""
    return f"{part.kind}|{model}|{part.attrs.get('role', '')}|{cap:g}|{'' if part.kind == 'gpu-set' else gpus}"


class _Shown(NamedTuple):
    likeness: str
    cap: float | None
    points: list[Point]


def _shown(bundle: Bundle) -> dict[Key, _Shown]:
    points: dict[tuple[str, str], list[Point]] = {}
    for table in bundle.tables:
        for name, column in table.columns(_WANTED):
            points.setdefault((table.part, name), []).extend(column)
    parts, gpus = {part.id: part for part in bundle.parts}, sum(part.kind == "gpu" for part in bundle.parts)
    found = {}
    for (place, name), column in points.items():
        if reading(name).rated and (part := parts.get(place)):
            cap = min((value for _, value in points.get((place, reading(name).capped_by or ""), ())), default=0)
            if is_possible(name, max(value for _, value in column)):
                known = cap or not reading(name).capped_by or part.kind != "gpu"
                found[place, name, part.occupant] = _Shown(
                    likeness(part, gpus, cap) if known else "", cap or None, column
                )
    return found


def _best(like: str, points: list[Point]) -> Baseline:
    best = max(value for _, value in points)
    times = [time for time, value in points if value == best]
    return Baseline(like, best, min(times), max(times))


def bests(bundle: Bundle) -> dict[Key, Baseline]:
    return {key: _best(shown.likeness, shown.points) for key, shown in _shown(bundle).items()}


class Baselines:
    def __init__(self, db: Database) -> None:
        self._db = db

    def learn_from(self, bundle: Bundle) -> bool:
        """As `learn`, but a rise that may be a misreading waits until it has lasted."""
        shown, node = _shown(bundle), bundle.node
        known, trusted = self.of(node) if shown else {}, {}
        for key, (like, cap, points) in shown.items():
            if old := known.get(key):
                waiting = known.get(aside := (key[0], key[1] + _UNCONFIRMED, key[2]))
                if waiting or max(value for _, value in points) > old.best:
                    earlier = (
                        [(at, waiting.best) for at in (waiting.first_reached, waiting.last_reached) if at]
                        if waiting
                        else []
                    )
                    read = sorted({*earlier, *points})
                    # The cap may have been misread with it.
                    points = believed(key[1], read, old.best, 0 if cap and like != old.likeness else cap)
                    self._set_aside(node, aside, read, max([old.best, *(value for _, value in points)]))
            if points:
                trusted[key] = _best(like, points)
        return self._learn(node, trusted, known)

    def _set_aside(self, node: str, key: Key, read: list[Point], best: float) -> None:
        self._db.change("delete from baselines where node = ? and place = ? and name = ? and occupant = ?", node, *key)
        if (last := read[-1])[1] > best:
            since = min(at for at, _ in takewhile(lambda point: point[1] == last[1], reversed(read)))
            row = (node, *key, last[1], since, last[0], last[0])
            self._db.change("insert into baselines values (?, ?, ?, ?, '', ?, ?, ?, ?, 0)", *row)

    def learn(self, node: str, shown: dict[Key, Baseline]) -> bool:
        """Returns whether any device did better than before."""
        return self._learn(node, shown, self.of(node) if shown else {})

    def _learn(self, node: str, shown: dict[Key, Baseline], known: dict[Key, Baseline]) -> bool:
        rows, newcomers, improved = [], [], False
        for key, new in shown.items():
            old = known.get(key)
            kept = new if old is None or new.best > old.best else old
            if old and new.best == old.best:
                last = max(old.last_reached or 0, new.last_reached or 0) or None
                kept = Baseline(old.likeness, old.best, min(old.first_reached, new.first_reached), last)
            kept = kept._replace(likeness=new.likeness or (old.likeness if old else ""))
            rows.append((node, *key, *kept, new.last_reached or 0))
            newcomers += [(node, *key[:2])] if old is None else []  # or a part that has only now told its UUID
            improved |= old is None or new.best > old.best
        self._db.change_many(
            """insert into baselines values (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 1)
            on conflict (node, place, name, occupant)
            do update set likeness = ?5, best = ?6, first_reached = ?7, last_reached = ?8, seen = max(seen, ?9)""",
            rows,
        )
        self._db.change_many(
            """update baselines set present = (occupant = (select occupant from baselines
            where node = ?1 and place = ?2 and name = ?3 order by occupant != '' desc, seen desc limit 1))
            where node = ?1 and place = ?2 and name = ?3""",
            newcomers,
        )
        return improved

    def of(self, node: str) -> dict[Key, Baseline]:
        item = "json_array(json_array(place, name, occupant), json_array(likeness, best, first_reached, last_reached))"
        return dict(self._db.at_once(list[tuple[Key, Baseline]], item, "baselines where node = ?", node))

    def census(self, name: str, likeness: str) -> list[tuple[str, float, int]]:
        """How many devices of this likeness, in each place, have each best."""
        sql = "select place, best, count from peer_counts where name = ? and likeness = ? and count"
        return self._db.rows(sql, name, likeness) if likeness else []

    def near(self, name: str, likeness: str, node: str, occupant: str) -> list[Peer]:
        """Of those, the node's own, and a few with this occupant."""
        columns = "select node, place, occupant, best from baselines where name = ?1 and likeness = ?2 and present"
        sql = f"{columns} and node = ?3 union select * from ({columns} and occupant = ?4 and occupant != '' limit 3)"
        return self._db.rows(sql, name, likeness, node, occupant) if likeness else []

    def accepted(self, node: str) -> list[Acceptance]:
        sql = "select place, name, coalesce(number, text), cast(uid as text), at, reason from accepted where node = ?"
        return [Acceptance(*row) for row in self._db.rows(sql, node)]

    def accept(self, node: str, acceptance: Acceptance) -> None:
        number, text = (None, acceptance.value) if isinstance(acceptance.value, str) else (acceptance.value, None)
        sql = "insert or replace into accepted values (?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.change(
            sql, node, acceptance.place, acceptance.name, number, text, acceptance.by, acceptance.at, acceptance.reason
        )

    def withdraw(self, node: str, acceptance: Acceptance) -> None:
        self._db.change(
            "delete from accepted where node = ? and place = ? and name = ?", node, acceptance.place, acceptance.name
        )
