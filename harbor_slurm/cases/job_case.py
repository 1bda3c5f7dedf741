"""Builds the case of an attempt, or of one of its steps, from the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from harbor_slurm.cases import bundle_sampling, job_gpus, lost_mounts, node_allocations, node_sampling, usage
from harbor_slurm.cases.expected import Expectations, compare_within
from harbor_slurm.cases.job_output import OutputEvidence
from harbor_slurm.cases.job_speed import change_of_speed
from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.node_summaries import node_summaries
from harbor_slurm.cases.node_windows import AFTERMATH, NodeWindow, node_windows
from harbor_slurm.cases.output.endings import add_ending, nodes_down
from harbor_slurm.cases.placement import add_placement
from harbor_slurm.cases.suppressions import suppress_trends, suppressions_of
from harbor_slurm.cases.telemetry.exported import RunOnNode
from harbor_slurm.cases.telemetry.exported_parts import gpus_are_all_shown
from harbor_slurm.cases.telemetry.session import Host, Sources, TelemetrySession
from harbor_slurm.cases.window import LATE, NEAR, ROW_GAP, Window, cut
from harbor_slurm.config import ExpectedRule, Settings
from harbor_slurm.model import locations
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.case import DETAIL, JOB, NO_EVIDENCE, Case, Job
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.records import Event, Gap, Link, Part
from harbor_slurm.store.store import Store
from harbor_slurm.util import hostlist

MOST_NAMED = 6
LOST_IN_RESTORE = "the store was restored from a backup, and what this node sent after that backup is lost"
ONLY_EXPORTERS = "Harbor has none of its own, and exporters miss the kernel log and what passes between scrapes"


def bare_case(attempt: Attempt, step: Step | None, now: float) -> Case:
    """Returns a case that holds only the scheduler's record."""
    run = step or attempt
    job = Job(
        id=attempt.id_of(step) if step else attempt.id,
        name=run.name,
        user=attempt.user,
        state=run.state,
        nodes=run.nodes,
        raw_id=attempt.raw_id,
        start=run.start,
        end=run.end if run.outcome.finished else None,
        exit_code=run.exit_code,
        signal=run.signal,
    )
    case = Case(job, parts=[Part(JOB, "job")], as_of=now)
    add_ending(case, attempt, step)
    return case


def job_case(
    store: Store,
    rules: Sequence[ExpectedRule],
    attempt: Attempt,
    step: Step | None,
    now: float,
    telemetry: TelemetrySession | None = None,
    output: OutputEvidence | None = None,
) -> Case:
    """Returns the case of an attempt, or of one of its steps. The speed is added to it separately."""
    run, case = step or attempt, bare_case(attempt, step, now)
    job = case.job
    assert job
    output = output or OutputEvidence(store, attempt, step, now)
    output.add_ending(case)
    builder = _Builder(store, rules, case, now, telemetry or TelemetrySession(Sources(Settings())), output)
    if run.start:
        job.gpus = builder.add_nodes(attempt, step)
        job.gpus = job.gpus if step else attempt.gpus or job.gpus
    if run.start and case.failed and not step and attempt.component:  # one component's fault ends them all
        for stored in store.attempts.of_family(attempt.family):
            other = stored.attempt
            if other.job_id != attempt.job_id and other.start and abs(other.start - run.start) <= NEAR:
                builder.add_nodes(other, None)
    case.name_each_part_once()
    if attempt.provisional:
        case.gaps.append(Gap(JOB, "accounting", 0, 0, "Slurm's record of the job is not complete yet", blinds=True))
    if run.start and case.failed:
        output.add_to(case)
    elif run.start and case.series:
        output.add_gaps(case)
    lost_mounts.tie(case, attempt)
    return case


@dataclass
class _Node:
    """What Harbor itself has recorded of one node during a run."""

    attempt: Attempt
    allocation: node_allocations.NodeAllocation | None
    window: Window
    bundles: list[Bundle]
    host: Host


