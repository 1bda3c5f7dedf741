"""Small signatures and cases written by hand, for tests of the engine that need no simulated fleet."""

from harbor_slurm.analysis.slowdown_event import slowdown_event
from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.engine.matches import find_matches
from harbor_slurm.model.case import JOB, Case, Job
from harbor_slurm.model.records import Event, Link, Part
from harbor_slurm.model.speed import Speed
from harbor_slurm.signatures.library import build

END = 1000
FELL = 500  # when a slow job lost its speed


def rule(id, **fields):
    """Returns a provider's fatal fault, with `id` as its tag and its words. The event of that name makes it fire."""
    words = dict.fromkeys(("id", "title", "tag", "says", "fix", "check"), id)
    usual = {"on": ["job", "node", "gpu", "rank"], "role": "fault", "layer": "host", "owner": "provider"}
    when = {} if "gathers" in fields else {"when": {"event": id}}
    effect = {} if "slows" in fields or fields.get("role") == "warning" else {"kills": True}
    return build(words | usual | when | effect | fields)


def leads_to(*tags, scope="job"):
    return [{"tag": tag, "scope": scope, "within": "5m"} for tag in tags]


def lasting(part, name, since=FELL):
    """Returns an event that holds from `since` until the job ends."""
    return Event(part, name, since, last=END)


def job_case(*events, state="FAILED", slow=False, **fields):
    """Returns a job on nodes a and b, which mount one file system.

    The job uses a/gpu0 and b/gpu0, may have used a/gpu1, and did not use a/gpu2.
    """
    parts = [Part(JOB, "job"), Part("a", "node", node="a"), Part("b", "node", node="b"), Part("fs/tank", "fs")]
    parts += [Part(gpu, "gpu", {"index": int(gpu[-1])}, gpu[0]) for gpu in ("a/gpu0", "a/gpu1", "a/gpu2", "b/gpu0")]
    links = [Link(JOB, "uses", part) for part in ("a", "b", "a/gpu0", "b/gpu0")]
    links += [Link(JOB, "may_use", "a/gpu1"), Link("a", "mounts", "fs/tank"), Link("b", "mounts", "fs/tank")]
    job = Job("1", "j", "u", state, ["a", "b"], start=0, end=END, gpus=2)
    case = Case(job, state != "COMPLETED", state, parts, links, events=list(events), **fields)
    if slow:
        case.speed = Speed(
            unit="it/s", basis="output", baseline=10, now=7, slow=True, against="itself", began=(FELL - 5, FELL + 5)
        )
        case.events.append(slowdown_event(case.speed, case))
    return case


def node_case(*events, **fields):
    """Returns the same nodes with no job."""
    return Case(parts=job_case().parts[1:], events=list(events), **fields)


def matches_of(case, *rules):
    return find_matches(case, rules, classify=list)


def diagnosis_of(case, *rules):
    return conclude(matches_of(case, *rules))


def roles(case, *rules):
    matches = matches_of(case, *rules)
    return {candidate.signature.id: matches.role(candidate) for candidate in matches.candidates}
