"""Leaves root for `server_user`, where no unit has done so already."""

import os
import pwd
import sys

import harbor_slurm
from harbor_slurm import config
from harbor_slurm.store.opening import folders_of
from harbor_slurm.store.ownership import hand_over
from harbor_slurm.util.errors import BadInput


def _due(settings: config.Settings) -> pwd.struct_passwd | None:
    """The user, if root is to give way to one. A bare uid needs no account."""
    if os.geteuid() != 0 or not settings.server or (uid := config.uid_of(settings, "server_user")) == 0:
        return None
    if not 0 < uid < 2**32 - 1:  # to the kernel, the last one means "unchanged"
        raise BadInput(f"{config.path_in_use()}: server_user: {uid} is not a uid")
    try:
        return pwd.getpwuid(uid)
    except KeyError:
        return pwd.struct_passwd((str(uid), "", uid, uid, "", "/", ""))


def give_the_store(settings: config.Settings) -> None:
    if user := _due(settings):
        try:
            for folder in folders_of(settings):
                hand_over(folder, user.pw_uid, user.pw_gid)
        except OSError as error:
            key = "store_dir" if settings.store_dir and folder == folders_of(settings)[0] else "state_dir"
            raise BadInput(f"{config.path_in_use()}: {key}: {error.filename}: {error.strerror}") from None


def become(settings: config.Settings) -> None:
    """For good, and before anything is read from the network."""
    if not (user := _due(settings)):
        return
    path = os.environ["HARBOR_CONFIG"] = os.path.abspath(config.path_in_use())
    give_the_store(settings)
    try:
        os.setgroups(os.getgrouplist(user.pw_name, user.pw_gid))
        os.setresgid(user.pw_gid, user.pw_gid, user.pw_gid)
        os.setresuid(user.pw_uid, user.pw_uid, user.pw_uid)
    except OSError as error:
        raise BadInput(f"{path}: server_user: cannot become {user.pw_name}: {error.strerror}") from None
    os.chdir("/")
    os.environ.update(HOME=user.pw_dir, USER=user.pw_name, LOGNAME=user.pw_name)
    for needed in (harbor_slurm.__file__, os.__file__, sys.executable, path, folders_of(settings)[0]):
        if not os.access(needed, os.R_OK):
            raise BadInput(f"{path}: server_user: {user.pw_name} may not read {needed}, or enter a folder above it")
