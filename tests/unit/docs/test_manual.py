"""What the manual shows is understood by the real command line. `tests/e2e/test_manual.py` runs it."""

import inspect
import re
import shlex

import click
import msgspec
import pytest
import yaml

from harbor_slurm import config
from harbor_slurm.agent import registry
from harbor_slurm.cli.main import main
from tests.support import manual
from tests.support.golden import assert_current


def mistake_in(call):
    """A sentence may leave out what is required, and put a name in capitals for a value."""
    program, *words = shlex.split(re.sub(r"[][]", "", call))
    words = ["job", *words] if program == "harbor-job" else words
    command = main.commands.get(words[0]) if words and not words[0].startswith("-") else main
    if not command:
        return "no such command"
    try:
        given = ["1" if re.fullmatch(r"[A-Z|.]+", word) else word for word in words[command is not main :]]
        command.make_context(program, given)
    except (click.MissingParameter, click.exceptions.Exit, click.exceptions.NoArgsIsHelpError):
        pass
    except click.UsageError as error:
        return None if "requires an argument" in error.message else error.format_message()
    return None


def test_every_call_is_parsed():
    calls = manual.calls()
    assert {("install", "harbor init --server http://head:8742"), ("nodes", "harbor nodes gpu07")} < {*calls}
    assert [(page, call, mistake) for page, call in calls if (mistake := mistake_in(call))] == []


@pytest.mark.parametrize("call", ["harbor heal", "harbor drain n1 --now", "harbor-job --frob", "harbor doctor now"])
def test_a_wrong_call_would_be_noticed(call):
    assert mistake_in(call)


def test_every_example_of_settings_is_valid():
    examples = [(block, yaml.safe_load(block.text)) for block in manual.blocks() if block.language == "yaml"]
    ours = [
        example
        for example, read in examples
        if isinstance(read, dict) and read.keys() & config.Settings.__struct_fields__
    ]
    assert len(ours) > 10
    for block in ours:
        msgspec.convert(yaml.safe_load(block.text), config.Settings)


def test_every_link_leads_somewhere():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if path.suffix == ".md" else []
        return {"", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}

    broken = []
    for page in manual.PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            broken += [] if target.exists() and anchor in anchors(target) else [f"{page.name}: {name}#{anchor}"]
    assert broken == []


@pytest.mark.golden
def test_every_collector_is_in_the_reference():
    """`make golden` adds a row for a new one, from its module's docstring. The row can then be improved by hand."""
    page = manual.page("collectors")
    for entry in registry.entries_for(config.Settings()):
        if f"| `{entry.name}` |" not in page:
            reads = inspect.getmodule(entry.make).__doc__.splitlines()[0].rstrip(".")
            page = page.replace(" |\n\n", f" |\n| `{entry.name}` | {reads} | | {entry.every:g} s |\n\n", 1)
    assert_current("docs/reference/collectors.md", page)
