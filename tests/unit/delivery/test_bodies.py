"""The bodies that Slack and Alertmanager are sent."""

import json

from harbor_slurm.delivery import alertmanager, slack


def test_a_long_slack_message_is_cut_inside_its_code_block():
    text = json.loads(slack.body("subject", "a & b\n" * 2000))["text"]
    assert len(text) < 4000 and text.endswith("harbor incidents\n```")


def test_an_alert_that_no_longer_fires_is_resolved():
    lasting, ended = (alertmanager.firing({"incident": number}, {}, 100, 200) for number in "12")
    (resolved,) = alertmanager.resolved([lasting, ended], [lasting], 300)
    assert resolved.labels == ended.labels
    assert alertmanager.is_firing(lasting, 300) and not alertmanager.is_firing(resolved, 300)
