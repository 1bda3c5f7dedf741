"""The parts of `make sources` that need no download."""

import lzma
import sys
from pathlib import Path

import pytest

from harbor_slurm.parsers.log_patterns import patterns
from harbor_slurm.parsers.log_patterns.patterns import Pattern
from tests.sources import __main__ as check
from tests.sources import phrases
from tests.sources.grading import grade_pattern
from tests.sources.strings import strings_of

PROGRAM = "mesh %s has no cells\nsolver diverged at step %d\nCannot open\n%s for reading\nerror\nfailed"


def grade(regex, text=(), unpackaged=()):
    pattern = Pattern(event="job.own_error", match=[regex], text=list(text))
    return grade_pattern(pattern, lambda words, _: words in PROGRAM, unpackaged)


def test_each_alternative_is_cut_into_its_fixed_phrases():
    alternatives = phrases.alternatives(r"srun: LOG (?:node|task) \S+ was lost(?: for good)?, code 17", ["LOG"])
    endings = ("was lost", "was lost for good")
    assert [words for words, _ in alternatives] == [
        ["srun", kind, end, "code"] for kind in ("node", "task") for end in endings
    ]


@pytest.mark.parametrize(
    ("regex", "text", "expected"),
    [
        (r"mesh \S+ has no cells|solver diverged at step \d+", [], "confirmed"),
        (r"mesh \S+ has no (?:cells|faces)", [], "not found"),
        (r"(?:mesh \S+ has no|solver diverged at) (?:cells|step)", [], "confirmed"),
        (r"error|failed", [], "in part"),
        ("Cannot open the mesh", [], "not found"),
        ("Cannot open the mesh", ["Cannot open"], "in pieces"),
        ("Cannot open the mesh|solver exploded", ["Cannot open"], "not found"),
        ("solver diverged", ["solver %s exploded"], "not found"),
        ("solver failed badly", ["error", "%s"], "not found"),
    ],
)
def test_every_alternative_must_be_borne_out(regex, text, expected):
    assert grade(regex, text).grade == expected


def test_a_phrase_that_no_package_has_is_not_counted_as_confirmed():
    assert grade("solver (?:diverged|exploded)") == ("not found", ("solver exploded",))
    assert grade("solver (?:diverged|exploded)", unpackaged=["exploded"]) == ("in part", ())


def test_only_what_a_program_can_print_is_read(tmp_path):
    (tmp_path / "a.py").write_text(
        '"""docstring"""\n# comment\nclass MeshError(Exception): x = f"has no " f"cells {1}"\n'
    )
    (tmp_path / "a.c").write_text('/* "comment" */ puts("has no "\n  "cells");')
    assert strings_of(tmp_path / "a.py") == {b"MeshError", b"has no cells"}
    assert strings_of(tmp_path / "a.c") - {b""} == {b'"has no cells"'}


@pytest.mark.skipif(sys.platform != "linux", reason="needs an ELF program")
def test_a_packed_kernel_module_is_read_as_a_program_is(tmp_path):
    program = Path("/bin/sh").resolve()
    (tmp_path / "a.ko.xz").write_bytes(lzma.compress(program.read_bytes(), preset=0))
    assert strings_of(tmp_path / "a.ko.xz") == strings_of(program) != set()


def test_every_shipped_regex_can_be_checked():
    shipped = [pattern for log in patterns.LOGS for pattern in patterns.shipped(log)]
    assert all(phrases.alternatives(regex) for pattern in shipped for regex in pattern.sources)
    assert check.UNPACKAGED.keys() <= {pattern.id for pattern in shipped}
    assert {name for entry in check.PROGRAMS.values() for name in entry.get("with", ())} <= check.PROGRAMS.keys()
