"""Puts a result or an error into the envelope that `client.protocol.unwrap` opens."""

import logging
from collections.abc import Callable

import msgspec

from harbor_slurm.client.protocol import Envelope
from harbor_slurm.util.errors import Code, HarborError, Unreachable

log = logging.getLogger(__name__)


def reply(work: Callable[[], object]) -> tuple[bytes, int]:
    """Runs an operation. Returns the reply's body, and the exit status that it stands for."""
    try:
        return msgspec.json.encode({"result": work()}), 0
    except HarborError as error:
        return refusal(error), error.exit_status
    except Exception:
        log.exception("a request failed")
        failure = Unreachable("the server failed on this request; its log tells why", code=Code.SERVER_FAILED)
        return refusal(failure), failure.exit_status


def refusal(error: HarborError) -> bytes:
    """Returns the body of a reply that carries this error."""
    envelope = Envelope(error=str(error), status=error.exit_status, code=error.code.value, fix=error.fix)
    return msgspec.json.encode(envelope)
