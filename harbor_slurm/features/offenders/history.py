"""Repeat offenders, from the attempts in the store."""

import threading
from functools import partial

from harbor_slurm.features.offenders.statistics import Offender, Survey, survey
from harbor_slurm.store.store import Store

USUAL_PERIOD = 30 * 86_400
_one_at_a_time = threading.Lock()  # any user may ask, and a long period takes memory


def offenders(store: Store, since: float, until: float) -> list[Offender]:
    return survey_of(store, since, until).offenders


def survey_of(store: Store, since: float, until: float) -> Survey:
    with _one_at_a_time:
        return survey(store.attempts.outcomes(since, until), until, partial(_excuses, store))


def _excuses(store: Store, node: str) -> list[tuple[float, float]]:
    return [(0, store.audit.last_time(node, "verified")), *store.maintenance.times_of(node)]
