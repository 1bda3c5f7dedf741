"""Turns a job's output into events, each dated and put on the rank, peer or node that it is about."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from harbor_slurm.cases.output.host_resolver import HostResolver
from harbor_slurm.cases.output.job_errors import Dater, JobErrors
from harbor_slurm.cases.output.rank_locations import RankLocator
from harbor_slurm.cases.output.watchdog_counters import with_absent_ranks
from harbor_slurm.model import locations
from harbor_slurm.model.case import JOB, UNNAMED, Case
from harbor_slurm.model.digest import Digest, Hit
from harbor_slurm.model.ranks import ranks_in_words
from harbor_slurm.model.records import Event, Gap, Link, Part, Scalar

FOREVER = 9e10
SYMPTOM_LASTS = 120
LAST_WORDS = 5
MOST_QUOTED = 8


class JobText:
    """The errors in a job's output, as evidence."""

    def __init__(
        self, digests: Sequence[Digest], date: Dater, last: float, end: float | None, since: float = 0
    ) -> None:
        """`last` is the time to give a line that has none. Whatever is from before `since` was an earlier attempt's."""
        self._date, self._undated, self._end, self._digests = date, last, end, digests
        self.resolver = HostResolver(digests)
        errors = JobErrors(with_absent_ranks(digests), date, since)
        self.hits, self._quoted, self.finished = errors.counted, errors.quoted, errors.finished
        self.failed = bool(self.hits)

    def event(self, digest: Digest, hit: Hit, part: str) -> Event:
        """Returns a hit as an event on this part.

        A hang began when it was reported, less its timeout. Undated lines keep their order in the file.
        """
        timeout = hit.fields.get("timeout_ms")
        waited = min(timeout / 1000, 30 * 86_400) if isinstance(timeout, int) and timeout > 0 else 0
        own, before, after = (self._date(stamp) for stamp in (hit.stamp, hit.before, hit.after))
        between = None
        if own is None:
            if before and after and after < before:  # the file is not in order here, and what follows is nearer
                before = after - 60
            latest = after or self._end
            if latest and hit.role == "echo":  # a job does not outlast its symptoms for long
                before = max(before or 0, latest - SYMPTOM_LASTS)
            between = max((before or 0) - waited, 0), max(latest - waited, 0) if latest else FOREVER
        time = (
            (own or after or (self._end if hit.role == "echo" else None) or before or self._undated)
            - waited
            + (0 if own else hit.line * 1e-7 - 1 * bool(after))
        )
        fields: dict[str, Scalar] = {**hit.fields}
        event = Event(part, hit.name, max(time, 0), fields, max(hit.count, 1), quote=hit.quote, basis="job")
        event.file, event.line, event.between, event.context = digest.file, hit.line or None, between, hit.context
        return event

    def began(self) -> float | None:
        """Returns the last time at which the job is known to have been well."""
        times = []
        for digest, hit in self.hits:
            event = self.event(digest, hit, JOB)
            before = self._date(hit.before)
            if hit.role != "teardown" or len(self.hits) < 20:
                times += [time for time in (before, event.time if hit.stamp or hit.after else None) if time]
        return min(times, default=None)

    def first_trouble(self) -> float | None:
        """Returns when the first dated error was printed, or the first hang began."""
        return min(
            (self.event(digest, hit, JOB).time for digest, hit in self.hits if hit.stamp or hit.after), default=None
        )

    def ended(self) -> float | None:
        """Returns the time of the failure's last sign, provided that there are signs of the job going down."""
        if all(hit.role == "cause" and not hit.name.startswith("slurm.") for _, hit in self.hits):
            return None
        return max(
            filter(None, (self._date(hit.stamp or hit.after or hit.before) for _, hit in self.hits)), default=None
        )

    def add_to(
        self, case: Case, node_of: Callable[[str | None], str | None], ports: dict[tuple[str, str], str]
    ) -> None:
        """Adds the events, and the ranks and other parts that they are on, to a case.

        `node_of` checks a host's name. `ports` gives an adapter's location by its node and its name.
        """
        parts = {part.id: part for part in case.parts}
        blamed, rank_locator = self._blamed_for_retries(), RankLocator(self._digests, self.resolver, node_of)
        for digest, hit in self.hits:
            if hit.role == "teardown" or hit.location == "job":
                continue
            node = node_of(self.resolver.of(hit, digest.file))
            ranks = rank_locator.of(hit, digest.file) if hit.location == "rank" else []
            if hit.ranks and ranks:
                nodes = {location.node for location in ranks}
                part = Part(f"rank/{hit.ranks[0]}/{hit.name}", "rank", {"name": ranks_in_words(hit.ranks)})
                part.node = (nodes.pop() if len(nodes) == 1 else None) or UNNAMED
            elif hit.location == "peer":
                node = node_of(blamed)
                part = Part(f"{node or UNNAMED}/path", "peer", {}, node or UNNAMED)
            elif hit.location == "node" and node:
                part = Part(node, "node", {}, node)
            elif hit.location == "nic":
                name = str(hit.fields.get("name", "nic"))
                location = ports.get((node or UNNAMED, name), f"nic/{name}")
                part = Part(locations.on_node(node or UNNAMED, location), "nic", {"name": name}, node or UNNAMED)
            else:
                number = next((value for value in (hit.rank, hit.task) if value is not None), None)
                name = "a process" if number is None else f"{'task' if hit.rank is None else 'rank'} {number}"
                part = Part(
                    f"rank/{number}" if hit.rank is not None else f"rank/{node}/{number}", "rank", {"name": name}
                )
                part.node = node or UNNAMED
            if part.id not in parts:
                parts[part.id] = part
                case.parts.append(part)
                case.links.append(Link(JOB, "uses", part.id))
            case.events.append(self.event(digest, hit, part.id))
            case.events[-1].ranks = ranks
        self._add_last_words(case)
        self._add_last_errors(case)

    def gaps(self) -> list[Gap]:
        return [Gap(JOB, "output", 0, 0, f"{digest.file}: {why}") for digest in self._digests for why in digest.gaps]

    def _add_last_errors(self, case: Case) -> None:
        """Adds the errors to quote. Where only a launcher reported one, its first line is all that there is."""
        teardowns = [(digest, hit) for digest, hit in self.hits if hit.role == "teardown"]
        to_quote = teardowns[: len(teardowns) == len(self.hits)] + self._quoted
        distinct = {hit.quote[-60:]: (digest, hit) for digest, hit in reversed(to_quote)}
        case.last_errors = [self.event(*pair, JOB) for pair in to_quote if distinct[pair[1].quote[-60:]][1] is pair[1]]
        del case.last_errors[MOST_QUOTED:]

    def _blamed_for_retries(self) -> str | None:
        """Returns the host that most failed connections have in common, at either end. In a tie it is the far end."""
        connections = {
            (
                self.resolver.of(hit, digest.file),
                self.resolver.of_peer(str(hit.fields.get("peer", ""))),
                hit.fields.get("peer"),
            )
            for digest, hit in self.hits
            if hit.location == "peer"
        }
        scores: dict[str | None, float] = defaultdict(float)
        for reporter, peer, address in connections:
            scores[reporter] += 1
            scores[peer] += 1.01 if address else 0
        return max(sorted(scores, key=str), key=scores.__getitem__, default=None)

    def _add_last_words(self, case: Case) -> None:
        """Adds the output's last lines, but only if none of it was understood as a cause."""
        if any(hit.role != "teardown" for _, hit in self.hits):
            return
        for digest in self._digests[:3]:
            first = next((hit for other, hit in self.hits if other is digest), None)
            for text in list(filter(None, first.context if first else digest.tail))[-LAST_WORDS:]:
                event = Event(JOB, "job.output", self._undated, quote=text, file=digest.file, basis="job")
                event.between = 0, FOREVER
                case.output_tail.append(event)
