"""A real Chromium, whose pages fail their test on any error or CSP report."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.installed import missing

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_PATIENCE_MS = 30_000


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        missing(f"The console's tests need one of these on PATH: {', '.join(_NAMES)}.")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        yield browser
        browser.close()


@contextmanager
def watched_page(browser):
    """A test that causes failed requests names them in `page.tolerated`."""
    with browser.new_context(locale="en-US", reduced_motion="reduce") as context:
        page, errors = context.new_page(), []
        page.tolerated = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: errors.append(message.text))
        yield page
        unexpected = [e for e in errors if not any(known in e for known in page.tolerated)]
        assert not unexpected, unexpected
