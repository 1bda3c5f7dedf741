"""Results and errors on their way from the server to a command."""

import msgspec
import pytest

from harbor_slurm.client.protocol import Declined, Request, encode_request, unwrap
from harbor_slurm.server.replies import refusal, reply
from harbor_slurm.util.errors import BadInput, Code, Refused, Unreachable


class Count(msgspec.Struct):
    nodes: int


class CountQuery(Request[list[Count]]):
    operation = "count"
    partition: str = ""


def test_a_result_is_decoded_into_the_type_that_its_request_names():
    body, status = reply(lambda: [Count(3)])
    assert (unwrap(body, "head", CountQuery().reply_type()), status) == ([Count(3)], 0)
    assert unwrap(reply(lambda: None)[0], "head", Count | None) is None


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (Refused("no"), Refused),
        (BadInput("what?"), BadInput),
        (Refused("too late", code=Code.CLOCK_SKEW), Refused),
        (Unreachable("It is lost. Restore it", code=Code.STORE_BROKEN, fix="Restore it"), Declined),
    ],
)
def test_an_error_keeps_its_message_code_fix_and_exit_status(error, kind):
    with pytest.raises(kind) as raised:
        unwrap(refusal(error), "head")
    arrived = raised.value
    assert (str(arrived), arrived.code, arrived.fix) == (str(error), error.code, error.fix)
    assert arrived.exit_status == error.exit_status


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b'{"error": "no", "status": 1}', Code.REFUSED),
        (b'{"error": "no", "status": 1, "code": "of-a-later-release"}', Code.REFUSED),
        (b'{"error": "no", "status": 404}', Code.NOT_HARBOR),
        (b"<html>", Code.NOT_HARBOR),
        (b'{"error": "\xff", "status": 1}', Code.NOT_HARBOR),
        (b"{}", Code.NOT_HARBOR),
        (b'{"result": {"text": "3 nodes"}}', Code.OTHER_RELEASE),
    ],
)
def test_a_reply_from_another_release_or_program_is_an_error_with_a_code(body, code):
    with pytest.raises((Refused, Unreachable)) as raised:
        unwrap(body, "head", Count)
    assert raised.value.code == code


def test_a_bug_in_the_server_is_logged_and_not_sent(caplog):
    body, status = reply(lambda: {}["secret"])
    assert status == 3 and b"server-failed" in body and b"secret" not in body and "secret" in caplog.text


def test_a_request_with_an_unknown_field_or_bad_text_is_refused():
    with pytest.raises(msgspec.ValidationError, match="display"):
        msgspec.json.decode(b'{"display": {}}', type=CountQuery)
    with pytest.raises(BadInput, match="UTF-8"):
        encode_request(CountQuery("\udcff"))
