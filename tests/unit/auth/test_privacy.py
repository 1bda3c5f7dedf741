"""Whatever is not known to be public is private."""

from types import SimpleNamespace

from harbor_slurm.auth import privacy
from harbor_slurm.auth.privacy import Privacy
from harbor_slurm.schedulers.base import PrivacySetting
from harbor_slurm.util.errors import Unreachable


def test_a_setting_hides_all_that_it_could_until_it_is_read_and_its_last_value_then_holds():
    def read():
        if daemon.hides is None:
            raise Unreachable("no answer")
        return daemon.hides

    def hidden_after(seconds, hides):
        daemon.now, daemon.hides = daemon.now + seconds, hides
        return rules.hidden()

    daemon = SimpleNamespace(hides=None, now=0)
    settings = [PrivacySetting(lambda: privacy.NODES, privacy.ANY), PrivacySetting(read, privacy.OTHERS_JOBS)]
    rules = Privacy(SimpleNamespace(privacy_settings=lambda: settings, nodes_held_by=None), lambda: daemon.now)
    assert hidden_after(0, None) == ({"nodes"}, privacy.OTHERS_JOBS, "no answer")
    assert hidden_after(privacy.FRESH_FOR, privacy.JOBS) == ({"nodes", "jobs"}, set(), "")
    assert hidden_after(1, frozenset()).covers(privacy.JOBS)  # not read again so soon
    assert hidden_after(privacy.FRESH_FOR, None) == ({"nodes", "jobs"}, set(), "")
    assert not hidden_after(privacy.RETRY_AFTER, frozenset()).covers(privacy.JOBS)
