"""The part of the authentication seam that only `harbor doctor` needs."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from harbor_slurm.config import Settings
from harbor_slurm.util.errors import Code


class Troubleshooting(NamedTuple):
    """What `harbor doctor` says about an authenticator."""

    link: str  # the name of its line in the report
    name: str
    works: str  # printed when its self-test passes
    self_test_fix: str
    clock_limit: str  # how far the hosts' clocks may differ
    fixes: Mapping[Code, str]
    missing_accounts: Callable[[Settings], Iterator[tuple[str, str]]]  # yields each problem with its fix
    unknown_admins: Callable[[Settings], Iterator[str]]
