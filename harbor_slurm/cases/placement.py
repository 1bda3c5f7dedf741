"""Notes how a job was placed on a node: whether its CPUs were near its GPUs, and whether it had neighbours."""

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.window import Window
from harbor_slurm.model import locations
from harbor_slurm.model.records import Event, Scalar, Series


def add_placement(record: NodeRecord, job: str, gpus: list[str], neighbours: int, window: Window) -> str | None:
    """Adds those events, and drops what is known of other jobs' CPUs. Returns the location of this job's, if read."""
    own = record.parts.get(locations.allocation(job))
    # A neighbour's cgroup shows before accounting has told of it. One reading may be of a job that is just leaving.
    others = {series.part for series in record.series if series.name == "cpu.used_ms" and _grew_within(series, window)}
    neighbours = max(neighbours, len(others - {locations.allocation(job)}))
    record.keep_only({location for location, part in record.parts.items() if part.kind != "allocation" or part is own})

    def note(location: str, name: str, fields: dict[str, Scalar]) -> None:
        record.events.append(Event(location, name, window.since, fields, last=window.until))

    if neighbours:
        note(locations.NODE, "job.neighbours", {"neighbours": neighbours})
    homes = {str(record.parts[gpu].attrs.get("numa", "")) for gpu in gpus if gpu in record.parts}
    if (
        own
        and "numa" in own.attrs
        and homes
        and "" not in homes
        and homes.isdisjoint(str(own.attrs["numa"]).split(","))
    ):
        note(own.id, "job.far_from_its_gpus", {"gpus_numa": ",".join(sorted(homes))})
    return own.id if own else None


def _grew_within(series: Series, window: Window) -> bool:
    return len({value for time, value in series.points if window.since < time < window.until}) > 1
