"""Turns a forked child into a job's owner, for good."""

import codecs
import os
import pwd
import resource
from contextlib import suppress

from harbor_slurm.agent.jobs import HookCall

MAX_MEMORY = 2 << 30
codecs.lookup("cp1252")  # loaded now: the owner may have no right to read Python's files


def become_owner(call: HookCall) -> str:
    """Returns the owner's home."""
    assert call.uid is not None and call.gid is not None
    groups, home = [call.gid], "/nonexistent"
    with suppress(KeyError):
        user = pwd.getpwuid(call.uid)
        groups, home = os.getgrouplist(user.pw_name, call.gid), user.pw_dir
    if os.geteuid() == 0:
        os.setgroups(groups)
        os.setresgid(call.gid, call.gid, call.gid)
    os.setresuid(call.uid, call.uid, call.uid)
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    path = os.environ.get("PATH", "")
    os.environ.clear()
    os.environ.update({"PATH": path} | ({"SLURM_CONF": call.slurm_conf} if os.path.isfile(call.slurm_conf) else {}))
    return home
