"""What travels between a command and the server: typed requests, and the envelope around each reply."""

from typing import Any, ClassVar, Generic, TypeVar, get_args

import msgspec

from harbor_slurm.util.errors import BadInput, Code, HarborError, Refused, Unreachable

Reply = TypeVar("Reply")


class Request(msgspec.Struct, Generic[Reply], forbid_unknown_fields=True):
    """The base of every feature's requests. A subclass names its operation and the type of its reply:

        class ExcludeQuery(Request[list[str]]):
            operation = "exclude-list"
            nodes: list[str] = []

    An unknown field is refused, since a server that ignored a filter would give a wrong answer.
    """

    operation: ClassVar[str]

    def reply_type(self) -> type[Reply]:
        """Returns the type in the brackets of the subclass's definition."""
        (reply_type,) = get_args(type(self).__orig_bases__[0])  # type: ignore[attr-defined]
        return reply_type  # type: ignore[no-any-return]


class Declined(Unreachable):
    """The server answered that it cannot do this now."""


class Envelope(msgspec.Struct, omit_defaults=True):
    """A reply as it is sent. It holds either a result, or an error with the exit status that fits it."""

    result: msgspec.Raw = msgspec.Raw()
    error: str | None = None
    status: int = 0
    code: str = ""  # a value of `Code`; a later release may know more of them
    fix: str = ""


_BY_EXIT_STATUS: dict[int, type[HarborError]] = {kind.exit_status: kind for kind in (Refused, BadInput, Declined)}


def encode_request(request: msgspec.Struct) -> bytes:
    """Returns the body of a request."""
    try:
        return msgspec.json.encode(request)
    except UnicodeEncodeError:
        raise BadInput("an argument is not valid UTF-8") from None


def unwrap(reply: bytes, peer: str, reply_type: Any = Any) -> Any:
    """Returns the result in an envelope as `reply_type`, or raises the error in it. `peer` names who sent it."""
    try:
        envelope = msgspec.json.decode(reply, type=Envelope)
    except (msgspec.DecodeError, UnicodeDecodeError):
        envelope = Envelope()
    if envelope.error is not None and envelope.status in _BY_EXIT_STATUS:
        code = next((code for code in Code if code == envelope.code), None)
        raise _BY_EXIT_STATUS[envelope.status](envelope.error, code=code, fix=envelope.fix)
    if not envelope.result:
        raise Unreachable(f"{peer} did not answer as Harbor does: {reply[:80]!r}", code=Code.NOT_HARBOR)
    try:
        return msgspec.json.decode(envelope.result, type=reply_type)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        message = f"the answer of {peer} is not understood: does it run another release of Harbor? ({error})"
        raise Unreachable(message, code=Code.OTHER_RELEASE) from None
