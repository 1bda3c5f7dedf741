"""Whether a program's strings bear a pattern out."""

from typing import NamedTuple

from tests.sources import phrases

TELLING = 10  # characters; a shorter phrase is in any large program by chance
GRADES = ("confirmed", "in pieces", "in part", "not found", "no package")


class Result(NamedTuple):
    grade: str
    missing: tuple[str, ...] = ()


def grade_pattern(pattern, holds, unpackaged=(), prefixes=()):
    """`holds` tells whether the program has a text. `unpackaged` lists phrases that no package is expected to have.

    Each branch of a regex must be in some alternative that is found whole. Not every combination of branches need be.
    """
    pieces = [part for text in pattern.text for part in phrases.of_a_format(text)]
    results = [_grade([piece], [piece], [], unpackaged) for piece in pieces if not holds(piece, False)]
    for regex in pattern.sources:
        any_case, best = phrases.ignores_case(regex), {}
        for words, branches in phrases.alternatives(regex, prefixes):
            lacking = [phrase for phrase in words if not holds(phrase, any_case)]
            result = _grade(words, lacking, pieces, unpackaged)
            best |= {branch: min(best.get(branch, result), result, key=_badness) for branch in branches}
        results += best.values()
    missing = dict.fromkeys(phrase for result in results for phrase in result.missing)
    return Result(max(results, key=_badness).grade, tuple(missing))


def _badness(result):
    return GRADES.index(result.grade), len(result.missing)


def _grade(words, lacking, pieces, unpackaged):
    unexplained = [phrase for phrase in lacking if not any(_is_part(piece, phrase) for piece in pieces)]
    if unexpected := [phrase for phrase in unexplained if not any(known in phrase for known in unpackaged)]:
        return Result("not found", tuple(unexpected))
    if unexplained or max(map(len, words), default=0) < TELLING:
        return Result("in part")
    return Result("in pieces" if lacking else "confirmed")


def _is_part(piece, phrase):
    """A piece stands for a phrase if it is a good part of it."""
    enough = min(TELLING, len(phrase) / 3)
    return any(len(part) >= enough and part.lower() in phrase.lower() for part in phrases.of_a_text(piece))
