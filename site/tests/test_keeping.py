"""Links, and edits that are never lost."""

from collections.abc import Callable
from random import Random
from typing import TYPE_CHECKING

import pytest
from playwright.sync_api import expect

if TYPE_CHECKING:
    from conftest import Playground


def visit(tab: Playground, fragment: str = "") -> None:
    """These tests are about the code, so they do not wait for Python."""
    tab.page.route("**/*.bin", lambda route: None)
    tab.page.goto(tab.url + fragment)


def share(tab: Playground) -> str:
    tab.page.get_by_role("button", name="Share").click()
    link = tab.page.get_by_role("textbox", name="Link").input_value()
    tab.page.keyboard.press("Escape")
    return link


def kept_titles(tab: Playground) -> list[str]:
    tab.page.get_by_role("button", name="Lessons").click()
    titles: list[str] = tab.page.locator("#draft-list .entry").evaluate_all("all => all.map(a => a.firstChild.data)")
    tab.page.keyboard.press("Escape")
    return titles


def noise(size: int) -> str:
    return "# " + Random(0).randbytes(size).hex()


def test_a_shared_link_gives_someone_else_the_same_code(playground: Playground, shared_playground: Playground) -> None:
    code = "größe = '😀 + / ='\nprint(größe)\n"
    visit(playground)
    assert share(playground) == playground.url + "#lesson=chain-rule"
    playground.type(code)
    link = share(playground)
    expect(playground.page).to_have_url(link)
    shared_playground.follow(link.removeprefix(playground.url))
    assert (shared_playground.code, shared_playground.printed) == (code, "😀 + / =\n")
    expect(shared_playground.page.locator("#origin")).to_have_text("Code from a link")


@pytest.mark.parametrize("start", ["#lesson=xor", "#code=K0gsLgYA"])
def test_an_edit_survives_a_reload_at_once(playground: Playground, start: str) -> None:
    visit(playground, start)
    playground.type("mine = 1")
    playground.page.keyboard.type("23")
    playground.page.reload()
    assert playground.code == "mine = 123"


def test_a_lesson_opens_with_its_edits_in_a_new_tab(playground: Playground, new_tab: Callable[[], Playground]) -> None:
    visit(playground, "#lesson=xor")
    playground.control("hidden").fill("5")
    playground.page.close()
    visit(later := new_tab(), "#lesson=xor")
    expect(later.control("hidden")).to_have_value("5")
    expect(later.page.locator("#origin")).to_contain_text("with your edits")


def test_opening_a_link_or_a_lesson_loses_nothing(playground: Playground) -> None:
    page = playground.page
    visit(playground)
    playground.type('"""First"""')
    visit(playground, playground.link_to('"""Theirs"""'))
    expect(page.locator("h1")).to_have_text("Theirs")
    playground.type('"""Second"""')
    visit(playground, "#lesson=xor")
    assert kept_titles(playground) == ["Second", "First"]
    page.go_back()
    expect(page.locator("h1")).to_have_text("Second")
    visit(playground, playground.link_to('"""Theirs"""'))
    expect(page.locator("h1")).to_have_text("Theirs")
    page.get_by_role("button", name="Lessons").click()
    page.get_by_role("link", name="The chain rule").click()
    expect(page.locator("h1")).to_have_text("First")


def test_starting_over_keeps_the_edits_until_they_are_deleted(playground: Playground) -> None:
    page = playground.page
    visit(playground)
    original = playground.code
    playground.type('"""Mine"""')
    page.get_by_role("button", name="Start over").click()
    page.reload()
    assert playground.code == original
    playground.type('"""Newer"""')
    page.get_by_role("button", name="Lessons").click()
    page.locator("#draft-list .entry", has_text="Mine").click()
    assert playground.code == '"""Mine"""'
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Lessons").click()
    page.get_by_role("button", name="Delete your edits of Newer").click()
    page.reload()
    assert kept_titles(playground) == ["Mine"]


def test_two_tabs_on_one_draft_each_keep_their_own(playground: Playground, new_tab: Callable[[], Playground]) -> None:
    visit(playground)
    playground.type('"""Both"""')
    visit(other := new_tab())
    assert other.code == '"""Both"""'
    playground.type('"""Left"""')
    other.page.wait_for_function("() => JSON.stringify(localStorage).includes('Left')")
    other.type('"""Right"""')
    for tab, code in [(playground, '"""Left"""'), (other, '"""Right"""')]:
        tab.page.reload()
        assert tab.code == code
    assert sorted(kept_titles(other)) == ["Left", "Right"]


def test_a_full_storage_is_reported_and_the_address_keeps_the_code(playground: Playground) -> None:
    visit(playground)
    playground.page.evaluate("""() => {
        for (let size = 2 ** 23; size >= 1; size /= 2) try { localStorage[size] = "x".repeat(size); } catch {}
    }""")
    playground.type("mine = 1")
    expect(playground.page.locator("#notice")).to_contain_text("could not be kept")
    playground.page.on("dialog", lambda dialog: dialog.accept())
    playground.page.reload()
    assert playground.code == "mine = 1"


def test_a_bad_link_is_refused_and_the_edits_stay(playground: Playground) -> None:
    visit(playground)
    playground.type("mine = 1")
    refusals = [
        (playground.link_to(noise(500))[:-40], "damaged"),
        (playground.link_to(noise(30_000)), "too long"),
        ("#code=!!!", "damaged"),
        (playground.link_to("#" * 20_000_000), "too much code"),
        ("#lesson=nothing", "no lesson of that name"),
    ]
    for fragment, words in refusals:
        visit(playground, fragment)
        expect(playground.page.locator("#notice")).to_contain_text(words)
        assert playground.code == "mine = 1"


def test_a_bad_link_on_a_first_visit_gives_the_first_lesson(playground: Playground) -> None:
    visit(playground, "#code=AAAA")
    expect(playground.page.locator("#notice")).to_contain_text("damaged")
    expect(playground.page.locator("h1")).to_have_text("The chain rule")


def test_code_too_long_for_a_link_is_still_kept(playground: Playground) -> None:
    visit(playground)
    playground.type(noise(30_000))
    playground.page.get_by_role("button", name="Share").click()
    expect(playground.page.locator("#notice")).to_contain_text("too long for a link")
    playground.page.reload()
    assert playground.code == noise(30_000)


def test_pasting_another_program_over_edits_keeps_both(playground: Playground) -> None:
    visit(playground)
    playground.type('"""Mine"""\na = 1\nb = 2\nc = 3')
    playground.type('"""Pasted"""')
    assert kept_titles(playground) == ["Pasted", "Mine"]
