"""What `harbor signatures test` looks for beyond a file's shape."""

from collections.abc import Iterator

from harbor_slurm.gpus.backend import tool_parsers
from harbor_slurm.model.signature_values import did_you_mean
from harbor_slurm.parsers.files import pattern_check
from harbor_slurm.parsers.log_patterns import patterns
from harbor_slurm.parsers.log_patterns.pattern_set import PatternSet
from harbor_slurm.signatures.library import SHIPPED, Item, Library, as_shipped
from harbor_slurm.signatures.selftest import failures, missing_tests


def signature_problems(item: Item, library: Library) -> list[str]:
    """Returns the tests of a signature that fail or are missing, and the keys and names in it that do nothing."""
    problems = [problem for signature in item.tested_as for problem in failures(signature)]
    problems += missing_tests(item.tested_as[0]) + item.ignored_keys
    return problems + list(_unknown_names(item, library) if item.origin != SHIPPED else ())


def pattern_problems(library: Library) -> Iterator[tuple[str, int, list[str]]]:
    """Yields the id, the number of sample lines and the problems of each of the site's patterns that has samples.

    The samples are read with all patterns in force, so a line that another pattern takes is reported too.
    """
    tested = [pattern for pattern in library.patterns if pattern.matches or pattern.ignores]
    among = PatternSet.of(library.patterns, list(patterns.LOGS)) if tested else None
    for pattern in tested:
        yield (
            pattern.id,
            len(pattern.matches + pattern.ignores),
            list(pattern_check.failures(pattern, tool_parsers(), among)),
        )


def _unknown_names(item: Item, library: Library) -> Iterator[str]:
    """Yields a problem for each misspelt event or tag. Such a signature would load, and never match."""
    signature = item.signature
    events = {pattern.event for pattern in library.patterns}
    events |= {event for other in as_shipped() for event in other.events}
    events |= {pattern.event for log in patterns.LOGS for pattern in patterns.shipped(log)}
    tags = {other.signature.tag for other in library.items.values()}
    used_tags = [*(causes.tag for causes in signature.causes), *signature.proven_by]
    used_tags += signature.gathers.tags if signature.gathers else []
    for what, names, known in (
        ("no pattern gives the event", signature.events, events),
        ("no signature has the tag", used_tags, tags),
    ):
        yield from (f"{what} {name}{did_you_mean(name, known)}" for name in names if name not in known)
