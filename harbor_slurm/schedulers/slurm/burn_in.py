"""Runs a task on a drained node. Slurm starts no job there, so the node is reserved, resumed and drained again."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from harbor_slurm.schedulers import reasons
from harbor_slurm.schedulers.base import NodeTask, TaskResult
from harbor_slurm.schedulers.slurm import burn_in_hold as hold
from harbor_slurm.schedulers.slurm import control, programs, srun
from harbor_slurm.schedulers.slurm.job_source import SlurmJobSource
from harbor_slurm.util import process
from harbor_slurm.util.errors import HarborError, Refused
from harbor_slurm.util.signals import HeldSignals

START_WITHIN = 120
_BEGAN = "harbor-job-began"


def run(
    name: str, task_for: Callable[[int], NodeTask], on_start: Callable[[], None], srun_options: Sequence[str]
) -> TaskResult:
    """Does what `NodeControl.run_on_cordoned` describes."""
    before, program = _check_ready(name), programs.find("srun")
    reason, task = before.reason or hold.LOST_REASON, task_for(before.gpus)
    with HeldSignals() as signals:
        hold.write_note(name, reason)
        try:
            hold.reserve(name)  # of two burn-ins that begin at once, Slurm lets one do this
        except HarborError:
            if not hold.is_reserved(name):
                hold.release(name, None)
            raise
        try:
            with _renewing_the_note(name, reason), signals.let_through():
                control.resume(name)
                on_start()
                output = _run_job(program, before, task, srun_options)
                after = hold.show_node(name)
        finally:
            hold.release(name, reason_to_restore(reason, hold.show_node(name)))
    return TaskResult(output, after.reason if after.out_of_service else None)


def recover(name: str) -> bool:
    """Does what `NodeControl.recover` describes."""
    node, reserved = hold.show_node(name), hold.is_reserved(name)
    if not (reserved or node.note):
        return False
    hold.refuse_if_in_use(node)
    # With no reservation, the node either was never resumed or has been resumed by a person.
    earlier = node.note.reason if node.note else node.reason or hold.LOST_REASON
    with HeldSignals():
        hold.release(name, reason_to_restore(earlier, node) if reserved else None)
    return True


def reason_to_restore(reason: str, node: hold.Node) -> str:
    """Returns the reason from before the burn-in, joined with any that the node has been given since.

    A person or a health check may have drained the node meanwhile, and `harbor resume` has to see that.
    """
    if not (node.out_of_service and node.reason):
        return reason
    if reason in node.reason:
        return node.reason
    if node.reason.startswith(reasons.PREFIX):
        return reasons.keeping(reason, node.reason)
    only_ours = reason.startswith(reasons.PREFIX) and reasons.EARLIER not in reason
    return reasons.keeping(node.reason, reason) if only_ours else f"{reason} | since: {node.reason}"


def _check_ready(name: str) -> hold.Node:
    node = hold.show_node(name)
    if {"DOWN", "NOT_RESPONDING"} & set(node.states):
        raise Refused(f"{name} is down or does not answer Slurm, so it can run no load")
    if not node.drained:
        raise Refused(f"{name} is in service. Drain it before a burn-in")
    if jobs := SlurmJobSource().running_on(name):
        raise Refused(f"{name} still runs job {jobs[0].id}. A burn-in needs the whole node")
    if not node.partitions:
        raise Refused(f"{name} is in no partition, so Slurm can run no load on it")
    return node


def _run_job(program: str, node: hold.Node, task: NodeTask, srun_options: Sequence[str]) -> process.Output:
    """Runs the task in the first of the node's partitions that accepts it."""
    command = [program, f"--reservation={control.BURN_IN}{node.name}", f"--nodelist={node.name}"]
    command += ["--nodes=1", "--ntasks=1"]
    command += ["--job-name=harbor-burn-in", "--exclusive", "--mem=0", "--chdir=/", "--mpi=none", *srun.PLAIN_TASKS]
    command += [f"--gres=gpu:{node.gpus}"] * bool(node.gpus) + [f"--immediate={START_WITHIN}"]
    # A partition's time limit may be below the task's, all of which a healthy node does not need.
    command += [f"--time={task.limit // 60 + 2}", f"--time-min={task.at_least // 60 + 5}"]
    announced = srun.task(["/bin/sh", "-c", f'echo {_BEGAN}; exec "$@"', "sh", *task.command])
    site_chose, refusals = any(option.startswith("--partition") for option in srun_options), []
    for partition in node.partitions[: 1 if site_chose else None]:
        options = [f"--partition={partition}", *srun_options]
        limit = START_WITHIN + task.limit + 180
        output = process.run([*command, *options, *announced], limit, None, srun.environment())
        if _BEGAN in output.text or hold.show_node(node.name).out_of_service:
            return process.Output(output.text.split(_BEGAN, 1)[-1], output.status)
        refusals.append(f"{'' if site_chose else f'in {partition}, '}{output.last_line or 'it did not start'}")
    raise Refused(
        f"Slurm did not run the load on {node.name}: {'; '.join(refusals)}. "
        "If it needs an account, a QOS or a partition, set load.srun_options in harbor.yaml"
    )


@contextmanager
def _renewing_the_note(name: str, reason: str) -> Iterator[None]:
    def renew() -> None:
        while not done.wait(hold.RENEW_EVERY):
            with suppress(HarborError):
                hold.write_note(name, reason)

    hold.write_note(name, reason)  # another burn-in, which lost the reservation, may have written its own
    done, thread = threading.Event(), threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
