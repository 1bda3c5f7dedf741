"""What the operator's commands share: naming nodes, asking, waiting, and acting on Slurm with the server's leave."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.verify.api import SnapshotQuery
from harbor_slurm.schedulers.slurm.interface import connect
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput, HarborError

ASK_EVERY = 0.5
LONGEST_WORDS = 500
REPORT_TRIES = 3

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")
operator_json = json_option("Print JSON, and the rest to standard error.")


class Operator:
    def __init__(self, as_json: bool = False, yes: bool = False) -> None:
        self.settings, self.display, self.as_json, self.yes = config.load(), connection.display(), as_json, yes
        self.slurm = connect(self.settings.slurm_backend)

    def ask(self, operation: str, request: Any) -> Any:
        return connection.ask(self.settings, operation, request)

    def say(self, line: str) -> None:
        click.echo(line, err=self.as_json)

    def report(self, value: object) -> None:
        if self.as_json:
            click.echo(json.dumps(value))

    def confirms(self, question: str) -> bool:
        try:
            return self.yes or click.confirm(question, default=False, err=self.as_json)
        except click.Abort:
            self.say("")
            return False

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


def patiently(ask: Callable[[], Any], is_enough: Callable[[Any], object], seconds: float) -> Any:
    """The first answer that is enough, or the last."""
    give_up = time.monotonic() + seconds
    while not is_enough(answer := ask()) and time.monotonic() < give_up:
        time.sleep(ASK_EVERY)
    return answer


def incident_id(word: str) -> int:
    if not (word.isascii() and word.isdigit() and len(word) < 18):
        raise BadInput(f"{word[:40]!r} is not an incident's number; `harbor incidents` lists them")
    return int(word)


def words_of(reason: str | None, longest: int = LONGEST_WORDS) -> str:
    if len(reason or "") > longest:
        raise BadInput(f"--reason may have {longest} characters at most")
    return (reason or "").strip()
