"""Prints a grade for each pattern. Exits 1 if a pattern's text was not found, and 3 if a package could not be had."""

import argparse
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import yaml

from harbor_slurm.parsers.log_patterns import patterns
from tests.sources import packages
from tests.sources.grading import GRADES, Result, grade_pattern

HERE = Path(__file__).parent
PROGRAMS = yaml.safe_load((HERE / "packages.yaml").read_text())
UNPACKAGED = yaml.safe_load((HERE / "unpackaged.yaml").read_text())
WITH_ALL = ("glibc", "python")


def search_in(program):
    programs = dict.fromkeys((program, *PROGRAMS[program].get("with", ()), *WITH_ALL))
    strings = b"\n".join(packages.strings(package) for name in programs for package in PROGRAMS[name]["packages"])
    in_lower_case = cache(strings.lower)
    return cache(
        lambda text, any_case: text.lower().encode() in in_lower_case() if any_case else text.encode() in strings
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.sources", description=__doc__)
    parser.add_argument("programs", nargs="*", help="only these")
    chosen = parser.parse_args().programs
    by_program = defaultdict(list)
    for pattern in (pattern for log in patterns.LOGS for pattern in patterns.shipped(log)):
        by_program[pattern.program].append(pattern)
    counts, unavailable = Counter(), False
    for program in sorted(by_program.keys() & (chosen or by_program)):
        holds, prefixes = None, PROGRAMS.get(program, {}).get("prefixes", ())
        try:
            holds = search_in(program) if program in PROGRAMS else None
        except packages.Unavailable as error:
            print(f"{program}: {error}", file=sys.stderr)
            unavailable = True
        for pattern in sorted(by_program[program], key=lambda pattern: pattern.id):
            result = (
                grade_pattern(pattern, holds, UNPACKAGED.get(pattern.id, ()), prefixes)
                if holds
                else Result("no package")
            )
            counts[result.grade] += 1
            print(f"{result.grade:<11}{program or '-':<18}{pattern.id}", *map(repr, result.missing))
    print(", ".join(f"{counts[grade]} {grade}" for grade in GRADES))
    confirmed, packaged = counts["confirmed"] + counts["in pieces"], counts.total() - counts["no package"]
    total = counts.total()
    print(f"Confirmed, whole or in pieces: {confirmed} of the {packaged} patterns with a package, of {total} in all.")
    return 1 if counts["not found"] else 3 if unavailable else 0


if __name__ == "__main__":
    sys.exit(main())
