"""Fixtures for the tests of the real recorder and hooks."""

import pytest

from tests.support.node import FAST


@pytest.fixture(params=["recorder", "hooks alone"])
def recording(request, node):
    def start():
        if request.param == "recorder":
            node.start_recorder(**FAST)
        return node

    return start
