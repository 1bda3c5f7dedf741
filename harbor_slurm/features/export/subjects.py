"""Chooses the cases that a job's, an incident's or a node's pack holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import msgspec

from harbor_slurm.cases.node_case import node_case
from harbor_slurm.config import ExpectedRule
from harbor_slurm.diagnosis.pipeline import diagnose
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.features.export import history, other_nodes
from harbor_slurm.features.export.api import History
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.jobs.selection import Chosen
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis, iso
from harbor_slurm.model.incident import Incident
from harbor_slurm.model.job_key import id_order
from harbor_slurm.model.pack import Conclusion, Kind
from harbor_slurm.parsers.files import packs
from harbor_slurm.store.attempts import StoredAttempt
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput

MOST_CASES = 32
ROOM_FOR_CASES = packs.MAX_BYTES * 3 // 4
DEFAULT_PERIOD = 30 * 86_400
_ELSEWHERE = "as they rest on other nodes' events"


@dataclass
class DiagnosedCase:
    """A case that may go into a pack, with its diagnosis."""

    title: str
    case: Case  # without derived readings
    diagnosis: Diagnosis
    attempt: Attempt | None = None  # set in a job's pack


@dataclass
class Subject:
    """What a pack is about, and what it holds."""

    kind: Kind
    name: str
    cases: list[DiagnosedCase] = field(default_factory=list)  # the main one first
    history: History | None = None
    notes: list[str] = field(default_factory=list)

    def fill(self, most_telling_first: Iterable[DiagnosedCase], hint: str) -> "Subject":
        """Adds cases until the pack is full, and then a note with `hint`, which says how to get the rest."""
        size = 0
        for item in most_telling_first:
            size += len(msgspec.json.encode(item.case))
            if self.cases and (len(self.cases) == MOST_CASES or size > ROOM_FOR_CASES):
                self.notes.append(f"only the {len(self.cases)} most telling cases fit; {hint}")
                break
            self.cases.append(item)
        return self


@dataclass
class Subjects:
    """Builds the subject of each kind of pack."""

    store: Store
    diagnoser: Diagnoser
    rules: Sequence[ExpectedRule]

    def job(self, chosen: Chosen) -> Subject:
        if not chosen.attempts:
            raise BadInput(f"job {chosen.asked} did not run between -S and -E")
        subject = Subject("job", chosen.asked)
        subject.fill(self._attempts(chosen, subject.notes), "export any other task by its own id")
        if not subject.cases:
            instead = "export the whole job, which an incident may have kept" if chosen.step else None
            raise BadInput(
                f"the evidence of job {chosen.asked} is past its retention; "
                + (instead or "no incident kept it, but `harbor-job` still tells its verdict")
            )
        return subject

    def incident(self, number: int) -> Subject:
        record = lifecycle.find(self.store, number)
        past = history.of_incident(self.store, record, self.diagnoser.clock())
        nodes = {*record.incident.nodes, *(entry.node for entry in past.history if entry.node)}  # a part can move
        subject = Subject("incident", str(number), history=other_nodes.history_of(nodes, past))
        kept = self._kept_cases(record.incident)
        cases = [cut for item in kept if (cut := self._only_of(nodes, item))]
        if len(cases) < len(kept):
            subject.notes.append(f"{len(kept) - len(cases)} of its {len(kept)} cases are left out, {_ELSEWHERE}")
        subject.fill(cases, "export any other job by its id")
        if not subject.cases:
            subject.notes.append("with no case of this incident to give, this is what its nodes showed then")
            subject.fill([self._nodes_at(record.incident.nodes, record.seen, subject.notes)], "")
        return subject

    def node(self, node: str, since: float | None, until: float | None) -> Subject:
        now = self.diagnoser.clock()
        until = min(now if until is None else until, now)
        since = max(until - DEFAULT_PERIOD, 0) if since is None else since
        if since > until:
            raise BadInput("-S is in the future")
        known = node in self.store.layout.nodes() or self.store.incidents.on_node(node)
        if not (known or self.store.audit.of_node(node, 0, now)):
            raise BadInput(f"Harbor knows no node {node!r}")
        past = history.of_node(self.store, node, since, until)
        subject = Subject("node", node, history=other_nodes.history_of({node}, past))
        latest_first = sorted(
            past.incidents, key=lambda incident: (incident.state != "dismissed", incident.opened), reverse=True
        )

        def cases() -> Iterator[DiagnosedCase]:
            for incident in latest_first:
                kept = self._kept_cases(incident)
                if case := next(filter(None, (self._only_of({node}, item) for item in kept)), None):
                    yield case
                elif kept:
                    subject.notes.append(f"the cases of incident {incident.id} are left out, {_ELSEWHERE}")
            yield self._nodes_at([node], until, subject.notes)

        return subject.fill(cases(), "export any other incident by its id")

    def _attempts(self, chosen: Chosen, notes: list[str]) -> Iterator[DiagnosedCase]:
        diagnosed = list(zip(chosen.attempts, self.diagnoser.diagnose(chosen.attempts), strict=True))
        runs, gone = Counter(stored.attempt.id for stored in chosen.attempts), 0
        for stored, _ in _most_telling_first(diagnosed):
            if item := self._attempt(chosen, stored.attempt):
                start = stored.attempt.start
                item.title += f", started {iso(start)}" if start and runs[stored.attempt.id] > 1 else ""
                yield item
            else:
                gone += 1
        if gone:
            notes.append(f"{gone} of its {len(diagnosed)} runs are left out, as their evidence is past its retention")

    def _attempt(self, chosen: Chosen, attempt: Attempt) -> DiagnosedCase | None:
        """Builds an attempt's case, or takes the one that an incident kept if its evidence is past its retention."""
        if self.store.retention.has_dropped(attempt):
            kept = None if chosen.step else self.store.incidents.kept_case_of(attempt)
            return (
                DiagnosedCase(f"job {attempt.id}", kept, diagnose(kept, self.diagnoser.signatures), attempt)
                if kept
                else None
            )
        case = self.diagnoser.case_of(attempt, chosen.step_of(attempt))
        diagnosis = conclude(self.diagnoser.examine(case))
        return DiagnosedCase(
            f"step {attempt.id}.{chosen.step}" if chosen.step else f"job {attempt.id}", case, diagnosis, attempt
        )

    def _kept_cases(self, incident: Incident) -> list[DiagnosedCase]:
        """Returns the cases that an incident kept, those that best prove its fault first."""
        cases = []
        for case in self.store.incidents.kept_cases(incident.id):
            title = f"job {case.job.id}" if case.job else ", ".join(sorted(case.sources)[:4]) or "its node"
            cases.append(
                DiagnosedCase(f"{title}, incident {incident.id}", case, diagnose(case, self.diagnoser.signatures))
            )

        def mismatch(item: DiagnosedCase) -> tuple[bool, ...]:
            cause, fault = item.diagnosis.cause, incident.finding
            if cause is None:
                return True, True, True, True
            return False, cause.signature != fault.signature, cause.part != fault.part, cause.uuid != fault.uuid

        return sorted(cases, key=mismatch)

    def _nodes_at(self, nodes: list[str], time: float, notes: list[str]) -> DiagnosedCase:
        """Builds the case of these nodes at one time, with no job."""
        case, title = node_case(self.store, self.rules, nodes, time), f"{', '.join(nodes[:4])} at {iso(time)}"
        whole = DiagnosedCase(title, case, conclude(self.diagnoser.examine(case)))
        if cut := self._only_of(set(nodes), whole) if case.peer_nodes else whole:
            return cut
        notes.append(f"{title} is diagnosed alone here; other nodes showed the same, so the fault may not be its own")
        case = node_case(self.store, self.rules, nodes, time)
        return DiagnosedCase(title, case, diagnose(case, self.diagnoser.signatures))

    def _only_of(self, nodes: set[str], item: DiagnosedCase) -> DiagnosedCase | None:
        """Cuts a case down to these nodes. Returns None if it is not about them, or its verdict would change."""
        if not nodes.intersection(part.node for part in item.case.parts):
            return None
        case = other_nodes.only_of(nodes, item.case, self.diagnoser.signatures)
        return DiagnosedCase(item.title, case, diagnose(case, self.diagnoser.signatures)) if case else None


def _most_telling_first(diagnosed: list[tuple[StoredAttempt, Diagnosis]]) -> list[tuple[StoredAttempt, Diagnosis]]:
    """Orders attempts: a machine's proven fault, any other trouble, then the clean, and among equals the latest.

    One attempt of each conclusion comes before the second of any."""

    def weight(pair: tuple[StoredAttempt, Diagnosis]) -> tuple[bool, bool, int, tuple[int, str]]:
        attempt, cause = pair[0].attempt, pair[1].cause
        return (
            bool(cause and cause.owner == "provider"),
            pair[1].verdict != "clean",
            attempt.start or 0,
            id_order(attempt.job_id),
        )

    seen: Counter[Conclusion] = Counter()
    ranked = []
    for pair in sorted(diagnosed, key=weight, reverse=True):
        seen[outcome := Conclusion.of(pair[1])] += 1
        ranked.append((seen[outcome], pair))
    return [pair for _, pair in sorted(ranked, key=lambda turn: turn[0])]
