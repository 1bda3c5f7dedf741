"""How a diagnosis is put into words. The templates under reports/ lay them out."""

import re
from collections import defaultdict

from harbor_slurm.model.diagnosis import Diagnosis, Evidence, Finding, Unseen, in_a_sentence
from harbor_slurm.model.health import state_of
from harbor_slurm.model.ranks import ranks_in_words
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import count, moment
from harbor_slurm.util import hostlist

MOST_EVIDENCE = 5
AROUND = 3  # lines before an error; its message may take twice as many after it
MOST_RANK_PLACES = 4
_SOURCES = {
    "kernel": "kernel log",
    "nvml": "NVML",
    "sysfs": "sysfs",
    "slurm": "Slurm",
    "job": "output",
    "bmc": "BMC log",
    "ipmi": "BMC",
    "rdma": "sysfs",
    "pcie-path": "sysfs",
    "peers": "version",
    "history": "this week",
}


def headline(diagnosis: Diagnosis) -> str:
    job, lead = diagnosis.job, diagnosis.lead
    if not (job and job.state == "COMPLETED" and lead):
        return _headline(diagnosis)
    what = "this step" if "." in job.id else "this job"
    if job.failed_step:
        return f"Slurm counts {what} as completed, but its step {job.failed_step} failed. {_headline(diagnosis)}"
    told = [item for finding in (lead, *diagnosis.suspects) for item in finding.evidence]
    told += [item for hop in diagnosis.chain for item in hop.evidence]
    if any(item.name == "slurm.output_in_error" or (item.source == "job" and item.line) for item in told):
        return f"Slurm counts {what} as completed, but its output ends in an error. {_headline(diagnosis)}"
    return _headline(diagnosis)


def _headline(diagnosis: Diagnosis) -> str:
    job, cause = diagnosis.job, diagnosis.cause
    what = "this machine" if job is None else "this step" if "." in job.id else "this job"
    if cause and job is None:
        return f"{cause.title}."
    if cause and job:
        if cause.layer == "scheduler":
            return f"{cause.title} {'hit' if job.state == 'COMPLETED' else 'ended'} {what}."
        whose = "The fault is the machine's." if cause.owner == "provider" else "The fault is the job's."
        if cause.slowed:
            return f"{cause.title} {'is slowing' if job.state == 'RUNNING' else 'slowed'} {what}. {whose}"
        if diagnosis.hang:
            return f"{cause.title} {'hung' if job.end else 'has hung'} {what}. {whose}"
        if cause.effect == "slows" and job.state not in ("COMPLETED", "RUNNING", "UNKNOWN"):
            return f"{cause.title} set off what ended {what}. {whose}"
        if cause.effect == "slows":
            return f"{cause.title} {'was' if job.end else 'is'} on {what}'s path. {whose}"
        return f"{cause.title} {'hit' if job.state in ('COMPLETED', 'RUNNING', 'UNKNOWN') else 'ended'} {what}. {whose}"
    if diagnosis.hang and job:
        return f"{what.capitalize()} {'hung' if job.end else 'is hanging'}. No cause is proven."
    if diagnosis.suspects and diagnosis.slowdown and diagnosis.suspects[0].effect == "slows":
        cleared = "The readings show no hardware fault." if diagnosis.hardware == "cleared" else "No cause is proven."
        return f"{what.capitalize()} {'is' if job and job.state == 'RUNNING' else 'was'} slow. {cleared}"
    if diagnosis.suspects:
        if diagnosis.hardware == "cleared" and all(finding.layer == "workload" for finding in diagnosis.suspects):
            return f"The readings show no hardware fault. The likely cause is in {what}."
        return "No cause is proven."
    if job is None:
        return "No fault was found" + (" in what could be read." if diagnosis.hardware == "unobserved" else ".")
    if job.state == "REVOKED":
        return "This job was started on another cluster of the federation. Run harbor-job there."
    if not job.start and job.state == "PENDING":
        return "It has not started."
    in_part = diagnosis.hardware == "unobserved" or any(gap.name == "output" for gap in diagnosis.gaps)
    verb = "went" if job.end or job.state == "COMPLETED" else "has gone"
    return f"Nothing {verb} wrong{', as far as Harbor could see' * in_part}."


