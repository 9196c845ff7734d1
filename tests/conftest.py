import os
import random
import shutil

import pytest
from hypothesis import settings

random.seed(0)  # for the models that are built while tests are collected
settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)


@pytest.fixture(scope="session")
def torch():
    module = pytest.importorskip("torch")
    module.set_default_dtype(module.float64)
    return module


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens some HTML with the network cut off, and checks afterwards that no script failed."""
    pages, errors = [], []

    def show(html, size=(900, 700), **options):
        pages.append(page := browser.new_page(viewport={"width": size[0], "height": size[1]}, **options))
        page.on("pageerror", errors.append)
        page.route("http*://**", lambda route: route.abort())
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    for page in pages:
        page.close()
    assert not errors


def pytest_sessionfinish(session):
    """Where everything is installed, as in CI, a skipped test is a test that silently stopped running."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("MICROGRAD_PLUS_NO_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, but MICROGRAD_PLUS_NO_SKIPS is set.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
