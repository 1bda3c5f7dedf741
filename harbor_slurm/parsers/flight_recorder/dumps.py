"""Reads one rank's dump: how far the rank got in each process group, and the work that it has not completed.

The meaning of the fields is from PyTorch's FlightRecorderDetail.hpp (2.13) and ProcessGroupNCCL.cpp (2.6), and
from real Gloo dumps (2.13).
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from math import prod
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from harbor_slurm.model.digest import Small
from harbor_slurm.parsers import plain_pickle
from harbor_slurm.util.errors import BadInput

MAX_BYTES = 32 << 20
MOST_MEMBERS = 2_000_000  # of all the groups of one dump together
KEPT_CALLS = 64  # of each group, up to the first that did not complete
GLOO_THREADS = 2  # so many collectives can time out together
DEFAULT_GROUP = "0"
_EQUAL_SIZES = re.compile("all_?reduce|broadcast|_base$|into_tensor")  # the others may differ between ranks
_NEEDS_ALL = re.compile("all_?(?:reduce|gather|to_?all)|reduce_scatter|barrier")
_TRANSFER = re.compile(r"(send|recv)(?: [0-9]{1,7}(?:->|<-)([0-9]{1,7}))?")
_Name = Annotated[str, Meta(max_length=1000)]  # bounded, since a pickle can give every entry the same long one


class _Entry(Struct):
    profiling_name: _Name = ""
    record_id: Small | None = None
    process_group: Annotated[list[_Name], Meta(max_length=8)] = []
    pg_id: Small = 0
    collective_seq_id: Small | None = None
    seq_id: Small = 0  # in old dumps, for every kind of work
    p2p_seq_id: Small = 0
    op_id: Small | None = None
    is_p2p: bool = False
    state: str = ""
    retired: bool = False
    input_sizes: Any = None
    input_dtypes: Any = None
    time_created_ns: int = 0

    @property
    def group(self) -> str:
        return next(iter(self.process_group), "") or str(self.pg_id)

    @property
    def number(self) -> int:
        return self.seq_id if self.collective_seq_id is None else self.collective_seq_id

    @property
    def name(self) -> str:
        return self.profiling_name.rpartition(":")[2][:60]

    @property
    def is_gloo(self) -> bool:
        return self.profiling_name.startswith("gloo:")

    @property
    def time(self) -> int:
        return min(max(self.time_created_ns // 10**9, 0), 9 * 10**9)


class _Group(Struct):
    ranks: Any = ""


class Status(Struct):
    """A rank's counters for one group.

    If the group has point-to-point work too, they are of the kind that came last.
    """

    last_enqueued_collective: Small = -1
    last_started_collective: Small = -1
    last_completed_collective: Small = -1


class _File(Struct):
    entries: list[_Entry] | None = None
    pg_config: dict[_Name, _Group] = {}
    pg_status: dict[_Name, Status] = {}


class Call(NamedTuple):
    """One call of a collective, in the terms in which ranks must agree."""

    name: str
    size: object  # what must be equal on every rank
    words: str

    @property
    def needs_all(self) -> bool:
        """Whether no rank can complete it before all have begun. A broadcast's sender can."""
        return bool(_NEEDS_ALL.search(self.name))


class Transfer(NamedTuple):
    """One send or receive."""

    sends: bool
    peer: int | None  # its rank within the group


@dataclass
class Work:
    """A collective, a send or receive, or a batch of those."""

    group: str
    number: int
    transfers: list[Transfer] = field(default_factory=list)
    time: int = 0
    started: bool = False  # recorded only with TORCH_NCCL_ENABLE_TIMING or TORCH_NCCL_DESYNC_DEBUG
    given_up: bool = False
    overtaken: bool = False  # later work completed, so the rank did not stop for it then
    queued: bool = False  # behind other work, so it may never have been launched


@dataclass
class Dump:
    """What one rank's dump says of its progress."""

    file: str
    rank: int
    members: dict[str, tuple[int, ...]]
    status: dict[str, Status]  # by the rank's own number for the group
    ids: dict[str, str] = field(default_factory=dict)  # that number, by the group's name
    enqueued: dict[str, int] = field(default_factory=dict)  # each group's last collective
    completed: dict[str, int] = field(default_factory=dict)
    calls: dict[str, dict[int, Call]] = field(default_factory=dict)
    pending: list[Work] = field(default_factory=list)  # in order; only the first of each group, or of each peer
    last_ended: list[Work] = field(default_factory=list)  # Gloo records a timeout as it does a success
    with_transfers: set[str] = field(default_factory=set)  # groups whose status may not be of collectives
    transfers_done: Counter[tuple[str, Transfer]] | None = None  # if the dump goes back to the job's start
    last_transfer_done: dict[str, int] = field(default_factory=dict)
    idle: bool = False  # it lists unfinished work, and has none
    lost_work: bool = False  # the ring buffer has dropped unfinished work
    oldest: int = 0
    newest: int = 0  # when it last enqueued anything

    @property
    def world(self) -> int:
        """The number of ranks in its job, or 0 unless it lists the group of them all."""
        return len(self.members.get(DEFAULT_GROUP, ()))


