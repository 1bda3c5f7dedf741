"""Small records for the tests of the store, which need no simulated machine."""

import msgspec

from harbor_slurm.model import bundle as wire
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.bundle import Bundle, HookEvent
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.store.attempts import CacheUpdate


def attempt(job_id="1", start=1000, end=2000, **fields):
    """Returns a failed attempt on the node n1."""
    usual = {"cluster": "c", "id": job_id, "raw_id": job_id, "name": "train", "user": "ana", "uid": "ana"}
    usual |= {"state": "FAILED", "submit": start, "start": start, "end": end, "nodes": ["n1"]}
    return Attempt(**usual | fields)


def hook_bundle(hook, job_id, at, node="n1"):
    """Returns an encoded bundle that holds one hook's event and nothing else."""
    return wire.encode(Bundle(node, "boot", at, at, hook_events=[HookEvent(job_id, hook, at, at)]))


def cache_update(stored, state="final", retry_at=None, **fields):
    """Returns a clean diagnosis to save. `fields` change it."""
    diagnosis = Diagnosis(**{"job": None, "verdict": "clean", "hardware": "cleared"} | fields)
    return CacheUpdate(stored, state, "rules-1", retry_at, msgspec.json.encode(diagnosis))
