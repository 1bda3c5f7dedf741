"""What the commands that change something share: asking the server, asking the operator, and waiting."""

import json
import time
from collections.abc import Callable
from typing import TypeVar

import click
import msgspec

from harbor_slurm import config
from harbor_slurm.client.protocol import Reply, Request
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option
from harbor_slurm.util.errors import BadInput

ASK_EVERY = 0.5  # seconds
LONGEST_WORDS = 500
Answer = TypeVar("Answer")

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")
operator_json = json_option("Print JSON, and the rest to standard error.")


class Operator:
    """The person who runs such a command, with their settings and terminal, and their `--json` and `--yes`."""

    def __init__(self, as_json: bool = False, yes: bool = False) -> None:
        self.settings, self.display, self.as_json, self.yes = config.load(), connection.display(), as_json, yes

    def ask(self, request: Request[Reply]) -> Reply:
        """Returns the server's reply."""
        return connection.ask(self.settings, request)

    def say(self, line: str) -> None:
        """Prints a line for a person. With `--json` it goes to standard error."""
        click.echo(line, err=self.as_json)

    def report(self, value: object) -> None:
        """Prints a value as one line of JSON, if `--json` was given."""
        if self.as_json:
            click.echo(json.dumps(msgspec.to_builtins(value)))

    def confirms(self, question: str) -> bool:
        """Returns whether the operator agrees. The end of input means no."""
        try:
            return self.yes or click.confirm(question, default=False, err=self.as_json)
        except click.Abort:
            self.say("")
            return False


def patiently(ask: Callable[[], Answer], is_enough: Callable[[Answer], object], seconds: float) -> Answer:
    """Asks again and again for so many seconds. Returns the first answer that is enough, or else the last."""
    give_up = time.monotonic() + seconds
    while not is_enough(answer := ask()) and time.monotonic() < give_up:
        time.sleep(ASK_EVERY)
    return answer


def words_of(reason: str | None, longest: int = LONGEST_WORDS) -> str:
    """Returns the text of `--reason` without the space around it, and refuses one that is too long."""
    if len(reason or "") > longest:
        raise BadInput(f"--reason may have {longest} characters at most")
    return (reason or "").strip()
