"""Builds the case of an attempt, or of one of its steps, from the store."""

from collections.abc import Sequence

from harbor_slurm.config import ExpectedRule
from harbor_slurm.evidence import places
from harbor_slurm.evidence.attempt import UNFINISHED, Attempt, Step
from harbor_slurm.evidence.bundle import Bundle
from harbor_slurm.evidence.case import JOB, Case, Job
from harbor_slurm.evidence.records import Event, Gap, Link, Part
from harbor_slurm.explain.endings import add_ending, nodes_down
from harbor_slurm.fleet import stays, usage
from harbor_slurm.fleet.expected import Expectations
from harbor_slurm.fleet.job_output import add_output
from harbor_slurm.fleet.node_record import NodeRecord
from harbor_slurm.fleet.pardons import pardon_trends, pardons_of
from harbor_slurm.fleet.placement import add_placement
from harbor_slurm.fleet.window import LATE, NEAR, ROW_GAP, Window, cut
from harbor_slurm.store.store import Store

AFTERMATH = 900  # a process is found to be unkillable minutes after its job has ended


def job_case(store: Store, rules: Sequence[ExpectedRule], attempt: Attempt, step: Step | None, now: float) -> Case:
    run = step or attempt
    job = Job(
        id=f"{attempt.id}.{step.id}" if step else attempt.id,
        name=run.name,
        user=attempt.user,
        state=run.state,
        nodes=run.nodes,
        raw_id=attempt.raw_id,
        start=run.start,
        end=None if run.state in UNFINISHED else run.end,
        exit_code=run.exit_code,
        signal=run.signal,
    )
    case = Case(job, parts=[Part(JOB, "job")], as_of=now)
    add_ending(case, attempt, step)
    builder = _Builder(store, Expectations(store, rules), case, now)
    if run.start:
        job.gpus = sum(builder.add_node(attempt, step, node) for node in run.nodes)
        job.gpus = job.gpus if step else attempt.gpus or job.gpus
    if run.start and case.failed and not step and "+" in attempt.id:  # one component's fault ends them all
        for stored in store.attempts.of_family(attempt.family):
            other = stored.attempt
            if other.raw_id != attempt.raw_id and other.start and abs(other.start - run.start) <= NEAR:
                for node in other.nodes:
                    builder.add_node(other, None, node)
    case.parts = list({part.id: part for part in case.parts}.values())
    if attempt.provisional:
        case.gaps.append(Gap(JOB, "accounting", 0, 0, "Slurm's record of the job is not complete yet", blinds=True))
    if run.start and case.failed and not step:
        add_output(store, case, attempt)
    return case


