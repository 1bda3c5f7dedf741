"""Whether a repair is proven, from a snapshot newer than the request and from a burn-in."""

from collections.abc import Sequence
from dataclasses import dataclass

from harbor_slurm.diagnosis.examined import Examined
from harbor_slurm.diagnosis.incident import Action, Check, Outcome, State, Verification
from harbor_slurm.diagnosis.result import iso
from harbor_slurm.evidence.load import Measurement
from harbor_slurm.evidence.readings import reading
from harbor_slurm.fleet import lifecycle, retest
from harbor_slurm.fleet.ledger import deserves_an_incident, is_standing
from harbor_slurm.store.incidents import Tracked
from harbor_slurm.store.store import Store

QUIET_FOR = 3600  # proof enough for a part that a node's own load does not exercise
_ON_GPUS = ("gpu", "driver", "nvlink")


@dataclass
class Trial:
    store: Store
    examined: Examined
    asked: float
    now: float
    burn_in: Sequence[Measurement] = ()
    load_began: float = 0

    def verify(self, subject: str, incidents: Sequence[Tracked], who: str) -> Verification:
        checks, trouble = [self._check(one) for one in incidents], self._trouble(subject, incidents)
        outcomes = {*(check.outcome for check in checks), *(outcome for outcome, _ in trouble)}
        return Verification(
            node=subject,
            at=iso(self.now),
            by=who,
            outcome="failed" if "failed" in outcomes else "unproven" if "unproven" in outcomes else "passed",
            checks=checks,
            burn_in=list(self.burn_in),
            trouble=[words for _, words in trouble],
        )

    def may_change(self, result: Verification, incidents: Sequence[Tracked]) -> bool:
        """The slower collectors follow a snapshot by some seconds."""
        if any(check.outcome == "failed" for check in result.checks) or any(one.problem for one in self.burn_in):
            return False
        return bool(result.trouble) or any(retest.unread(one, self.examined, self.asked) for one in incidents)

    def _trouble(self, node: str, incidents: Sequence[Tracked]) -> list[tuple[Outcome, str]]:
        """Under maintenance a fault has no incident, and still fails the node."""
        known = [retest.sighting(one, self.examined) for one in incidents]
        found: list[tuple[Outcome, str]] = [
            ("failed", one.finding().summary)
            for one in self.examined.roots()
            if one.part.node == node and one not in known and deserves_an_incident(one) and one.finding().drain
            if is_standing(one) or one.last > (self.load_began or self.asked)
        ]
        found += [
            ("failed", f"{one.test}{f' on {one.device}' if one.device else ''}: {one.problem}")
            for one in self.burn_in
            if one.problem
        ]
        names = {part.id: part.device or part.id for part in self.examined.case.parts}
        for gap in self.examined.case.gaps:
            if gap.blinds and gap.name != "GPUs" and gap.part.partition("/")[0] == node:
                found.append(("unproven", f"{names.get(gap.part, node)}: {gap.reason}"))
        return found

    def _check(self, tracked: Tracked) -> Check:
        finding = tracked.incident.finding
        part = next((part for part in self.examined.case.parts if part.id == finding.part), None)
        newcomer = part.occupant if part and finding.uuid and part.occupant not in ("", finding.uuid) else None
        outcome, why = self._outcome(tracked, newcomer is not None, gone=part is None and bool(finding.uuid))
        readings = retest.before_and_after(tracked, self.examined, self.asked)
        return Check(tracked.incident.id, finding, outcome, why, readings, newcomer or tracked.occupant or None)

    def _outcome(self, tracked: Tracked, replaced: bool, gone: bool) -> tuple[Outcome, str]:
        examined, finding = self.examined, tracked.incident.finding
        again = retest.sighting(tracked, examined)
        if again and again.last > (self.load_began or self.asked):
            return "failed", again.finding().summary
        if self.load_began and tracked.seen > self.load_began:
            return "failed", "it came back under load"
        if gone:
            return "unproven", f"{finding.device} is not in the node"
        if missing := retest.unread(tracked, examined, self.asked):
            return "unproven", f"the snapshot has no reading of: {reading(missing[0]).label}"
        if retest.reads_well(tracked, examined, self.asked):
            return "passed", "the new part reads as its peers do" if replaced else "it reads as it should"
        if replaced and not retest.decisive(tracked, examined):
            return "passed", "the part has been replaced, and the new one shows no fault beside its peers"
        on_a_gpu = finding.layer in _ON_GPUS or any(
            part.kind == "gpu" and part.id in tracked.places for part in examined.case.parts
        )
        loaded = [one for one in self.burn_in if one.loads_gpus or not on_a_gpu]
        if (
            loaded
            and not any(one.problem for one in self.burn_in)
            and (on_a_gpu or not retest.decisive(tracked, examined))
        ):
            return "passed", "it did not come back under load"
        if tracked.incident.state == "verified":
            return "passed", "it passed before, and has not come back"
        if retest.decisive(tracked, examined):
            return "unproven", "it does not read as it should, though an idle part may not" + self._hint(tracked)
        if not on_a_gpu and self._was_quiet(tracked):
            return "passed", "it has not come back in an hour, with no reboot"
        counted = [
            one for one in retest.before_and_after(tracked, examined, self.asked) if reading(one.name).kind == "counter"
        ]
        zeroed = any(one.after == 0 and one.before for one in counted)
        why = "a counter that was merely zeroed proves nothing" if zeroed else "an idle part cannot show this fault"
        return "unproven", why + self._hint(tracked) + ("" if on_a_gpu else ", or wait until it has been quiet an hour")

    def _hint(self, tracked: Tracked) -> str:
        if self.burn_in:
            return "; the burn-in did not prove it"
        return ": run it with --burn-in" if tracked.incident.finding.node else ": ask again later"

    def _was_quiet(self, tracked: Tracked) -> bool:
        since, node = self.now - QUIET_FOR, tracked.incident.nodes[0]
        at = since + self.store.evidence.clock_offset(node)
        bundles = [one for one in self.store.evidence.bundles(node, at - QUIET_FOR, at + 2 * QUIET_FOR) if one.parts]
        return tracked.seen < since and any(one.made <= at and one.boot == bundles[-1].boot for one in bundles)


