"""The pages in a notebook's frames, which may be out of sight when their scripts start."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from micrograd_plus import Value, play

from ..helpers import ROOT

NOTEBOOK = "4-hidden-layers.ipynb"
# The share of its holder that each drawing spans, along the side where it spans more.
SHARES = """(drawings) => drawings.map((drawing) => {
  const inner = drawing.getBoundingClientRect();
  const outer = drawing.closest("#stage, .chart").getBoundingClientRect();
  return Math.max(inner.width / outer.width, inner.height / outer.height);
})"""
# For each kind of page: its drawings, how many they are, and the marks in them that must be large enough to see.
PLAYER = ("#stage > svg > g", 1, ".node .frame")
NETWORK = ("#stage > svg", 1, ".unit .frame")
WATCHER = (".chart .axis rect", 2, "#network path, #main .dot")


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting until {condition.__name__}."
        time.sleep(0.05)


def assert_drawn(frame, drawings, count, marks):
    def it_is_drawn_at_full_size():
        frame.owner.scroll_into_view_if_needed()
        shares = frame.locator(drawings).evaluate_all(SHARES)
        widths = frame.locator(marks).evaluate_all("marks => marks.map((mark) => mark.getBoundingClientRect().width)")
        return len(shares) == count and all(0.6 < share <= 1 for share in shares) and min(widths, default=0) > 5

    wait_until(it_is_drawn_at_full_size, seconds=15)
    expect(frame.locator("#title")).not_to_be_empty()


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook in a JupyterLab that reads none of the user's settings and asks nothing online."""
    shutil.copy(ROOT / "notebooks" / NOTEBOOK, tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    folders += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    environment = {name: text for name, text in os.environ.items() if name != "MPLBACKEND"}
    environment |= {name: str(tmp_path / name) for name in folders} | {"PYTHONPATH": str(ROOT)}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--IdentityProvider.token={token}",
        f"--ServerApp.root_dir={tmp_path}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], env=environment) as server:
        # The server writes this file when it listens, and moves on to another port if ours was taken meanwhile.
        def the_server_listens():
            assert server.poll() is None, "JupyterLab stopped."
            return any((tmp_path / "JUPYTER_RUNTIME_DIR").glob("jpserver-*-open.html"))

        try:
            wait_until(the_server_listens, seconds=60)
            (details,) = (tmp_path / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
            yield f"{json.loads(details.read_text('utf-8'))['url']}lab/tree/{NOTEBOOK}?token={token}"
        finally:
            server.terminate()


def test_every_page_is_drawn_after_run_all_cells(browser, lab):
    errors = []
    with browser.new_page(viewport={"width": 1280, "height": 900}) as page:
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(lab)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        # This is the menu's "Run All Cells". Called like this, it tells when the last cell is done.
        page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells').then(() => window.done = true) }")
        page.wait_for_function("window.done")

        frames = page.locator(".jp-OutputArea iframe")
        expect(frames).to_have_count(3)
        for i, kind in enumerate([WATCHER, NETWORK, WATCHER]):
            frame = frames.nth(i).content_frame
            assert_drawn(frame, *kind)
            frame.locator("#next").click()
            expect(frame.locator("#counter")).to_contain_text("2 / ")
    assert not errors


def test_a_page_that_was_hidden_keeps_a_typed_answer(visit):
    x = Value(2)
    page = visit(f"<div hidden>{play(x * 5 + x, quiz=True)._repr_mimebundle_()['text/html']}</div>")
    frame = page.locator("iframe").content_frame
    holder = page.locator("body > div")
    holder.evaluate("holder => holder.hidden = false")
    assert_drawn(frame, *PLAYER)
    while not frame.locator("#answer").is_visible():
        frame.locator("#next").click()
    frame.locator("#answer").fill("12")

    # Observers are told in the order in which they were made, so the page's own has run when this one does.
    frame.locator("html").evaluate(
        "root => new ResizeObserver(() => root.dataset.width = root.offsetWidth).observe(root)"
    )
    page.locator("iframe").evaluate("frame => frame.style.width = '0'")
    expect(frame.locator("html")).to_have_attribute("data-width", "0")
    page.locator("iframe").evaluate("frame => frame.style.width = '100%'")
    expect(frame.locator("html")).not_to_have_attribute("data-width", "0")
    assert_drawn(frame, *PLAYER)
    expect(frame.locator("#answer")).to_have_value("12")
