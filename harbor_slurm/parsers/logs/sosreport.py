"""Recognises the paths in a sosreport, which holds one machine's logs and commands' output, and nothing of a job."""

import re
from collections.abc import Sequence

# sosreport-HOST[-LABEL][-CASE]-DATE-RANDOM, or before sos 3.6 sosreport-HOST[.CASE]-DATETIME.
_ROOT = re.compile(
    r"(?:^|.*/)(?:sosreport-(?P<host>[^/]+?)-(?:\d{4}-\d\d-\d\d-\w+|\d{14})(?:-\w+)?/(?!sosreport-)|(?=sos_commands/))"
)
_PUT_BESIDE_IT = re.compile(r"[^/]+\.(?:out|err|log)")  # a job's, by whoever passed the report on
_WANTED = re.compile(r"sos_commands/|sos_strings/logs/|var/log/|hostname$|dmesg$|lspci$")


def root_of(path: str) -> str | None:
    """Returns the folder of the sosreport that a path is in, or None."""
    match = _ROOT.match(path)
    return match[0] if match and not _PUT_BESIDE_IT.fullmatch(path, match.end()) else None


def is_passed_over(path: str) -> bool:
    """Whether a file of a sosreport is skipped. Its copies of /etc, /proc and /sys are many, and hold no log."""
    root = root_of(path)
    return root is not None and not _WANTED.match(path.removeprefix(root))


def tree_of(path: str) -> str:
    """Returns the folder whose files a `hostname` file at this path speaks for."""
    return root_of(path) or path.removesuffix("hostname")


def host_in(path: str, first_lines: Sequence[str]) -> str | None:
    """Returns what `hostname` printed, if this is that file."""
    is_hostname = re.search(r"(?:^|/)hostname$", path) and re.fullmatch(r"[\w.-]{1,64}", first_lines[0])
    return first_lines[0] if is_hostname else None


def host_by_name(path: str) -> str | None:
    """Returns the host in the name of a sosreport's folder."""
    match = _ROOT.match(path)
    return match["host"] if match else None
