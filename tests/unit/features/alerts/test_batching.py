"""How long an alert waits for more of its kind."""

import msgspec
import pytest

from harbor_slurm.features.alerts.batching import FOLLOW_UP_EVERY, Batch, Note
from harbor_slurm.features.alerts.news import AlertEvent
from harbor_slurm.store.backend import memory_store


def store_with(*notes):
    """Each note is a time and an incident's id."""
    store = memory_store()
    for at, incident in notes:
        add(store, at, incident)
    return store


def add(store, at, incident):
    note = Note(topic="heat", event=AlertEvent("opened", "", "harbor"), incident=incident, node=None, layers=[])
    store.outbox.add_notes(at, [msgspec.json.encode(note)])


@pytest.mark.parametrize(
    ("notes", "quiet", "due_at"),
    [
        ([(1000, 1)], 8, 1008),
        ([(1000, 1)], 2, 1002),
        ([(1000 + 5 * n, 1) for n in range(9)], 8, 1045),
        ([(1000, 1), (1005, 2)], 8, 1030),
        ([(1000 + 20 * n, n + 1) for n in range(8)], 8, 1150),
    ],
    ids=["alone", "a shorter wait", "never quiet", "a storm", "a storm that goes on"],
)
def test_a_batch_is_due_after_a_quiet_time_or_its_longest_wait(notes, quiet, due_at):
    store = store_with(*notes)
    assert [len(Batch(store, now, quiet).due()) for now in (due_at - 1, due_at)] == [0, len(notes)]


def test_after_a_digest_more_of_its_kind_wait_for_the_follow_up():
    store = store_with((1000, 1), (1000, 2))
    batch = Batch(store, 1025)
    batch.record_digests(batch.due())
    store.outbox.remove([queued.key for queued in batch.due()])
    add(store, 1030, 3)
    assert [len(Batch(store, 1025 + FOLLOW_UP_EVERY + late).due()) for late in (-1, 0)] == [0, 1]
