"""An authenticator for unit tests, which needs no daemon and reads no account of this machine."""

import os
from dataclasses import dataclass

from harbor_slurm.util.errors import Code, Refused


@dataclass
class Account:
    id: str
    name: str
    groups: tuple[str, ...] = ()
    is_superuser: bool = False
    runs_the_server: bool = False
    nodes: tuple[str, ...] = ()  # that it may send evidence about

    @property
    def label(self):
        return f"account {self.id}"

    def is_listed_in(self, admins):
        return not {self.name, *(f"%{group}" for group in self.groups)}.isdisjoint(admins)

    def speaks_for(self, node):
        return bool(self.nodes) if node is None else node in self.nodes


class InMemoryAuthenticator:
    """Knows these accounts, and this process's own, which speaks for `nodes`."""

    def __init__(self, *accounts, nodes=("n1",)):
        self.me = Account(str(os.geteuid()), "server", (), os.geteuid() == 0, True, tuple(nodes))
        root = Account("0", "root", is_superuser=True)
        self._accounts = {account.id: account for account in (root, self.me, *accounts)}
        self._unused = {}

    def sign(self, payload, signer=None):
        """Signs as this process, or as the account with the id `signer`."""
        credential = os.urandom(8).hex()
        self._unused[credential] = payload, signer or self.me.id
        return credential

    def verify(self, credential, payload):
        signed, signer = self._unused.pop(credential, (None, None))
        if signed != payload:
            raise Refused("the credential is not for this request", code=Code.BAD_CREDENTIAL)
        return self.principal(signer)

    def principal(self, id):
        return self._accounts.get(id) or Account(id, id)

    def named(self, name):
        return next((account for account in self._accounts.values() if account.name == name), None)

    def local_user(self, uid):
        return self.principal(str(uid))

    def check(self):
        pass

    def self_test(self):
        pass
