from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.harness import chromium, find_chromium

# A name for loopback that browsers do not count as secure.
CLASSROOM = "classroom.test"
expect.set_options(timeout=40_000)


@pytest.fixture(scope="session")
def browser(missing):
    if find_chromium() is None:
        missing("no Chromium on PATH; install one or set SPANSCOPE_CHROMIUM")
    with chromium(f"--host-resolver-rules=MAP {CLASSROOM} 127.0.0.1") as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens pages with every outside host blocked. A script error or an outside request fails."""
    faults, contexts = [], []

    def guard(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    def is_outside(url):
        return url.startswith("http") and urlsplit(url).hostname not in ("127.0.0.1", CLASSROOM)

    def visit(address, width=1440, scheme="light", height=1000, **options):
        size = {"width": width, "height": height}
        contexts.append(browser.new_context(viewport=size, color_scheme=scheme, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(40_000)
        page.route(is_outside, guard)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "js_on_load" in line.text and faults.append(line.text))
        page.goto(address)
        page.locator(".js-plotly-plot, [role=alert]").first.wait_for(state="attached")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(visit, server):
    return visit(server.address)
