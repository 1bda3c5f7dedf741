"""`harbor preflight --bandwidth`: measures all-reduce between pairs of the job's nodes, and names the slow ones."""

from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.features.preflight import narrowing
from harbor_slurm.features.preflight.pairs import PairTests
from harbor_slurm.features.preflight.report import Bandwidth, PairSpeed, Problem, Report
from harbor_slurm.schedulers.allocation import Allocation


def measure_bandwidth(report: Report, job: Allocation, load: LoadSettings, hosts: dict[str, str]) -> None:
    """Adds the speeds to the report, and a fault for each node that is proven slow. `hosts` has nodes' host names."""
    nodes = list(job.gpus)
    if len(nodes) < 2:
        report.add_gap(nodes, "bandwidth: the job has only one node")
        return
    tests = PairTests(load, job, hosts)
    result = narrowing.narrow(nodes, tests.measure)
    if all(speed is None for _, speed in result.speeds):
        report.add_gap(nodes, f"bandwidth: {tests.trouble}")
        return
    report.bandwidth = Bandwidth(tests.tool, result.usual, [PairSpeed(*speed) for speed in result.speeds])
    if tests.missed_the_gpus:
        report.add_gap(
            nodes, "the GPUs' bandwidth: PyTorch sees no GPU, so the figure is the CPUs' and is not compared"
        )
        return

    def failure(nodes: list[str]) -> str:
        return next((why for pair, why in tests.failures.items() if set(pair) & set(nodes)), "")

    for node, speed in result.slow.items():
        how = f"reaches {speed:.3g} GB/s" if speed else "fails"
        summary = f"all-reduce {how} with two healthy partners, where other pairs reach {result.usual:.3g} GB/s"
        report.faults.append(Problem(node, None, None, summary if speed else f"{summary}: {failure([node])}"))
    if not result.unsure:
        return
    if why := failure(result.unsure):
        why = f"all-reduce failed, and no one node is shown to be the cause: {why}"
    elif any(speed is None and set(pair) & set(result.unsure) for pair, speed in result.speeds):
        why = f"a test did not start: {tests.trouble}"
    elif len(nodes) == 2:
        why = "one pair has nothing to be compared with"
    else:
        why = "too few pairs are fast to tell which node is slow"
    report.add_gap(result.unsure, f"a verdict on bandwidth: {why}")
