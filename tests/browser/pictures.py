"""`python -m tests.browser.pictures` follows the guide on the page, and retakes its pictures."""

import io
import re
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import launch_chromium
from benchmarks.server import serving

from ..support import ROOT
from .actions import ask, box, guide, link, open_tool, press, viewer

GUIDE = (ROOT / "docs" / "guide.md").read_text("utf-8")
PASSAGE = "".join(re.findall(r'^    "(.*)"$', GUIDE, re.MULTILINE))


def take_pictures(page, address):
    def take(name, awaited, height):
        expect(viewer(page)).to_contain_text(awaited)
        page.mouse.move(0, 0)
        page.wait_for_timeout(3000)
        clip = {"x": 0, "y": 0, "width": 1200, "height": height}
        shot = Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")
        few_colours = shot.quantize(256, Image.Quantize.MAXCOVERAGE, 1)
        few_colours.save(ROOT / "docs" / "images" / f"{name}.png", optimize=True)

    page.goto(address + link(PASSAGE, "When was the bridge designed?"))
    take("read", "Supported", 620)
    open_tool(page, "How it works")
    take("how-it-works", "5.28", 800)
    viewer(page).locator(".ss-toolbar [aria-expanded=true]").click()
    ask(page, PASSAGE, "Who owns the quarry?")
    take("check", "does not say", 560)
    compared = {"tab": "compare", "compared": ["bidaf", "match-lstm-cb"]}
    page.goto(address + link(PASSAGE, "When was the bridge damaged?", **compared))
    take("compare", "Supported", 800)
    press(page, "Lessons")
    box(page, "Choose a lesson").select_option(index=1)
    press(guide(page), "Next")
    take("lesson", "Supported", 720)


if __name__ == "__main__":
    expect.set_options(timeout=300_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder)) as server,
        sync_playwright() as playwright,
        launch_chromium(playwright) as browser,
    ):
        take_pictures(browser.new_page(viewport={"width": 1200, "height": 900}), server.address)
