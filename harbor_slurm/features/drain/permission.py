"""Gets the server's permission before a command changes a node, and tells the server how it went."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from harbor_slurm.commands.operator import ASK_EVERY, Operator
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome
from harbor_slurm.util.errors import HarborError

REPORT_TRIES = 3


@contextmanager
def permitted(operator: Operator, intent: DrainIntent) -> Iterator[DrainOutcome]:
    """Raises Refused unless the server permits the intent. The outcome is reported however the block ends."""
    outcome = DrainOutcome(operator.ask(intent), "interrupted")
    try:
        yield outcome
        outcome.error = None
    except HarborError as error:
        outcome.error = str(error)
        raise
    finally:
        for _ in range(REPORT_TRIES):  # failing that, the server sees the change in the scheduler
            with suppress(HarborError):
                operator.ask(outcome)
                break
            time.sleep(ASK_EVERY)
