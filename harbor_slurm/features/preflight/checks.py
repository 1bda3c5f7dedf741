"""Checks a job's nodes before its work begins. Only a proven fault on what the job has counts against it."""

import re
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import msgspec
from msgspec import Struct

from harbor_slurm.agent.snapshot import STUCK
from harbor_slurm.cases.mount_names import for_this_user
from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.features.loadtests import steps, tools
from harbor_slurm.features.preflight import narrowing, node_check, pairs, relevance
from harbor_slurm.features.preflight.allocation import Allocation
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.health import NodeHealth
from harbor_slurm.signatures.library import signatures
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import HarborError

SPARE = 15  # seconds by which the usual node must have beaten the limit, for a silent one to stand out
_NOT_LAUNCHED = r"Task launch for \S+ failed on node (\S+): .*timed out"  # src/api/step_launch.c


class Problem(Struct):
    node: str | None
    device: str | None
    signature: str | None  # None: the bandwidth test found it, or the node hung
    summary: str
    excuse: str | None = None  # why it does not stop the job


class Gap(Struct):
    nodes: list[str]
    reason: str


class PairSpeed(Struct):
    nodes: tuple[str, str]
    speed: float | None


class Bandwidth(Struct):
    tool: str | None
    usual: float | None  # GB/s
    pairs: list[PairSpeed]


class Report(Struct, kw_only=True):
    """Its JSON is public: fields may be added, never removed or changed."""

    schema: int = 1
    job: str
    nodes: list[str] = []
    checked: list[str] = []
    faults: list[Problem] = []
    also: list[Problem] = []
    gaps: list[Gap] = []
    bandwidth: Bandwidth | None = None
    times_requeued: int = 0  # by earlier preflights, whose reports a new start overwrites
    excluded: list[str] = []
    requeue: bool = False
    not_requeued: str | None = None

    @property
    def bad_nodes(self) -> list[str]:
        return sorted({problem.node for problem in self.faults if problem.node})

    def miss(self, nodes: list[str], reason: str) -> None:
        if same := next((gap for gap in self.gaps if gap.reason == reason), None):
            same.nodes += nodes
        else:
            self.gaps.append(Gap(list(nodes), reason))


def check_nodes(report: Report, job: Allocation, ask_server: Callable[[list[str]], str]) -> dict[str, str]:
    """Returns the nodes' host names."""
    its_nodes = list(job.gpus)
    report.nodes += [node for node in its_nodes if node not in report.nodes]
    by_count = defaultdict(list)
    for node, ids in job.gpus.items():
        by_count[len(ids)].append(node)
    answers: dict[str, node_check.Answer] = {}
    known: dict[str, NodeHealth] = {}
    silent, began = [], time.time()
    with ThreadPoolExecutor(len(by_count)) as pool:
        outputs = pool.map(lambda nodes: _check(job, nodes), by_count.values())
        try:
            known = {
                health.node: health for health in msgspec.json.decode(ask_server(its_nodes), type=list[NodeHealth])
            }
        except (HarborError, msgspec.DecodeError) as error:
            report.miss(its_nodes, f"what the centre knows: {error}")
        kinds = {signature.id: list(signature.kinds) for signature in signatures()}
        for nodes, output in zip(by_count.values(), outputs, strict=True):
            answers |= steps.answers(output.text, node_check.Answer)
            unreached = re.findall(_NOT_LAUNCHED, output.text)
            for node in (node for node in nodes if node not in answers):
                said = steps.complaint(output.text, node).replace(f"on {node}", "there")
                if node in unreached or (output.status is None and not unreached and "not installed there" not in said):
                    silent.append(node)
                else:
                    report.miss([node], f"a fresh check: {said or 'no answer'}")
    _weigh_silence(report, silent, [answer.finished - began for answer in answers.values()])
    for node in job.gpus:
        weigh(report, job, node, answers.get(node), known.get(node), kinds)
    return {node: answer.host for node, answer in answers.items()}


def _weigh_silence(report: Report, silent: list[str], seconds: list[float]) -> None:
    """`seconds`: what the others took. Where most are silent or slow, the trouble is Slurm's or Harbor's own."""
    if silent and len(seconds) >= len(silent) and median(seconds) < node_check.LIMIT - SPARE:
        summary = f"it did not answer, where {len(seconds)} other node(s) did: it may be hung"
        report.faults += [Problem(node, None, None, summary) for node in silent]
    elif silent:
        report.miss(silent, "a fresh check: no answer in time")


def _check(job: Allocation, nodes: list[str]) -> tools.Output:
    alike = defaultdict(list)
    for node in nodes:
        alike[tuple(job.gpus[node])].append(node)
    request = node_check.Request({hostlist.compress(same): list(ids) for ids, same in alike.items()})
    command = job.srun(nodes, len(job.gpus[nodes[0]]), "harbor-preflight", "--mpi=none")
    command += steps.on_node("harbor_slurm.cli.preflight_node", request)
    return tools.run(command, node_check.LIMIT, None, steps.environment())