class _Builder:
    """Adds nodes' evidence to a job's case."""

    def __init__(
        self,
        store: Store,
        rules: Sequence[ExpectedRule],
        case: Case,
        now: float,
        telemetry: TelemetrySession,
        output: OutputEvidence,
    ) -> None:
        self._store, self._expectations, self._case, self._now = store, Expectations(store, rules), case, now
        self._telemetry, self._output = telemetry, output

    def add_nodes(self, attempt: Attempt, step: Step | None) -> int:
        """Adds the nodes of an attempt or a step, and returns how many GPUs it certainly had."""
        speed_changed_at = cache(partial(change_of_speed, self._store, attempt))
        windows = node_windows(self._store, attempt, step, self._case.failed, self._now)
        self._case.clock_offsets |= {node_window.node: node_window.offset for node_window in windows}
        windows, summarised = self._sample_nodes(attempt, windows, speed_changed_at)
        limit = bundle_sampling.limit_per_node(sum(bool(node_window.entries) for node_window in windows))
        nodes = [self._gather(attempt, node_window, limit, speed_changed_at) for node_window in windows]
        hosts = [node.host for node in nodes]
        self._telemetry.look_up(hosts, self._now)
        shown = {sum(part.kind == "gpu" for part in host.record.parts.values()) for host in hosts} - {0}
        gpus_by_node = [self._gpus(node, len(shown) == 1) for node in nodes]
        for node, (gpus, _) in zip(nodes, gpus_by_node, strict=True):
            self._cut(node, step, gpus)
        self._telemetry.add_bmcs(hosts, self._now)
        for node, (gpus, relation) in zip(nodes, gpus_by_node, strict=True):
            self._add(node, gpus, relation)
        compare_within(self._case, {node.host.record.node for node in nodes if not node.bundles})
        gpus_by_node += [
            (node_window.allocation.deciding_event.gpus, node_window.allocation.deciding_event.relation)
            for node_window in summarised
            if node_window.allocation
        ]
        return sum(len(gpus) for gpus, relation in gpus_by_node if relation != "may_use")

    def _sample_nodes(
        self, attempt: Attempt, windows: list[NodeWindow], speed_changed_at: Callable[[], float | None]
    ) -> tuple[list[NodeWindow], list[NodeWindow]]:
        """Splits a wide job's nodes into those to examine in full and the rest.

        A node that has sent nothing costs little, so it is always examined.
        """
        case, recorded = self._case, [node_window for node_window in windows if node_window.entries]
        if len(recorded) <= node_sampling.IN_FULL:
            return windows, []
        names = {node_window.node for node_window in recorded}
        named = [node for node in self._suspected_nodes(attempt) if node in names][:MOST_NAMED]
        sample = node_sampling.sample_nodes(
            node_summaries(self._store, recorded, attempt.start or 0, speed_changed_at()), named
        )
        rest = [node_window for node_window in recorded if node_window.node not in sample.in_full]
        for node_window in rest:
            case.screened.append(node_window.node)
            case.parts.append(Part(node_window.node, "node", node=node_window.node))
            case.links.append(Link(JOB, "uses", node_window.node, node_window.window.since, node_window.window.until))
        words = f"{len(sample.in_full)} nodes were examined in full, and the other {len(rest):,} screened against them"
        case.gaps.append(Gap(JOB, DETAIL, 0, 0, words))
        if sample.doubtful:
            words = f"{len(sample.doubtful):,} more showed something, and were not examined: "
            case.gaps.append(Gap(JOB, DETAIL, 0, 0, words + hostlist.compress(sample.doubtful)[:200], blinds=True))
        return [
            node_window for node_window in windows if not node_window.entries or node_window.node in sample.in_full
        ], rest

    def _suspected_nodes(self, attempt: Attempt) -> list[str]:
        """Returns the nodes that were marked as down, then those that the job's errors name, earliest first."""
        from_output = Case()
        if self._case.failed:
            self._output.add_to(from_output)
        homes = {part.id: part.node or "" for part in from_output.parts}
        by_the_job = (homes.get(event.part, "") for event in sorted(from_output.events, key=lambda event: event.time))
        return list(dict.fromkeys([*(node_down.node for node_down in nodes_down(attempt)), *by_the_job]))

    def _gather(
        self, attempt: Attempt, node_window: NodeWindow, limit: int, speed_changed_at: Callable[[], float | None]
    ) -> _Node:
        """Reads one node's bundles, or a sample of them for a long run."""
        case, node, offset = self._case, node_window.node, node_window.offset
        allocation, window = node_window.allocation, node_window.window
        entries = bundle_sampling.sampled(
            node_window.entries, limit, lambda: (time := speed_changed_at()) and time + offset
        )
        bundles = self._store.evidence.among(entries, node, *node_window.reach)
        bundles = node_window.clock_step.bundles(bundles) if node_window.clock_step else bundles
        bundles = [
            bundle
            for bundle in bundles
            if not bundle.outputs and (allocation is None or bundle.boot == allocation.boot)
        ]
        recorded = _recorded(bundles, window)
        thinned = recorded and self._store.retention.has_thinned(attempt, node_window.entries)
        if (left_out := set(node_window.entries) - set(entries)) or thinned:
            case.gaps.append(Gap(JOB, DETAIL, 0, 0, "of the quiet stretches of this long run, a sample was read"))
        if any(entry.changed for entry in left_out):
            case.gaps.append(Gap(node, DETAIL, 0, 0, "it showed more changes than were read", blinds=True))
        run = RunOnNode(
            {attempt.job_id, attempt.id},
            window.since - offset,
            window.until - offset,
            case.failed,
            running=window.running,
            node_down=any(node_down.node == node for node_down in nodes_down(attempt)),
            hooked=bool(allocation and allocation.prolog and allocation.epilog),
            recorded=recorded,
            followed=lambda time: self._began_between(node, attempt.end or self._now, time),
        )
        return _Node(attempt, allocation, window, bundles, Host(NodeRecord(node, bundles), run, offset))

    def _began_between(self, node: str, since: float, until: float) -> bool:
        """Whether another job started on the node in this period."""
        count = self._store.attempts.count_on_node
        return count(node, since + 1, until) > count(node, since + 1, since - 1)

    def _cut(self, node: _Node, step: Step | None, gpus: list[str]) -> None:
        """Cuts a node's record to the run, and adds its trends and what exporters saw."""
        record, window, job = node.host.record, node.window, node.attempt.job_id
        own_events = [event for event in record.events if str(event.fields.get("job")) == job and not step]
        record.events = [event for event in record.events if "job" not in event.fields]
        record.trends = self._store.trends.of(record.node, record.parts, record.series, window.until + LATE)
        suppressions = suppressions_of(self._store, record.node, self._now)
        suppress_trends(record, [suppression for suppression in suppressions if suppression.until < window.until])
        cut(record, window, gpus if node.bundles else [])
        record.events += own_events + self._node_down(node)
        self._telemetry.add_exported(node.host)

    def _add(self, node: _Node, gpus: list[str], relation: str) -> None:
        """Adds a node's record to the case, with the job's links to its parts."""
        case, attempt, window, allocation = self._case, node.attempt, node.window, node.allocation
        record, exported, name = node.host.record, node.host.exported, node.host.record.node
        if self._store.restores.lost_evidence_of(
            attempt, bool(allocation and allocation.prolog), bool(allocation and allocation.epilog)
        ):
            missing = "history" if node.bundles else NO_EVIDENCE
            record.gaps.append(Gap(locations.NODE, missing, window.since, window.until, LOST_IN_RESTORE, blinds=True))
        else:
            record.gaps += _missing_records(node, gpus, relation)
        since, until = (attempt.start or 0) + 1, (attempt.end or self._now) - 1
        neighbours = max(self._store.attempts.count_on_node(name, since, until) - 1, 0)
        cpus = add_placement(record, attempt.job_id, gpus if relation == "uses" else [], neighbours, window)
        record.add_to(case)
        case.expected += self._expectations.of(record, window.until)
        # The store may lack the neighbours of a job from before Harbor, but one that had every GPU left them little.
        had_all = relation == "uses" and 0 < len(gpus) == sum(part.kind == "gpu" for part in record.parts.values())
        alone = not neighbours and bool(node.bundles or had_all)
        used = {locations.NODE: "uses"} | dict.fromkeys(gpus, relation)
        used |= usage.used(record, gpus, len(attempt.nodes) > 1, alone) | ({cpus: "uses"} if cpus else {})
        used |= job_gpus.needs(record, attempt, gpus, relation)
        for location, how in used.items():
            how = "may_use" if location and exported and location in exported.doubtful else how
            case.links.append(Link(JOB, how, locations.on_node(name, location), window.since, window.until))

    def _gpus(self, node: _Node, nodes_are_alike: bool) -> tuple[list[str], str]:
        """Returns the job's GPUs on the node and its relation to them, from hooks, else exporters, else the count."""
        attempt, allocation, record, exported = node.attempt, node.allocation, node.host.record, node.host.exported
        if allocation:
            return job_gpus.gpus_of(self._store, attempt, allocation.deciding_event, record, node.window)
        present = [part.id for part in record.parts.values() if part.kind == "gpu"]
        if not attempt.gpus:
            return [], "uses"
        if exported and (labelled := exported.allocation()):
            return labelled
        countable = present and nodes_are_alike and (node.bundles or gpus_are_all_shown(record))
        return present, "uses" if countable and attempt.gpus == len(present) * len(attempt.nodes) else "may_use"

    def _node_down(self, node: _Node) -> list[Event]:
        """Returns an event that says how the node went down, if the scheduler ended the job for that."""
        attempt, bundles, offset, exported = node.attempt, node.bundles, node.host.offset, node.host.exported
        down = next((node_down for node_down in nodes_down(attempt) if node_down.node == node.host.record.node), None)
        if down is None or self._case.outcome is not Outcome.NODE_FAILURE:
            return []
        end, start = (attempt.end or 0) + offset, (attempt.start or 0) + offset
        reason = down.reason.lower()
        if "reboot" in reason and "unexpected" in reason:
            how = "rebooted"
        elif reason and "not responding" not in reason:
            how = "set-down"
        elif any(
            bundle.made >= end and (bundle.recording_since or end) <= max(start, end - AFTERMATH) for bundle in bundles
        ):
            how = "stayed-up"  # one recorder ran from well before until afterwards
        elif exported and exported.stayed_up:
            how = "stayed-up"
        else:
            how = "silent"
        quote = f"{attempt.state}: {down.reason or 'no reason on record'}"
        return [Event(locations.NODE, "slurm.node_down", end, {"how": how, "reason": down.reason}, quote=quote)]


