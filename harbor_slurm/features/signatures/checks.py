"""What `harbor signatures test` looks for beyond a file's shape."""

from collections.abc import Iterator
from difflib import get_close_matches

from harbor_slurm.parsers import pattern_check, patterns
from harbor_slurm.parsers.pattern_set import PatternSet
from harbor_slurm.signatures.library import Item, Library, shipped
from harbor_slurm.signatures.selftest import failures, missing_tests


def faults(item: Item, library: Library) -> list[str]:
    found = [problem for signature in item.tested_as for problem in failures(signature)]
    found += missing_tests(item.tested_as[0])
    return found + list(_unknown_names(item, library) if item.origin != "shipped" else ())


def pattern_faults(library: Library) -> Iterator[tuple[str, int, list[str]]]:
    """Each of the site's patterns that carries lines, with their number and what is wrong. They meet every other."""
    tested = [pattern for pattern in library.patterns if pattern.matches or pattern.ignores]
    among = PatternSet.of(library.patterns, list(patterns.LOGS)) if tested else None
    for pattern in tested:
        yield pattern.id, len(pattern.matches + pattern.ignores), list(pattern_check.failures(pattern, among))


def _unknown_names(item: Item, library: Library) -> Iterator[str]:
    """A misspelt event or tag is no error of shape. It would just never match."""
    signature = item.signature
    events = {pattern.event for pattern in library.patterns}
    events |= {condition.event for _, other in shipped().values() for condition in other.conditions if condition.event}
    events |= {pattern.event for log in patterns.LOGS for pattern in patterns.shipped(log)}
    tags = {other.signature.tag for other in library.items.values()}
    used_tags = [*(causes.tag for causes in signature.causes), *signature.proven_by]
    used_tags += signature.gathers.tags if signature.gathers else []
    for what, names, known in (
        (
            "no pattern gives the event",
            [condition.event for condition in signature.conditions if condition.event],
            events,
        ),
        ("no signature has the tag", used_tags, tags),
    ):
        for name in (name for name in names if name not in known):
            close = get_close_matches(name, [one for one in known if one], 1)
            yield f"{what} {name}" + "".join(f"; did you mean {one}?" for one in close)
