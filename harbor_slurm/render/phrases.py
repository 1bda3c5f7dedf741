"""Puts the pieces of a diagnosis into words, for terminal reports, mail and the panel alike."""

import re
from collections import defaultdict

from harbor_slurm.gpus.backend import BACKENDS
from harbor_slurm.model.case import Job
from harbor_slurm.model.diagnosis import Diagnosis, Evidence, Finding, Unseen, in_a_sentence
from harbor_slurm.model.job_key import id_parts
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.ranks import ranks_in_words
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import count, moment
from harbor_slurm.util import hostlist

MOST_EVIDENCE = 5
AROUND = 3  # lines before an error; its message may take twice as many after it
MOST_RANKS_IN_FULL = 4
_SOURCES = {
    "kernel": "kernel log",
    **{backend.source: backend.label for backend in BACKENDS},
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
_GPU_ERRORS = {backend.error_event: backend.error_label for backend in BACKENDS}


def headline(diagnosis: Diagnosis) -> str:
    """Returns the sentence or two that open a report: what happened, and whose fault it is."""
    if diagnosis.job is None:
        return _of_a_machine(diagnosis)
    job = diagnosis.job
    what, outcome = "this step" if id_parts(job.id).step else "this job", job.outcome
    if diagnosis.cause:
        words = _of_a_cause(diagnosis, diagnosis.cause, job, outcome, what)
    elif diagnosis.hang:
        words = f"{what.capitalize()} {'hung' if job.end else 'is hanging'}. No cause is proven."
    elif diagnosis.suspects:
        words = _of_suspects(diagnosis, what, is_running=outcome is Outcome.RUNNING)
    else:
        return _of_a_clean_job(diagnosis, job, outcome)
    failure = _hidden_failure(diagnosis, job) if outcome is Outcome.COMPLETED else None
    return f"Slurm counts {what} as completed, but {failure}. {words}" if failure else words


def _of_a_machine(diagnosis: Diagnosis) -> str:
    if diagnosis.cause:
        return f"{diagnosis.cause.title}."
    if diagnosis.suspects:
        return _of_suspects(diagnosis, "this machine", is_running=False)
    return "No fault was found" + (" in what could be read." if diagnosis.hardware == "unobserved" else ".")


def _of_a_cause(diagnosis: Diagnosis, cause: Finding, job: Job, outcome: Outcome, what: str) -> str:
    if cause.layer == "scheduler":
        return f"{cause.title} {'hit' if outcome is Outcome.COMPLETED else 'ended'} {what}."
    was_ended = outcome not in (Outcome.COMPLETED, Outcome.RUNNING, Outcome.UNKNOWN)
    if cause.slowed:
        did = f"{'is slowing' if outcome is Outcome.RUNNING else 'slowed'} {what}"
    elif diagnosis.hang:
        did = f"{'hung' if job.end else 'has hung'} {what}"
    elif cause.effect == "slows":
        did = f"set off what ended {what}" if was_ended else f"{'was' if job.end else 'is'} on {what}'s path"
    else:
        did = f"{'ended' if was_ended else 'hit'} {what}"
    return f"{cause.title} {did}. The fault is the {'machine' if cause.owner == 'provider' else 'job'}'s."


def _of_suspects(diagnosis: Diagnosis, what: str, is_running: bool) -> str:
    is_cleared = diagnosis.hardware == "cleared"
    if diagnosis.slowdown and diagnosis.suspects[0].effect == "slows":
        hardware = "The readings show no hardware fault." if is_cleared else "No cause is proven."
        return f"{what.capitalize()} {'is' if is_running else 'was'} slow. {hardware}"
    if is_cleared and all(finding.layer == "workload" for finding in diagnosis.suspects):
        return f"The readings show no hardware fault. The likely cause is in {what}."
    return "No cause is proven."


def _of_a_clean_job(diagnosis: Diagnosis, job: Job, outcome: Outcome) -> str:
    if outcome is Outcome.MOVED:
        return "This job was started on another cluster of the federation. Run harbor-job there."
    if not job.start and outcome is Outcome.PENDING:
        return "It has not started."
    in_part = diagnosis.hardware == "unobserved" or any(gap.name == "output" for gap in diagnosis.gaps)
    verb = "went" if job.end or outcome is Outcome.COMPLETED else "has gone"
    return f"Nothing {verb} wrong{', as far as Harbor could see' * in_part}."


def _hidden_failure(diagnosis: Diagnosis, job: Job) -> str | None:
    """Says what failed in a job that the scheduler counts as completed, if anything did."""
    if not diagnosis.lead:
        return None
    if job.failed_step:
        return f"its step {job.failed_step} failed"
    items = [item for finding in (diagnosis.lead, *diagnosis.suspects) for item in finding.evidence]
    items += [item for hop in diagnosis.chain for item in hop.evidence]
    if any(item.name == "slurm.output_in_error" or (item.source == "job" and item.line) for item in items):
        return "its output ends in an error"
    return None


def hardware(diagnosis: Diagnosis) -> str:
    """Says what the diagnosis's one word about the hardware means."""
    parts = "this machine" if diagnosis.job is None else "the job's GPUs" if diagnosis.job.gpus else "the job's nodes"
    return {
        "cleared": f"readings cover {parts} and show no fault",
        "unobserved": f"readings do not cover {parts}",
        "suspect": "something that may be a fault was seen",
        "faulty": "a part " + ("has a fault" if diagnosis.job is None else "that the job used has a fault"),
    }[diagnosis.hardware]


def device(finding: Finding) -> str:
    """Returns the model, PCI address and serial of a finding's device, as far as they are known."""
    serial = f"serial {finding.serial}" if finding.serial else finding.uuid
    return ", ".join(
        filter(None, (finding.model, None if str(finding.pci) in str(finding.device) else finding.pci, serial))
    )


def ranks(finding: Finding) -> str:
    """Names a few ranks each with its node and GPU, and many as one list with their nodes."""
    if len(finding.ranks) > MOST_RANKS_IN_FULL:
        nodes = hostlist.compress(ranked.node for ranked in finding.rank_places if ranked.node)
        return ranks_in_words(finding.ranks) + (f" on {nodes}" if 0 < len(nodes) < 200 else "")
    named = {rank: f"rank {rank}" for rank in finding.ranks}
    for ranked in finding.rank_places:
        gpu = ", ".join(filter(None, (f"cuda:{ranked.cuda_device}" * (ranked.cuda_device is not None), ranked.pci)))
        named[ranked.rank] = f"rank {ranked.rank}" + f" on {ranked.node}" * bool(ranked.node) + f" ({gpu})" * bool(gpu)
    return "; ".join(named.values()) if finding.rank_places or not named else ranks_in_words(named)


def weight(finding: Finding) -> str:
    """Returns how serious a finding is: Fault, Suspect or Warning."""
    from harbor_slurm.model.health import state_of  # a job's report does not need that module

    state = state_of(finding.role, finding.effect)
    return "Fault" if state == "faulty" else state.capitalize()


def setting(name: str, value: float | str) -> str:
    """Describes an accepted value: a reading with its unit, or a version."""
    return f"{name} {value}" if isinstance(value, str) else f"{reading(name).label}: {reading(name).show(value)}"


def where(finding: Finding) -> str:
    """Returns a finding's node and device, or the shared part that it is on."""
    return " ".join(filter(None, (finding.node, finding.device))) or finding.part


def located(finding: Finding) -> str:
    """Returns the summary, led by the node unless it names it already. A node can be called gpu3, as a device is."""
    mentions = re.findall(r"[\w.-]*\w", finding.summary).count(finding.node)
    named = not finding.node or mentions > (finding.device == finding.node)
    return finding.summary if named else f"{finding.node}: {finding.summary}"


def ending_error(diagnosis: Diagnosis) -> Evidence | None:
    """Returns the line of the job's output that the report leads with, or None if the machine's evidence decides."""
    findings = [diagnosis.cause] if diagnosis.cause else diagnosis.suspects
    return next(
        (item for finding in findings for item in finding.evidence if item.source == "job" and excerpt(item)), None
    )


def excerpt(item: Evidence) -> list[tuple[bool, str]]:
    """Returns the lines around a quoted line, each with whether it is the quoted one."""
    shown = [line for line in item.context if re.search(r"\w", line)]
    start = (item.quote or "")[:80]
    own = [at for at, line in enumerate(shown) if (words := " ".join(line.split()))[:80] == start[: len(words)]]
    if not (own and start):
        return []
    first, last = max(own[-1] - AROUND, 0), own[-1] + 2 * AROUND
    return [(at == own[-1], line.expandtabs(4)) for at, line in enumerate(shown) if first <= at <= last]


def evidence(item: Evidence, display: Display) -> tuple[str, str]:
    """Returns a reading or an event as a short value, and a remark with its source and time."""
    source, at = _SOURCES.get(item.source, item.source), moment(item.at, display) if item.at else ""
    kind = READINGS.get(item.name)
    if kind is None or not isinstance(item.value, int | float):
        at = f"waiting since {at}" if at and item.name == "job.collective_timeout" else at
        times = f"{item.count:,} times" if item.count and item.count > 1 else ""
        gpu_error = _GPU_ERRORS.get(item.name)
        what = f"{gpu_error} {item.value}" if gpu_error else "log" if location(item) else source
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
    """Returns False for an event that the scheduler or Harbor made, since the finding's summary says all of it."""
    return item.source not in ("slurm", "job") or bool(item.quote or item.file)


def location(item: Evidence) -> str:
    """Returns the file and line of a quote. The kernel's numbering of its records would help nobody."""
    return "" if not item.file or item.file == "kmsg" else f"{item.file}:{item.line}" if item.line else item.file


def expectation(item: Evidence, display: Display) -> tuple[str, str]:
    """Returns the expected value, and where it comes from."""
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
    """Returns the first few items, with only one of any that two sources agree on."""
    first: dict[tuple[object, ...], Evidence] = {}
    for item in items:
        first.setdefault((item.name, item.value, item.file, item.source == "job" and item.line), item)
    return list(first.values())[:MOST_EVIDENCE]


def listed(titles: list[str]) -> str:
    """Joins titles for the middle of a sentence, each once."""
    return "; ".join(map(in_a_sentence, dict.fromkeys(titles)))


def gaps(unseen: list[Unseen]) -> list[str]:
    """Returns one line for each reason why something was not seen, however many devices and nodes it holds for."""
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
