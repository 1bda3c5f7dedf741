"""Gives `harbor check` what the store knows of a node, to go with the snapshot that it has taken."""

from collections.abc import Sequence

from msgspec import Struct, field

from harbor_slurm.cases.expected import Expectations
from harbor_slurm.cases.gpu_error_history import gpu_error_history
from harbor_slurm.cases.mount_names import is_a_mount
from harbor_slurm.cases.node_case import as_of_now
from harbor_slurm.cases.suppressions import Suppression, suppressions_of
from harbor_slurm.config import ExpectedRule
from harbor_slurm.model import locations
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.case import Expected
from harbor_slurm.model.records import Event, Series
from harbor_slurm.store.baselines import bests
from harbor_slurm.store.store import Store


class Background(Struct):
    """A node's expected values and history. Part ids are the node's own, except in `expected`."""

    expected: list[Expected]
    trends: list[Series]
    events: list[Event]
    suppressions: list[Suppression] = field(default_factory=list, name="pardons")


def background(store: Store, rules: Sequence[ExpectedRule], snapshot: Bundle) -> Background:
    """Returns what bears on the snapshot. The snapshot is not stored, because anyone may take one."""
    record, expectations = as_of_now(snapshot.node, [snapshot], snapshot.made), Expectations(store, rules)
    suppressions = suppressions_of(store, snapshot.node, snapshot.made)
    shown = {locations.on_node(snapshot.node, location) for location in record.parts}
    for suppression in suppressions:
        suppression.parts = suppression.parts and [
            part for part in suppression.parts if part in shown or not is_a_mount(part)
        ]
    return Background(
        expectations.of(record, snapshot.made, bests(snapshot)),
        store.trends.of(snapshot.node, record.parts, record.series, snapshot.made),
        expectations.odd_versions(record, snapshot.made)
        + gpu_error_history(store, record, snapshot.made, suppressions),
        suppressions,
    )