def looks_like_one(head: bytes) -> bool:
    """Whether a file starts like a dump. A JSON dump of a rank with no unfinished work can lack entries."""
    is_json = head.lstrip()[:1] == b"{" and (b'"profiling_name"' in head or b'"pg_config"' in head)
    return is_json or bool(re.match(rb"\x80[\x02-\x05]", head))


def read(file: str, data: bytes) -> Dump:
    """Parses a dump. The file's name must end in its rank."""
    try:
        raw = plain_pickle.loads(data) if data[:1] == b"\x80" else msgspec.json.decode(data)
        content = msgspec.convert(raw, _File, strict=False)
    except (msgspec.MsgspecError, RecursionError, UnicodeError):
        raise BadInput("not a flight-recorder dump") from None
    if content.entries is None and not content.pg_status:
        raise BadInput("not a flight-recorder dump")
    rank = re.search(r"([0-9]{1,7})(?:\.[A-Za-z]+)*$", file)
    if not rank:
        raise BadInput("a flight-recorder dump whose name does not end in its rank")
    entries = content.entries or []
    dump = Dump(file, int(rank[1]), _members(content.pg_config), content.pg_status, idle=content.entries == [])
    dump.ids = _ids(entries, dump)
    dump.oldest = min((entry.time for entry in entries), default=0)
    dump.newest = max((entry.time for entry in entries), default=0)
    dump.with_transfers = {
        entry.group
        for entry in entries
        if entry.p2p_seq_id or _transfer(entry) or (entry.is_gloo and entry.op_id not in (None, entry.number))
    }
    _add_work(dump, entries)
    dump.lost_work = bool(entries and entries[0].record_id and entries[0].state != "completed") and _lacks_work(dump)
    return dump


def _lacks_work(dump: Dump) -> bool:
    """Whether the status shows unfinished work from before the entries."""
    first = {dump.ids[work.group]: work.number for work in reversed(dump.pending)}
    return any(
        first.get(key, status.last_enqueued_collective + 1) > max(status.last_completed_collective, 0) + 1
        for key, status in dump.status.items()
    )


def _members(config: dict[str, _Group]) -> dict[str, tuple[int, ...]]:
    members, room = {}, MOST_MEMBERS
    for name, group in config.items():
        ranks = group.ranks
        if isinstance(ranks, list):
            members[name] = tuple(rank for rank in ranks if isinstance(rank, int) and 0 <= rank < 10**7)
        elif isinstance(ranks, str) and len(ranks) < MOST_MEMBERS:
            members[name] = _ranks(ranks)
        if (room := room - (len(ranks) if isinstance(ranks, list) else len(members.get(name, ())))) < 0:
            raise BadInput(f"a flight-recorder dump whose groups have more than {MOST_MEMBERS:,} members")
    return members


@lru_cache(maxsize=32)  # every dump lists the whole job
def _ranks(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]{1,7}", text)))


def _ids(entries: list[_Entry], dump: Dump) -> dict[str, str]:
    """Maps each group's name, which is the job's, to its id, which is the rank's own.

    Both count up as groups are made.
    """
    seen = {entry.group: str(entry.pg_id) for entry in entries}
    names, ids = (sorted(keys, key=lambda key: (len(key), key)) for keys in (dump.members, dump.status))
    if len(names) == len(ids) and all(name.isdecimal() for name in names):
        in_order = dict(zip(names, ids, strict=True))
        if seen.items() <= in_order.items():
            return in_order
    return seen


def _transfer(entry: _Entry) -> Transfer | None:
    match = _TRANSFER.match(entry.name)
    return Transfer(match[1] == "send", int(match[2]) if match[2] else None) if match else None


def _batches(entries: list[_Entry]) -> list[list[_Entry]]:
    """Groups coalesced entries.

    Each operation has one, which never changes its state, and a last one follows that does.
    """
    batches: list[list[_Entry]] = []
    last: tuple[object, ...] = ()
    for entry in entries:
        key = entry.group, entry.number, entry.p2p_seq_id
        if key == last and _continues(batches[-1], entry):
            batches[-1].append(entry)
        else:
            batches.append([entry])
        last = key
    return batches


def _continues(batch: list[_Entry], entry: _Entry) -> bool:
    if batch[-1].name == "coalesced" or batch[-1].state == "completed":
        return False
    return entry.name == "coalesced" or bool(_transfer(entry)) == bool(_transfer(batch[0]))


