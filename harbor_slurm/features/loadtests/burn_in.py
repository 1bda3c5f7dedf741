"""Puts a drained node under load through Slurm, which runs no job on a drained node, and keeps users off it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from harbor_slurm.config import Settings
from harbor_slurm.features.loadtests import reservation, steps, suite, tools
from harbor_slurm.features.loadtests.signals import HeldSignals
from harbor_slurm.model.load import Measurement
from harbor_slurm.schedulers.slurm import control, programs, reasons
from harbor_slurm.schedulers.slurm.commands import Commands
from harbor_slurm.util.errors import HarborError, Refused

START_WITHIN = 120
_BEGAN = "harbor-job-began"


def run(settings: Settings, node: str, seconds: int, say: Callable[[str], None]) -> list[Measurement]:
    """The node is drained before and after, for the same reason. A signal ends it with KeyboardInterrupt."""
    load = settings.load
    if not (load.dcgmi or load.all_reduce_perf or load.gpu_burn or load.python):
        raise Refused("every load tool is switched off under `load` in harbor.yaml")
    if recover(node):
        say(f"Cleared up after an earlier burn-in of {node}.")
    before, srun = _fit_for_it(node), programs.find("srun")
    reason, request = before.reason or reservation.LOST_REASON, suite.Request(load, before.gpus, seconds)
    with HeldSignals() as signals:
        reservation.write_note(node, reason)
        try:
            reservation.reserve(node)  # of two that begin at once, Slurm lets one do this
        except HarborError:
            if not reservation.is_reserved(node):
                reservation.hand_back(node, None)
            raise
        try:
            with _renewing_the_note(node, reason), signals.let_through():
                control.resume(node)
                say(f"{node} is reserved and under load. That takes {seconds} s, and some minutes for the other tests.")
                output = _run_job(srun, before, request)
                meanwhile = reservation.look_at(node)
        finally:
            reservation.hand_back(node, _with_any_newer(reason, reservation.look_at(node)))
    say(f"{node} is drained again.")
    return _measurements(meanwhile, output, say)


def recover(node: str) -> bool:
    """Clears up after a burn-in that was killed, and leaves the node drained. False if there was nothing to do."""
    found, reserved = reservation.look_at(node), reservation.is_reserved(node)
    if not (reserved or found.note):
        return False
    reservation.refuse_if_in_use(found)
    # With no reservation, the node either was never resumed or has been resumed by a person.
    earlier = found.note.reason if found.note else found.reason or reservation.LOST_REASON
    with HeldSignals():
        reservation.hand_back(node, _with_any_newer(earlier, found) if reserved else None)
    return True


def _with_any_newer(reason: str, node: reservation.Node) -> str:
    """A person or a health check may have drained the node meanwhile, and `harbor resume` has to see that."""
    if not (_taken_out(node) and node.reason):
        return reason
    if reason in node.reason:
        return node.reason
    if node.reason.startswith(reasons.PREFIX):
        return reasons.keeping(reason, node.reason)
    only_ours = reason.startswith(reasons.PREFIX) and reasons.EARLIER not in reason
    return reasons.keeping(node.reason, reason) if only_ours else f"{reason} | since: {node.reason}"


def _fit_for_it(name: str) -> reservation.Node:
    node = reservation.look_at(name)
    if {"DOWN", "NOT_RESPONDING"} & set(node.states):
        raise Refused(f"{name} is down or does not answer Slurm, so it can run no load")
    if not node.drained:
        raise Refused(f"{name} is in service. Drain it before a burn-in")
    if jobs := Commands().running_on(name):
        raise Refused(f"{name} still runs job {jobs[0].id}. A burn-in needs the whole node")
    if not node.partitions:
        raise Refused(f"{name} is in no partition, so Slurm can run no load on it")
    return node


def _run_job(srun: str, node: reservation.Node, request: suite.Request) -> tools.Output:
    """In the first partition that takes it."""
    command = [srun, f"--reservation={control.BURN_IN}{node.name}", f"--nodelist={node.name}"]
    command += ["--nodes=1", "--ntasks=1"]
    command += ["--job-name=harbor-burn-in", "--exclusive", "--mem=0", "--chdir=/", "--mpi=none", *steps.PLAIN_TASKS]
    command += [f"--gres=gpu:{node.gpus}"] * bool(node.gpus) + [f"--immediate={START_WITHIN}"]
    # A partition's time limit may be below the sum of every tool's, which a sound node does not need.
    command += [f"--time={request.limit // 60 + 2}", f"--time-min={request.seconds // 60 + 5}"]
    task = ["/bin/sh", "-c", f'echo {_BEGAN}; exec "$@"', "sh", *steps.on_node(suite.__name__, request)]
    chosen, refusals = any(option.startswith("--partition") for option in request.load.srun_options), []
    for partition in node.partitions[: 1 if chosen else None]:
        options = [f"--partition={partition}", *request.load.srun_options]
        output = tools.run([*command, *options, *task], START_WITHIN + request.limit + 180, None, steps.environment())
        if _BEGAN in output.text or _taken_out(reservation.look_at(node.name)):
            return output
        refusals.append(f"{'' if chosen else f'in {partition}, '}{steps.complaint(output.text) or 'it did not start'}")
    raise Refused(
        f"Slurm did not run the load on {node.name}: {'; '.join(refusals)}. "
        "If it needs an account, a QOS or a partition, set load.srun_options in harbor.yaml"
    )


def _taken_out(node: reservation.Node) -> bool:
    return node.drained or "DOWN" in node.states


def _measurements(node: reservation.Node, output: tools.Output, say: Callable[[str], None]) -> list[Measurement]:
    answer, said = steps.answers(output.text, suite.Answer).get(node.name), steps.complaint(output.text)
    found = answer.measurements if answer else []
    for line in answer.not_run if answer else ():
        say(line)
    if _taken_out(node):
        found.append(Measurement(test="slurm", problem=f"it was taken out of service under load: {node.reason}"))
    elif not answer and ("Harbor is not installed" in said or "No module named" in said):
        raise Refused(f"a burn-in needs this release of Harbor on {node.name}: {said}")
    elif not answer:
        found.append(
            Measurement(
                test="slurm", problem=f"the job ended before its results: {said.replace(_BEGAN, '')}".rstrip(": ")
            )
        )
    if not found:
        raise Refused(f"{node.name} has no load tool that runs: {tools.WHAT_TO_INSTALL}")
    return found


@contextmanager
def _renewing_the_note(node: str, reason: str) -> Iterator[None]:
    def renew() -> None:
        while not done.wait(reservation.RENEW_EVERY):
            with suppress(HarborError):
                reservation.write_note(node, reason)

    reservation.write_note(node, reason)  # a rival that lost the reservation may have written its own
    done, thread = threading.Event(), threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
