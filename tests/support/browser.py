import os
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = "/usr/bin/chromium"


@contextmanager
def chromium(*arguments):
    if not os.path.exists(CHROMIUM):
        pytest.skip("Debian's chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        with closing(playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)) as browser:
            yield browser