def record(store: Store, verification: Verification, now: float) -> None:
    """A node's incidents pass together or not at all."""
    node, who, passed = verification.node, verification.by, verification.outcome == "passed"
    action: Action = "verified" if passed else "verification-failed"
    with store.db.writing():
        store.audit.add_verification(now, verification)
        load = f"{len(verification.burn_in)} results, {sum(bool(one.problem) for one in verification.burn_in)} bad"
        for check in verification.checks:
            tracked = lifecycle.find(store, check.incident)
            if verification.burn_in:
                lifecycle.note(store, tracked, now, who, "burn-in", load)
            if check.replaced_by and check.replaced_by != tracked.occupant:
                tracked.occupant = check.replaced_by
                words = f"{check.finding.device}: {check.finding.uuid} by {check.replaced_by}"
                lifecycle.note(store, tracked, now, who, "replaced", words)
            words = "; ".join([check.why, *verification.trouble])
            if passed:
                tracked.mended, tracked.pardoned, tracked.repaired = now, True, True
                state: State = "verified" if check.finding.node else "closed"  # a switch has nothing to resume
                lifecycle.note(store, tracked, now, who, "verified", words, state=state)
            else:
                undone = verification.outcome == "failed" and tracked.incident.state == "verified"
                back: State | None = None if not undone else "drained" if tracked.was_drained else "open"
                lifecycle.note(store, tracked, now, who, "verification-failed", words, [check.finding], back)
        if not verification.checks:
            if verification.burn_in:
                store.audit.add(now, who, "burn-in", load, node=node)
            store.audit.add(now, who, action, "; ".join(verification.trouble) or "it shows no fault", node=node)
