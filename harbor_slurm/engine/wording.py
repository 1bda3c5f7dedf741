"""The engine's own words for a chain, a rejection and a name that is unknown. A finding's words are its signature's."""

from harbor_slurm.model.case import Job
from harbor_slurm.model.diagnosis import RejectionReason, in_a_sentence
from harbor_slurm.model.records import Part

UNKNOWN_WORD = "unknown"
UNNAMED_NODE = "the node"
CABLE_ENDS = {"far_end": "its switch", "near_end": "the adapter"}
BEFORE_A_RESET = ", before a later reboot or reset"
MOST_NODES = 4

_REJECTIONS: dict[RejectionReason, str] = {
    "before_the_job": "It is from before the job, or from another boot",
    "refuted": "Only the job's log says so, and the readings do not bear it out",
    "no_slowdown": "It matters only where it fits a loss of speed, and it fits none",
    "next_phase": "No fault fits the GPUs' lower activity, which may be the job's next phase",
    "off_path": "It is on a part that the job did not use",
    "warning": "It is only a warning",
    "already_there": "It was not seen to begin during the job, and it does not harm a job that starts after it",
    "after_the_end": "It began after the job ended",
    "wrong_outcome": "It does not end a job in the way that this one ended",
    "outlived": "The job ran on for too long after it",
    "only_slows": "It can slow a job, but does not end one",
    "other_question": "The job was slow and it also failed, and this bears only on the lesser of the two",
    "speed_mismatch": "The job's loss of speed does not fit it",
    "cannot_slow": "It does not slow a job",
    "no_cost": "The job's speed was measured, and did not fall with it",
    "no_effect": "The job was not seen to fail or slow down, and this is no proven fault of the machine",
    "survived": "It passed, and the job completed",
    "not_the_machine": "It is a program's error, and no fault of the machine",
    "another_time": "It is a program's error, from another time than the doubts about the machine",
    "explained": "It follows from another finding",
    "outranked": "Another finding is surer, earlier or a better fit",
}


def rejection(reason: RejectionReason, by: str | None) -> str:
    """Returns the reason as a sentence. `by` is the title of the finding that explains or outranks the candidate."""
    return f"{_REJECTIONS[reason]}: {in_a_sentence(by)}." if by else f"{_REJECTIONS[reason]}."


def refuted(title: str) -> str:
    return f"{title}, which the readings do not bear out"


def job_hop(job: Job) -> str:
    return f"job {job.id or 'in these files'}: {job.state}"


def node_hop(node: Part, job: Job) -> str:
    return f"{node.id} is 1 of the job's {len(job.nodes)} node(s)"


def part_hop(part: Part) -> str:
    return f"by way of {part.device or part.id}"


def unnamed_device(kind: str) -> str:
    return f"the {kind}"


def some_nodes(nodes: list[str]) -> str:
    return ", ".join(nodes[:MOST_NODES]) + ", ..." * (len(nodes) > MOST_NODES)