def hardware(diagnosis: Diagnosis) -> str:
    parts = "this machine" if diagnosis.job is None else "the job's GPUs" if diagnosis.job.gpus else "the job's nodes"
    return {
        "cleared": f"readings cover {parts} and show no fault",
        "unobserved": f"readings do not cover {parts}",
        "suspect": "something that may be a fault was seen",
        "faulty": "a part " + ("has a fault" if diagnosis.job is None else "that the job used has a fault"),
    }[diagnosis.hardware]


def device(finding: Finding) -> str:
    serial = f"serial {finding.serial}" if finding.serial else finding.uuid
    return ", ".join(
        filter(None, (finding.model, None if str(finding.pci) in str(finding.device) else finding.pci, serial))
    )


def ranks(finding: Finding) -> str:
    """A few ranks each with its node and GPU; more as one list, with their nodes."""
    if len(finding.ranks) > MOST_RANK_PLACES:
        nodes = hostlist.compress(place.node for place in finding.rank_places if place.node)
        return ranks_in_words(finding.ranks) + (f" on {nodes}" if 0 < len(nodes) < 200 else "")
    told = {rank: f"rank {rank}" for rank in finding.ranks}
    for place in finding.rank_places:
        gpu = ", ".join(filter(None, (f"cuda:{place.cuda_device}" * (place.cuda_device is not None), place.pci)))
        told[place.rank] = f"rank {place.rank}" + f" on {place.node}" * bool(place.node) + f" ({gpu})" * bool(gpu)
    return "; ".join(told.values()) if finding.rank_places or not told else ranks_in_words(told)


def weight(finding: Finding) -> str:
    state = state_of(finding.role, finding.effect)
    return "Fault" if state == "faulty" else state.capitalize()


def setting(name: str, value: float | str) -> str:
    return f"{name} {value}" if isinstance(value, str) else f"{reading(name).label}: {reading(name).show(value)}"


def where(finding: Finding) -> str:
    return " ".join(filter(None, (finding.node, finding.device))) or finding.part


def located(finding: Finding) -> str:
    """The summary, with the node unless that names it already. A node can be called gpu3, as a device is."""
    mentions = re.findall(r"[\w.-]*\w", finding.summary).count(finding.node)
    named = not finding.node or mentions > (finding.device == finding.node)
    return finding.summary if named else f"{finding.node}: {finding.summary}"


def ending_error(diagnosis: Diagnosis) -> Evidence | None:
    """The line of the job's output that the report leads with. Where the machine's own evidence decides, none."""
    told = [diagnosis.cause] if diagnosis.cause else diagnosis.suspects
    return next((item for finding in told for item in finding.evidence if item.source == "job" and excerpt(item)), None)


def excerpt(item: Evidence) -> list[tuple[bool, str]]:
    """The lines around a quoted one, each with whether it is that one."""
    shown = [line for line in item.context if re.search(r"\w", line)]
    start = (item.quote or "")[:80]
    own = [at for at, line in enumerate(shown) if (words := " ".join(line.split()))[:80] == start[: len(words)]]
    if not (own and start):
        return []
    first, last = max(own[-1] - AROUND, 0), own[-1] + 2 * AROUND
    return [(at == own[-1], line.expandtabs(4)) for at, line in enumerate(shown) if first <= at <= last]


def evidence(item: Evidence, display: Display) -> tuple[str, str]:
    """The reading itself, and what there is to say of it."""
    source, at = _SOURCES.get(item.source, item.source), moment(item.at, display) if item.at else ""
    kind = READINGS.get(item.name)
    if kind is None or not isinstance(item.value, int | float):
        at = f"waiting since {at}" if at and item.name == "job.collective_timeout" else at
        times = f"{item.count:,} times" if item.count and item.count > 1 else ""
        what = f"Xid {item.value}" if item.name == "kernel.xid" else "log" if location(item) else source
        return what, ": ".join(filter(None, (", ".join(filter(None, (location(item), at, times))), item.quote)))
    if item.rising_since:
        return f"+{kind.show(item.value)}", f"{kind.label} since {moment(item.rising_since, display)} ({source})"
    if item.history:
        trend = " -> ".join(f"{value:g}" for _, value in item.history)
        return kind.show(item.value), f"{kind.label} since {moment(item.history[0][0], display)}: {trend}"
    if kind.unit == "flag":
        return source, ": ".join(filter(None, (at, kind.label, "" if item.value else "no")))
    was = f"{kind.show(item.before)} -> " if item.before is not None and item.expected is None else ""
    return was + kind.show(item.value), f"{kind.label} ({', '.join(filter(None, (source, at)))})"


