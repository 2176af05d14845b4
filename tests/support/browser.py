"""Real Chromium, which can reach nothing but loopback."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
_PATIENCE = 120_000
HOSTILE = '</pre><img src="https://x.test/i"><a href="https://x.test/">\x1b[2J\u202e::error::{{7*7}}'
"""Markup, a link, a terminal escape, a direction override, a workflow command and a template's expression."""
HOSTILE_AS_SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")


@contextlib.contextmanager
def chromium():
    """One window, since each costs a second. Its tabs share only local storage."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert path, "these tests need Chromium on PATH: `./run test` installs it"
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_FLAGS) as browser:
        window = browser.new_context()
        window.new_page()  # It would close with its last tab.
        yield window


@contextlib.contextmanager
def watched_page(browser, origin):
    """It fails on a script's error, on a breach of the page's policy, and on a request to anywhere else."""
    with browser.new_page() as page:
        problems = []
        page.set_default_timeout(_PATIENCE)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or problems.append(line.text))
        page.on("request", lambda one: one.url.removeprefix("blob:").startswith(origin) or problems.append(one.url))
        yield page
        assert not problems
