"""What `harbor offenders` asks of the server."""

from msgspec import Struct

from harbor_slurm.model.fields import Epoch
from harbor_slurm.render.display import Display


class OffendersQuery(Struct):
    since: Epoch | None = None
    until: Epoch | None = None
    groups: bool = False
    json: bool = False
    display: Display = Display()
