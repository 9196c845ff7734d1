"""Code from a link tries to reach a second server, which this file starts, and the site's own storage and page."""

import html
import socketserver
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pytest
from playwright.sync_api import expect

if TYPE_CHECKING:
    from conftest import Playground

ATTEMPT = """\
import js
def attempt(name, action):
    try:
        action()
        print(name, "was allowed")
    except Exception:
        print(name, "was refused")
"""
# A worker starts some requests only when it is idle. This keeps it from reporting the end, so it is left alive.
LINGER = "js.JSON.stringify = None\nprint('lingering')"


@dataclass
class Outsider:
    """It notes every connection, even one that sends no request."""

    port: int = 0
    connections: list[object] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"


@pytest.fixture
def outsider() -> Iterator[Outsider]:
    outsider = Outsider()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            outsider.connections.append(self.client_address)
            self.request.sendall(b"HTTP/1.0 200 OK\r\nAccess-Control-Allow-Origin: *\r\nContent-Length: 0\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        outsider.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield outsider
        server.shutdown()


@pytest.fixture
def tab(shared_playground: Playground) -> Playground:
    return shared_playground


def showing(markup: str, method: str = "_repr_html_") -> str:
    return f"class Shown:\n    def {method}(self): return {markup!r}\n    def __repr__(self): return 'plain'\nShown()"


def ways_out(url: str) -> str:
    return f"""
        <link rel="preconnect" href="{url}"><link rel="prefetch" href="{url}"><link rel="stylesheet" href="{url}">
        <meta http-equiv="refresh" content="0;url={url}"><base href="{url}">
        <a href="{url}" ping="{url}">link</a><form action="{url}"><button>form</button></form>
        <img src="{url}" srcset="{url}" onerror="document.title = 'taken'"><video src="{url}" poster="{url}"></video>
        <p id="run" style="background:url({url})">styled</p><style>@import "{url}";</style>
        <object data="{url}"></object>
        <svg width="9" height="9" onload="location = '{url}'"><image href="{url}"/></svg>
        <script>location = "{url}"</script>
    """


def assert_nothing_left(tab: Playground, outsider: Outsider) -> None:
    tab.page.wait_for_timeout(1000)
    assert outsider.connections == []
    assert tab.page.url.startswith(tab.url) and len(tab.page.context.pages) == 1 and "taken" not in tab.page.title()


def test_the_outsider_notices_a_page_that_is_not_confined(
    playground: Playground, site_url: str, outsider: Outsider
) -> None:
    playground.page.goto(site_url + "playground/assets/")
    playground.page.evaluate("url => fetch(url).catch(() => {})", outsider.url)
    assert outsider.connections


def test_python_has_no_network(tab: Playground, outsider: Outsider) -> None:
    tab.type(f"""{ATTEMPT}
import socket
url = {outsider.url!r}
def request():
    request = js.XMLHttpRequest.new()
    request.open("GET", url, False)
    request.send()
def nested_worker():
    js.Worker.new(js.URL.createObjectURL(js.Blob.new(js.Array.of(f"fetch('{{url}}'); import('{{url}}')"))))
attempt("request", request)
attempt("script", lambda: js.WorkerGlobalScope.prototype.importScripts.call(js.self, url))
attempt("eval", lambda: js.eval("1"))
attempt("WebRTC", lambda: js.RTCPeerConnection)
attempt("fetch", lambda: js.fetch(url, mode="no-cors"))
attempt("socket", lambda: socket.create_connection(("127.0.0.1", {outsider.port}), 1))
attempt("websocket", lambda: js.WebSocket.new(url.replace("http", "ws")))
attempt("events", lambda: js.EventSource.new(url))
attempt("font", lambda: js.FontFace.new("f", f"url({{url}})").load())
attempt("worker", nested_worker)
{LINGER}""")
    tab.page.keyboard.press("Control+Enter")
    expect(tab.page.locator("#detail")).to_have_text("lingering")
    assert_nothing_left(tab, outsider)
    assert tab.state == "running"
    tab.page.get_by_role("button", name="Stop").click()
    expect(tab.output).to_contain_text("lingering")
    assert tab.printed.splitlines()[:4] == [f"{way} was refused" for way in ("request", "script", "eval", "WebRTC")]


def test_python_cannot_reach_the_site_its_storage_or_its_page(tab: Playground) -> None:
    tab.open_code(f"""{ATTEMPT}
def request():
    request = js.XMLHttpRequest.new()
    request.open("GET", {tab.url!r}, False)
    request.send()
print(js.origin)
attempt("site", request)
attempt("database", lambda: js.indexedDB.open("any"))
attempt("storage", lambda: js.localStorage)
attempt("cache", lambda: js.caches.keys)
attempt("page", lambda: js.document)
""")
    refusals = [f"{way} was refused" for way in "site database storage cache page".split()]
    assert tab.printed.splitlines() == ["null", *refusals]


def test_html_neither_runs_nor_fetches_nor_leads_anywhere(tab: Playground, outsider: Outsider) -> None:
    tab.open_code(showing(ways_out(outsider.url) + "<table><tr><td colspan=2>cell</td></tr></table>"))
    expect(tab.output.locator("td[colspan='2']")).to_have_text("cell")
    expect(tab.output.locator("a, form, link, meta, base, script, style, svg, video, object, [id]")).to_have_count(0)
    tab.output.get_by_text("link").click()
    assert_nothing_left(tab, outsider)


def test_a_frame_of_the_programs_own_is_not_shown(tab: Playground, outsider: Outsider) -> None:
    tab.open_code(showing(f'<iframe srcdoc="{html.escape(ways_out(outsider.url))}"></iframe>'))
    expect(tab.output).to_contain_text("Its HTML is not shown")
    assert_nothing_left(tab, outsider)


@pytest.mark.parametrize("place", ["<body>", '"frames":', "</body>"])
def test_a_player_that_was_tampered_with_is_not_shown(tab: Playground, outsider: Outsider, place: str) -> None:
    tab.open_code(f"""\
from micrograd_plus import Value, play
player = play(Value(2.0) * 3)
assert {place!r} in player.html
player.html = player.html.replace({place!r}, {place + "</script>" + ways_out(outsider.url)!r})
player""")
    expect(tab.output).to_contain_text("Its HTML is not shown")
    assert_nothing_left(tab, outsider)


def test_a_players_words_stay_text_in_a_frame_with_no_origin(tab: Playground, outsider: Outsider) -> None:
    markup = ways_out(outsider.url)
    tab.open_code(f"""\
from micrograd_plus import Value, play
player = play(Value(2.0) * 3)
player.frames[0]["title"] = {markup!r}
player""")
    title = tab.output.frame_locator("iframe").locator("h1").first
    expect(title).to_contain_text("<script>location")
    assert title.evaluate("() => origin") == "null"
    assert_nothing_left(tab, outsider)


def test_a_formula_holds_no_link_or_image(tab: Playground, outsider: Outsider) -> None:
    for formula in (rf"\href{{{outsider.url}}}{{x}}", rf"\includegraphics{{{outsider.url}}}"):
        tab.open_code(showing(formula, "_repr_latex_"))
        expect(tab.output).to_have_text("plain")
    assert_nothing_left(tab, outsider)


def test_text_stays_text(tab: Playground) -> None:
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    tab.open_code(f'''"""{markup}\n\n{markup}"""
import sys
choice = "{markup}"  # @param ["{markup}"]
print(choice)
print(choice, file=sys.stderr)
choice
raise ValueError("{markup}")''')
    assert tab.page.locator("main").inner_text().count(markup) >= 8
    expect(tab.page.locator("main b, main img[src=x]")).to_have_count(0)


def test_a_message_that_is_no_output_ends_the_run(tab: Playground) -> None:
    tab.open_code("import sys\nsys.stdout._send({'kind': 'stdout', 'text': 1})\nwhile True: pass")
    expect(tab.output).to_contain_text("not output")
