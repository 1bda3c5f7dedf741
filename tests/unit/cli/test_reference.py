"""The help of the commands, and the reference that is generated from it."""

import os

from tests.conftest import CHECKOUT
from tests.support.reference_commands import commands, options, reference


def test_every_command_and_option_has_help():
    lacking = [name for name, command in commands() if not command.help]
    lacking += [
        f"{name} {option.opts[0]}" for name, command in commands() for option in options(command) if not option.help
    ]
    assert lacking == []


def test_the_reference_is_current():
    """HARBOR_REWRITE_GOLDEN=1 rewrites it."""
    path = CHECKOUT / "docs/reference/commands.md"
    if os.environ.get("HARBOR_REWRITE_GOLDEN"):
        path.write_text(reference())
    assert path.read_text() == reference()
