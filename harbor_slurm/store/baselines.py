"""The best that each device has shown, from which its past and its peers are read."""

from typing import NamedTuple

from harbor_slurm.evidence.bundle import Bundle
from harbor_slurm.evidence.readings import reading
from harbor_slurm.evidence.records import Part, Point
from harbor_slurm.store.database import Database


class Baseline(NamedTuple):
    likeness: str  # devices with the same likeness are peers
    best: float
    first_reached: float
    last_reached: float | None


class Baselines:
    def __init__(self, db: Database) -> None:
        self._db = db

    def learn(self, bundle: Bundle) -> bool:
        """Returns whether any device did better than before."""
        points: dict[tuple[str, str], list[Point]] = {}
        for table in bundle.tables:
            for name, column in table.columns():
                points.setdefault((table.part, name), []).extend(column)
        parts = {part.id: part for part in bundle.parts}
        improved = False
        for (place, name), column in points.items():
            if reading(name).rated and (part := parts.get(place)):
                cap = min((value for _, value in points.get((place, reading(name).capped_by or ""), ())), default=0)
                model = part.attrs.get("model") or part.attrs.get("pci_device")
                alike = sum(other.kind == part.kind for other in bundle.parts)
                best = max(value for _, value in column)
                times = [time for time, value in column if value == best]
                likeness = f"{model}|{cap:g}|{alike}" if model and cap else ""
                improved |= self.note(bundle.node, part, name, Baseline(likeness, best, min(times), max(times)))
        return improved

    def note(self, node: str, part: Part, name: str, new: Baseline) -> bool:
        old = self.of(node, part, name)
        kept = new if old is None or new.best > old.best else old
        if old and new.best == old.best:
            last = max(old.last_reached or 0, new.last_reached or 0) or None
            kept = Baseline(old.likeness, old.best, min(old.first_reached, new.first_reached), last)
        kept = kept._replace(likeness=new.likeness or (old.likeness if old else ""))
        place = (node, part.id, name)
        self._db.change(
            """insert into baselines values (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 1)
            on conflict (node, place, name, occupant)
            do update set likeness = ?5, best = ?6, first_reached = ?7, last_reached = ?8, seen = max(seen, ?9)""",
            *place, part.occupant, *kept, new.last_reached or 0,
        )  # fmt: skip
        if old is None:  # a newcomer, or a part that has only now told its UUID
            self._db.change(
                """update baselines set present = (occupant = (select occupant from baselines
                where node = ?1 and place = ?2 and name = ?3 order by occupant != '' desc, seen desc limit 1))
                where node = ?1 and place = ?2 and name = ?3""",
                *place,
            )
        return old is None or new.best > old.best

    def of(self, node: str, part: Part, name: str) -> Baseline | None:
        row = self._db.one(
            """select likeness, best, first_reached, last_reached from baselines
            where node = ? and place = ? and name = ? and occupant = ?""",
            node, part.id, name, part.occupant,
        )  # fmt: skip
        return Baseline(*row) if row else None

    def alike(self, name: str, likeness: str) -> list[tuple[str, str, str, float]]:
        """The node, place, occupant and best of every device of this likeness."""
        sql = "select node, place, occupant, best from baselines where name = ? and likeness = ? and present"
        return self._db.rows(sql, name, likeness) if likeness else []
