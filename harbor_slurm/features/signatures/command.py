"""`harbor signatures`."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from harbor_slurm.commands.json_output import json_option
from harbor_slurm.util.errors import BadInput

_FIELDS = ("id", "layer", "owner", "role", "effect", "title", "fix", "false_positives", "tune")


@click.command()
@click.argument("words", nargs=-1, metavar="[ID | test [FILE...]]")
@json_option()
def signatures(words: tuple[str, ...], as_json: bool) -> None:
    """List the signatures, show one, or test them all with the site's files and any draft FILE."""
    if words[:1] == ("test",):
        sys.exit(_test([Path(word) for word in words[1:]], as_json))
    from harbor_slurm.parsers.log_patterns import site
    from harbor_slurm.render.text import safe
    from harbor_slurm.signatures import library

    library.signatures()  # a mistake in the site's files is reported in the usual way
    items = library.load(site.files()).items
    if unknown := [word for word in words if word not in items]:
        raise BadInput(f"no signature is called {unknown[0]!r}; `harbor signatures` lists them")
    rows: list[dict[str, Any]] = [
        {name: getattr(item.signature, name) for name in _FIELDS}
        | {"drain": bool(item.signature.drain), "origin": item.origin, "disabled": item.disabled}
        for item in ([items[word] for word in words] or items.values())
    ]
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        click.echo("".join(f"{safe(line)}\n" for row in rows for line in _lines(row, in_full=bool(words))), nl=False)


def _lines(row: dict[str, Any], in_full: bool) -> Iterator[str]:
    origin = "" if row["origin"] == "shipped" else f" [{Path(row['origin']).name}]"
    note, weight = " [disabled]" if row["disabled"] else origin, "warning" if row["effect"] == "warns" else row["role"]
    yield f"{row['id']:<27} {row['layer']:<10}{row['owner']:<9}{weight:<10}{row['title']}{note}"
    if in_full:
        yield f"  Fix     {row['fix']}"
        yield from (f"  Unless  {text}" for text in row["false_positives"])
        yield from (f"  Tune    {key}: {value}" for key, value in row["tune"].items())


def _test(drafts: list[Path], as_json: bool) -> int:
    from harbor_slurm.features.signatures.checks import pattern_problems, signature_problems
    from harbor_slurm.parsers.log_patterns import site
    from harbor_slurm.render.text import safe
    from harbor_slurm.signatures import library

    if missing := [path for path in drafts if not path.is_file()]:
        raise BadInput(f"{missing[0]}: no such file")
    installed = [path for path in site.files() if not (os.path.exists(path) and any(map(path.samefile, drafts)))]
    loaded = library.load(installed, drafts)
    results = [(None, 0, [problem]) for problem in loaded.problems] + [
        (name, sum(len(signature.tests) for signature in item.tested_as), signature_problems(item, loaded))
        for name, item in loaded.items.items()
    ]
    results += pattern_problems(loaded)
    failed = sum(len(problems) for _, _, problems in results)
    if as_json:
        click.echo(
            json.dumps([{"id": name, "tests": n, "failures": problems} for name, n, problems in results], indent=2)
        )
        return int(bool(failed))
    for name, _, problems in results:
        origin = loaded.items[name].origin if name in loaded.items else "shipped"
        where = ("" if origin == "shipped" else f"{origin}: ") + (f"{name}: " if name else "")
        click.echo("".join(f"{safe(where + problem)}\n" for problem in problems), nl=False)
    click.echo(f"{len(loaded.items)} signatures, {sum(n for _, n, _ in results)} tests, {failed} failed")
    return int(bool(failed))
