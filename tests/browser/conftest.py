from urllib.parse import urljoin, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import launch_chromium
from benchmarks.server import free_port
from spanscope_app import serve

from ..prepare import find_firefox
from ..support import DISTILBERT
from . import own_models
from .actions import CLASSROOM

_ONLY_LOOPBACK = f"MAP {CLASSROOM} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# Pages share a process, and take Plotly from its cache without parsing it again on the side.
_THRIFT = "--process-per-site", "--js-flags=--no-script-streaming", "--in-process-gpu"
expect.set_options(timeout=120_000)


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def browser(playwright):
    with launch_chromium(
        playwright, f"--host-resolver-rules={_ONLY_LOOPBACK}", *_THRIFT
    ) as browser:
        yield browser


@pytest.fixture(scope="session")
def profile(browser):
    """Shared for its cache of compiled scripts. Each page still has a session of its own."""
    return browser.new_context()


@pytest.fixture
def visit(browser, profile):
    """Opens pages with every outside host blocked. A script error or an outside request fails."""
    faults, pages = [], []

    def watch(request):
        url = urlsplit(request.url)
        if url.scheme.startswith("http") and url.hostname not in ("127.0.0.1", CLASSROOM):
            faults.append(f"request to {request.url}")

    def visit(address, width=1440, scheme="light", height=1000, **options):
        if not profile.pages and urlsplit(address).hostname == "127.0.0.1":
            # A page left open keeps the site's process and its compiled scripts, which halves
            # the cost of opening each later page.
            profile.new_page().goto(urljoin(address, "/robots.txt"))
        pages.append(page := browser.new_page(**options) if options else profile.new_page())
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme=scheme)
        page.set_default_timeout(120_000)
        page.on("request", watch)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "js_on_load" in line.text and faults.append(line.text))
        page.goto(address)
        page.locator(".js-plotly-plot, [role=alert]").first.wait_for(state="attached")
        return page

    yield visit
    for page in pages:
        page.close()
    profile.set_offline(False)
    assert faults == []


@pytest.fixture(scope="package")
def address(load):
    """A second server, which has the hub's files, DistilBERT and a host's own functions.

    It runs in this process, which has the libraries loaded already.
    """
    own = (f"{own_models.__file__}:{name}" for name in ("wrapped", "opaque", "doubter"))
    server = serve([load(DISTILBERT), *own], host="127.0.0.1", port=free_port(), block=False)
    yield server.local_url
    server.close(verbose=False)


@pytest.fixture
def page(visit, server):
    return visit(server.address)


@pytest.fixture
def firefox(playwright):
    browser = playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=find_firefox(),
        firefox_user_prefs={"network.dns.localDomains": CLASSROOM},
    )
    page, faults = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    browser.close()
    assert faults == []