class _Builder:
    def __init__(self, store: Store, expectations: Expectations, case: Case, now: float) -> None:
        self._store, self._expectations, self._case, self._now = store, expectations, case, now
        self._namesakes: dict[int, list[Attempt]] = {}

    def add_node(self, attempt: Attempt, step: Step | None, node: str) -> int:
        """Returns how many GPUs the job certainly had there."""
        case, evidence = self._case, self._store.evidence
        offset = case.clock_offsets[node] = evidence.clock_offset(node)
        stay = self._stay(attempt, node, offset)
        window = self._window(step or attempt, stay, offset)
        since, until = window.reach()
        still_to_come = not step and not window.running and not (stay and stay.epilog)
        bundles = evidence.bundles(node, since, until + (AFTERMATH if still_to_come else LATE))
        bundles = [bundle for bundle in bundles if not bundle.outputs and (stay is None or bundle.boot == stay.boot)]
        record = NodeRecord(node, bundles)

        gpus, relation = self._gpus(attempt, stay, record)
        own_events = [event for event in record.events if event.fields.get("job") == attempt.raw_id and not step]
        record.events = [event for event in record.events if "job" not in event.fields]
        record.trends = self._store.trends.of(node, record.parts, record.series, window.until + LATE)
        pardon_trends(record, [one for one in pardons_of(self._store, node, self._now) if one.until < window.until])
        cut(record, window, gpus)
        record.events += own_events + self._node_down(attempt, node, bundles, offset)
        record.gaps += _missing_records(stay, bundles, window, gpus, relation, attempt)
        since, until = (attempt.start or 0) + 1, (attempt.end or self._now) - 1
        neighbours = max(self._store.attempts.count_on_node(node, since, until) - 1, 0)
        cpus = add_placement(record, attempt.raw_id, gpus if relation == "uses" else [], neighbours, window)
        record.add_to(case)
        case.expected += self._expectations.of(record, window.until)
        case.links.append(Link(JOB, "uses", node, window.since, window.until))
        case.links += [Link(JOB, relation, places.on_node(node, gpu), window.since, window.until) for gpu in gpus]
        used = usage.used(record, gpus, len(attempt.nodes) > 1, alone=not neighbours) | ({cpus: "uses"} if cpus else {})
        for place, how in used.items():
            case.links.append(Link(JOB, how, places.on_node(node, place), window.since, window.until))
        return 0 if relation == "may_use" else len(gpus)

    def _stay(self, attempt: Attempt, node: str, offset: float) -> stays.Stay | None:
        if attempt.raw_id not in self._namesakes:
            others = [one for one in self._store.attempts.with_raw_id(attempt.raw_id) if one.start != attempt.start]
            self._namesakes[attempt.raw_id] = sorted([attempt, *others], key=lambda one: one.start or 0)
        here = [one for one in self._namesakes[attempt.raw_id] if one.start and (one is attempt or node in one.nodes)]
        return stays.stay_of(attempt, here, stays.pair(self._store.evidence.marks(node, attempt.raw_id)), offset)

    def _window(self, run: Attempt | Step, stay: stays.Stay | None, offset: float) -> Window:
        running, failed = run.state in UNFINISHED or not run.end, self._case.failed
        end = self._now if running else (run.end or 0) + failed  # Slurm drops the fraction of the last second
        window = Window((run.start or 0) + offset, end + offset, running=running, failed=failed)
        whole = isinstance(run, Attempt)
        if stay and stay.prolog:
            window.wall_before = stay.prolog.time
            window.since = stay.prolog.time if whole else max(window.since, stay.prolog.time)
        if stay and stay.epilog:
            window.wall_after, window.epilog_called = stay.epilog.time, stay.epilog.called - 0.001
            if whole or window.until > stay.epilog.time:
                window.until, window.running = stay.epilog.time, False
        window.until = max(window.until, window.since)
        return window

    def _gpus(self, attempt: Attempt, stay: stays.Stay | None, record: NodeRecord) -> tuple[list[str], str]:
        if stay:
            return stay.allocation.gpus, stay.allocation.relation
        present = [part.id for part in record.parts.values() if part.kind == "gpu"]
        if not attempt.gpus:
            return [], "uses"
        return present, "uses" if present and attempt.gpus == len(present) * len(attempt.nodes) else "may_use"

    def _node_down(self, attempt: Attempt, node: str, bundles: list[Bundle], offset: float) -> list[Event]:
        down = next((one for one in nodes_down(attempt) if one.node == node), None)
        if down is None or self._case.ended_as != "NODE_FAIL":
            return []
        end, start = (attempt.end or 0) + offset, (attempt.start or 0) + offset
        reason = down.reason.lower()
        if "reboot" in reason and "unexpected" in reason:
            how = "rebooted"
        elif reason and "not responding" not in reason:
            how = "set-down"
        elif any(one.made >= end and (one.recording_since or end) <= max(start, end - AFTERMATH) for one in bundles):
            how = "stayed-up"  # one recorder ran from well before until afterwards
        else:
            how = "silent"
        quote = f"NODE_FAIL: {down.reason or 'no reason on record'}"
        return [Event(places.NODE, "slurm.node_down", end, {"how": how, "reason": down.reason}, quote=quote)]


def _missing_records(
    stay: stays.Stay | None,
    bundles: list[Bundle],
    window: Window,
    gpus: list[str],
    relation: str,
    attempt: Attempt,
) -> list[Gap]:
    def gap(name: str, reason: str, blinds: bool) -> Gap:
        return Gap(places.NODE, name, window.since, window.until, reason, blinds=blinds)

    if not bundles:
        return [gap("evidence", "none has arrived from this node", True)]
    gaps = []
    heard_after = window.until - (ROW_GAP if window.running else NEAR)
    recorded = any(one.made >= heard_after and (one.recording_since or 1e11) <= window.since for one in bundles)
    if not stay:
        gaps.append(gap("hooks", "they did not run for this job", not recorded))
    elif not stay.prolog:
        gaps.append(gap("hooks", "the Prolog did not run; is PrologFlags=Alloc set?", not recorded))
    elif not stay.epilog and attempt.finished:
        gaps.append(gap("hooks", "nothing has arrived from the Epilog", not recorded))
    elif not recorded:
        reason = "no recorder covered the whole run, so a reading that came and went is unseen"
        gaps.append(gap("history", reason, not stay.epilog))
    if relation == "may_use":
        gaps.append(gap("allocation", "which of the node's GPUs the job had is not known", not gpus))
    return gaps
