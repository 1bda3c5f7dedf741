"""Takes whatever could be a secret out of a job's text before it leaves the node.

No list of known forms is enough, so it goes by kinds: a shell's trace, an assigned value, a login, a random token.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from harbor_slurm.model.digest import Hit
from harbor_slurm.model.progress import Progress
from harbor_slurm.parsers.log_patterns.patterns import MAX_QUOTE
from harbor_slurm.parsers.redaction import secrets_tokens, secrets_values
from harbor_slurm.parsers.redaction.secrets_names import is_secret
from harbor_slurm.parsers.redaction.secrets_tokens import Span
from harbor_slurm.parsers.redaction.secrets_values import LABELS

T = TypeVar("T")
REMOVED = "[removed]"
LONGEST_TEXT, CUT_AT = 2000, 300  # of a digest's field, and of a line of context
MOST_REMEMBERED, SHORTEST_REMEMBERED = 200, 6
_HARBORS_OWN = ("name", "role", "location", "pattern", "kind")
# `set -x`, with bash's PS4 or one that adds the file and line. The command's own name stays.
_TRACE = re.compile(
    rf"{LABELS}\++(?: |\(?[\w./-]{{1,80}}:\d+\S{{0,40}} )(?!Exception Group|[-+=|])"
    r"(?:[\w./-]{0,80}(?: |$)|\w{1,80}=)?(?P<rest>.*)"
)
_FRAME = re.compile(r'File ".*", line \d+')
_OPENS_A_BLOCK = re.compile(r"(?P<name>[\w.-]{1,80})[\"']?: *[|>]?[-+]?$")


def scrub(text: T) -> T:
    """Returns a copy of a line, a list of lines or a record, without its secrets.

    A password that one line names is taken out of the others too.
    """
    scrubber = _Scrubber()
    _walk(text, scrubber.learn)
    scrubbed: T = _walk(text, scrubber.lines)
    return scrubbed


def _walk(value: Any, lines: Callable[[list[str]], list[str]]) -> Any:
    """Applies `lines` to every text that is not known to be Harbor's own, so a field that is added later is covered."""
    if isinstance(value, str):
        return "\n".join(lines(value.split("\n")))[: max(len(value), LONGEST_TEXT)]
    if isinstance(value, dict):
        return {key: _walk(inner, lines) for key, inner in value.items()}
    if isinstance(value, tuple):
        return tuple(_walk(inner, lines) for inner in value)
    if isinstance(value, list):
        if value and all(isinstance(line, str) for line in value):
            return [line[:LONGEST_TEXT] for line in lines(value)]
        return [_walk(inner, lines) for inner in value]
    if not isinstance(value, Struct) or isinstance(value, Progress):  # that has only numbers, and its formats' names
        return value
    fields = {key: getattr(value, key) for key in value.__struct_fields__}
    if isinstance(value, Hit):
        fields = {key: inner for key, inner in fields.items() if key not in _HARBORS_OWN}
        fields["quote"] = _without_traces(value.quote, value.context)
        if (value.host or "").islower():  # it ties a rank to its node, and a cloud's host names look random
            del fields["host"]
    return replace(value, **{key: _walk(inner, lines) for key, inner in fields.items() if inner})


def _without_traces(quote: str, context: list[str]) -> str:
    """Takes shell traces out of a quote. The quote joins several lines, and a trace shows only at a line's start."""
    for line in context:
        if (trace := _TRACE.match(line)) and (rest := " ".join(trace["rest"].split())):
            command = line[line.index("+") : trace.start("rest")]
            quote = quote.replace(command + rest, command + REMOVED)
    return quote


class _Scrubber:
    def __init__(self) -> None:
        self._known: set[str] = set()
        self._values = cache(lambda line, is_source: list(secrets_values.values(line, is_source)))
        self._tokens = cache(lambda line: list(secrets_tokens.spans(line)))

    def learn(self, lines: list[str]) -> list[str]:
        for line, is_source in zip(lines, _are_source(lines), strict=True):
            for value in self._values(line, is_source):
                text = line[value.start : value.end]
                if value.is_named_a_secret and len(text) >= SHORTEST_REMEMBERED and len(self._known) < MOST_REMEMBERED:
                    self._known.add(text)
        return lines

    def lines(self, lines: list[str]) -> list[str]:
        whole, scrubbed = set(_inside_a_secret(lines)), []
        for number, (line, is_source) in enumerate(zip(lines, _are_source(lines), strict=True)):
            spans = [(0, len(line))] if number in whole else [*self._spans(line, is_source)]
            if number == 0 and len(lines) > 1 and any(len(line) == CUT_AT for line in lines):
                spans += _first_words(line)
            scrubbed.append(_without(line, spans))
        return scrubbed

    def _spans(self, line: str, is_source: bool) -> Iterator[Span]:
        if trace := _TRACE.match(line):
            yield trace.span("rest")
        yield from ((value.start, value.end) for value in self._values(line, is_source))
        yield from self._tokens(line)
        yield from _beside_a_cut(line)
        for known in (known for known in self._known if known in line):
            yield from (match.span() for match in re.finditer(rf"(?<![^\W_]){re.escape(known)}(?![^\W_])", line))


def _are_source(lines: list[str]) -> list[bool]:
    return [bool(number and _FRAME.search(lines[number - 1][:CUT_AT])) for number in range(len(lines))]


def _inside_a_secret(lines: list[str]) -> Iterator[int]:
    """Yields the lines of a key in PEM, of a traced argument with line breaks, and the line below `password: |`."""
    for number, line in enumerate(lines):
        later = range(number + 1, min(number + 60, len(lines)))
        if "-----END " in line:
            yield from (at for at in range(max(number - 60, 0), number) if re.search(r"(?:^|: ?)[\w+/=]+$", lines[at]))
        elif len(line) < CUT_AT and (trace := _TRACE.match(line)) and trace["rest"].replace("\\'", "").count("'") % 2:
            yield from range(number + 1, next((at + 1 for at in later if lines[at].count("'") % 2), 0))
        elif later and (opened := _OPENS_A_BLOCK.search(line[-100:])) and is_secret(opened["name"]):
            yield from (at for at in later[:1] if re.fullmatch(rf"{LABELS}\s+(?:- )?\S+", lines[at]))


def _beside_a_cut(line: str) -> Iterator[Span]:
    """Yields the words beside a long line's cut, which may run through a token, or between a name and its value."""
    if len(line) == CUT_AT:
        yield _last_word(line, len(line))
    for cut in re.finditer(r"(?<=.{90}) \.\.\. (\S{1,100}(?: \S{1,100})?)", line) if len(line) == MAX_QUOTE else ():
        yield _last_word(line, cut.start())
        yield cut.span(1)


def _last_word(line: str, end: int) -> Span:
    word = re.search(r"[^\s\"',]*$", line[max(end - 100, 0) : end])
    assert word
    return end - len(word[0]) * bool(re.search(r"[\d:]|[a-z][A-Z]", word[0])), end


def _first_words(line: str) -> list[Span]:
    """Returns the first two words.

    Only so many bytes before an error are read, so the first line may lack its start.
    """
    match = re.match(r"\S+(?: \S+)?", line)
    return [match.span()] if match else []


def _without(line: str, spans: Iterable[Span]) -> str:
    kept, done = list[str](), 0
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if start > done or not kept:
            kept += [line[done:start], REMOVED]
        done = max(done, end)
    return "".join(kept) + line[done:]
