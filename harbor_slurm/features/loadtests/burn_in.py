"""Puts a drained node under load, and returns what the load tools measured."""

from collections.abc import Callable

from harbor_slurm.config import Settings
from harbor_slurm.features.loadtests import remote, suite, tools
from harbor_slurm.model.load import Measurement
from harbor_slurm.schedulers import backend
from harbor_slurm.schedulers.base import NodeControl, NodeTask, TaskResult
from harbor_slurm.util.errors import Refused

SCHEDULER_TEST = "slurm"  # the `test` of a measurement which says that the job itself went wrong


def run(
    settings: Settings, node: str, seconds: int, say: Callable[[str], None], control: NodeControl | None = None
) -> list[Measurement]:
    """Runs the burn-in. The node is drained before and after. A signal ends it with KeyboardInterrupt."""
    load, control = settings.load, control or backend.node_control(settings)
    if not (load.dcgmi or load.all_reduce_perf or load.gpu_burn or load.python):
        raise Refused("every load tool is switched off under `load` in harbor.yaml")
    if control.recover(node):
        say(f"Cleared up after an earlier burn-in of {node}.")

    def task_for(gpus: int) -> NodeTask:
        request = suite.Request(load, gpus, seconds)
        return NodeTask(remote.command(suite.__name__, request), seconds, request.limit)

    started = f"{node} is reserved and under load. That takes {seconds} s, and some minutes for the other tests."
    result = control.run_on_cordoned(node, task_for, lambda: say(started))
    say(f"{node} is drained again.")
    return _measurements(node, result, say)


def _measurements(node: str, result: TaskResult, say: Callable[[str], None]) -> list[Measurement]:
    answer, complaint = remote.answers(result.output.text, suite.Answer).get(node), remote.complaint(result.output.text)
    measurements = answer.measurements if answer else []
    for line in answer.not_run if answer else ():
        say(line)
    if result.taken_out_for is not None:
        problem = f"it was taken out of service under load: {result.taken_out_for}"
        measurements.append(Measurement(test=SCHEDULER_TEST, problem=problem))
    elif not answer and (remote.NOT_INSTALLED in complaint or "No module named" in complaint):
        raise Refused(f"a burn-in needs this release of Harbor on {node}: {complaint}")
    elif not answer:
        problem = f"the job ended before its results: {complaint}".rstrip(": ")
        measurements.append(Measurement(test=SCHEDULER_TEST, problem=problem))
    if not measurements:
        raise Refused(f"{node} has no load tool that runs: {tools.WHAT_TO_INSTALL}")
    return measurements
