"""Joins the two halves of a job during which its node's clock was set back. The clock's later setting counts.

The node begins a new clock epoch then, but every bundle also has the time since the boot, which runs on.
"""

from dataclasses import dataclass

from msgspec.structs import replace

from harbor_slurm.cases.node_allocations import FURTHEST
from harbor_slurm.model.bundle import Bundle, HookEvent
from harbor_slurm.store.store import Store

EpochEvents = list[tuple[str, HookEvent]]  # each after its clock epoch


@dataclass(frozen=True)
class ClockStep:
    """A backward step of a node's clock. It moves evidence from before the step to the later setting."""

    before: str  # the two clock epochs
    after: str
    booted_before: float  # by the clock as it was set at the Prolog
    booted_after: float  # and at the Epilog

    def hook_events(self, hook_events: EpochEvents) -> EpochEvents:
        shift = self.booted_after - self.booted_before
        moved = [
            (self.after, _shifted(hook_event, shift)) if clock_epoch == self.before else (clock_epoch, hook_event)
            for clock_epoch, hook_event in hook_events
        ]
        return sorted(moved, key=lambda pair: pair[1].time)

    def widen(self, since: float, until: float) -> tuple[float, float]:
        """Returns a period that takes in the earlier epoch's bundles.

        The clock may also have been set forward in it.
        """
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
            hook_events=[_shifted(hook_event, shift) for hook_event in bundle.hook_events],
            tables=[replace(table, rows=[(time + shift, row) for time, row in table.rows]) for table in bundle.tables],
            gaps=[replace(gap, since=gap.since + shift, until=gap.until + shift) for gap in bundle.gaps],
        )


def clock_step_within(store: Store, node: str, hook_events: EpochEvents) -> ClockStep | None:
    """Returns the step between a job's last Prolog of one clock epoch and its first Epilog of the next, if any."""
    for after, epilog in hook_events:
        if epilog.hook != "epilog" or "@" not in after or _in_epoch(hook_events, after)[0] is not epilog:
            continue
        for before in {
            clock_epoch
            for clock_epoch, _ in hook_events
            if _parse_epoch(clock_epoch) == (_parse_epoch(after)[0], _parse_epoch(after)[1] - 1)
        }:
            if (prolog := _in_epoch(hook_events, before)[-1]).hook == "prolog":
                before_step, after_step = (
                    _boot_time(store, node, before, prolog),
                    _boot_time(store, node, after, epilog),
                )
                return (
                    None
                    if before_step is None or after_step is None
                    else ClockStep(before, after, before_step, after_step)
                )
    return None


def _in_epoch(hook_events: EpochEvents, clock_epoch: str) -> list[HookEvent]:
    return [hook_event for epoch, hook_event in hook_events if epoch == clock_epoch]


def _parse_epoch(clock_epoch: str) -> tuple[str, int]:
    """Returns the epoch's boot, and how often the clock had been set back in that boot."""
    boot, _, setting = clock_epoch.partition("@")
    count = setting.rpartition("+")[2]
    return boot, int(count) if count.isdecimal() else 0


def _boot_time(store: Store, node: str, clock_epoch: str, hook_event: HookEvent) -> float | None:
    """Returns when the node booted, by its clock as it was set at this hook."""
    holders = (
        bundle
        for bundle in store.evidence.bundles(node, hook_event.time, hook_event.time)
        if bundle.boot == clock_epoch
    )
    return next((bundle.made - bundle.monotonic for bundle in holders if hook_event in bundle.hook_events), None)


def _shifted(hook_event: HookEvent, shift: float) -> HookEvent:
    return replace(hook_event, called=hook_event.called + shift, time=hook_event.time + shift)
