"""Reads the options on a command line of srun."""

from collections.abc import Iterator

# srun's options that take no separate value, from slurm_opt.c of 22.05 and 26.05.
_SHORT_FLAGS = "EHIKOQVXZhklsuv"
_FLAGS = """async bcast compress consolidate-segments contiguous debugger-test disable-status exact exclusive
external-launcher hold immediate interactive kill-on-bad-exit label multi-prog nice no-allocate no-kill oom-kill-step
overcommit overlap oversubscribe preserve-env propagate pty quiet quit-on-interrupt reboot resv-ports send-libs
spread-job spread-segments stepmgr test-only unbuffered use-min-nodes verbose wait-for-children whole x11""".split()


def options(words: list[str]) -> Iterator[tuple[str, str]]:
    """Yields srun's own options, up to the program's name: each without its dashes, and with its value."""
    rest = iter(words)
    for word in rest:
        if word.startswith("--") and word != "--":
            name, equals, value = word[2:].partition("=")
            yield name, value if equals or name in _FLAGS else next(rest, "")
        elif not word.startswith("-") or word == "--":
            return
        elif (letters := word[1:].lstrip(_SHORT_FLAGS)) and letters[0].isalpha():
            yield letters[0], letters[1:] or next(rest, "")
