"""`harbor drain --approved`: drains, without asking, what the site has approved in advance."""

import time

from harbor_slurm.commands.running import tell
from harbor_slurm.features.drain.drainer import Drainer
from harbor_slurm.features.drain.operator import Operator
from harbor_slurm.features.nodes.api import FleetQuery
from harbor_slurm.util.errors import BadInput, HarborError


def by_standing_approval(operator: Operator, dry_run: bool, every: int | None) -> None:
    from harbor_slurm.signatures.library import signatures

    approval = operator.settings.standing_approval
    if not (approval and approval.signatures):
        raise BadInput("harbor.yaml has no standing_approval.signatures")
    if strangers := set(approval.signatures) - {
        signature.id for signature in signatures() if signature.role == "fault" and signature.drain
    }:
        raise BadInput(f"standing_approval.signatures: {min(strangers)!r} is no signature that asserts a node's fault")
    drainer, told = Drainer(operator, "", approval.requeue, dry_run, approved=True), set[str]()
    while True:
        errors: list[HarborError] = []
        try:
            nodes = operator.ask("drain-approved", FleetQuery())
        except HarborError as error:
            nodes, errors = [], [error]
        for node in nodes:
            try:
                drainer.drain(node)
            except HarborError as error:
                errors.append(error)
        if errors and not every:
            raise errors[0]
        for message in sorted(set(map(str, errors)) - told):
            tell(message)
        if not every:
            return
        told = set(map(str, errors))
        time.sleep(every)
