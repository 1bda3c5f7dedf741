"""What the doctor makes of the server's answer, or of the error in its place."""

import time

import pytest

from harbor_slurm import __version__
from harbor_slurm.commands import connection
from harbor_slurm.config import Settings
from harbor_slurm.features.doctor.api import Check, ServerReport
from harbor_slurm.features.doctor.host_checks import server
from harbor_slurm.util.errors import Code, Unreachable


@pytest.fixture
def settings(tmp_path):
    return Settings(server="http://head", state_dir=str(tmp_path))


@pytest.mark.parametrize(
    ("version", "ahead", "words"),
    [
        (__version__, 900, "behind the server's"),
        (__version__, -900, "ahead of the server's"),
        ("0.0", 0, "It runs 0.0"),
    ],
)
def test_the_servers_clock_and_release_are_compared_with_this_hosts(settings, version, ahead, words):
    with connection.through(lambda *_: ServerReport(version, time.time() + ahead, time.time() + ahead, [], None)):
        checks, _ = server.consult(settings, None)
    (warning,) = (check for check in checks if check.status != "ok")
    assert warning.status == "warning" and words in warning.summary


@pytest.mark.parametrize(
    ("code", "link", "fix"),
    [
        (Code.CLOCK_SKEW, "clocks", "NTP"),
        (Code.WRONG_SERVER_USER, "server", "Give server_user the same value"),
        (Code.BAD_CREDENTIAL, "munge", "munge.key"),
        (Code.CANNOT_VERIFY, "munge", "On the management host: systemctl start munge"),
        (Code.OTHER_RELEASE, "server", "the same release everywhere"),
        (Code.BAD_CERTIFICATE, "server", "tls.ca_file"),
        (Code.NO_CONNECTION, "server", "the firewall"),
        (Code.UNREACHABLE, "server", "the firewall"),
    ],
)
def test_an_error_is_told_apart_by_its_code_and_not_by_its_words(settings, code, link, fix):
    words = "cannot reach, cannot sign, MUNGE refused, certificate, older release"
    check = server.explain_failure(settings, Unreachable(words, code=code))
    assert (check.link, check.status, check.summary) == (link, "fault", words) and fix in check.fix


def test_a_request_that_cannot_be_signed_leaves_the_server_unchecked(settings):
    assert server.explain_failure(settings, Unreachable("no", code=Code.CANNOT_SIGN)).status == "unchecked"


def test_a_broken_store_brings_its_own_fix(settings):
    error = Unreachable("the store is lost. Restore it", code=Code.STORE_BROKEN, fix="Restore it")
    assert server.explain_failure(settings, error) == Check("server", "fault", "the store is lost.", "Restore it.")


def test_one_machine_is_told_to_start_its_recorder(tmp_path):
    check = server.explain_failure(Settings(state_dir=str(tmp_path)), Unreachable("no", code=Code.NO_RECORDER))
    assert check.fix.startswith("As root, run") and "harbor-record" in check.fix
