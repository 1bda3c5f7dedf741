"""Finds long random tokens by their look, whoever issued them."""

import re
from collections.abc import Iterator
from itertools import pairwise

Span = tuple[int, int]
SHORTEST, SHORTEST_OF_ONE_CASE = 14, 20

# The 300 commonest pairs of letters in the words of Python 3.11's standard library; they cover 96% of its pairs.
_FOLLOWS = (
    "abcdfgiklmnprstuvwxy baceijloprsuy cacehiklmorstu dacdeilorstu eabcdefgiklmnopqrstuvwxy fadefilorstu "
    "gaeghilnorsu haeiortu iabcdefglmnoprstvxz keils lacdeilnopstuy mabdeilmopstu nacdefgiklnopstuv "
    "oabcdfgiklmnoprstuvw padehiloprstuy qu racdefgiklmnoprstuvy sacdefghiklmoprstuwy tacdefhilmnoprstuwy "
    "uabcdefgilmnoprst vaeio waehinors xcefipt yemnpst ze"
)
_USUAL = frozenset((row[0], second) for row in _FOLLOWS.split() for second in row[1:])
_RUN = re.compile(r"[A-Za-z0-9+/_-]{14,}={0,2}")
_FOLDERS = re.compile(r"/?(?:[a-z_-]{3,}/)+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_UUID = re.compile(r"(?i)(?<![0-9a-f])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ISSUED = re.compile(
    r"\b(?:hf_|sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|nvapi-|wandb_v1_|AKIA|ASIA|AIza|eyJ)(?![a-z_.]*(?![\w.-]))"
    r"[\w.-]{14,}|\bhf_[a-z]{20,}"
)
_NO_SECRET = re.compile(
    r"\b(?:GPU|MIG)-[0-9a-f][0-9a-f-]{14,35}\b"
    r"|\b0x[0-9a-fA-F]{1,16}\b"
    r"|(?<![A-Za-z0-9+/_-])_Z(?:N[KL]?|T[VIS]N?|L|St)?(?:\d{1,2}[A-Za-z_]|St\d)\w*"  # a C++ symbol
    # A directory that is named by a hash, as Hugging Face, Nextflow and Spack have them.
    r"|/(?:snapshots|blobs|work/[0-9a-f]{2})/[0-9a-f]{30,64}\b|(?<=\d)-[a-z2-7]{32}(?=/)"
    r"|/[\w-]{1,60}(?=/attempt_\d+/\d+/)"  # torchrun's, for one launch
)
_NUMBER_FORMAT = re.compile(r"(?:[bt]?f|fp|[su]?i|sm)(?:8|16|32|64)|(?<=\d)x(?=\d)")


def spans(line: str) -> Iterator[Span]:
    """Yields the offsets of each token in a line."""
    yield from (match.span() for match in _ISSUED.finditer(line))
    line = _NO_SECRET.sub(lambda match: " " * len(match[0]), line)
    yield from (match.span() for match in _UUID.finditer(line))
    for run in _RUN.finditer(line):
        if _is_mixed(run[0]) and is_random(run[0].rstrip("=")):  # base64, whose / is no path's
            folders = _FOLDERS.match(run[0])
            yield run.start() + (folders.end() if folders else 0), run.end()
            continue
        for name in re.finditer(r"[^/]+", run[0]):
            pieces = [piece.span() for piece in re.finditer(r"[A-Za-z0-9]+", name[0]) if is_random(piece[0])]
            start = run.start() + name.start()
            if pieces and _is_mixed(name[0]):
                yield start, start + len(name[0])
            else:
                yield from ((start + first, start + last) for first, last in pieces)


def is_random(text: str) -> bool:
    if len(text) < (SHORTEST if _is_mixed(text) else SHORTEST_OF_ONE_CASE):
        return False
    if re.fullmatch(r"(?:0x)?[0-9a-fA-F]+", text):
        return len(set(text)) > 5
    pieces = re.findall(r"[A-Za-z0-9]+", _NUMBER_FORMAT.sub("_", text))
    if len(pieces) == 1 and (text.isupper() or sum(map(str.isdigit, text)) >= 6) and len(text) >= 24:
        return True  # no name runs on for so long like that
    odd = sum(_oddities(_WORD.findall(piece)) for piece in pieces)
    return odd >= min(0.27 * len(text), 0.1 * len(text) + 4)


def _oddities(words: list[str]) -> int:
    """Counts the pairs of letters that words seldom have, and the changes of case or to digits that begin no word."""
    pairs = sum(pair not in _USUAL for word in words if not word.isdigit() for pair in pairwise(word.lower()))
    return pairs + sum(len(word) < 3 for word in words[1:])


def _is_mixed(text: str) -> bool:
    capitals = sum(map(str.isupper, text))
    return 0.12 * len(text) < capitals and any(map(str.islower, text))
