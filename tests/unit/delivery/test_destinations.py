"""Who gets an alert, and how a failed delivery is described."""

import msgspec

from harbor_slurm.config import Settings
from harbor_slurm.delivery.destinations import Destinations
from harbor_slurm.delivery.failures import delivery_failures

TEAMS = {
    "fabric": {"layers": ["network"], "mail": ["fabric@example.org"], "alertmanager": {"url": "http://127.0.0.1:1"}},
    "gpus": {"layers": ["gpu"], "mail": ["gpus@example.org"]},
}
SETTINGS = msgspec.convert({"mail": {"to": ["ops@example.org"]}, "teams": TEAMS}, Settings)


def names(destinations):
    return list(map(str, destinations))


def test_a_fault_goes_to_the_team_of_its_layer_or_else_to_the_default():
    destinations = Destinations(SETTINGS.mail, SETTINGS.teams)
    assert names(destinations.of_fault("provider", "network")) == ["mail of team fabric", "alertmanager of team fabric"]
    assert names(destinations.of_fault("provider", "storage")) == ["mail"]
    assert destinations.of_fault("tenant", "network") == []


def test_a_notice_skips_alertmanager_and_goes_to_every_team_if_it_is_nobodys():
    destinations = Destinations(SETTINGS.mail, SETTINGS.teams)
    assert names(destinations.of_notice(["network"])) == ["mail of team fabric"]
    assert names(destinations.of_notice([])) == ["mail"]
    assert names(Destinations(None, SETTINGS.teams).of_notice([])) == ["mail of team fabric", "mail of team gpus"]


def test_only_a_configured_destination_has_failures():
    rows = [("", "mail", 1, 0, "refused\x1b"), ("gpus", "mail", 2, 1000, "down"), ("gone", "mail", 1, 0, "down")]
    assert names(delivery_failures(SETTINGS, rows)) == [
        r"mail: refused\x1b (1 message to retry)",
        "mail of team gpus: down (2 messages to retry, 1,000 given up)",
    ]
