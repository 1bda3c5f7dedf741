"""A node's drain reason. Slurm keeps one, so Harbor's goes first and someone else's behind it."""

PREFIX = "harbor: "
EARLIER = " | was: "
LONGEST = 200
_SLURMS_OWN = ("Not responding", "Node unexpectedly rebooted")  # which any repair brings about


def ours(words: str) -> str:
    return PREFIX + words.replace('"', "'")[:LONGEST]


def keeping(present: str, new: str) -> str:
    """NHC resumes a node whose reason begins with its own name, so that never stays in front."""
    return new + EARLIER + kept if (kept := _behind(present)) else new


def someone_elses(present: str) -> str:
    return "" if _behind(present) in _SLURMS_OWN else _behind(present)


def _behind(present: str) -> str:
    return present.partition(EARLIER)[2] if present.startswith(PREFIX) else present
