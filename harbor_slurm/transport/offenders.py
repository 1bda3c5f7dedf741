"""What `harbor offenders` asks of the server."""

from msgspec import Struct

from harbor_slurm.transport.requests import Display, Epoch


class OffendersQuery(Struct):
    since: Epoch | None = None
    until: Epoch | None = None
    groups: bool = False
    json: bool = False
    display: Display = Display()
