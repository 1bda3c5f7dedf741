"""Diagnoses this machine now. It needs no server, but one adds the fleet's peers, the trends and what was accepted."""

import time
from collections.abc import Callable

import msgspec

from harbor_slurm.agent import state
from harbor_slurm.agent.bundle_builder import BundleBuilder
from harbor_slurm.agent.collect_once import SinglePass
from harbor_slurm.agent.snapshot import unanswered
from harbor_slurm.cases.background import Background, background
from harbor_slurm.cases.node_case import as_of_now, reduce_to_latest
from harbor_slurm.cases.suppressions import apply_suppressions
from harbor_slurm.collectors.kernel_log import Cursor
from harbor_slurm.config import Settings
from harbor_slurm.diagnosis.pipeline import examine
from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.features.nodes.health import devices_of
from harbor_slurm.gpus.backend import BY_SOURCE
from harbor_slurm.model import locations
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.health import NodeHealth
from harbor_slurm.model.records import Gap
from harbor_slurm.signatures.library import signatures
from harbor_slurm.store.backend import memory_store
from harbor_slurm.store.baselines import Baseline, bests
from harbor_slurm.util.errors import HarborError

PATIENCE = 180  # seconds, for all the collectors


def check_this_machine(
    settings: Settings, ask: Callable[[Bundle], object] | None, patience: float = PATIENCE
) -> tuple[NodeHealth, Diagnosis]:
    """Reads every collector once, and returns the devices and the verdict. `ask` fetches what the server knows."""
    library, node_dir = signatures(), state.NodeDir(settings.state_dir)
    builder = BundleBuilder(settings, node_dir)
    for sample in SinglePass(settings, node_dir, with_gpus=True).finish(patience):
        if sample.error and sample.source in BY_SOURCE and (mistake := BY_SOURCE[sample.source].callers_mistake()):
            sample = unanswered(sample.source, mistake)
        builder.take(sample)
    builder.kernel_log.cursor = Cursor(builder.boot)
    builder.catch_up_on_kernel_log()
    snapshot = builder.bundle()

    record = as_of_now(snapshot.node, [snapshot], time.time())
    known = _on_its_own(settings, builder, snapshot)
    try:
        if ask:
            fleet = msgspec.convert(ask(snapshot), Background)
            by_fleet = {
                (expected.part, expected.name): expected
                for expected in fleet.expected
                if expected.peers or expected.last_reached or expected.origin == "accepted"
            }
            fleet.expected = [by_fleet.get((expected.part, expected.name), expected) for expected in known.expected]
            known = fleet
    except HarborError as error:
        record.gaps.append(Gap(locations.NODE, "peers and trends", snapshot.made, snapshot.made, str(error)))
    record.trends, record.events = known.trends, record.events + known.events
    apply_suppressions(record, known.suppressions)
    reduce_to_latest(record)
    case = Case(expected=known.expected)
    record.add_to(case)
    matches = examine(case, library)
    devices = devices_of(matches)[snapshot.node]
    return NodeHealth(node=snapshot.node, state="unknown", heard=None, devices=devices), conclude(matches)


def _on_its_own(settings: Settings, builder: BundleBuilder, snapshot: Bundle) -> Background:
    """Returns expected values without a server: from a device's neighbours, and from its past on this machine."""
    store, devices = memory_store(), builder.inventory.devices
    store.baselines.learn(snapshot.node, bests(snapshot))
    past = {
        (part.id, name, part.device_id): Baseline("", best, 0, None)
        for part in snapshot.parts
        for name, best in (devices[part.id].best.items() if part.id in devices else ())
    }
    store.baselines.learn(snapshot.node, past)
    return background(store, settings.expected, snapshot)