def _recorded(bundles: list[Bundle], window: Window) -> bool:
    """Whether one recorder ran from before the window until its end."""
    heard_after = window.until - (ROW_GAP if window.running else NEAR)
    return any(bundle.made >= heard_after and (bundle.recording_since or 1e11) <= window.since for bundle in bundles)


def _missing_records(node: _Node, gpus: list[str], relation: str) -> list[Gap]:
    """Returns a gap for each kind of evidence that the node should have sent and did not."""
    allocation, window, attempt, recorded = node.allocation, node.window, node.attempt, node.host.run.recorded

    def gap(name: str, reason: str, blinds: bool) -> Gap:
        return Gap(locations.NODE, name, window.since, window.until, reason, blinds=blinds)

    if not (node.bundles or node.host.exported):
        return [gap(NO_EVIDENCE, "none has arrived from this node", True)]
    gaps = []
    if not node.bundles:
        gaps.append(gap(NO_EVIDENCE, ONLY_EXPORTERS, True))
    elif not allocation:
        gaps.append(gap("hooks", "they did not run for this job", not recorded))
    elif not allocation.prolog:
        gaps.append(gap("hooks", "the Prolog did not run; is PrologFlags=Alloc set?", not recorded))
    elif not allocation.epilog and attempt.finished:
        gaps.append(gap("hooks", "nothing has arrived from the Epilog", not recorded))
    elif not recorded:
        reason = "no recorder covered the whole run, so a reading that came and went is unseen"
        gaps.append(gap("history", reason, not allocation.epilog))
    if relation == "may_use":
        gaps.append(gap("allocation", "which of the node's GPUs the job had is not known", not gpus))
    return gaps
