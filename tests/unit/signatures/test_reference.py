"""The pages about signatures say what the code does."""

import re

import msgspec
import pytest
import yaml

from harbor_slurm.features.signatures import checks
from harbor_slurm.model.signature import Signature
from harbor_slurm.parsers.log_patterns.patterns import Pattern
from harbor_slurm.signatures import forms, library
from tests.conftest import CHECKOUT
from tests.support.golden import assert_current
from tests.support.reference_settings import keys
from tests.support.reference_signatures import BLOCKS, NAMES, catalogue, reference

PLAIN = {"id": "x", "title": "X", "on": "gpu", "role": "fault", "layer": "gpu", "says": "x", "fix": "X.", "check": "X."}


@pytest.mark.golden
def test_the_reference_of_signatures_is_current():
    assert_current(CHECKOUT / "docs/reference/signatures.md", reference())


@pytest.mark.golden
def test_the_catalogue_is_current():
    assert_current(CHECKOUT / "docs/reference/catalogue.md", catalogue())


@pytest.mark.parametrize("struct", [Signature, Pattern, *BLOCKS.values(), *forms.OPERATORS.values()])
def test_every_key_has_a_description_and_an_example(struct):
    of_the_long_form = {"effect", "also_slows"}
    described = {key.name for key in keys(struct, NAMES) if key.example}
    assert {field.encode_name for field in msgspec.structs.fields(struct)} - described <= of_the_long_form


@pytest.mark.parametrize("key", keys(Signature, NAMES), ids=lambda key: key.name)
def test_the_example_of_each_key_loads(key):
    when = {} if key.name == "gathers" else {"when": {"event": "kernel.xid"}}
    assert library.build(PLAIN | when | {key.name: yaml.safe_load(key.example)}).id


@pytest.mark.parametrize("operator", forms.OPERATORS)
def test_the_examples_of_each_operator_load_together(operator):
    when = {key.name: yaml.safe_load(key.example) for key in keys(forms.OPERATORS[operator], NAMES)}
    assert isinstance(library.build(PLAIN | {"when": when}).when, forms.OPERATORS[operator])


def test_the_examples_of_the_guide_pass_their_tests(tmp_path):
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (CHECKOUT / "docs/contributing/signatures.md").read_text())
    (tmp_path / "guide.yaml").write_text("".join(blocks))
    loaded = library.load([], [tmp_path / "guide.yaml"])
    changed = [item for item in loaded.items.values() if item.origin != library.SHIPPED]
    assert (loaded.problems, len(changed)) == ([], 7)
    assert [problem for item in changed for problem in checks.signature_problems(item, loaded)] == []
    assert [problems for _, _, problems in checks.pattern_problems(loaded)] == [[]]
