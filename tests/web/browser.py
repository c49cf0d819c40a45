"""The app on a real port, and Chromium in front of it."""

import contextlib
import shutil
import threading

import uvicorn
from playwright.sync_api import sync_playwright

from evalcore.web.app import create_app
from tests.support.tools import free_port, wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextlib.contextmanager
def serving():
    port = free_port()
    site = f"http://127.0.0.1:{port}"
    server = uvicorn.Server(uvicorn.Config(create_app(site), port=port, log_level="warning"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    try:
        yield site
    finally:
        server.should_exit = True
        thread.join()


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*_QUIET, "--no-first-run", "--disable-gpu"])


def open_tab(browser, site, complaints, **settings):
    """A page in a profile of its own. Script errors, refusals by the content policy and outside requests are noted."""
    page = browser.new_context(base_url=site, permissions=["clipboard-read", "clipboard-write"], **settings).new_page()
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and complaints.append(line.text))
    page.on("request", lambda request: request.url.startswith((site, "data:")) or complaints.append(request.url))
    return page
