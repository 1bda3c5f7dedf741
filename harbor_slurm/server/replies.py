"""The envelope that `transport.client.unwrap` opens."""

import logging
from collections.abc import Callable

import msgspec

from harbor_slurm.util.errors import HarborError, Unreachable

log = logging.getLogger(__name__)


def reply(work: Callable[[], object]) -> tuple[bytes, int]:
    """The reply's body, and the exit status that it stands for."""
    try:
        return msgspec.json.encode({"result": work()}), 0
    except HarborError as error:
        return refusal(error), error.exit_status
    except Exception:
        log.exception("a request failed")
        return refusal(Unreachable("the server failed on this request; its log tells why")), Unreachable.exit_status


def refusal(error: HarborError) -> bytes:
    return msgspec.json.encode({"error": str(error), "status": error.exit_status})