def weigh(
    report: Report,
    job: Allocation,
    node: str,
    fresh: node_check.Answer | None,
    known: NodeHealth | None,
    kinds: dict[str, list[str]],
) -> None:
    if known and known.state == "unknown" and all(device.state == "unknown" for device in known.devices):
        report.miss([node], "what the centre knows: it has no recent readings")
        known = None
    report.checked += [node] if (fresh or known) and node not in report.checked else []
    for gap in fresh.gaps if fresh else ():
        report.miss([node], gap)
    devices = {device.part: device for device in known.devices} if known else {}
    for device in fresh.devices if fresh else ():
        # Only the server sees that other nodes show the same.
        if device.part not in devices or (device.state == "faulty" and devices[device.part].state != "affected"):
            devices[device.part] = device
    ids, listed = job.gpus[node], list(devices.values())
    gpus = fresh.gpus if fresh else node_check.jobs_gpus(node, ids, listed)
    share = relevance.Share(node, listed, len(ids), gpus, len(job.gpus) > 1)
    if fresh and fresh.stuck and share.may_use_gpus:
        report.faults.append(Problem(node, None, None, f"its GPU driver is stuck: {STUCK}"))

    on_record = [
        finding for finding in (_on_record(known) if known else ()) if not (fresh and _is_outdated(finding, fresh))
    ]
    weighed = [(finding, relevance.excuse(finding, share, kinds)) for finding in on_record]
    for one in fresh.findings if fresh else ():
        doubt = relevance.doubt_without_server(one) if fresh and fresh.without_server else None
        weighed.append((one, relevance.excuse(one, share, kinds) or doubt))
    weighed += [
        (finding, "it showed under an earlier job, and does not now") for finding in (known.lately if known else ())
    ]
    told: dict[tuple[str, str], tuple[Finding, str | None]] = {}
    for one, excuse in sorted(weighed, key=lambda pair: bool(pair[1])):
        if one.effect != "warns" and one.role != "echo":
            told.setdefault((one.signature, one.part), (one, excuse))
    for finding, excuse in told.values():
        one = for_this_user(finding)
        problem = Problem(one.node, one.device, one.signature, one.summary, excuse)
        if problem not in report.also:
            (report.also if excuse else report.faults).append(problem)


def _on_record(known: NodeHealth) -> list[Finding]:
    """An incident stands until it is verified, though a reboot hides its fault or only load shows it."""
    unmended = [incident.finding for incident in known.incidents if incident.state in ("open", "drained")]
    return [*known.findings, *(finding for finding in unmended if finding.node == known.node)]


def _is_outdated(finding: Finding, fresh: node_check.Answer) -> bool:
    """The server may not have heard yet that a boot is over, or that another GPU has the place."""
    uuids = {device.part: device.labels["uuid"] for device in fresh.devices if "uuid" in device.labels}
    replaced = bool(finding.uuid) and finding.part in uuids and finding.uuid not in uuids.values()
    return replaced or relevance.is_of_a_boot(finding)


def measure_bandwidth(report: Report, job: Allocation, load: LoadSettings, hosts: dict[str, str]) -> None:
    nodes = list(job.gpus)
    if len(nodes) < 2:
        report.miss(nodes, "bandwidth: the job has only one node")
        return
    tests = pairs.PairTests(load, job, hosts)
    found = narrowing.narrow(nodes, tests.measure)
    if all(speed is None for _, speed in found.speeds):
        report.miss(nodes, f"bandwidth: {tests.trouble}")
        return
    report.bandwidth = Bandwidth(tests.tool, found.usual, [PairSpeed(*speed) for speed in found.speeds])
    if tests.missed_the_gpus:
        report.miss(nodes, "the GPUs' bandwidth: PyTorch sees no GPU, so the figure is the CPUs' and is not judged")
        return

    def failure(nodes: list[str]) -> str:
        return next((why for pair, why in tests.failures.items() if set(pair) & set(nodes)), "")

    for node, speed in found.slow.items():
        how = f"reaches {speed:.3g} GB/s" if speed else "fails"
        summary = f"all-reduce {how} with two sound partners, where other pairs reach {found.usual:.3g} GB/s"
        report.faults.append(Problem(node, None, None, summary if speed else f"{summary}: {failure([node])}"))
    if not found.unsure:
        return
    if why := failure(found.unsure):
        why = f"all-reduce failed, and no one node is shown to be the cause: {why}"
    elif any(speed is None and set(pair) & set(found.unsure) for pair, speed in found.speeds):
        why = f"a test did not start: {tests.trouble}"
    elif len(nodes) == 2:
        why = "one pair has nothing to be compared with"
    else:
        why = "too few pairs are fast to tell which node is slow"
    report.miss(found.unsure, f"a verdict on bandwidth: {why}")
