"""The help of the commands, and the reference that is generated from it."""

import pytest

from tests.support.golden import assert_current
from tests.support.reference_commands import commands, options, reference


def test_every_command_and_option_has_help():
    lacking = [name for name, command in commands() if not command.help]
    lacking += [
        f"{name} {option.opts[0]}" for name, command in commands() for option in options(command) if not option.help
    ]
    assert lacking == []


@pytest.mark.golden
def test_the_reference_is_current():
    assert_current("docs/reference/commands.md", reference())
