"""How like candidates become one."""

from harbor_slurm.model.case import JOB
from harbor_slurm.model.records import Event, Link, Part
from tests.support.hand_built import diagnosis_of, job_case, rule


def test_what_several_nodes_show_at_once_belongs_to_the_part_that_they_share():
    rules = rule("stale", drain=True), rule("server", on="fs", gathers={"tags": ["stale"]})
    alone = diagnosis_of(job_case(Event("a", "stale", 9)), *rules).cause
    together = diagnosis_of(job_case(Event("a", "stale", 9), Event("b", "stale", 10)), *rules).cause
    assert (alone.part, alone.drain) == ("a", True)
    assert (together.part, together.node, together.drain) == ("fs/tank", None, False)


def test_what_several_devices_show_belongs_to_their_node():
    case = job_case(Event("a/gpu0", "brake", 9), Event("a/gpu2", "brake", 10))
    cause = diagnosis_of(case, rule("brake", says_several="{count} GPUs of {node}")).cause
    assert (cause.part, cause.summary) == ("a", "2 GPUs of a")


def test_what_many_ranks_say_counts_once_and_names_a_node_only_if_that_one_was_first():
    def cause(later):
        case = job_case(Event("rank/a", "bug", 9, basis="job"), Event("rank/b", "bug", 9 + later, basis="job"))
        case.parts += [Part(f"rank/{node}", "rank", node=node) for node in "ab"]
        case.links += [Link(JOB, "uses", f"rank/{node}") for node in "ab"]
        diagnosis = diagnosis_of(case, rule("bug", owner="tenant"))
        return diagnosis.cause.node, diagnosis.cause.evidence[0].count, diagnosis.also

    assert (cause(60), cause(1)) == (("a", 2, []), (None, 2, []))