def says_something(item: Evidence) -> bool:
    """An event that Slurm or Harbor itself made is all in the finding's words."""
    return item.source not in ("slurm", "job") or bool(item.quote or item.file)


def location(item: Evidence) -> str:
    """File and line. The kernel's own numbering of its records would help nobody."""
    return "" if not item.file or item.file == "kmsg" else f"{item.file}:{item.line}" if item.line else item.file


place = location


def expectation(item: Evidence, display: Display) -> tuple[str, str]:
    """The expected value, and where it comes from."""
    expected, reasons = reading(item.name).show(item.expected or 0), []
    if item.expected_from == "configuration":
        reasons.append("set in the configuration")
    if item.expected_from in ("accepted", "default"):
        reasons.append("accepted by an admin" if item.expected_from == "accepted" else "the device's default")
    if item.expected_from == "past" and not reading(item.name).rated:
        reasons.append("its usual figure")
    elif reading(item.name).unit == "flag":
        state = "mounted" if item.name == "storage.mounted" else "up"
        peers = f"{count(item.peers, 'like peer')} {'is' if item.peers == 1 else 'are'} {state}" if item.peers else ""
        before = f"it has been {state}" * bool(item.expected_from == "past" and item.expected)
        return state, "; ".join(filter(None, [*reasons, before, peers]))
    elif item.expected_from == "past":
        until = f"until {moment(item.last_as_expected, display)}" if item.last_as_expected else "before"
        reasons.append(f"it ran {expected} {until}")
    if item.peers:
        reasons.append(f"{count(item.peers, 'like peer')} run{'s' * (item.peers == 1)} {expected}")
    return expected, "; ".join(reasons)


def distinct(items: list[Evidence]) -> list[Evidence]:
    """Two sources that agree make one line."""
    first: dict[tuple[object, ...], Evidence] = {}
    for item in items:
        first.setdefault((item.name, item.value, item.file, item.source == "job" and item.line), item)
    return list(first.values())[:MOST_EVIDENCE]


def listed(titles: list[str]) -> str:
    return "; ".join(map(in_a_sentence, dict.fromkeys(titles)))


def gaps(unseen: list[Unseen]) -> list[str]:
    """One line for each reason, however many devices and nodes it holds for."""
    groups: dict[tuple[str, str], list[Unseen]] = defaultdict(list)
    for gap in unseen:
        groups[gap.reason, "" if gap.name in READINGS else gap.name].append(gap)
    lines = []
    for (reason, name), group in groups.items():
        labels = dict.fromkeys(_what_is_unseen(gap.name) for gap in group)
        nodes = hostlist.compress(gap.node for gap in group if gap.node)
        devices = {gap.device for gap in group if gap.device}
        several = "GPUs" if all(name.startswith("gpu") for name in devices) else "devices"
        plain = all(name.replace("_", "").isalnum() for name in devices)
        which = (hostlist.compress(devices) if plain else ", ".join(sorted(devices))) if devices else ""
        which = several if devices and ("," in nodes or "[" in nodes) else which
        where = f" on {nodes}" if nodes else f" {', '.join(gap.part for gap in group[:5])}" if name == "file" else ""
        lines.append(f"{'; '.join(labels)}{f' of {which}' if which else ''}{where}: {reason}")
    return lines


def _what_is_unseen(name: str) -> str:
    if name in READINGS:
        return READINGS[name].label
    # As sources of evidence these go by names that would not tell which collector is missing.
    return name if name in ("rdma", "pcie-path", "history") else _SOURCES.get(name, name)
