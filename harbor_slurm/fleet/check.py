"""Judges this machine now, with no server and no store."""

import time
from functools import partial

from harbor_slurm.config import Settings
from harbor_slurm.diagnosis.engine import diagnose
from harbor_slurm.diagnosis.result import Diagnosis
from harbor_slurm.evidence import bundle
from harbor_slurm.evidence.case import Case
from harbor_slurm.fleet.library import signatures
from harbor_slurm.fleet.node_case import node_case
from harbor_slurm.node import snapshot, state
from harbor_slurm.node.child import Child
from harbor_slurm.node.collectors import nvml, pcie
from harbor_slurm.node.collectors.kernel_log import Cursor
from harbor_slurm.node.observer import Observer
from harbor_slurm.node.sample import Ask
from harbor_slurm.store.baselines import Baseline
from harbor_slurm.store.store import Store

PATIENCE = 180


def check_this_machine(settings: Settings) -> tuple[Case, Diagnosis]:
    observer = Observer(settings.host_root, state.NodeDir(settings.state_dir))
    for source, make in (
        (pcie.SOURCE, partial(pcie.PcieCollector, settings.host_root)),
        (nvml.SOURCE, nvml.NvmlCollector),
    ):
        child = Child(make)
        child.ask(Ask())
        for sample in snapshot.finish(child, source, PATIENCE):
            observer.take(sample)
    observer.kernel_log.cursor = Cursor(observer.boot)
    observer.catch_up_on_kernel_log()

    store, taken = Store(None), observer.bundle()
    store.evidence.add_bundle(bundle.encode(taken), time.time())
    for part in taken.parts:  # the past, as far as the recorder or the hooks have seen it
        device = observer.inventory.devices.get(part.id)
        for name, best in device.best.items() if device else ():
            store.baselines.note(taken.node, part, name, Baseline("", best, 0, None))
    case = node_case(store, settings.expected, taken.node, time.time())
    return case, diagnose(case, signatures())
