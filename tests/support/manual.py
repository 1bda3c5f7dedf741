"""The commands in the README and the manual, as they stand there."""

import re
import textwrap
from typing import NamedTuple

from tests.conftest import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
_FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
_OURS = r"harbor(?:-job)?(?= |$)"


class Block(NamedTuple):
    page: str
    heading: str
    language: str
    text: str

    @property
    def script(self):
        """What the reader is to type. A block with no language is output, but for its prompts and Harbor's commands."""
        if self.language:
            return self.text if self.language in ("sh", "bash") else ""
        return "".join(f"{line}\n" for line in re.findall(rf"^(?:\$ |(?={_OURS}))(.*)", self.text, re.M))


def blocks(page=None, heading=None):
    found = []
    for path in PAGES:
        text = path.read_text()
        for fence in _FENCED.finditer(text):
            headings = re.findall(r"^#+ (.*)", _FENCED.sub("", text[: fence.start()]), re.M)
            found.append(Block(path.stem, headings[-1], fence[2], textwrap.dedent(fence[3])))
    return [block for block in found if page in (None, block.page) and heading in (None, block.heading)]


def scripts(page=None, heading=None):
    return [block.script for block in blocks(page, heading) if block.script]


def calls():
    """Each page and call of Harbor: in a script, up to the shell's next sign, or in a sentence."""
    found = []
    for block in blocks():
        for call in re.findall(rf"(?:^|[|(&;]|_source) *(?:/\S+/bin/)?({_OURS}[^\n|&;>#)]*)", block.script, re.M):
            found.append((block.page, re.sub(r'"[^"]*("|$)', "VALUE", call).removesuffix(" 2").strip()))
    for path in PAGES:
        spans = (" ".join(span.split()) for span in re.findall(r"`([^`]+)`", _FENCED.sub("", path.read_text())))
        found += [
            (path.stem, call[1]) for span in spans if (call := re.search(rf"(?:^|\$\(|/bin/)({_OURS}[^)]*)", span))
        ]
    return sorted(set(found))


def page(name):
    """The text of the page with this file name, in whichever group it is."""
    (path,) = (path for path in PAGES if path.stem == name)
    return path.read_text()
