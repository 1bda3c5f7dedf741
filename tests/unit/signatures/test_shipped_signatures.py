"""What a shipped signature's own tests cannot show: they use its names, however those are spelt."""

import re

from harbor_slurm.model.signature_conditions import EventSeen
from harbor_slurm.parsers.log_patterns import patterns
from harbor_slurm.signatures.library import as_shipped
from tests.conftest import CHECKOUT


def test_something_gives_every_event_that_is_waited_for():
    source = "".join(path.read_text() for path in (CHECKOUT / "harbor_slurm").rglob("*.py"))
    given = {pattern.event for log in patterns.LOGS for pattern in patterns.shipped(log)}
    given |= set(re.findall(r'"(\w+\.\w+)"', source))
    conditions = [
        top for signature in as_shipped() for top in (signature.when, signature.unless, signature.slows.when) if top
    ]
    awaited = {condition.event for top in conditions for condition in top.walk() if isinstance(condition, EventSeen)}
    assert awaited - given == set()


def test_every_tag_that_proves_or_is_gathered_exists():
    named = {
        tag
        for signature in as_shipped()
        for tag in (*signature.proven_by, *(signature.gathers.tags if signature.gathers else ()))
    }
    named |= {signature.slows.rests_on for signature in as_shipped() if signature.slows.rests_on}
    assert named - {signature.tag for signature in as_shipped()} == set()
