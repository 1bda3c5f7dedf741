"""The authenticator that unit tests use keeps the same contract as a real one."""

import pytest

from tests.support.contracts.auth import AuthenticatorContract
from tests.support.contracts.auth_in_memory import Account, InMemoryAuthenticator


class TestInMemory(AuthenticatorContract):
    @pytest.fixture
    def auth(self):
        return InMemoryAuthenticator(Account("a-1", "ana"))

    @pytest.fixture
    def stranger(self):
        return "a-1"
