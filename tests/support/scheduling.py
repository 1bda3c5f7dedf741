"""How pytest-xdist's workers share the tests out."""

import pytest


def pytest_configure(config):
    config.option.loadscopereorder = False  # which goes by a group's number of tests, and not by its time


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _shares_with_its_module(item) and not _group(item):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))  # or every worker would make the fixture
    yield
    groups = list(dict.fromkeys(map(_group, items)))
    items.sort(key=lambda item: (_turn(item), groups.index(_group(item))))


def _group(item):
    mark = item.get_closest_marker("xdist_group")
    return mark and (*mark.args, *mark.kwargs.values())


def _shares_with_its_module(item):
    fixtures = item._fixtureinfo.name2fixturedefs  # noqa: SLF001 (pytest has no public way to ask)
    return any(definitions[-1].scope == "module" for definitions in fixtures.values())


def _turn(item):
    """The longest first, so that at the end no worker is busy alone."""
    return [not item.get_closest_marker(name) for name in ("slurm", "slow", "xdist_group")]
