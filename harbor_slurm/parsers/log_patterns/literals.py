"""Works out the fixed text that a regular expression needs, by which its lines can be found without running it."""

import re
from typing import NamedTuple

MOST = 24  # texts for one stretch of a regex, such as `[Ee]rror (?:in|at)`
ENOUGH = 16  # characters, past which fewer texts beat longer ones
_TOKEN = re.compile(
    r"\\Q(?P<quoted>.*?)(?:\\E|$)|(?P<anchor>\\[Az]|[$^])|(?P<empty>\\[bB]|\(\?[imsU-]+\))"
    r"|\\(?P<escaped>[ -/:-@\[-`{-~])|\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)"
    r"|\[(?P<set>\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*)\]|(?P<open>\((?:\?(?:P?<\w+>|[imsU-]*:))?)"
    r"|(?P<repeat>[*+?]|\{\d+(?:,\d*)?\})\??|(?P<close>[|)])|\.|(?P<plain>[ -~])|.",
    re.S,
)
Texts = frozenset[str]
_ANY: Texts = frozenset({""})


class _Piece(NamedTuple):
    """Every match holds one of `texts`. If `exact`, it is one of them."""

    texts: Texts
    exact: bool


def required(source: str) -> Texts:
    """Returns texts of which every match of this valid RE2 pattern holds one, though maybe in another case."""
    return _alternatives(list(_TOKEN.finditer(source))[::-1]).texts


def ignores_case(source: str) -> bool:
    return bool(re.search(r"\(\?[msU]*i", source))


def unanchored(source: str) -> str:
    """Returns the regex without anchors and group names, for a search among whole lines that have prefixes."""
    return _TOKEN.sub(
        lambda token: "" if token["anchor"] else "(?:" if "<" in (token["open"] or "") else token[0], source
    )


def with_any_numbers(source: str) -> str:
    """Returns a regex that also matches every line that differs from a match only in its numbers."""

    def loosened(token: re.Match[str]) -> str:
        is_a_digit = (token["plain"] or "").isdigit() or re.fullmatch(r"[\d-]*\d[\d-]*", token["set"] or "")
        return r"(?:[\da-f]*)" if is_a_digit else token[0]

    return _TOKEN.sub(loosened, source)


def _alternatives(tokens: list[re.Match[str]]) -> _Piece:
    branches = [_sequence(tokens)]
    while tokens and tokens.pop()[0] == "|":
        branches.append(_sequence(tokens))
    return _Piece(frozenset().union(*(branch.texts for branch in branches)), all(branch.exact for branch in branches))


def _sequence(tokens: list[re.Match[str]]) -> _Piece:
    finished: list[Texts] = []
    run = _ANY
    while tokens and not tokens[-1]["close"]:
        piece = _atom(tokens)
        while tokens and (repeat := tokens[-1]["repeat"]):
            tokens.pop()
            if repeat == "?" and piece.exact:
                piece = _Piece(piece.texts | _ANY, True)
            else:
                piece = _Piece(_ANY if re.match(r"[*?]|\{0+\b", repeat) else piece.texts, False)
        if piece.exact and len(run) * len(piece.texts) <= MOST:
            run = frozenset(start + end for start in run for end in piece.texts)
        else:
            finished += [run, piece.texts]
            run = piece.texts if piece.exact else _ANY
    best = max([*finished, run], key=lambda texts: (min(*map(len, texts), ENOUGH), -len(texts), min(map(len, texts))))
    return _Piece(best, not finished)


def _atom(tokens: list[re.Match[str]]) -> _Piece:
    token = tokens.pop()
    if token["open"]:
        return _alternatives(tokens)
    if token["anchor"] or token["empty"]:
        return _Piece(_ANY, True)
    if character := token["plain"] or token["escaped"]:
        return _Piece(frozenset(character), True)
    if token["set"] and re.fullmatch(r"[^\^\\\[\]-]{1,4}", token["set"]) and token["set"].isascii():
        return _Piece(frozenset(token["set"]), True)
    quoted = token["quoted"] or ""
    return _Piece(frozenset({quoted[:-1] if quoted.isascii() else ""}), False)  # a repeat binds its last character
