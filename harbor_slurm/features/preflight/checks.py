"""Checks a job's nodes before its work begins. Only a proven fault on something that the job has counts against it."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from harbor_slurm.agent.snapshot import STUCK
from harbor_slurm.cases.mount_names import for_this_user
from harbor_slurm.features.loadtests import remote
from harbor_slurm.features.preflight import node_check, relevance
from harbor_slurm.features.preflight.report import Problem, Report
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.health import NodeHealth
from harbor_slurm.schedulers.allocation import Allocation, StepOutput
from harbor_slurm.signatures.library import signatures
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import HarborError

SPARE = 15  # seconds by which the usual node must have beaten the limit, for a silent one to stand out


def check_nodes(report: Report, job: Allocation, ask_server: Callable[[list[str]], list[NodeHealth]]) -> dict[str, str]:
    """Checks each node afresh and asks the server about it, and adds both to the report. Returns nodes' host names."""
    all_nodes = list(job.gpus)
    report.nodes += [node for node in all_nodes if node not in report.nodes]
    by_gpu_count = defaultdict(list)  # one step has the same number of GPUs on each of its nodes
    for node, ids in job.gpus.items():
        by_gpu_count[len(ids)].append(node)
    answers: dict[str, node_check.Answer] = {}
    known: dict[str, NodeHealth] = {}
    silent, began = [], time.time()
    with ThreadPoolExecutor(len(by_gpu_count)) as pool:
        outputs = pool.map(lambda nodes: _run_node_checks(job, nodes), by_gpu_count.values())
        try:
            known = {health.node: health for health in ask_server(all_nodes)}
        except HarborError as error:
            report.add_gap(all_nodes, f"what the server knows: {error}")
        kinds = {signature.id: list(signature.kinds) for signature in signatures()}
        for nodes, output in zip(by_gpu_count.values(), outputs, strict=True):
            answers |= remote.answers(output.text, node_check.Answer)
            for node in (node for node in nodes if node not in answers):
                complaint = remote.complaint(output.text, node).replace(f"on {node}", "there")
                timed_out = output.status is None and not output.unreached and "not installed there" not in complaint
                if timed_out or node in output.unreached:
                    silent.append(node)
                else:
                    report.add_gap([node], f"a fresh check: {complaint or 'no answer'}")
    _report_silence(report, silent, [answer.finished - began for answer in answers.values()])
    for node in job.gpus:
        _report_node(report, job, node, answers.get(node), known.get(node), kinds)
    return {node: answer.host for node, answer in answers.items()}


def _run_node_checks(job: Allocation, nodes: list[str]) -> StepOutput:
    by_ids = defaultdict(list)
    for node in nodes:
        by_ids[tuple(job.gpus[node])].append(node)
    request = node_check.Request({hostlist.compress(same): list(ids) for ids, same in by_ids.items()})
    command = remote.command("harbor_slurm.cli.preflight_node", request)
    return job.run("harbor-preflight", command, nodes, len(job.gpus[nodes[0]]), node_check.LIMIT)


def _report_silence(report: Report, silent: list[str], seconds: list[float]) -> None:
    """Blames the silent nodes only if the others, which took these `seconds`, are no fewer and were quick.

    Where most nodes are silent or slow, the trouble is the scheduler's or Harbor's own.
    """
    if silent and len(seconds) >= len(silent) and median(seconds) < node_check.LIMIT - SPARE:
        summary = f"it did not answer, where {len(seconds)} other node(s) did: it may be hung"
        report.faults += [Problem(node, None, None, summary) for node in silent]
    elif silent:
        report.add_gap(silent, "a fresh check: no answer in time")


def _report_node(
    report: Report,
    job: Allocation,
    node: str,
    fresh: node_check.Answer | None,
    known: NodeHealth | None,
    kinds: dict[str, list[str]],
) -> None:
    """Adds one node's faults and gaps, from its own `fresh` answer and from what is `known` to the server."""
    if known and known.state == "unknown" and all(device.state == "unknown" for device in known.devices):
        report.add_gap([node], "what the server knows: it has no recent readings")
        known = None
    report.checked += [node] if (fresh or known) and node not in report.checked else []
    for gap in fresh.gaps if fresh else ():
        report.add_gap([node], gap)
    on_node = _job_on_node(job, node, fresh, known)
    if fresh and fresh.stuck and on_node.may_use_gpus:
        report.faults.append(Problem(node, None, None, f"its GPU driver is stuck: {STUCK}"))

    # Of two accounts of one fault, that without an excuse counts.
    distinct: dict[tuple[str, str], tuple[Finding, str | None]] = {}
    for finding, excuse in sorted(_with_excuses(on_node, fresh, known, kinds), key=lambda pair: bool(pair[1])):
        if finding.effect != "warns" and finding.role != "echo":
            distinct.setdefault((finding.signature, finding.part), (finding, excuse))
    for finding, excuse in distinct.values():
        shown = for_this_user(finding)
        problem = Problem(shown.node, shown.device, shown.signature, shown.summary, excuse)
        if problem not in report.also:
            (report.also if excuse else report.faults).append(problem)


def _job_on_node(
    job: Allocation, node: str, fresh: node_check.Answer | None, known: NodeHealth | None
) -> relevance.JobOnNode:
    devices = {device.part: device for device in known.devices} if known else {}
    for device in fresh.devices if fresh else ():
        # Only the server sees that other nodes show the same.
        if device.part not in devices or (device.state == "faulty" and devices[device.part].state != "affected"):
            devices[device.part] = device
    ids, listed = job.gpus[node], list(devices.values())
    gpus = fresh.gpus if fresh else node_check.jobs_gpus(node, ids, listed)
    return relevance.JobOnNode(node, listed, len(ids), gpus, len(job.gpus) > 1)


def _with_excuses(
    on_node: relevance.JobOnNode,
    fresh: node_check.Answer | None,
    known: NodeHealth | None,
    kinds: dict[str, list[str]],
) -> list[tuple[Finding, str | None]]:
    """Returns every finding from both sources, each with why it does not stop the job, or None."""
    findings = [
        (finding, relevance.excuse(finding, on_node, kinds))
        for finding in (_on_record(known) if known else ())
        if not (fresh and _is_outdated(finding, fresh))
    ]
    for finding in fresh.findings if fresh else ():
        doubt = relevance.doubt_without_server(finding) if fresh and fresh.without_server else None
        findings.append((finding, relevance.excuse(finding, on_node, kinds) or doubt))
    past = known.lately if known else ()
    return findings + [(finding, "it showed under an earlier job, and does not now") for finding in past]


def _on_record(known: NodeHealth) -> list[Finding]:
    """Returns the server's findings, and those of unverified incidents, whose fault a reboot or idleness can hide."""
    unrepaired = [incident.finding for incident in known.incidents if incident.state in ("open", "drained")]
    return [*known.findings, *(finding for finding in unrepaired if finding.node == known.node)]


def _is_outdated(finding: Finding, fresh: node_check.Answer) -> bool:
    """Whether the server has yet to hear that the node has finished booting, or that the GPU was replaced."""
    uuids = {device.part: device.labels["uuid"] for device in fresh.devices if "uuid" in device.labels}
    replaced = bool(finding.uuid) and finding.part in uuids and finding.uuid not in uuids.values()
    return replaced or relevance.is_still_booting(finding)
