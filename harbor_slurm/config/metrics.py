"""The `metrics` section of harbor.yaml: who may scrape `/metrics`."""

from msgspec import Struct

from harbor_slurm.config.checks import check_paths


class MetricsSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Who may read `/metrics`."""

    token_file: str | None = None
    """A file with one line of at least 16 characters. Every scrape then needs it as a bearer token, with or without
    Slurm's `PrivateData`. Example: `/etc/harbor-server/metrics.token`"""
    ignore_private_data: bool = False
    """Keeps `/metrics` open to everyone, even if Slurm has `PrivateData`. Example: `true`"""

    def __post_init__(self) -> None:
        check_paths(self, "token_file")
        if self.token_file and self.ignore_private_data:
            raise ValueError("set token_file or ignore_private_data, not both")
