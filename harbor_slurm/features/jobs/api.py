"""What `harbor-job` asks of the server."""

from msgspec import Struct

from harbor_slurm.model.digest import Output
from harbor_slurm.model.fields import Epoch
from harbor_slurm.render.display import Display


class JobQuery(Struct):
    ids: list[str] = []
    users: list[str] = []
    all_users: bool = False
    accounts: list[str] = []
    partitions: list[str] = []
    nodes: str | None = None
    states: list[str] = []
    since: Epoch | None = None
    until: Epoch | None = None
    today: Epoch = 0  # the caller's last midnight: where a list starts unless it is told otherwise
    columns: str | None = None
    parsable: bool = False
    header: bool = True
    json: bool = False
    display: Display = Display()
    baseline: list[str] = []
    logs: Output | None = None  # further logs of the job, which the caller has read
