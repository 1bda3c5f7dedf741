"""The MUNGE authenticator, against a real munged."""

import grp
import os
import pwd
import shutil

import pytest

from harbor_slurm.auth.backend import authenticator
from harbor_slurm.config import Settings
from harbor_slurm.util.errors import BadInput, Code, Refused, Unreachable
from tests.support.contracts.auth import PAYLOAD, AuthenticatorContract
from tests.support.serving import munged

pytestmark = [pytest.mark.real_peer, pytest.mark.skipif(not shutil.which("munged"), reason="needs munged")]
DAEMON = pwd.getpwnam("daemon")


def with_settings(socket, **changes):
    users = {"node_user": os.geteuid(), "server_user": os.geteuid()}
    return authenticator(Settings("http://127.0.0.1:1", munge_socket=str(socket), **users | changes))


@pytest.fixture(scope="module")
def socket(tmp_path_factory):
    with munged(tmp_path_factory.mktemp("munge")) as path:
        yield path


class TestMunge(AuthenticatorContract):
    @pytest.fixture
    def auth(self, socket):
        return with_settings(socket)

    @pytest.fixture
    def stranger(self):
        return str(DAEMON.pw_uid)


def test_a_group_makes_its_members_admins(socket):
    assert with_settings(socket).named("daemon").is_listed_in([f"%{grp.getgrgid(DAEMON.pw_gid).gr_name}"])


def test_only_server_user_can_open_a_credential(socket):
    auth = with_settings(socket, server_user="daemon")
    with pytest.raises(BadInput, match="requests are signed for daemon"):
        auth.check()
    with pytest.raises(Refused, match="check server_user") as refusal:
        auth.verify(auth.sign(PAYLOAD), PAYLOAD)
    assert refusal.value.code is Code.WRONG_SERVER_USER


def test_a_munged_that_is_down_is_no_refusal(socket, tmp_path):
    auth = with_settings(tmp_path / "none")
    with pytest.raises(Unreachable) as signing:
        auth.sign(PAYLOAD)
    with pytest.raises(Unreachable) as verifying:
        auth.verify(with_settings(socket).sign(PAYLOAD), PAYLOAD)
    assert (signing.value.code, verifying.value.code) == (Code.CANNOT_SIGN, Code.CANNOT_VERIFY)
