"""The first visit, and the page on each kind of screen."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import pytest
from playwright.sync_api import Request, Route, expect

if TYPE_CHECKING:
    from conftest import Playground


@pytest.fixture
def held(playground: Playground) -> Iterator[list[Route]]:
    """The page is open, and its request for the interpreter is held back until the test lets it go."""
    routes: list[Route] = []
    playground.page.route("**/wasm-*.bin", lambda route: routes.append(route))
    playground.page.goto(playground.url)
    expect(playground.output.locator("img")).to_be_visible()
    yield routes


def test_a_first_visit_is_under_10_mb_and_all_from_the_site(playground: Playground) -> None:
    requests: list[Request] = []
    playground.page.context.on("request", lambda request: requests.append(request))
    playground.open()
    assert playground.state == "done"
    fetched = [request for request in requests if not request.url.startswith(("blob:", "data:"))]
    assert [request.url for request in fetched if not request.url.startswith(playground.url)] == []
    responses = [response for request in fetched if (response := request.response()) and response.ok]
    assert len(responses) == len(fetched)
    assert 5e6 < sum(int(response.headers["content-length"]) for response in responses) < 10e6


def test_the_first_lesson_shows_before_python_and_an_early_move_counts(
    playground: Playground, held: list[Route]
) -> None:
    page = playground.page
    expect(page.locator("h1")).to_have_text("The chain rule")
    expect(page.locator(".question")).to_contain_text("Try it:")
    page.wait_for_function("() => document.querySelector('progress').value > 0.2")
    assert playground.state == "loading" and page.locator("progress").is_visible()
    preview = playground.printed
    playground.control("w").press("ArrowRight")
    held[0].continue_()
    playground.wait()
    assert playground.printed != preview
    playground.control("w").press("ArrowLeft")
    playground.wait()
    assert playground.printed == preview


def test_a_failed_download_is_reported(playground: Playground, held: list[Route]) -> None:
    held[0].fulfill(status=404)
    expect(playground.page.locator("#notice")).to_contain_text("Python could not start")
    playground.control("w").press("ArrowRight")
    assert playground.state == "broken"


@pytest.mark.usefixtures("held")
def test_tab_passes_the_editor_until_one_types_in_it_and_escape_lets_go(playground: Playground) -> None:
    page, keyboard = playground.page, playground.page.keyboard
    original = playground.code  # this leaves the focus on the button before the editor
    keyboard.press("Tab")
    expect(playground.editor).to_be_focused()
    keyboard.press("Tab")
    expect(page.get_by_role("button", name="Run")).to_be_focused()
    for key in ("Shift+Tab", "a", "Tab", "Escape", "Tab"):
        keyboard.press(key)
    expect(page.get_by_role("button", name="Run")).to_be_focused()
    assert playground.code == "    a" + original


@pytest.mark.usefixtures("held")
def test_tab_indents_after_a_click_in_the_editor(playground: Playground) -> None:
    playground.editor.get_by_text("import").click()
    playground.page.keyboard.press("Tab")
    assert "\n    from micrograd_plus import" in playground.code


@pytest.mark.usefixtures("held")
@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 664), (320, 568), (844, 390)])
def test_nothing_spills_off_the_screen(playground: Playground, width: int, height: int) -> None:
    page = playground.page
    page.set_viewport_size({"width": width, "height": height})
    for name in ("Run", "Stop", "Lessons", "Share", "Dark theme"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.usefixtures("held")
@pytest.mark.parametrize("system", ["light", "dark"])
def test_the_theme_follows_the_system_until_one_is_chosen(
    playground: Playground, system: Literal["light", "dark"]
) -> None:
    papers = {"light": "rgb(255, 255, 255)", "dark": "rgb(13, 17, 23)"}
    body = playground.page.locator("body")
    playground.page.emulate_media(color_scheme=system)
    expect(body).to_have_css("background-color", papers.pop(system))
    playground.page.get_by_role("button", name="Dark theme").click()
    playground.page.reload()
    expect(body).to_have_css("background-color", *papers.values())


@pytest.mark.usefixtures("held")
def test_a_file_dropped_on_the_editor_stays_out_of_the_code(playground: Playground) -> None:
    original = playground.code
    files = playground.page.evaluate_handle(
        "() => { const held = new DataTransfer(); held.items.add(new File(['secret'], 'a.csv')); return held; }"
    )
    for event in ("dragover", "drop"):
        playground.editor.dispatch_event(event, {"dataTransfer": files})
    expect(playground.page.locator("#data-panel")).to_be_visible()
    playground.page.wait_for_timeout(300)
    assert playground.code == original
