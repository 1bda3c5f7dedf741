"""Joins the two halves of a job during which its node's clock was set back. The clock's later setting counts.

The node begins a new era then (see node/era.py), but every bundle also tells the time since the boot, which runs on.
"""

from dataclasses import dataclass

from msgspec.structs import replace

from harbor_slurm.cases.node_allocations import FURTHEST
from harbor_slurm.model.bundle import Bundle, HookEvent
from harbor_slurm.store.store import Store

Marks = list[tuple[str, HookEvent]]  # each with its era


@dataclass(frozen=True)
class ClockStep:
    before: str  # the eras
    after: str
    booted_before: float  # by the clock as it was set at the Prolog
    booted_after: float  # and at the Epilog

    def marks(self, marks: Marks) -> Marks:
        shift = self.booted_after - self.booted_before
        moved = [
            (self.after, _mark(mark, shift)) if clock_epoch == self.before else (clock_epoch, mark)
            for clock_epoch, mark in marks
        ]
        return sorted(moved, key=lambda one: one[1].time)

    def widen(self, since: float, until: float) -> tuple[float, float]:
        """To take in the earlier era's bundles, in which the clock may also have been set forward."""
        ahead = self.booted_before - self.booted_after
        return since + min(ahead, 0), until + max(ahead, 0) + FURTHEST

    def bundles(self, bundles: list[Bundle]) -> list[Bundle]:
        moved = [self._moved(bundle) if bundle.boot == self.before else bundle for bundle in bundles]
        return sorted(moved, key=lambda bundle: bundle.made)

    def _moved(self, bundle: Bundle) -> Bundle:
        # A bundle that a new recorder recovered is older than its uptime says.
        shift = self.booted_after - max(bundle.made - bundle.monotonic, self.booted_before)
        since = bundle.recording_since
        return replace(
            bundle,
            boot=self.after,
            made=bundle.made + shift,
            recording_since=since and since + shift,
            events=[
                replace(event, time=event.time + shift, last=event.last and event.last + shift)
                for event in bundle.events
            ],
            marks=[_mark(hook_event, shift) for hook_event in bundle.marks],
            tables=[replace(table, rows=[(time + shift, row) for time, row in table.rows]) for table in bundle.tables],
            gaps=[replace(gap, since=gap.since + shift, until=gap.until + shift) for gap in bundle.gaps],
        )


def setback_within(store: Store, node: str, marks: Marks) -> ClockStep | None:
    """Between a job's last Prolog of one era and its first Epilog of the next."""
    for after, epilog in marks:
        if epilog.hook != "epilog" or "@" not in after or _of(marks, after)[0] is not epilog:
            continue
        for before in {
            clock_epoch for clock_epoch, _ in marks if _place(clock_epoch) == (_place(after)[0], _place(after)[1] - 1)
        }:
            if (prolog := _of(marks, before)[-1]).hook == "prolog":
                was, now = _booted(store, node, before, prolog), _booted(store, node, after, epilog)
                return None if was is None or now is None else ClockStep(before, after, was, now)
    return None


def _of(marks: Marks, clock_epoch: str) -> list[HookEvent]:
    return [mark for its, mark in marks if its == clock_epoch]


def _place(clock_epoch: str) -> tuple[str, int]:
    """Its boot, and the number of setbacks so far."""
    boot, _, setting = clock_epoch.partition("@")
    count = setting.rpartition("+")[2]
    return boot, int(count) if count.isdecimal() else 0


def _booted(store: Store, node: str, clock_epoch: str, mark: HookEvent) -> float | None:
    holders = (bundle for bundle in store.evidence.bundles(node, mark.time, mark.time) if bundle.boot == clock_epoch)
    return next((bundle.made - bundle.monotonic for bundle in holders if mark in bundle.marks), None)


def _mark(mark: HookEvent, shift: float) -> HookEvent:
    return replace(mark, called=mark.called + shift, time=mark.time + shift)
