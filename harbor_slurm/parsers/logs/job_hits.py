"""Keeps the hits of a job's output, each with whether the job outlived it."""

import re

from harbor_slurm.model.digest import Digest, Hit
from harbor_slurm.parsers.errors.last_error import LastError
from harbor_slurm.parsers.errors.outliving import Ending
from harbor_slurm.parsers.log_patterns.matching import Matched, Matcher
from harbor_slurm.parsers.log_patterns.patterns import SIGNALS
from harbor_slurm.parsers.log_patterns.positions import AROUND, Position
from harbor_slurm.parsers.logs.kept_hits import KeptHits, episode
from harbor_slurm.parsers.text import error_lines, lines
from harbor_slurm.parsers.text.error_lines import Level
from harbor_slurm.parsers.text.prefixes import Prefix

MOST_OF_A_NAME = 1500
THOROUGHLY = 200  # hits of a name; later ones look less far around them
_NO_NUMBERS = str.maketrans("", "", "0123456789abcdef")


class JobHits:
    """Collects the lines of a job's output that matched a pattern, and the errors that none did."""

    def __init__(self, prefix: Prefix, matcher: Matcher) -> None:
        self._prefix, self._kept = prefix, KeptHits(MOST_OF_A_NAME)
        self.last_error = LastError(prefix, lambda position: matcher.match(position, position.text) is not None)
        self._first_stop: Position | None = None

    def keep(self, matched: Matched, position: Position) -> Hit:
        """Keeps a matched line or counts it as a repeat, and returns the hit that it became."""
        pattern, hit = matched.pattern, matched.hit(position.number)
        hit.location, hit.quote = pattern.part or "rank", matched.quote
        wording, when = matched.line.text.translate(_NO_NUMBERS)[-40:], None if hit.role == "echo" else episode(hit)
        key = (pattern.id, wording, hit.host, hit.rank, hit.local_rank, hit.task, when, *hit.fields.values())
        group = self._kept.groups[hit.name, None]
        known = group.get(key)
        if known and not known.outlived and hit.name != "job.finished":
            known.count += hit.count
            return known
        hit.count += group.pop(key).count if known else 0  # one that the job outlived gives way to the next
        if hit.role != "context":
            self._look_around(hit, matched.line.text, position, len(group))
        self._kept.add(group, key, hit)
        return hit

    def _look_around(self, hit: Hit, text: str, position: Position, kept: int) -> None:
        """Fills in what the nearby lines show: their times, whether the job went on, and the context."""
        size = AROUND if kept <= THOROUGHLY else 1500
        hit.before, hit.after = position.nearest_stamps(self._prefix, size)
        stops = hit.role == "teardown" or hit.name in SIGNALS or hit.name.startswith("slurm.")
        error = None if stops else error_lines.error_in(text)
        hit.fatal = stops or bool(error and error.level >= (Level.ERROR if hit.role == "cause" else Level.EXCEPTION))
        speaker = lines.without_labels(position.text, self._prefix) if hit.fatal and hit.role == "cause" else None
        hit.outlived = position.progress_follows(self._prefix, speaker, size)
        if hit.role != "echo" and kept < 3:
            hit.context = position.context(3 * (hit.role == "cause"))
        if stops and not hit.outlived and not self._first_stop:
            self._first_stop = position.copied()

    def add_to(self, digest: Digest, end: Position) -> None:
        """Adds all hits to the digest. `end` lies past the last line."""
        hits = self._kept.every()
        ending = Ending(end, self._prefix)
        if doubtful := [
            hit for hit in hits if hit.name.startswith("job.") and hit.role != "context" and not hit.outlived
        ]:
            ending.assess_hits(doubtful)
        general = self.last_error.hits(end, ending, self._first_stop)
        digest.hits += hits + general
        digest.gaps += self._kept.gaps()
        if self.last_error.dropped and not all(hit.outlived for hit in general):
            digest.gaps.append(f"{self.last_error.dropped:,} earlier error lines were only counted")


def is_the_kernels(text: str) -> bool:
    """Whether a line has the kernel's stamp. A program may stamp its lines with seconds too, but not to six places."""
    stamp = r"\[[ \d]{1,8}\.\d{6}\]|kernel: |\[[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d [\d:]{8} \d{4}\] [\w-]+ ?\S*: "
    return bool(re.search(stamp, text[:200]))
