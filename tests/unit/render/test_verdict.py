"""The body of a report, from a diagnosis that is written out by hand."""

from harbor_slurm.model.case import Job
from harbor_slurm.model.diagnosis import Diagnosis, Evidence, Hop, Rejection
from harbor_slurm.render.display import Display
from harbor_slurm.render.lines import Lines
from harbor_slurm.render.verdict import verdict

JOB = Job("7", "train", "ana", "COMPLETED", ["n1"], start=1, end=2, gpus=8)


def test_verbose_gives_the_reason_for_each_rejected_candidate():
    rejected = [Rejection("gpu-overheated", "A hot GPU", "outranked", "It began after the job ended.", None, "n1", 2)]
    diagnosis = Diagnosis(job=JOB, verdict="clean", hardware="cleared", rejected=rejected, more_rejected=3)
    plain = verdict(diagnosis, Display())
    assert (
        plain == "CLEAN  Nothing went wrong.\n\n  Hardware  cleared: readings cover the job's GPUs and show no fault\n"
    )
    assert verdict(diagnosis, Display(), verbose=True).removeprefix(plain).splitlines() == [
        "  Rejected  A hot GPU on n1 (gpu-overheated, 2 matches). It began after the job ended.",
        "            and 3 more",
    ]


def test_a_long_event_is_cut_between_words():
    hop = Hop("job/this", "word " * 40, evidence=[Evidence("job.error", None, None, "job", None, file="a.out", line=3)])
    diagnosis = Diagnosis(job=JOB, verdict="unconfirmed", hardware="cleared", timeline=[hop])
    assert f"Timeline - a.out:3: {'word ' * 30}word... Hardware" in " ".join(verdict(diagnosis, Display()).split())


def test_rows_wrap_under_themselves_and_only_the_first_has_the_label():
    lines = Lines(Display(width=40))
    lines.rows("Evidence", [("x4", "one two three four"), "five"])
    assert str(lines) == f"  Evidence  x4              one two\n{' ' * 28}three four\n            five\n"


def test_no_line_can_act_on_the_terminal():
    lines, text = Lines(Display()), "a\x1b[2J\rb"
    lines.add(text)
    lines.wrap(text)
    lines.row("Label", text, text)
    assert str(lines).count(r"a\x1b[2J\rb") == 4 and str(lines).replace("\n", "").isprintable()