def _add_work(dump: Dump, entries: list[_Entry]) -> None:
    batches = _batches(entries)
    batching = {batch[0].group for batch in batches if _is_of_a_batch(batch, dump)}
    whole = all(entry.record_id == index for index, entry in enumerate(entries))
    transfers_done: Counter[tuple[str, Transfer]] = Counter()
    collectives: dict[str, dict[int, _Entry]] = defaultdict(dict)
    works: list[tuple[Work, _Entry, bool]] = []
    for batch in batches:
        last, transfers = batch[-1], list(filter(None, map(_transfer, batch)))
        group, status = last.group, dump.status.get(str(last.pg_id), Status())
        if last.is_p2p and not transfers:  # the end of a batch whose beginning has left the buffer
            transfers = [Transfer(False, None)]
        work = Work(group, last.p2p_seq_id if transfers else last.number, transfers, last.time)
        work.started, work.given_up, done = last.state == "started", last.retired, last.state == "completed"
        if last.is_gloo:  # every entry stays "scheduled", and the status counts operations of all kinds
            done |= last.retired or (last.op_id or last.number) <= status.last_completed_collective
        elif transfers:
            # A dump of unfinished work alone keeps a finished batch's operations, without the entry that ends them.
            done |= group in batching and last.name != "coalesced" and work.number <= status.last_completed_collective
        elif group not in dump.with_transfers:
            done |= work.number <= status.last_completed_collective
            work.started |= work.number <= status.last_started_collective
        if not transfers:
            collectives[group][work.number] = last
            dump.enqueued[group] = max(dump.enqueued.get(group, 0), work.number)
            dump.completed[group] = max(dump.completed.get(group, 0), work.number if done else 0)
        elif done:
            transfers_done.update((group, transfer) for transfer in transfers)
            dump.last_transfer_done[group] = work.number
        works.append((work, last, done))
    dump.transfers_done = transfers_done if whole and entries else None
    dump.last_ended = [work for work, entry, done in works if done and entry.is_gloo and not work.transfers]
    del dump.last_ended[:-GLOO_THREADS]
    _add_pending(dump, works, entries)
    for work in dump.pending:
        if not work.transfers:
            dump.completed[work.group] = work.number - 1
    for group, by_number in collectives.items():
        first_open = dump.completed[group] + 1
        kept = [number for number in by_number if first_open - KEPT_CALLS <= number <= first_open + 1]
        dump.calls[group] = {number: _call(by_number[number]) for number in kept}


def _is_of_a_batch(batch: list[_Entry], dump: Dump) -> bool:
    """Whether these are batched transfers. A lone one is if the status has it as completed, and its entry does not."""
    first = batch[0]
    completed = dump.status.get(str(first.pg_id), Status()).last_completed_collective
    lone = first.state != "completed" and first.p2p_seq_id == completed != first.number
    return bool(_transfer(first)) and (len(batch) > 1 or lone)


def _add_pending(dump: Dump, works: list[tuple[Work, _Entry, bool]], entries: list[_Entry]) -> None:
    # A dump of unfinished work alone shows what completed by the records that it leaves out.
    records = [entry.record_id for entry in entries if entry.record_id is not None]
    last_gap = max((after - 1 for before, after in pairwise(records) if after > before + 1), default=-1)
    last_done = max((index for index, (_, _, done) in enumerate(works) if done), default=-1)
    seen: set[tuple[str, Transfer | None]] = set()
    blocked = False
    for index, (work, entry, done) in enumerate(works):
        if done or (not work.transfers and work.number <= dump.completed[work.group]):
            continue
        work.overtaken = index < last_done or (entry.record_id is not None and entry.record_id < last_gap)
        work.queued = blocked and not work.started
        blocked |= not work.overtaken
        transfers: Sequence[Transfer | None] = work.transfers or [None]
        streams = {(work.group, transfer) for transfer in transfers}
        if not streams <= seen:
            dump.pending.append(work)
            seen |= streams


def _call(entry: _Entry) -> Call:
    if not _EQUAL_SIZES.search(entry.name):
        return Call(entry.name, None, entry.name)
    shapes, types = entry.input_sizes, _brief(entry.input_dtypes)
    elements = [
        prod(length for length in shape[:8] if isinstance(length, int) and length < 2**63)
        for shape in (shapes[:8] if isinstance(shapes, list) else ())
        if isinstance(shape, list)
    ]
    return Call(entry.name, (*elements, types), f"{entry.name} of {_brief(shapes)} {types}")


def _brief(value: Any, depth: int = 2) -> str:
    """Returns a short text for a value. It is bounded, since a pickle's lists can hold themselves."""
    if isinstance(value, list):
        return f"[{', '.join(_brief(item, depth - 1) for item in value[:8])}]" if depth else "..."
    return str(value)[:24] if isinstance(value, int | str) else ""
