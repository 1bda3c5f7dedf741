"""Builds and reads a node's drain reason. A scheduler keeps only one, so Harbor's goes before anyone else's."""

import re
from collections.abc import Collection

PREFIX = "harbor: "
EARLIER = " | was: "
LONGEST = 200  # of an operator's words, which are never cut
_SHORTEST_SUMMARY = 60
_CAUSE = re.compile(r"(^|; )[^;]* \[[^\s;]+\](; and \d+ more)?$")


def ours(present: str, words: str, causes: list[tuple[str, str]]) -> str:
    """Returns Harbor's reason, made of the operator's words and the first of `causes`, each a summary and a signature.

    The words that an operator gave to an earlier `harbor drain` are taken over from the `present` reason.
    """
    front = present.removeprefix(PREFIX).partition(EARLIER)[0] if present.startswith(PREFIX) else ""
    earlier, words = _CAUSE.sub("", front), words.replace('"', "'")
    clauses = [earlier] if words in earlier else [words] if earlier in words else [words, earlier]
    for summary, signature in causes[:1]:
        room = max(LONGEST - len("; ".join(clauses)) - len(signature), _SHORTEST_SUMMARY)
        clauses.append(f"{summary.replace(';', ',')[:room]} [{signature}]".replace('"', "'"))
    clauses += [f"and {len(causes) - 1} more"] if len(causes) > 1 else []
    return PREFIX + "; ".join(filter(None, clauses))


def keeping(present: str, new: str) -> str:
    """Returns the new reason, followed by whatever someone else put in the present one.

    Theirs never stays in front, because NHC resumes a node whose reason begins with its own name.
    """
    return new + EARLIER + kept if (kept := _not_ours(present)) else new


def someone_elses(present: str, automatic: Collection[str]) -> str:
    """Returns the part of a reason that neither Harbor wrote nor, as one of `automatic`, the scheduler."""
    return "" if _not_ours(present) in automatic else _not_ours(present)


def _not_ours(present: str) -> str:
    return present.partition(EARLIER)[2] if present.startswith(PREFIX) else present
