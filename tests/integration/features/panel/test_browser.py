"""Debian's Chromium on the panel. HARBOR_SCREENSHOTS names a folder in which to leave what it saw."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.node import BIN

pytestmark = [pytest.mark.real_peer, pytest.mark.slow]
# The least contrast of any text against what lies behind it, as WCAG defines it. The bar has translucent layers.
LEAST_CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(value => value / 255)
    .map(value => value <= .04045 ? value / 12.92 : ((value + .055) / 1.055) ** 2.4)
    .reduce((sum, value, i) => sum + value * [.2126, .7152, .0722][i], .05);
  const behind = e => (c => c == 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : c)(getComputedStyle(e).backgroundColor);
  return Math.min(...[...document.querySelectorAll('main *:not(svg *)')].filter(e => e.innerText).map(e => {
    const [a, b] = [getComputedStyle(e).color, behind(e)].map(light);
    return Math.max(a / b, b / a);
  }));
}"""
RED = r"Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0])"  # of the page's background


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def link(browser, tmp_path_factory):
    # The simulated machines are thousands of small files, slow to remove from a disk. CI has this folder in memory.
    folder, command = tmp_path_factory.mktemp("demo"), [BIN / "harbor", "demo", "--panel", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={"TMPDIR": str(folder)}) as demo:
        try:
            yield json.loads(demo.stdout.readline())["url"]
        finally:
            demo.terminate()
    assert demo.returncode == 0 and not list(folder.iterdir())


def keep(page, name):
    if folder := os.environ.get("HARBOR_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def test_from_fleet_to_proof_without_javascript(browser, link):
    home, asked = link.partition("demo/")[0], []
    assert home.startswith("http://127.0.0.1:")
    page = browser.new_page(java_script_enabled=False)
    page.on("request", lambda request: asked.append(request.url))
    assert page.goto(home).status == 401
    page.goto(link)
    text = page.locator("main").inner_text()
    assert text.index("SIMULATED") < text.index("harbor drain node-14") < text.index("node-11\n")
    assert "harbor resume node-19" in text
    expect(page.locator(".tile")).to_have_count(12)
    expect(page.locator(".tile", has_text="node-21")).to_contain_text("unknown")
    expect(page.locator(".tile", has_text="node-18")).to_contain_text("suspect")
    keep(page, "fleet")

    page.locator(".tile", has_text="node-14").click()
    expect(page.get_by_role("row").filter(has_text="0000:4a:00.0")).to_contain_text("faulty")
    for kind in ("GPU", "NIC", "Switch port", "Storage"):
        expect(page.get_by_role("region", name=kind, exact=True)).to_be_visible()
    keep(page, "node")

    page.get_by_role("link", name="gpu3 negotiated x4").click()
    expect(page.locator("#fix")).to_contain_text("Reseat gpu3")
    keep(page, "incident")

    page.get_by_role("link", name="4471", exact=True).click()
    expect(page.locator("#chain .cause")).to_contain_text("95 like peers run x16")
    expect(page.get_by_role("img", name="Link width. gpu3 on node-14: x4; 95 peers: x16")).to_be_visible()
    speed, width = (plot.bounding_box() for plot in page.get_by_role("img").all())
    assert (speed["x"], speed["width"]) == (width["x"], width["width"])
    keep(page, "job")
    assert all(url.startswith(home) for url in asked)

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_by_keyboard(browser, link):
    page = browser.new_page()
    page.goto(link)
    for key in ("Tab", "Tab", "Tab", *"4510"):
        page.keyboard.press(key)
    with page.expect_navigation(url="**/job/4510"):
        page.keyboard.press("Enter")
    for key in ("Tab", "Enter", "Tab"):  # past the bar
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("Fleet")
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    keep(page, "slow-job")


def test_on_a_phone_in_light_and_dark(browser, link):
    page, complaints = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("console", lambda message: complaints.append(message.text))  # as the policy's refusals would be
    page.goto(link)
    for path in ("", "node/node-18", "job/4472", "job/4476", "job/4513", "incident/1"):
        assert page.goto(link.partition("demo/")[0] + path).ok
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            width, contrast, red = page.evaluate(f"[document.documentElement.scrollWidth, ({LEAST_CONTRAST})(), {RED}]")
            assert (width <= 360, contrast >= 4.5, red < 128) == (True, True, scheme == "dark"), (path, scheme)
            keep(page, f"phone-{scheme}-{path.replace('/', '-') or 'fleet'}")
    assert complaints == []
    page.close()
