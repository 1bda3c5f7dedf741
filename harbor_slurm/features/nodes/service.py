"""The server's side of `harbor nodes`, `harbor check` and `harbor accept`."""

from collections.abc import Sequence

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.cases.background import Background, background
from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents.views import nodes_to_avoid
from harbor_slurm.features.nodes.acceptance import accept
from harbor_slurm.features.nodes.api import AcceptRequest, ExcludeQuery, HealthQuery
from harbor_slurm.features.nodes.health import health
from harbor_slurm.features.nodes.overview import known_to_be_healthy
from harbor_slurm.features.operations import parse
from harbor_slurm.model import bundle
from harbor_slurm.model.health import NodeHealth
from harbor_slurm.util.errors import BadInput


def node_health(context: Context, caller: Caller, body: bytes) -> list[NodeHealth]:
    """Returns what the caller may see of each node that was asked about."""
    query = parse(body, HealthQuery)
    caller.must_see_nodes(query.nodes)
    wanted = _wanted(context, query.nodes, query.in_scheduler)
    if not query.at_once:
        context.catch_up()
    folded = known_to_be_healthy(context.store, wanted, context.clock()) if query.fold_healthy else set()
    evaluated = health(context.store, context.diagnoser, [node for node in wanted if node not in folded], caller)
    return [*evaluated, *(NodeHealth(node=node, state="healthy", heard=None) for node in sorted(folded))]


def exclude_list(context: Context, caller: Caller, body: bytes) -> list[str]:
    """Returns the nodes with a fault that has not been repaired."""
    query = parse(body, ExcludeQuery)
    caller.must_see_nodes([])
    _wanted(context, query.nodes)
    context.catch_up()
    return sorted({node for node in nodes_to_avoid(context.store) if not query.nodes or node in query.nodes})


def _wanted(context: Context, nodes: Sequence[str], in_scheduler: Sequence[str] = ()) -> list[str]:
    """Returns the nodes that were named, or else all. A name that nobody knows is an error."""
    known = {*context.store.layout.nodes(), *in_scheduler}
    if unknown := set(nodes) - known:
        raise BadInput(f"neither Slurm nor Harbor knows a node {min(unknown)!r}")
    return list(dict.fromkeys(nodes)) or sorted(known)


def background_of(context: Context, caller: Caller, body: bytes) -> Background:
    """Returns the peers, trends and accepted values that `harbor check` compares its snapshot with."""
    snapshot = parse(body, bundle.Bundle)
    # Anyone can put any node's name in a snapshot.
    if context.settings.server and not caller.principal.speaks_for(snapshot.node):
        caller.must_see_nodes([snapshot.node], privacy.INCIDENTS)
    return background(context.store, context.settings.expected, snapshot)


def accept_deviations(context: Context, caller: Caller, body: bytes) -> object:
    caller.must_be_admin("accept a deviation")
    return accept(context.store, context.diagnoser, parse(body, AcceptRequest), caller.principal)
