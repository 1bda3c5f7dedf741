"""Signs and verifies requests with MUNGE, whose credential carries the sender's uid."""

import grp
import os
import pwd
from collections.abc import Sequence
from functools import cached_property
from hmac import compare_digest

from harbor_slurm import config
from harbor_slurm.auth.munge import libmunge
from harbor_slurm.util.errors import BadInput, Code, Refused


class UnixUser:
    """A principal whose id is its uid. Its name and groups come from this host's account database."""

    def __init__(self, uid: int, authenticator: "MungeAuthenticator") -> None:
        self._uid, self._authenticator = uid, authenticator
        self.id, self.label = str(uid), f"uid {uid}"

    @cached_property
    def _account(self) -> pwd.struct_passwd | None:
        try:
            return pwd.getpwuid(self._uid)
        except KeyError:
            return None

    @property
    def name(self) -> str:
        return self._account.pw_name if self._account else self.id

    @property
    def is_superuser(self) -> bool:
        return self._uid == 0

    @property
    def runs_the_server(self) -> bool:
        return self._uid == os.geteuid()

    def is_listed_in(self, admins: Sequence[str]) -> bool:
        if not (user := self._account):
            return False
        groups = {gid for name in admins if name.startswith("%") and (gid := _gid(name[1:])) is not None}
        return user.pw_name in admins or bool(groups and groups & set(os.getgrouplist(user.pw_name, user.pw_gid)))

    def speaks_for(self, node: str | None) -> bool:
        """Every host has the same MUNGE key, so a credential cannot tell one node from another."""
        return self._uid == self._authenticator.node_uid


class MungeAuthenticator:
    """The `Authenticator` of a cluster whose hosts share a MUNGE key."""

    def __init__(self, settings: config.Settings) -> None:
        self._settings = settings

    @cached_property
    def node_uid(self) -> int:
        """The uid that nodes send their evidence as."""
        return config.uid_of(self._settings, "node_user")

    def sign(self, payload: bytes) -> str:
        return libmunge.encode(payload, config.uid_of(self._settings, "server_user"), self._settings.munge_socket)

    def verify(self, credential: str, payload: bytes) -> UnixUser:
        if not credential:
            raise Refused("the request carries no MUNGE credential", code=Code.BAD_CREDENTIAL)
        signed, uid = libmunge.decode(credential, self._settings.munge_socket)
        if not compare_digest(signed, payload):
            message = "the credential was made for another request: this one was altered or cut short"
            raise Refused(message, code=Code.BAD_CREDENTIAL)
        return UnixUser(uid, self)

    def principal(self, id: str) -> UnixUser:
        return UnixUser(int(id), self)

    def named(self, name: str) -> UnixUser | None:
        try:
            return UnixUser(pwd.getpwnam(name).pw_uid, self)
        except (KeyError, ValueError):
            return None

    def local_user(self, uid: int) -> UnixUser:
        return UnixUser(uid, self)

    def check(self) -> None:
        settings = self._settings
        if settings.server and config.uid_of(settings, "server_user") != os.geteuid():
            raise BadInput(
                f"{config.path_in_use()}: server_user: requests are signed for {settings.server_user}, "
                f"but this server would run as uid {os.geteuid()}"
            )
        config.uid_of(settings, "node_user")

    def self_test(self) -> None:
        socket = self._settings.munge_socket
        libmunge.decode(libmunge.encode(b"", os.geteuid(), socket), socket)


def _gid(name: str) -> int | None:
    try:
        return grp.getgrnam(name).gr_gid
    except KeyError:
        return None
