"""What `harbor summary` asks of the server."""

from msgspec import Struct

from harbor_slurm.model.fields import Epoch
from harbor_slurm.render.display import Display


class SummaryQuery(Struct, tag=True):
    for_mail: bool = False
    display: Display = Display()


class Receipt(Struct, tag=True):
    """What became of a mailed summary. Both hold if only some recipients took it."""

    since: Epoch
    until: Epoch
    delivered: bool
    failed: bool
