"""Holds each test to its marks, which pyproject.toml lists."""

from pathlib import Path

import pytest
from huggingface_hub import constants

_EMPTY_CACHE = str(Path(__file__).with_name("no such folder"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for test in items:
        if test.path.parent.name == "browser":
            test.add_marker("browser")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """So that a test which lacks its mark fails here too, and not only on a new machine."""
    with pytest.MonkeyPatch.context() as patch:
        if not (item.get_closest_marker("hub") or item.get_closest_marker("browser")):
            for name, value in (("HF_HUB_OFFLINE", True), ("HF_HUB_CACHE", _EMPTY_CACHE)):
                patch.setattr(constants, name, value)
                patch.setenv(name, str(value))
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and not item.get_closest_marker("hardware"):
        report.outcome, report.longrepr = "failed", "Only missing hardware may cause a skip."
    return report
