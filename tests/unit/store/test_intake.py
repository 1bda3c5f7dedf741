"""What the store makes of a node's bundles. The nodes are simulated."""

import math
import zlib

import pytest

from benchmarks.scale.nodes import Job, Node, altered
from harbor_slurm.model import bundle as wire
from tests.support.raw_store import rows

HOUR, DAY = 3600, 86_400
START = 1_790_000_000 // DAY * DAY
JOB = Job(1, START, START + DAY, [])


def test_a_bundle_comes_back_whole_with_a_later_releases_fields(store):
    sent = list(Node(0, START - 60).run(JOB, START + 900))
    later = wire.HEADER + zlib.compress(wire.inflate(sent[-1])[:-1] + b',"novelty":[1,2]}')
    for data in (*sent[:-1], later):
        assert store.intake.add_bundle(data, START) and not store.intake.add_bundle(data, START)
    assert store.evidence.bundles("gpu0000", 0, math.inf) == [wire.decode(data) for data in sent]
    assert sum(len(data) for (data,) in rows(store, "bundles", "data")) < sum(map(len, sent)) / 2


def test_a_state_that_comes_and_goes_within_a_bundle_is_a_change(store):
    node = Node(0, START - 60)
    node.faults.append(altered("gpu.power_limit", lambda _: 200, START + 410, START + 480, gpu=0))
    for data in node.run(JOB, START + 1300):
        store.intake.add_bundle(data, START + 1300)
    assert [entry.changed for entry in store.bundles.entries(node.name, 0, math.inf)] == [1, 0, 1, 0, 0]


def test_a_fault_that_a_prolog_is_first_to_show_has_its_node_evaluated_at_once(store):
    node, states = Node(0, START - 60), store.node_states
    store.intake.add_bundle(node.upload(START), START)
    states.mark_evaluated([node.name])
    node.faults.append(altered("pcie.width", lambda _: 4, START + 1, gpu=3))
    store.intake.add_bundle(node.upload(START + 30, "prolog", "1"), START + 30)
    assert states.changed() == {node.name}


def test_nothing_is_kept_from_a_node_that_is_not_admitted(store):
    def refuse(name):
        raise PermissionError(name)

    node = Node(0, START)
    with pytest.raises(PermissionError, match=node.name):
        store.intake.receive_heartbeat(node.heartbeat(START + 20, JOB), START + 20, refuse)
    with pytest.raises(PermissionError, match=node.name):
        store.intake.add_bundle(node.upload(START + 30), START + 30, refuse)
    assert store.layout.nodes() == [] and store.evidence.bundles(node.name, 0, math.inf) == []
