"""What an ordinary user is not shown of a node."""

import msgspec

from harbor_slurm.config import Settings
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.simulator.parts import NfsMount
from tests.support.commands import harbor
from tests.support.operator_client import OperatorClient
from tests.support.panel import browser, words


def test_only_admins_see_the_whole_name_of_a_mount(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"], fitted_out=True)
    fleet.machines["n1"].mounts.append(NfsMount("filer:/export/bo/secret", "/home/bo/secret"))
    fleet.run(60)
    for uid in (0, 61001):
        shown = harbor(fleet, "nodes n1 --json", uid).out
        assert ("bo/secret" in shown, "/home/..." in shown) == (not uid, bool(uid))


def test_no_page_or_list_tells_a_user_the_name_of_a_mount_that_has_failed(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"], Settings(server="http://head"), fitted_out=True)
    operator, mount = OperatorClient(fleet), NfsMount("filer:/export/bo/secret", "/home/bo/secret")
    fleet.machines["n1"].mounts.append(mount)
    fleet.run(60)
    for hung in (0, 1, 1, 1):
        fleet.run(60, send=False)
        sent = fleet.nodes["n1"].bundle()
        for table in (table for table in sent.tables if "secret" in table.part and "storage.hung" in table.names):
            table.rows[-1][1][table.names.index("storage.hung")] = hung
        fleet.deliver(sent)
        fleet.nodes["n1"].flush()
    assert "bo/secret" in operator.text() and operator.verify("n1")["outcome"] == "passed"
    operator.ask(MaintenanceRequest(["n1"], until=int(fleet.now) + 60))
    fleet.machines["n1"].mounts.remove(mount)
    fleet.boot("n1")
    for _ in range(3):
        fleet.run(70)
        fleet.context.catch_up()
    assert "bo/secret is gone" in operator.ask(MaintenanceRequest()).windows[0].worse[0]

    client = browser(fleet, 61001)
    shown = [words(client.get(page)) for page in ("/", "/node/n1", "/incident/1")]
    shown.append(operator.ask(MaintenanceRequest(), uid=61001))
    shown.append(fleet.handle("background", 61001, msgspec.json.encode(Bundle("n1", "", fleet.now, 0))))
    assert [answer for answer in shown if "secret" in str(answer)] == []
