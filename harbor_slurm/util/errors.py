"""Errors that a person should read, each with the exit status that the manual promises."""


class HarborError(Exception):
    exit_status = 2


class Refused(HarborError):
    """An action was declined or is not allowed."""

    exit_status = 1


class BadInput(HarborError):
    exit_status = 2


class Unreachable(HarborError):
    """A needed service does not answer. Trying again later may work."""

    exit_status = 3


class NoAnswer(Unreachable):
    """From Prometheus or a BMC. Its text is fit to be the reason of a gap."""


BY_EXIT_STATUS = {kind.exit_status: kind for kind in (Refused, BadInput, Unreachable)}
