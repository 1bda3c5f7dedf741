"""The `mail` and `teams` settings."""

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.config import alerts as alert_settings
from harbor_slurm.util import yamlfile
from harbor_slurm.util.errors import BadInput

OPS = ["ops@example.org"]


def test_the_owner_is_the_team_that_names_the_layer():
    team = alert_settings.Team
    teams = {"any": team(), "fabric": team(layers=("network",)), "support": team(owner="tenant", layers=("workload",))}
    faults = [("provider", "network"), ("provider", "gpu"), ("tenant", "workload"), ("tenant", "network")]
    assert [alert_settings.team_of(teams, *fault) for fault in faults] == ["fabric", "any", "support", None]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mail": {"smtp": "host:port"}}, "should look like mail.example.org:25"),
        ({"mail": {"to": ["a@example.org, b@example.org"]}}, "not one mail address"),
        ({"mail": {"to": ["-oQ/tmp"]}}, "not one mail address"),
        ({"mail": {"user": "u", "password_file": "/p"}}, "user needs tls"),
        ({"teams": {"a": {"layers": ["gpus"]}}}, "'gpus' is not one of its choices"),
        ({"teams": {"a": {"slack": {}}}}, "one of url and url_file"),
        ({"teams": {"a": {"webhook": {"url": "https://u:p@host/"}}}}, "no password"),
        ({"teams": {"a": {"owner": "tenant", "mail": OPS}}}, "pages nobody"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(BadInput, match=message):
        yamlfile.convert(settings, Settings, "harbor.yaml")
