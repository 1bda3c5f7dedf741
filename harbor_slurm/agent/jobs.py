"""A hook's call, and the jobs that are on this node now."""

import os
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from harbor_slurm.model.job_key import JobId
from harbor_slurm.util import hostlist
from harbor_slurm.util.disk import recall, remember
from harbor_slurm.util.errors import BadInput

HOOKS = ("prolog", "epilog", "healthcheck", "unkillable")


class Size(Struct, array_like=True):
    bytes: Annotated[int, Meta(ge=0, lt=2**62)]
    written: Annotated[str, Meta(max_length=24)]  # in nanoseconds
    check: Annotated[int, Meta(ge=0, lt=2**32)]


class Sizes(Struct):
    """Of the files that may be a job's stdout and stderr, before it began."""

    by_inode: Annotated[dict[Annotated[str, Meta(max_length=24)], Size], Meta(max_length=200)] = {}
    whole: bool = True  # so any other did not exist


class HookCall(Struct):
    hook: str
    called: float
    node: str
    job: JobId  # empty for a health check
    gpu_ids: str
    visible: str
    slurm_conf: str
    uid: int | None = None
    gid: int | None = None
    nodes: str = ""
    workdir: str = ""
    outputs: tuple[str, str] = ("", "")  # `-o` and `-e`, as they were given
    restarted: bool = False
    failed: bool | None = None  # at an Epilog: the job, or one of its steps, has an exit code other than 0
    sizes: Sizes | None = None
    began: float | None = None  # at an Epilog: when the Prolog was called

    def __post_init__(self) -> None:
        self.job = str(self.job)

    @classmethod
    def parse(cls, words: list[str]) -> "HookCall | None":
        try:
            hook, called, node, job, gpu_ids, visible, slurm_conf, uid, gid, nodes = [*words, "", "", ""][:10]
            number = int(job or 0)
            call = cls(hook, float(called), node, str(number or ""), gpu_ids, visible, slurm_conf)
        except ValueError:
            return None
        if uid.isdecimal() and gid.isdecimal():
            call.uid, call.gid, call.nodes = int(uid), int(gid), nodes
        if len(words) >= 15:
            workdir, stdout, stderr, restarts, codes = words[10:15]
            call.workdir, call.outputs, call.restarted = workdir, (stdout, stderr), bool(restarts.strip("0"))
            call.failed = bool(codes.strip("0")) if codes else None
        if words[15:]:
            call.sizes = msgspec.json.decode(words[15], type=Sizes | None)
        about_a_job = 0 < number < 2**32
        return call if hook == "healthcheck" or (hook in HOOKS and about_a_job) else None

    @property
    def starts_or_ends_a_job(self) -> bool:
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
        self._unsaved: set[str] = set()
        self._changed = 0
        self.calls: dict[str, HookCall] = {}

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
                self._remove(name)
        self.calls = calls
        return True

    def note(self, call: HookCall) -> None:
        """A Prolog opens its job. An Epilog closes it, and learns what the Prolog noted."""
        if call.hook == "epilog":
            saved = None if call.job in self.calls else recall(f"{self._folder}/{call.job}", _Open)
            prolog = saved.call if saved and saved.boot == self._boot else self.calls.get(call.job)
            call.sizes, call.began = (prolog.sizes, prolog.called) if prolog else (None, None)
            self.discard(call.job)
            return
        self.calls[call.job] = call
        if not remember(f"{self._folder}/{call.job}", _Open(self._boot, call)):
            self._unsaved.add(call.job)

    def discard(self, job: str) -> None:
        self.calls.pop(job, None)
        self._unsaved.discard(job)
        self._remove(job)

    def _remove(self, job: str) -> None:
        with suppress(OSError):
            os.unlink(f"{self._folder}/{job}")
