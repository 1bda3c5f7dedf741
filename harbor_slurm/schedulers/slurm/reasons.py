"""A node's drain reason. Slurm keeps one, so Harbor's goes first and someone else's behind it."""

import re

PREFIX = "harbor: "
EARLIER = " | was: "
LONGEST = 200  # of an operator's words, which are never cut
_SHORTEST_SUMMARY = 60
_CAUSE = re.compile(r"(^|; )[^;]* \[[^\s;]+\](; and \d+ more)?$")
_SLURMS_OWN = ("Not responding", "Node unexpectedly rebooted")  # which any repair brings about


def ours(present: str, words: str, causes: list[tuple[str, str]]) -> str:
    """`causes`: summaries and signatures. What an operator gave to an earlier `harbor drain` stays too."""
    front = present.removeprefix(PREFIX).partition(EARLIER)[0] if present.startswith(PREFIX) else ""
    earlier, words = _CAUSE.sub("", front), words.replace('"', "'")
    told = [earlier] if words in earlier else [words] if earlier in words else [words, earlier]
    for summary, signature in causes[:1]:
        room = max(LONGEST - len("; ".join(told)) - len(signature), _SHORTEST_SUMMARY)
        told.append(f"{summary.replace(';', ',')[:room]} [{signature}]".replace('"', "'"))
    told += [f"and {len(causes) - 1} more"] if len(causes) > 1 else []
    return PREFIX + "; ".join(filter(None, told))


def keeping(present: str, new: str) -> str:
    """NHC resumes a node whose reason begins with its own name, so that never stays in front."""
    return new + EARLIER + kept if (kept := _behind(present)) else new


def someone_elses(present: str) -> str:
    return "" if _behind(present) in _SLURMS_OWN else _behind(present)


def _behind(present: str) -> str:
    return present.partition(EARLIER)[2] if present.startswith(PREFIX) else present
