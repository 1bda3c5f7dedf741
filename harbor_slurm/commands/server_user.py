"""Changes from root to `server_user`, where no systemd unit has done so already."""

import os
import pwd
import sys

import harbor_slurm
from harbor_slurm import config
from harbor_slurm.store.backend import folders_of
from harbor_slurm.store.ownership import hand_over
from harbor_slurm.util.errors import BadInput


def _server_account(settings: config.Settings) -> pwd.struct_passwd | None:
    """Returns the account that root should change to, if any. A bare uid needs no entry in the password file."""
    if os.geteuid() != 0 or not settings.server or (uid := config.uid_of(settings, "server_user")) == 0:
        return None
    if not 0 < uid < 2**32 - 1:  # to the kernel, the last one means "unchanged"
        raise BadInput(f"{config.path_in_use()}: server_user: {uid} is not a uid")
    try:
        return pwd.getpwuid(uid)
    except KeyError:
        return pwd.struct_passwd((str(uid), "", uid, uid, "", "/", ""))


def give_the_store(settings: config.Settings) -> None:
    """Makes `server_user` the owner of the server's folders."""
    if user := _server_account(settings):
        try:
            for folder in folders_of(settings):
                hand_over(folder, user.pw_uid, user.pw_gid)
        except OSError as error:
            key = "store_dir" if settings.store_dir and folder == folders_of(settings)[0] else "state_dir"
            raise BadInput(f"{config.path_in_use()}: {key}: {error.filename}: {error.strerror}") from None


def become(settings: config.Settings) -> None:
    """Gives up root for good. Call it before anything is read from the network."""
    if not (user := _server_account(settings)):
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
