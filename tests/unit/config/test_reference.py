"""docs/reference/settings.md is generated from the settings' types."""

import msgspec
import pytest
import yaml

from tests.conftest import CHECKOUT
from tests.support import reference_settings
from tests.support.golden import assert_current
from tests.support.reference_settings import keys, sections, sections_by_path


@pytest.mark.golden
def test_the_reference_of_settings_is_current():
    assert_current(CHECKOUT / "docs/reference/settings.md", reference_settings.page())


@pytest.mark.parametrize("section", sections_by_path(), ids=lambda section: section.__name__)
def test_every_setting_has_a_description_and_an_example_of_its_type(section):
    described = {key.name: key for key in keys(section, dict.fromkeys(sections_by_path(), "section"))}
    for field in msgspec.structs.fields(section):
        assert field.encode_name in described, f"write a docstring below the field {field.name}"
        if not list(sections(field.type)):
            assert described[field.encode_name].example, f"end the docstring of {field.name} with an Example:"
            msgspec.convert(yaml.safe_load(described[field.encode_name].example), field.type)
