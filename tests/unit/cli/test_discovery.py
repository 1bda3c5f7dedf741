"""How a feature's commands and requests are found."""

from importlib import import_module
from pathlib import Path

import pytest

from harbor_slurm import features
from harbor_slurm.cli.discovery import every_command, in_its_own_folder
from harbor_slurm.cli.main import main
from harbor_slurm.client.protocol import Request
from harbor_slurm.features.operations import handler_of

RELEASED = """accept annotate backup check demo dismiss doctor drain explain export incidents init job maintenance nodes
offenders panel preflight record restore resume serve signatures summary verify""".split()


def test_every_released_command_is_found_once_and_no_subcommand_beside_them():
    names = [command.name for command in every_command()]
    assert set(main.commands) >= set(RELEASED) and len(names) == len(set(names)) and "test" not in names


def test_a_command_that_is_named_after_its_feature_is_found_alone():
    assert in_its_own_folder("nodes") is main.commands["nodes"]


@pytest.mark.parametrize(
    "word", ["accept", "jobs", "alerts", "--help", "", "..", "../cli", "nodes/", "a\0b", "x" * 999]
)
def test_any_other_word_is_left_to_the_whole_group(word):
    assert in_its_own_folder(word) is None


def test_the_server_answers_every_request_type():
    for path in Path(features.__path__[0]).glob("*/api.py"):
        import_module(f"harbor_slurm.features.{path.parent.name}.api")
    requests = [request for request in Request.__subclasses__() if request.__module__.startswith("harbor_slurm.")]
    assert requests and all(callable(handler_of(request.operation)) for request in requests)
    assert [request for request in requests if {"display", "json"} & set(request.__struct_fields__)] == []
