"""`harbor drain --approved`: drains, without asking, what the site has approved in advance."""

import time

from harbor_slurm.commands.operator import Operator
from harbor_slurm.commands.running import tell
from harbor_slurm.features.drain.api import AutoDrainQuery
from harbor_slurm.features.drain.drainer import Drainer
from harbor_slurm.schedulers.base import JobSource, NodeControl
from harbor_slurm.signatures.library import signatures
from harbor_slurm.util.errors import BadInput, HarborError


def auto_drain(
    operator: Operator, scheduler: JobSource, control: NodeControl, dry_run: bool, every: int | None
) -> None:
    """Drains the approved nodes once, or `every` so many seconds. An error that keeps recurring is printed once."""
    approval = operator.settings.standing_approval
    if not (approval and approval.signatures):
        raise BadInput("harbor.yaml has no standing_approval.signatures")
    faults = {signature.id for signature in signatures() if signature.role == "fault" and signature.drain}
    if unknown := set(approval.signatures) - faults:
        raise BadInput(f"standing_approval.signatures: {min(unknown)!r} is no signature that asserts a node's fault")
    drainer = Drainer(operator, scheduler, control, "", approval.requeue, dry_run, approved=True)
    printed: set[str] = set()
    while True:
        errors: list[HarborError] = []
        try:
            nodes = operator.ask(AutoDrainQuery())
        except HarborError as error:
            nodes, errors = [], [error]
        for node in nodes:
            try:
                drainer.drain(node)
            except HarborError as error:
                errors.append(error)
        if not every:
            if errors:
                raise errors[0]
            return
        for message in sorted(set(map(str, errors)) - printed):
            tell(message)
        printed = set(map(str, errors))
        time.sleep(every)
