"""A short form of a diagnosis, for tables of what a GPU says of itself."""


def signatures_of(diagnosis):
    """Returns the verdict and each finding's signature, with `!` after one that drains."""
    findings = [finding for finding in (diagnosis["cause"], *diagnosis["suspects"], *diagnosis["also"]) if finding]
    return " ".join([diagnosis["verdict"], *(finding["signature"] + "!" * finding["drain"] for finding in findings)])
