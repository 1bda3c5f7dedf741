"""How many made-up secrets outlive the scrubber, and how many lines of the given job logs it changes.

python -m benchmarks.secrets [LOG...]
"""

import random
import sys
from pathlib import Path

from harbor_slurm.parsers.redaction.secrets import scrub
from harbor_slurm.parsers.text import lines
from tests.support.made_up_secrets import BARE, TELLING, is_left, passwords, tokens


def main(logs: list[str]) -> None:
    rng = random.Random(1)
    placed = [(secret, form) for _ in range(5) for form in TELLING for secret in (*passwords(rng), *tokens(rng))]
    bare = [(token, form) for _ in range(100) for form in BARE for token in tokens(rng)]
    for name, cases in (("secrets in a telling place", placed), ("bare tokens", bare)):
        left = sum(is_left(secret, scrub(form.replace("@@", secret, 1))) for secret, form in cases)
        print(f"{name}: {left:,} of {len(cases):,} left")
    texts = [lines.decode_all(Path(log).read_bytes()).splitlines() for log in logs]
    pairs = [pair for text in texts for pair in zip(text, scrub(text), strict=True) if pair[0]]
    print(f"lines of {len(logs)} logs: {sum(before != after for before, after in pairs):,} of {len(pairs):,} changed")


if __name__ == "__main__":
    main(sys.argv[1:])
