"""Errors that a person should read. Each has a message, a code for programs, and the exit status of the manual."""

from enum import Enum


class Code(str, Enum):
    """Says which error it is, so that no program has to match a message. The values are sent, and never change."""

    REFUSED = "refused"
    BAD_INPUT = "bad-input"
    UNREACHABLE = "unreachable"
    # The way to the server.
    NO_CONNECTION = "no-connection"
    NO_RECORDER = "no-recorder"  # no server is set, and no recorder answers in its place
    BAD_CERTIFICATE = "bad-certificate"
    NOT_HARBOR = "not-harbor"  # something else answers at the server's address
    OTHER_RELEASE = "other-release"  # the two sides do not know the same operations or fields
    SERVER_FAILED = "server-failed"
    BUSY = "busy"  # the server has too much to do, and the request should be sent again later
    # Authentication.
    CANNOT_SIGN = "cannot-sign"  # on the caller's host
    CANNOT_VERIFY = "cannot-verify"  # on the server's host
    BAD_CREDENTIAL = "bad-credential"
    CLOCK_SKEW = "clock-skew"
    WRONG_SERVER_USER = "wrong-server-user"
    NOT_ADMIN = "not-admin"
    # Incidents, drains and repairs.
    NO_INCIDENT = "no-incident"
    DRAIN_CAP = "drain-cap"
    NOT_APPROVED = "not-approved"
    NOT_VERIFIED = "not-verified"
    NO_SNAPSHOT = "no-snapshot"
    # The store.
    STORE_BROKEN = "store-broken"
    STORE_UNSAFE = "store-unsafe"


class HarborError(Exception):
    """Ends a command with one line on standard error. It keeps its code and its fix on the way from the server."""

    exit_status = 2
    code = Code.BAD_INPUT
    fix = ""  # the closing words of the message, where they say how to repair it

    def __init__(self, message: str = "", *, code: Code | None = None, fix: str = "") -> None:
        super().__init__(message)
        self.code, self.fix = code or self.code, fix or self.fix


class Refused(HarborError):
    """An action was declined or is not allowed."""

    exit_status = 1
    code = Code.REFUSED


class BadInput(HarborError):
    """An argument, a file or a request is wrong. Trying again will not help."""


class Unreachable(HarborError):
    """A needed service does not answer. Trying again later may work."""

    exit_status = 3
    code = Code.UNREACHABLE


class NoAnswer(Unreachable):
    """Prometheus or a BMC did not answer. The message is fit to be the reason of a gap."""
