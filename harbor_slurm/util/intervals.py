"""Lets a test shorten the timers of the recorder or the server, through an environment variable."""

import math
import os
from collections.abc import Sequence

from harbor_slurm.util.errors import BadInput


def read_periods(variable: str, names: Sequence[str]) -> dict[str, float]:
    """Returns the seconds that a variable such as `heartbeat=1 retry=2` gives to some of these timers."""
    periods: dict[str, float] = {}
    for word in os.environ.get(variable, "").split():
        name, _, text = word.partition("=")
        if name not in names:
            raise BadInput(f"{variable}: {name!r} is none of {', '.join(names)}")
        try:
            periods[name] = float(text)
        except ValueError:
            periods[name] = 0
        if not 0 < periods[name] < math.inf:
            raise BadInput(f"{variable}: {name} needs a number of seconds above 0, and has {text!r}")
    return periods
