"""Times the fleet page against judging a node afresh, as `harbor nodes` does, on copies of simulated nodes."""

import argparse
import math
import tempfile
import time
from pathlib import Path

import flask
from msgspec.structs import replace

from harbor_slurm.evidence import bundle
from harbor_slurm.fleet import overview
from harbor_slurm.fleet.health import AT_ONCE, health
from harbor_slurm.lab.fleet import SimulatedFleet
from harbor_slurm.server.panel import routes
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.store.sign_ins import SignIns


def build(folder: Path, nodes: int) -> SimulatedFleet:
    """One node in 200 has a narrow link, and one in 333 is silent."""
    fleet = SimulatedFleet(folder, ["sound", "narrow"], fitted_out=True)
    fleet.machines["narrow"].gpus[3].width = 4
    fleet.run(60)
    models = {name: fleet.store.evidence.bundles(name, 0, math.inf)[-1] for name in fleet.machines}
    overview.refresh(fleet.store, fleet.service.judge, math.inf)
    states = NodeStates(fleet.store.db)
    judged = {name: state for name, _, state in states.all()}
    with fleet.store.db.writing():
        for number in range(1, nodes - 1):
            model = "narrow" if number % 200 == 77 else "sound"
            copy = replace(models[model], node=f"gpu{number:04}")
            fleet.store.intake.add_bundle(bundle.encode(copy), fleet.now - 3600 * (number % 333 == 150))
            states.save(copy.node, fleet.now, judged[model], "")
    return fleet


def measure(fleet: SimulatedFleet) -> str:
    began = time.process_time()
    nodes = fleet.store.layout.nodes()
    judged = health(fleet.store, fleet.service.judge, nodes[:AT_ONCE])
    judging = (time.process_time() - began) / len(judged)
    app = flask.Flask(__name__)
    routes.register(app, fleet.service)
    browser = app.test_client()
    browser.get(f"/sign-in/{SignIns(fleet.store.db).issue('link', 0, time.time(), 60)}", follow_redirects=True)
    began = time.process_time()
    sizes = [len(browser.get("/").data) for _ in range(5)]
    page = (time.process_time() - began) / len(sizes)
    return f"CPU: {judging:.3f} s to judge one node; {page:.3f} s for the page, of {sizes[0] // 1000} kB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.panel", description=__doc__)
    parser.add_argument("--nodes", type=int, default=4000)
    with tempfile.TemporaryDirectory() as scratch:
        print(measure(build(Path(scratch), parser.parse_args().nodes)))
