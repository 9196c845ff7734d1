"""The built site, served from a sub-path, and a browser to drive it."""

import base64
import shutil
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import override

import pytest
from playwright.sync_api import Browser, BrowserContext, Locator, Page, expect, sync_playwright

DIST = Path(__file__).parents[1] / "dist"
SUB_PATH = "/some/course/"
PATIENCE_MS = 120_000


class Playground:
    """The playground in one tab. Each method that starts a run also waits for its end."""

    def __init__(self, page: Page, url: str) -> None:
        self.page, self.url = page, url
        self.output: Locator = page.locator("#output .sheet:not(.arriving)")
        self.editor: Locator = page.get_by_role("textbox", name="Python code")

    def open(self, fragment: str = "") -> None:
        """Load the page anew, as when a link is opened from elsewhere."""
        self.page.goto("about:blank")
        self.page.goto(self.url + fragment)
        self.wait()

    def follow(self, fragment: str) -> None:
        """Go to a fragment. If the playground is open already, Python need not start again."""
        if not self.page.url.startswith(self.url):
            return self.open(fragment)
        self.page.evaluate(
            "to => new Promise(done => { addEventListener('popstate', () => done()); location.assign(to); })", fragment
        )
        self.wait()

    def open_lesson(self, name: str) -> None:
        self.follow(f"#lesson={name}")

    def open_code(self, code: str) -> None:
        self.follow(self.link_to(code))

    @staticmethod
    def link_to(code: str) -> str:
        packed = zlib.compress(code.encode(), wbits=-zlib.MAX_WBITS)
        return "#code=" + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def type(self, code: str) -> None:
        """Replace all of the code, and do not run it."""
        self.editor.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(code)

    def run(self, code: str | None = None) -> None:
        if code is not None:
            self.type(code)
        self.page.get_by_role("button", name="Run", exact=True).click()
        self.wait()

    def wait(self) -> None:
        self.page.locator("#run-bar:not([data-state=loading], [data-state=running])").wait_for()

    def control(self, name: str) -> Locator:
        return self.page.locator("#controls").get_by_label(name, exact=True)

    @property
    def state(self) -> str | None:
        """One of loading, running, done, failed, stopped, edited and broken."""
        return self.page.locator("#run-bar").get_attribute("data-state")

    @property
    def printed(self) -> str:
        """All that the last run wrote to stdout."""
        return "".join(self.output.locator("> .stdout").all_text_contents())

    @property
    def code(self) -> str:
        """The editor draws only the lines in view, so the code is read by saving it."""
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Save as .py").click()
        return download.value.path().read_text("utf-8")


class _SiteHandler(SimpleHTTPRequestHandler):
    """A static host at its plainest: no compression and no special headers."""

    @override
    def translate_path(self, path: str) -> str:
        self.directory = str(DIST)
        return super().translate_path(path.removeprefix(SUB_PATH)) if path.startswith(SUB_PATH) else ""

    @override
    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def _serving(handler: type[BaseHTTPRequestHandler]) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def site_url() -> Iterator[str]:
    """The address of site/dist/, with a slash at its end."""
    if not DIST.is_dir():
        pytest.fail("There is no site/dist/. Build the site first, with site/build.py.")
    with _serving(_SiteHandler) as origin:
        yield origin + SUB_PATH


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.fail("The site's tests need Chromium on the PATH.")
    expect.set_options(timeout=30_000)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@contextmanager
def _profile(browser: Browser) -> Iterator[BrowserContext]:
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context


@pytest.fixture
def context(browser: Browser) -> Iterator[BrowserContext]:
    """A browser profile with empty storage. The test fails if a script in it does."""
    errors: list[str] = []
    with _profile(browser) as context:
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        yield context
    assert errors == []


@pytest.fixture
def page(context: BrowserContext) -> Page:
    return context.new_page()


@pytest.fixture
def playground(page: Page, site_url: str) -> Playground:
    """A blank tab in a new profile. Call `open`, `open_lesson` or `open_code` first."""
    return Playground(page, f"{site_url}playground/")


@pytest.fixture
def new_tab(context: BrowserContext, site_url: str) -> Callable[[], Playground]:
    """Makes another tab in the profile of `playground`."""
    return lambda: Playground(context.new_page(), f"{site_url}playground/")


@pytest.fixture(scope="module")
def shared_playground(browser: Browser, site_url: str) -> Iterator[Playground]:
    """One open tab for a whole file of tests, which saves starting Python for each. Its storage is shared too."""
    with _profile(browser) as context:
        playground = Playground(context.new_page(), f"{site_url}playground/")
        playground.open()
        yield playground
