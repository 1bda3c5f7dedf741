"""The ways in which jobs print their speed: signatures/patterns/throughput.yaml, and a site's own."""

import logging
import re
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Literal

import re2
from msgspec import Meta, Struct
from msgspec.structs import replace

from harbor_slurm.model.progress import Unit
from harbor_slurm.parsers.log_patterns import site as sites_files
from harbor_slurm.parsers.regexes import any_of, compiled, options, vet
from harbor_slurm.util import buildcache, resources, yamlfile
from harbor_slurm.util.errors import BadInput

Sign = Literal[
    "not_training",
    "pause",
    "saving",
    "saved",
    "not_saved",
    "restart",
    "ended",
    "sockets",
    "step",
    "epoch",
    "batch",
    "length",
]
Groups = dict[str, str]
_FIGURES = {"rate", "seconds", "ms"}
_GROUPS = _FIGURES | {"step", "batch", "length", "total", "elapsed"}


class _Format(Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}\Z")]
    unit: Unit
    match: str | tuple[str, ...]
    cue: str | None = None  # found in the raw line, colours and all; by default, `match` itself
    besides: str | None = None
    averaged: bool = False  # the figure is a mean since the bar began

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.match,) if isinstance(self.match, str) else self.match


class SitePattern(_Format, frozen=True, forbid_unknown_fields=True):
    """A site's own way of printing speed.

    `match` names a group `rate`, `seconds` or `ms`, and may name `step`, `batch`, `length`, `total` and `elapsed`. With
    a step's time and no rate, the rate is `batch` over that time, or one over it.
    """

    def __post_init__(self) -> None:
        if not self.sources:
            raise ValueError("match: it is empty")
        for key, sources in (("match", self.sources), ("cue", [self.cue]), ("besides", [self.besides])):
            for source in (source for source in sources if source is not None):
                try:
                    vet(source)
                except ValueError as error:
                    raise ValueError(f"{key}: {error}") from None
                groups = set(compiled(source).groupindex)
                if key == "match" and (groups - _GROUPS or not groups & _FIGURES):
                    others = ", ".join(sorted(_GROUPS - _FIGURES))
                    raise ValueError(f"match: {source!r} must name a group rate, seconds or ms, and may name {others}")


def of_the_site() -> list[SitePattern]:
    """Returns the site's throughput patterns. A mistake is logged, and costs only that pattern."""

    def build() -> tuple[list[SitePattern], list[str]]:
        problems: list[str] = []
        return sites_files.usable(
            [sites_files.THROUGHPUT], lambda entry: entry.convert(SitePattern), problems
        ), problems

    patterns, problems = buildcache.cached(
        "throughput", sites_files.ruleset_version(), build, tuple[list[SitePattern], list[str]]
    )
    for problem in problems:
        logging.getLogger(__name__).warning("%s", problem)
    return patterns


class _Shipped(Struct, forbid_unknown_fields=True):
    words: dict[str, str]
    formats: list[_Format]
    cue: str
    signs: dict[Sign, str]


class Figure(Struct):
    """A figure of speed in one line, with the format that found it."""

    order: int
    name: str
    unit: str
    averaged: bool
    groups: Groups


class Formats:
    """The site's and the shipped formats, compiled together."""

    def __init__(self, site: Sequence[SitePattern]) -> None:
        shipped = yamlfile.load(resources.folder("signatures") / "patterns/throughput.yaml", _Shipped, shipped=True)
        self._words = shipped.words
        self._site = len(site)
        self._formats = [*site, *map(self._spelt_out, shipped.formats)]
        self._figures = [
            (order, source.encode()) for order, form in enumerate(self._formats) for source in form.sources
        ]
        self._signs = {sign: self._spelt(source).encode() for sign, source in shipped.signs.items()}
        cues = {shipped.cue, *(cue for form in self._formats for cue in ([form.cue] if form.cue else form.sources))}
        self._set = re2.Set.SearchSet(options(on_bytes=True))
        try:
            self.cues = any_of(sorted(cues))
            for source in [*(source for _, source in self._figures), *self._signs.values()]:
                self._set.Add(source)
                compiled(source)
            self._set.Compile()
            self._besides = [form.besides and compiled(form.besides.encode()) for form in self._formats]
        except re2.error as error:
            raise BadInput(f"the throughput patterns cannot be compiled together: {error}") from None

    def read(self, text: bytes) -> tuple[Figure | None, dict[Sign, Groups], bool]:
        """Returns a line's figure of training speed, what else it says, and whether it has a figure of any kind."""
        indexes, first_sign = sorted(self._set.Match(text) or ()), len(self._figures)
        names = list(self._signs)
        signs: dict[Sign, Groups] = {names[index - first_sign]: {} for index in indexes if index >= first_sign}
        figure = self._figure(text, [index for index in indexes if index < first_sign], "not_training" in signs)
        for sign in signs:
            if sign in ("step", "epoch", "batch", "length") and not (figure and sign in figure.groups):
                signs[sign] = _groups(compiled(self._signs[sign]).search(text))
        return figure, signs, bool(indexes) and indexes[0] < first_sign

    def _figure(self, text: bytes, candidates: list[int], doubtful: bool) -> Figure | None:
        for order, source in (self._figures[index] for index in candidates):
            form, besides = self._formats[order], self._besides[order]
            if besides and besides.search(text):
                continue
            match = compiled(source).search(text)
            if doubtful and order >= self._site and compiled(self._signs["not_training"]).search(text[: match.end()]):
                continue
            name = f"site/{form.name}" if order < self._site else form.name
            return Figure(order, name, form.unit, form.averaged, _groups(match))
        return None

    def _spelt_out(self, form: _Format) -> _Format:
        cue, besides = (source and self._spelt(source) for source in (form.cue, form.besides))
        return replace(form, match=tuple(map(self._spelt, form.sources)), cue=cue, besides=besides)

    def _spelt(self, source: str) -> str:
        words = re.compile("%(" + "|".join(sorted(self._words, key=len, reverse=True)) + ")")
        while words.search(source):
            source = words.sub(lambda word: self._words[word[1]], source)
        return source


@cache
def _names(regex: Any) -> list[tuple[str, int]]:
    return [(name.decode() if isinstance(name, bytes) else name, index) for name, index in regex.groupindex.items()]


def _groups(match: Any) -> Groups:
    return {name: text.decode("latin-1") for name, index in _names(match.re) if (text := match[index])}


@cache
def load(site: tuple[SitePattern, ...] = ()) -> Formats:
    return Formats(site)
