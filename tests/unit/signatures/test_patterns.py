"""The shipped patterns, each against the lines that it carries."""

from collections import Counter

import pytest

from harbor_slurm.gpus.backend import tool_parsers
from harbor_slurm.parsers.files import pattern_check
from harbor_slurm.parsers.log_patterns import patterns
from harbor_slurm.parsers.regexes import compiled
from harbor_slurm.util import resources, yamlfile

FILES = sorted((resources.folder("signatures") / "patterns").glob("*/*.yaml"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_each_pattern_has_a_source_and_reads_its_lines(path):
    problems = []
    for pattern in yamlfile.load(path, list[patterns.Pattern], shipped=True):
        if "unsorted" in path.name:
            continue
        lacking = [key for key in ("id", "source", "matches", "ignores") if not getattr(pattern, key)]
        problems += [f"{pattern.id}: lacks {key}" for key in lacking]
        problems += [f"{pattern.id}: {problem}" for problem in pattern_check.failures(pattern, tool_parsers())]
        problems += [
            f"{pattern.id}: no line tries {source!r}"
            for source in pattern.sources
            if not any(compiled(f"(?m){source}".replace("(?m)^", "")).search(text) for text in pattern.matches)
        ]
    assert not problems, "\n".join(problems)


def test_no_id_is_used_twice():
    ids = Counter(pattern.id for log in patterns.LOGS for pattern in patterns.shipped(log))
    assert [name for name, count in ids.items() if count > 1] == []
