"""Sums up the dumps of a job, with one hit for each kind of root and all its ranks."""

from collections import defaultdict
from collections.abc import Sequence

from harbor_slurm.model.digest import Digest, Hit, Role, Stamp
from harbor_slurm.model.ranks import ranks_in_words
from harbor_slurm.parsers.flight_recorder.dumps import Dump
from harbor_slurm.parsers.flight_recorder.groups import Groups
from harbor_slurm.parsers.flight_recorder.waits import Kind, Operation, Root, Waits

MOST_SHOWN = 3
LONGEST_QUOTE = 600
EVENTS: dict[Kind, str] = {
    "mismatch": "job.collective_mismatch",
    "gpu": "job.gpu_stopped",
    "python": "job.rank_absent",
    "no dump": "job.rank_absent",
    "cycle": "job.collective_deadlock",
    "transport": "job.collective_stuck",
}


def compare(dumps: Sequence[Dump], every_dump: bool = True) -> Digest:
    """Returns what a job's dumps show together. Unless `every_dump` was read, a rank without one may have left one."""
    groups = Groups(dumps)
    waits = Waits(groups, every_dump)
    roots = [root for root in waits.roots if root.ranks] or waits.roots  # the transport, only if no rank is behind
    by_event: dict[str, list[Root]] = defaultdict(list)
    for root in roots:
        by_event[EVENTS[root.kind]].append(root)
    unknown = _unknown(groups, roots, every_dump)
    hits = [_hit(event, alike, unknown) for event, alike in by_event.items()]
    # Where most dumps are older than others, they show a job that was making progress.
    if not hits and waits.operations and len(groups.out_of_date) < len(groups.dumps):
        first = min(waits.operations, key=lambda operation: all(work.queued for work in operation.enqueued.values()))
        quote = f"{_where(first)}: {ranks_in_words(first.enqueued)} did not finish it{unknown}"
        hits = [_dated(Hit("job.collective_timeout", "echo", "rank", 0, _quote(quote)), [first])]
    named = next((hit.ranks[0] for hit in hits if hit.ranks), None)
    return Digest(groups.dumps[named].file if named in groups.dumps else dumps[0].file, "job", hits)


def _hit(event: str, roots: list[Root], unknown: str) -> Hit:
    by_operation: dict[tuple[Kind, str], list[Root]] = defaultdict(list)
    for root in roots:
        by_operation[root.kind, _where(root.operations[0])].append(root)
    sentences = [_words(alike) for alike in list(by_operation.values())[:MOST_SHOWN]]
    more = f"; and {len(by_operation) - MOST_SHOWN:,} more" * (len(by_operation) > MOST_SHOWN)
    role: Role = "echo" if roots[0].kind == "transport" else "cause"
    hit = Hit(event, role, "rank", 0, _quote("; ".join(sentences) + more + unknown))
    hit.ranks = sorted({rank for root in roots for rank in root.ranks})
    hit.rank = next(iter(hit.ranks), None)
    if event == "job.rank_absent":
        kinds = {root.kind for root in roots}
        hit.fields = {"dump": "idle" if kinds == {"python"} else "none" if kinds == {"no dump"} else "some"}
    return _dated(hit, [operation for root in roots for operation in root.operations])


def _words(alike: list[Root]) -> str:
    root, ranks = alike[0], ranks_in_words(rank for root in alike for rank in root.ranks)
    first = root.operations[0]
    if root.kind == "cycle":
        return "; ".join(map(_wait, root.operations[: MOST_SHOWN + 1]))
    if root.kind == "transport":
        call = first.group.calls.get(first.number or 0)
        called = f"called {call.words} alike" if call else "enqueued it"
        stuck = ranks_in_words(first.enqueued)
        return f"{_where(first)}: {len(first.enqueued)} rank(s) {called}, and it did not finish on {stuck}"
    what = {
        "mismatch": "; ".join(f"{ranks_in_words(callers)} called {call.words}" for call, callers in root.ways),
        "gpu": f"{ranks} enqueued it and never completed it, though others got further",
        "python": f"{ranks} never joined it",
        "no dump": f"{ranks} left no dump here",
    }
    return f"{_where(first)}: {what[root.kind]}"


def _wait(operation: Operation) -> str:
    queued = {rank for rank, work in operation.enqueued.items() if work.queued}
    inside, awaited = operation.enqueued.keys() - queued, queued.union(operation.absent)
    return f"{_where(operation)}: {ranks_in_words(inside)} waited" + f" for {ranks_in_words(awaited)}" * bool(awaited)


def _where(operation: Operation) -> str:
    group = f"group {operation.group.name[:40]}"
    if operation.number is not None:
        return f"collective {operation.number} of {group}"
    sender, receiver = ("a peer" if end is None else f"rank {end}" for end in operation.ends)
    return f"a send from {sender} to {receiver} in {group}"


def _unknown(groups: Groups, roots: list[Root], every_dump: bool) -> str:
    """Returns words for the ranks that could be at the root too, for all that the dumps show."""
    silent = groups.without_dump.difference(*(root.ranks for root in roots))
    none = f"; no dump of {ranks_in_words(silent)} was {'here' if every_dump else 'read'}"
    early = f"; the dump of {ranks_in_words(groups.out_of_date)} is from an earlier moment"
    return none * bool(silent) + early * bool(groups.out_of_date)


def _quote(text: str) -> str:
    return f"flight recorder, {text}"[:LONGEST_QUOTE]


def _dated(hit: Hit, operations: list[Operation]) -> Hit:
    distinct = dict.fromkeys(operations)
    time = min((work.time for operation in distinct for work in operation.enqueued.values() if work.time), default=0)
    hit.after = Stamp(time, "date", 0) if time else None
    return hit
