"""Says what is wrong with the store, for the doctor and for alerts."""

import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from harbor_slurm.config import Settings
from harbor_slurm.store.errors import Broken, NoRoom
from harbor_slurm.store.retention import DAY
from harbor_slurm.store.store import Store
from harbor_slurm.util.free_space import amount

_MAKE_ROOM = "Make room on that disk, or set store_dir to a larger one."
STILL_FULL = 0.5  # of the limit; below that, someone has made room


class Trouble(NamedTuple):
    """One thing that is wrong with the store, and how to fix it."""

    kind: str
    status: Literal["warning", "fault"]
    title: str
    summary: str
    fix: str


def of_a_broken_store(error: Broken) -> Trouble:
    title = "The store is lost" if error.is_lost else "The store is damaged"
    return Trouble("broken", "fault", title, f"{_sentence(error.what)}.", f"{error.fix}.")


def troubles(store: Store, settings: Settings, now: float) -> Iterator[Trouble]:
    """Yields what is wrong with the store now."""
    try:
        store.health.check()
        yield from _of_room(store, settings, now)
    except Broken as error:
        yield of_a_broken_store(error)


def _of_room(store: Store, settings: Settings, now: float) -> Iterator[Trouble]:
    try:
        store.space.require()
    except NoRoom as error:
        words = f"{_sentence(str(error))}. New evidence waits on the nodes."
        yield Trouble("no-room", "fault", "The store's disk is nearly full", words, _MAKE_ROOM)
    if abs(now - (store.facts.was_full.get() or 0)) > DAY:
        return
    limit = limit_of(store, settings)
    if (since := store.retention.evidence_since()) > now - settings.evidence_days * DAY:
        day = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(since))
        outcome = f"evidence from before {day} has been dropped early"
    elif store.space.used_bytes() > STILL_FULL * limit:
        outcome = "quiet readings are thinned early, and the oldest evidence will go next"
    else:
        return
    by_setting = limit == (settings.store_gib or 0) * 2**30
    cause = "store_gib" if by_setting else "its share of the disk"
    words = f"The store has reached {cause} within the last day, so {outcome}. It may take {amount(limit)}."
    fix = "Raise store_gib, or lower evidence_days." if by_setting else _MAKE_ROOM
    yield Trouble("dropped-early", "warning", "Evidence is being dropped early", words, fix)


def limit_of(store: Store, settings: Settings) -> float:
    """Returns the most bytes that the store may take, by its disk and by the settings."""
    return min(store.space.limit_bytes(), (settings.store_gib or float("inf")) * 2**30)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
