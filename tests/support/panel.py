"""A small simulated fleet with something on each of the panel's pages, and a client that reads them."""

import math
import re
from html import unescape
from urllib.parse import urlsplit

import msgspec

from harbor_slurm.config import Settings
from harbor_slurm.features.panel.api import LinkRequest
from harbor_slurm.server.http import application
from harbor_slurm.simulator.fleet import SimulatedFleet

ANA, BO = 61001, 61002
HOSTILE = "<script>alert(1)</script>\n\x1b[31m=cmd\u202e" + "x" * 300
SETTINGS = msgspec.convert(
    {
        "server": "http://head",
        "teams": {"hardware": {}},
        "panel": {
            "links": {
                "BMC": "https://{node}-bmc.example.org/",
                "Grafana": "https://grafana.example.org/d/x?node={node}&from={from}&to={to}",
                "UFM": "https://ufm.example.org/?guid={switch}",
            }
        },
    },
    Settings,
)


def link(fleet, uid):
    """Returns the path of a new sign-in link for this user."""
    return urlsplit(fleet.ask(LinkRequest(), uid).url).path


def browser(fleet, uid=None):
    """Returns a client of the fleet's panel, signed in if a user is given."""
    client = application(fleet.context).test_client()
    if uid is not None:
        assert client.get(link(fleet, uid)).status_code == 303
    return client


def words(response, status=200):
    """Returns a page's visible text on one line, after checking its status."""
    assert response.status_code == status
    body = response.text.partition("</head>")[2]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def a_bad_day(folder):
    """A link of n1 narrows under Ana's 7001, a GPU of n2 is lost under Bo's 7002, and his 7003 fails by itself."""
    fleet = SimulatedFleet(folder, ["n1", "n2", "n3"], SETTINGS)
    job = fleet.start(7001, ["n1", "n2"], name="anas-run", uid=ANA)
    for width, rate in [(16, 1840)] * 4 + [(4, 1270)] * 3:
        fleet.machines["n1"].gpus[3].width = width
        fleet.run(300, job.nodes)
        fleet.prints(job, f"{rate} samples/s\n" * 12)
    fleet.end(job)
    _diagnose(fleet)

    job = fleet.start(7002, ["n2"], name="bos-secret", user="bo", uid=BO)
    fleet.machines["n2"].xid(5, 79, "pid=4, name=bos-secret, GPU has fallen off the bus.")
    fleet.run(60)
    fleet.end(job, "FAILED", 1, output="[rank0]: Watchdog caught collective operation timeout: Timeout(ms)=1000\n")

    job = fleet.start(7003, ["n3"], [0, 1], name=HOSTILE, user="bo", uid=BO)
    fleet.run(60)
    fleet.end(job, "FAILED", 1, output="Traceback (most recent call last):\nValueError: <script>alert(1)</script>\n")
    _diagnose(fleet)
    return fleet


def _diagnose(fleet):
    fleet.store.attempts.put(fleet.scheduler.attempts)
    fleet.context.diagnoser.diagnose(fleet.store.attempts.between(0, int(fleet.now), None))
    fleet.context.monitor.evaluate_pending(math.inf)
