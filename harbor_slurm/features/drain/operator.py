"""What the operator's commands share: naming nodes, asking, waiting, and acting on Slurm with the server's leave."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click

from harbor_slurm.commands import connection, operator
from harbor_slurm.commands.operator import ASK_EVERY
from harbor_slurm.commands.operator import operator_json as operator_json
from harbor_slurm.commands.operator import patiently as patiently
from harbor_slurm.commands.operator import words_of as words_of
from harbor_slurm.commands.operator import yes_option as yes_option
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.verify.api import SnapshotQuery
from harbor_slurm.schedulers import backend
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput, HarborError

REPORT_TRIES = 3


class Operator(operator.Operator):
    def __init__(self, as_json: bool = False, yes: bool = False) -> None:
        super().__init__(as_json, yes)
        self.scheduler, self.control = backend.job_source(self.settings), backend.node_control(self.settings)
        self.slurm: Any = self.scheduler

    def ask(self, operation: Any, request: Any = None) -> Any:  # type: ignore[override]
        return connection.ask(self.settings, *([operation] if request is None else [operation, request]))

    def incidents(self, id: int | None = None) -> Any:
        return json.loads(self.ask("incidents", IncidentQuery(id, json=True))["text"])

    def named(self, word: str) -> tuple[list[str], Any]:
        """The nodes of a hostlist, or of an incident, and then that incident. Slurm must know each node."""
        known = self.slurm.nodes()
        incident = (
            self.incidents(incident_id(word))[0] if word.isascii() and word.isdigit() and word not in known else None
        )
        nodes = incident["nodes"] if incident else list(dict.fromkeys(hostlist.expand(word)))
        if incident and not incident["finding"]["node"]:
            return [node for node in nodes if node in known], incident
        for node in nodes or [word]:
            if node not in known:
                raise BadInput(f"Slurm has no node {node!r}")
        return nodes, incident

    def snapshots(self, nodes: Sequence[str], seconds: float, of_recorders_only: bool) -> tuple[float, list[str]]:
        """Asks for fresh ones, and waits. Returns when it asked, by the server's clock, and who has not answered."""
        answer = self.ask("snapshots", SnapshotQuery(list(nodes)))
        awaited = "listening" if of_recorders_only else "waiting"
        if answer[awaited]:
            click.echo(f"Waiting for a fresh snapshot of {hostlist.compress(answer[awaited])}...", err=True)
            again = SnapshotQuery(answer["waiting"], answer["asked"])
            answer = patiently(lambda: self.ask("snapshots", again), lambda it: not it[awaited], seconds)
        return answer["asked"], answer["waiting"]

    @contextmanager
    def acting(self, intent: DrainIntent) -> Iterator[DrainOutcome]:
        """The server gives leave, and hears how it went."""
        outcome = DrainOutcome(self.ask("drain-intent", intent), "interrupted")
        try:
            yield outcome
            outcome.error = None
        except HarborError as error:
            outcome.error = str(error)
            raise
        finally:
            for _ in range(REPORT_TRIES):  # failing that, the server sees it in Slurm
                with suppress(HarborError):
                    self.ask("drain-outcome", outcome)
                    break
                time.sleep(ASK_EVERY)


def incident_id(word: str) -> int:
    if not (word.isascii() and word.isdigit() and len(word) < 18):
        raise BadInput(f"{word[:40]!r} is not an incident's number; `harbor incidents` lists them")
    return int(word)
