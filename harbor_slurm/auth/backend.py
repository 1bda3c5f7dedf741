"""Chooses the authenticator. No other file outside a back end's folder names one."""

from typing import TYPE_CHECKING

from harbor_slurm.auth.base import Authenticator
from harbor_slurm.auth.munge.authenticator import MungeAuthenticator
from harbor_slurm.config import Settings

if TYPE_CHECKING:
    from harbor_slurm.auth.troubleshooting import Troubleshooting


def authenticator(settings: Settings) -> Authenticator:
    """Returns the site's authenticator. It connects to nothing until it is used."""
    return MungeAuthenticator(settings)


def troubleshooting() -> "Troubleshooting":
    """Returns the advice of `harbor doctor`. It takes no settings, since it must work while those are broken."""
    from harbor_slurm.auth.munge.troubleshooting import TROUBLESHOOTING

    return TROUBLESHOOTING
