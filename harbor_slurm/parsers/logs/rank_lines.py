"""Keeps the lines that tell where each rank runs. A large job prints a million, and any one may name the culprit."""

import re
from contextlib import suppress
from sys import intern

from harbor_slurm.model.digest import Digest, Hit
from harbor_slurm.parsers.log_patterns.matching import Matched
from harbor_slurm.parsers.numbers import whole
from harbor_slurm.parsers.text import lines
from harbor_slurm.parsers.text.prefixes import Prefix

EVENT = "job.whereabouts"
MOST = 400_000
SHORT = 600  # characters, in which Python's own regexes are the faster and cannot take long


class RankLines:
    """Collects where each rank runs, with one hit for each distinct answer."""

    def __init__(self, prefix: Prefix) -> None:
        self._prefix = prefix
        self._hits: dict[tuple[object, ...], Hit] = {}
        self._by_shape: dict[bytes, tuple[Matched, re.Pattern[str]]] = {}
        self._world = self._cut = 0

    def keep(self, matched: Matched, number: int, shape: bytes) -> None:
        """Keeps a matched line, and remembers its regex so that lines of the same shape are read faster."""
        pattern = matched.pattern
        # A site's own regex is left to RE2, which takes linear time whatever it is.
        is_plain = pattern.program and not (pattern.then or pattern.unless_then or pattern.after)
        if is_plain and len(self._by_shape) < 1000 and len(matched.line.whole) < SHORT:
            with suppress(re.error):
                self._by_shape[shape] = matched, re.compile(matched.source, re.A)
        self._add(matched.hit(number))

    def keep_if_known(self, text: str, number: int, shape: bytes) -> bool:
        """Keeps a line if one of its shape was matched before, and returns whether it did."""
        like, regex = self._by_shape.get(shape, (None, None))
        if not (like and regex and len(text) < SHORT and (match := regex.search(text))):
            return False
        fields, line = like.pattern.read(match, dict(like.pattern.fields)), lines.with_speaker(text, self._prefix)
        self._add(Matched(like.pattern, like.source, fields, line, "").hit(number))
        return True

    def _add(self, hit: Hit) -> None:
        """Adds a hit.

        NCCL numbers ranks within each communicator, so a smaller one than the largest gives only its host.
        """
        size = whole(hit.fields.get("size")) or self._world
        self._world = max(self._world, size)
        own = hit.fields.items() if size == self._world else ()
        hit.fields = {key: intern(value) if isinstance(value, str) else value for key, value in own}
        hit.host, hit.location, hit.stamp = hit.host and intern(hit.host), "rank", None
        key = (hit.host, hit.rank, hit.local_rank, hit.task, *hit.fields.values())
        if len(self._hits) < MOST:
            self._hits.setdefault(key, hit)
        else:
            self._cut += key not in self._hits

    def add_to(self, digest: Digest) -> None:
        digest.hits += self._hits.values()
        digest.gaps += [f"{self._cut:,} lines that tell where a rank ran were only counted"] * bool(self._cut)
