"""Puts verdicts into finished jobs' AdminComment, beside what the site has there."""

import re
from collections import defaultdict
from collections.abc import Sequence

from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.schedulers.base import Annotated, JobNote
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.schedulers.slurm.programs import ProgramFailed, run, version
from harbor_slurm.util.errors import Refused

TIMEOUT = 60
IDS_PER_CALL = 100  # few, so that a comment is replaced soon after it was read
KEEPS_CASE_FROM = (24, 11)  # 22.05 does not, and the releases between are untested
_OURS = re.compile(r"\[harbor: [^\]]*\]")
_FIELDS = ("AdminComment", "JobIDRaw", "State", "Submit", "Start")


def keeps_case() -> bool:
    """Whether this release of sacctmgr leaves a comment's capitals alone."""
    return version("sacctmgr", TIMEOUT) >= KEEPS_CASE_FROM


def merged(present: str, line: str, case_is_kept: bool) -> str | None:
    """Returns the comment with Harbor's line in it, or None if sacctmgr would alter the site's part."""
    ours, theirs = f"[harbor: {line if case_is_kept else line.lower()}]", _OURS.sub("", present)
    if re.search(r"""["'\\]""", theirs) or not theirs.isprintable() or not (case_is_kept or theirs == theirs.lower()):
        return None
    text, replaced = _OURS.subn(lambda _: ours, present, count=1)
    return text if replaced else f"{present} {ours}" if present else ours


def write(notes: Sequence[JobNote], case_is_kept: bool) -> Annotated:
    """Writes the notes that are not there yet, with one call for all the jobs that get the same text."""
    annotated = Annotated([], [])
    for first in range(0, len(notes), IDS_PER_CALL):
        batch, ids_by_text = notes[first : first + IDS_PER_CALL], defaultdict(list)
        comments = _of_last_attempts(batch)
        for note in batch:
            if (present := comments.get((note.job_id, note.start))) is None:
                continue
            if (text := merged(present, note.line, case_is_kept)) is None:
                annotated.left_alone.append(note.id)
            elif text != present:
                ids_by_text[text].append(note.id)
        for text, ids in ids_by_text.items():
            _modify(ids, text)
            annotated.written.extend(ids)
    return annotated


def _of_last_attempts(notes: Sequence[JobNote]) -> dict[tuple[str, int | None], str]:
    """Returns the comment of each job's last attempt, by raw id and start, since sacctmgr changes no other."""
    rows = sacct.query(_FIELDS, ["-X", "-j", ",".join({note.id for note in notes})], TIMEOUT)
    last = {row["JobIDRaw"]: row for row in sorted(rows, key=lambda row: sacct.epoch(row["Submit"]) or 0)}
    return {
        (raw_id, sacct.epoch(row["Start"])): row["AdminComment"]
        for raw_id, row in last.items()
        if (outcome := Outcome.of(row["State"])).finished and outcome is not Outcome.REQUEUED
    }


def _modify(ids: Sequence[str], text: str) -> None:
    try:
        run(
            ["sacctmgr", "-i", "modify", "job", "where", f"jobid={','.join(ids)}", "set", f'admincomment="{text}"'],
            TIMEOUT,
        )
    except ProgramFailed as error:
        if re.search("permission|privilege|denied", str(error), re.I):
            raise Refused("Slurm lets only root, SlurmUser and its administrators change an AdminComment") from None
        raise
