"""`harbor nodes`, `harbor check` and `harbor accept`."""

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.cases.background import Background, background
from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents.views import nodes_to_avoid
from harbor_slurm.features.nodes import render
from harbor_slurm.features.nodes.acceptance import accept
from harbor_slurm.features.nodes.api import AcceptRequest, FleetQuery
from harbor_slurm.features.nodes.health import health
from harbor_slurm.features.nodes.overview import known_to_be_healthy
from harbor_slurm.features.operations import as_json, parse
from harbor_slurm.model import bundle
from harbor_slurm.model.health import NodeHealth
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput


def report(context: Context, caller: Caller, body: bytes) -> dict[str, str]:
    query = parse(body, FleetQuery)
    caller.must_see_nodes([] if query.exclude_list else query.nodes)
    known = sorted({*context.store.layout.nodes(), *query.in_slurm})
    if strangers := set(query.nodes) - set(known):
        raise BadInput(f"neither Slurm nor Harbor knows a node {min(strangers)!r}")
    if not query.at_once:
        context.catch_up()
    if query.exclude_list:
        avoid = hostlist.compress(node for node in nodes_to_avoid(context.store) if node in (query.nodes or [node]))
        return {"text": as_json({"schema": 1, "exclude": avoid}) if query.json else avoid + "\n"}
    wanted = list(dict.fromkeys(query.nodes)) or known
    well = set() if query.json else known_to_be_healthy(context.store, wanted, context.clock())
    found = list(health(context.store, context.diagnoser, [node for node in wanted if node not in well], caller))
    found += [NodeHealth(node=node, state="healthy", heard=None) for node in sorted(well)]
    if query.json:
        return {"text": as_json(found)}
    return {
        "text": render.one(found[0], query.display) if len(query.nodes) == 1 else render.fleet(found, query.display)
    }


def background_of(context: Context, caller: Caller, body: bytes) -> Background:
    snapshot = parse(body, bundle.Bundle)
    if context.settings.server and not caller.principal.speaks_for(
        None
    ):  # anyone can put any node's name in a snapshot
        caller.must_see_nodes([snapshot.node], privacy.INCIDENTS)
    return background(context.store, context.settings.expected, snapshot)


def accept_deviations(context: Context, caller: Caller, body: bytes) -> object:
    caller.must_be_admin("accept a deviation")
    return accept(context.store, context.diagnoser, parse(body, AcceptRequest), caller.principal)
