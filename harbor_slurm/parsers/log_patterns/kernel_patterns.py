"""Turns a live kernel record into an event. It needs no Hyperscan, which would add to the recorder's memory."""

import logging
from functools import cache

from harbor_slurm.model.records import Event
from harbor_slurm.parsers.log_patterns import literals, patterns, site
from harbor_slurm.parsers.log_patterns.patterns import BOOTING, MAX_QUOTE, Fields, Pattern, occurrences
from harbor_slurm.parsers.regexes import compiled


class KernelPatterns:
    """The kernel log's patterns. A mistake in the site's files costs only that pattern, and does not stop recording."""

    def __init__(self) -> None:
        problems: list[str] = []
        every = [*site.usable(["kernel"], patterns.of_the_site, problems), *patterns.shipped("kernel")]
        for problem in problems:
            logging.getLogger(__name__).warning("%s", problem)
        self._wordings = [
            (source, pattern) for pattern in every if not pattern.saved_log_only for source in pattern.sources
        ]
        self._texts = [
            (text.lower(), index)
            for index, (source, _) in enumerate(self._wordings)
            for text in literals.required(source)
        ]

    def event(self, text: str, time: float, uptime: float = BOOTING) -> Event | None:
        """Returns the event that a record reports, if any.

        A record is matched from its start, since tenants choose their processes' names.
        """
        lowered = text.lower()
        for index in sorted({index for fixed, index in self._texts if fixed in lowered}):
            source, pattern = self._wordings[index]
            if (fields := pattern.fields_of(compiled(source).match(text), text)) is None:
                continue
            if pattern.role != "cause" or (pattern.not_at_boot and uptime < BOOTING):
                return None
            then = compiled(pattern.then).search(text) if pattern.then else None
            if then or not pattern.then:
                return _event(pattern, pattern.read(then, fields) if then else fields, text, time)
        return None


def _event(pattern: Pattern, fields: Fields, text: str, time: float) -> Event:
    location, count, quote = pattern.location(fields), occurrences(fields), " ".join(text.split())[:MAX_QUOTE]
    return Event(location, pattern.event, time, {**fields}, count, quote=quote, basis=pattern.basis)


load = cache(KernelPatterns)
