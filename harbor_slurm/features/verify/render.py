"""The report of `harbor verify`."""

from harbor_slurm.features.verify.api import VerifyReply
from harbor_slurm.gpus.backend import BACKENDS
from harbor_slurm.model.incident import Retest
from harbor_slurm.model.load import Measurement
from harbor_slurm.model.readings import READINGS
from harbor_slurm.render import reports
from harbor_slurm.render.display import Display
from harbor_slurm.render.grid import NOTHING, grid
from harbor_slurm.render.text import figure


def verification(reply: VerifyReply, display: Display) -> str:
    result = reply.verification
    load = grid(["Test", "On", "Result", "Its peers", "Verdict"], list(map(_measurement_row, result.burn_in)))
    return reports.render("verify/verify", display, result=result, load=load, drained=reply.drained, retested=_retested)


def _retested(retest: Retest) -> tuple[str, str]:
    """Returns a reading's values before and after the repair, and what the reading is."""
    kind = READINGS.get(retest.name)
    if kind is None:
        labels = {backend.error_event: backend.error_label for backend in BACKENDS}
        event = f"{labels[retest.name]} {retest.before}" if retest.name in labels else "log"
        return event, "an event, which only load can bring back"
    before, after, expected = (
        kind.show(value) if isinstance(value, int | float) else "not read"
        for value in (retest.before, retest.after, retest.expected)
    )
    return f"{before} -> {after}", kind.label + f"; {expected} is expected" * (retest.expected is not None)


def _measurement_row(measurement: Measurement) -> list[object]:
    uncompared = measurement.value is not None and measurement.expected is None
    return [
        measurement.test,
        measurement.device or "the node" if measurement.loads_gpus else "the CPU",
        NOTHING if measurement.value is None else f"{figure(measurement.value)} {measurement.unit}",
        NOTHING if measurement.expected is None else f"{figure(measurement.expected)} ({measurement.peers})",
        measurement.problem or ("ran; no peers to compare its speed with" if uncompared else "ok"),
    ]
