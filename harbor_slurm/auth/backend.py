"""Chooses the authenticator. No other file outside a back end's folder names one."""

from harbor_slurm.auth.base import Authenticator
from harbor_slurm.auth.munge.authenticator import MungeAuthenticator
from harbor_slurm.config import Settings


def authenticator(settings: Settings) -> Authenticator:
    """Returns the site's authenticator. It connects to nothing until it is used."""
    return MungeAuthenticator(settings)
