"""What must hold after any fault. It is asked of the commands and the API, as a user would."""

import json
from collections import Counter
from dataclasses import dataclass, field

from tests.support.site import outline

HOOK_DEADLINE = 5


@dataclass
class Truth:
    """What really happened to a job."""

    nodes: list
    ending: str  # "well", "exception" or "xid"
    culprit: str | None = None  # the node whose GPU reported `xids` fatal errors
    gpu: int = 0
    xids: int = 0
    id: str = ""
    may_lose: set = field(default_factory=set)
    interrupted: bool = False  # by a power cut, so Slurm may say anything of its end
    logged: list = field(default_factory=list)  # the boot and sequence number of each Xid

    @property
    def part(self):
        return self.culprit, f"gpu{self.gpu}"


def hooks_were_harmless(stage, grace):
    for name, host, status, seconds in stage.hook_runs():
        assert status == 0, f"the {name} hook failed on {host}"
        assert seconds <= HOOK_DEADLINE + grace, f"a job was delayed: the {name} hook took {seconds:.1f} s on {host}"


def no_node_is_drained(site):
    drained = site.run("sinfo", "-hN", "-t", "drain", "-o", "%N %E").stdout
    assert not drained, f"a node was drained: {drained}"


def reports_of(site, truths):
    done = site.run("harbor-job", "--json", *(truth.id for truth in truths), check=False)
    assert done.returncode == 0, done.stderr
    found = {load["job"]["id"]: load for load in json.loads(done.stdout)}
    assert len(json.loads(done.stdout)) == len(found) == len(truths), "a job was counted twice, or not at all"
    return [found[truth.id] for truth in truths]


def wrong_in(report, truth):
    """Of a report at any time, however little evidence has come."""
    cause = report["cause"]
    if cause and cause["owner"] == "provider" and not (truth.interrupted and cause["device"] is None):
        if (cause["signature"], cause["node"], cause["device"]) != ("xid-fatal", *truth.part):
            return "a wrong assertion"
        if sum(item.get("count", 1) for item in cause["evidence"]) > truth.xids:
            return "an event was counted twice"
    return None


def missing_from(report, truth, acknowledged):
    """Of a report once all has come."""
    stored = {(sent.boot, event.line) for sent in acknowledged if sent.node == truth.culprit for event in sent.events}
    found = [finding for finding in (report["cause"], *report["suspects"], *report["also"]) if finding]
    counts = [item.get("count", 1) for it in found if it["signature"] == "xid-fatal" for item in it["evidence"]]
    if report["job"]["state"] in ("PENDING", "RUNNING") or any(gap["name"] == "accounting" for gap in report["gaps"]):
        return "its end"
    if truth.interrupted and stored & set(truth.logged) and not counts:
        return "an acknowledged Xid"
    if "events" in truth.may_lose:
        return None
    if truth.ending == "xid" and not (report["cause"] and sum(counts) == truth.xids):
        return "an Xid"
    if truth.ending == "well" and report["verdict"] != "clean":
        return "a clean verdict"
    if truth.ending == "exception" and "output" not in truth.may_lose and "exception" not in outline(report):
        return "its output"
    if "hooks" not in truth.may_lose and any(gap["name"] in ("hooks", "evidence") for gap in report["gaps"]):
        return "a hook's snapshot"
    return None


def incidents_are_true(site, truths):
    incidents = site.incidents("-S", "now-1days")
    broken = {truth.part for truth in truths if truth.culprit}
    ours = {truth.id: truth for truth in truths}
    cut = {node for truth in truths if truth.interrupted for node in truth.nodes}
    seen = Counter()
    for incident in incidents:
        finding, jobs = incident["finding"], incident["jobs"]
        part = finding["node"], finding["device"]
        if (jobs and not ours.keys() & set(jobs)) or (finding["node"] in cut and not finding["device"]):
            continue  # of Slurm's record of earlier tests, or of a power cut
        assert finding["signature"] == "xid-fatal" and part in broken, f"a wrong incident: {json.dumps(incident)}"
        # One GPU's firmware can take the driver down, so the Xids that follow on its node join its incident.
        spared = [job for job in jobs if ours[job].culprit != finding["node"]]
        assert not spared, f"an incident names a job that it spared, {spared}: {json.dumps(incident)}"
        seen.update(jobs + [part] * (incident["state"] == "open"))
    assert max(seen.values(), default=1) == 1, f"counted twice in the incidents: {seen.most_common(1)}"


def acknowledged_is_kept(stage, paths):
    """The server tells whether it has a bundle. So each is also sent twice."""
    lost = stage.site.run("python", stage.folder / "resend.py", *paths).stdout
    assert not lost, f"acknowledged evidence was lost: {lost}"
