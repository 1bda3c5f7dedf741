"""Who counts as an admin, and what the others are refused."""

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.server.assembly import create_context
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.store.backend import memory_store
from harbor_slurm.util.errors import Code, Refused
from tests.support.contracts.auth_in_memory import Account, InMemoryAuthenticator

ACCOUNTS = [Account("a-1", "ana"), Account("o-1", "olga"), Account("k-1", "kim", ("ops",)), Account("s-1", "slurm")]


@pytest.fixture
def caller():
    scheduler, auth = SimulatedScheduler(), InMemoryAuthenticator(*ACCOUNTS)
    scheduler.user = "s-1"
    context = create_context(Settings(admins=("olga", "%ops")), memory_store(), scheduler, auth=auth)
    return lambda name: context.caller(auth.named(name))


@pytest.mark.parametrize("name", ["server", "olga", "kim", "slurm"])
def test_the_server_the_scheduler_and_those_listed_are_admins(caller, name):
    assert caller(name).is_admin and caller(name).may_see("a-1")


def test_anyone_else_sees_only_their_own_jobs_and_changes_nothing(caller):
    ana = caller("ana")
    assert ana.may_see("a-1") and not ana.may_see("o-1") and ana.name_of("o-1") == "olga"
    with pytest.raises(Refused, match="may drain a node") as refusal:
        ana.must_be_admin("drain a node")
    assert refusal.value.code is Code.NOT_ADMIN
