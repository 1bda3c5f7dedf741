"""A hook's call, and the jobs that are on this node now."""

import os
from contextlib import suppress

from msgspec import Struct

from harbor_slurm import hostlist
from harbor_slurm.errors import BadInput
from harbor_slurm.node.disk import recall, remember

HOOKS = ("prolog", "epilog", "healthcheck", "unkillable")


class HookCall(Struct):
    hook: str
    called: float
    node: str
    job: int
    gpu_ids: str
    visible: str
    slurm_conf: str
    uid: int | None = None
    gid: int | None = None
    nodes: str = ""

    @classmethod
    def parse(cls, words: list[str]) -> "HookCall | None":
        try:
            hook, called, node, job, gpu_ids, visible, slurm_conf, uid, gid, nodes = [*words, "", "", ""][:10]
            call = cls(hook, float(called), node, int(job or 0), gpu_ids, visible, slurm_conf)
        except ValueError:
            return None
        if uid.isdecimal() and gid.isdecimal():
            call.uid, call.gid, call.nodes = int(uid), int(gid), nodes
        about_a_job = 0 < call.job < 2**32
        return call if hook == "healthcheck" or (hook in HOOKS and about_a_job) else None

    @property
    def bounds_a_stay(self) -> bool:
        return self.hook in ("prolog", "epilog")

    def hosts(self) -> list[str]:
        """The job's nodes, or the first of a long list. Empty if the hook was not told."""
        try:
            return hostlist.expand(self.nodes)
        except BadInput:
            return []


class _Open(Struct):
    boot: str
    call: HookCall


class OpenJobs:
    """One file a job, from Prolog to Epilog, which a restarted recorder and the one-shot hooks share."""

    def __init__(self, folder: str, boot: str) -> None:
        self._folder, self._boot = folder, boot
        self._unsaved: set[int] = set()
        self._changed = 0
        self.calls: dict[int, HookCall] = {}

    def reload(self) -> bool:
        try:
            changed = os.stat(self._folder).st_mtime_ns
            if changed == self._changed:
                return False
            self._changed, names = changed, os.listdir(self._folder)
        except OSError:
            return False
        calls = {job: call for job, call in self.calls.items() if job in self._unsaved}
        for name in filter(str.isdecimal, names):
            saved = recall(f"{self._folder}/{name}", _Open)
            if saved and saved.boot == self._boot:
                calls[saved.call.job] = saved.call
            else:
                self._remove(int(name))
        self.calls = calls
        return True

    def note(self, call: HookCall) -> None:
        """A Prolog opens its job, and an Epilog closes it."""
        if call.hook == "epilog":
            self.discard(call.job)
            return
        self.calls[call.job] = call
        if not remember(f"{self._folder}/{call.job}", _Open(self._boot, call)):
            self._unsaved.add(call.job)

    def discard(self, job: int) -> None:
        self.calls.pop(job, None)
        self._unsaved.discard(job)
        self._remove(job)

    def _remove(self, job: int) -> None:
        with suppress(OSError):
            os.unlink(f"{self._folder}/{job}")
