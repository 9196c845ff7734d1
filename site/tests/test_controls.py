"""A `# @param` line becomes a control, and the line is the control's only state."""

from typing import TYPE_CHECKING

import pytest
from playwright.sync_api import expect

if TYPE_CHECKING:
    from conftest import Playground

PROGRAM = """\
rate = 0.5  # @param {type: "slider", min: 0, max: 2, step: 0.1}
size = 3  # @param {type: "slider", min: 1, max: 9}
name = 'a # b'  # @param ["a # b", "say \\"hi\\""]
layers = [2]  # @param ["[2]", "[4, 4]"] {type: "raw"}
count = 1  #@param [1, 10] {"type": "raw"}
loud = False  # @param {type: "boolean"}
print(repr([rate, size, name, layers, count, loud]))
"""


@pytest.fixture
def tab(shared_playground: Playground) -> Playground:
    shared_playground.open_code(PROGRAM)
    return shared_playground


def test_each_control_rewrites_its_own_line_and_runs_again(tab: Playground) -> None:
    assert tab.printed == "[0.5, 3, 'a # b', [2], 1, False]\n"
    expect(tab.control("name")).to_have_value('"a # b"')
    tab.control("rate").fill("2")
    tab.control("size").press("ArrowRight")
    tab.control("name").select_option(label='say "hi"')
    tab.control("layers").select_option(label="[4, 4]")
    tab.control("count").select_option(label="10")
    tab.control("loud").check()
    tab.wait()
    assert tab.printed == """[2.0, 4, 'say "hi"', [4, 4], 10, True]\n"""
    edits = {"= 0.5": "= 2.0", "= 3": "= 4", "'a # b'": r'"say \"hi\""', "= [2]": "= [4, 4]", "= 1 ": "= 10 "}
    expected = PROGRAM.replace("False", "True")
    for old, new in edits.items():
        expected = expected.replace(old, new)
    assert tab.code == expected


def test_a_slider_keeps_the_focus_and_writes_round_numbers(tab: Playground) -> None:
    tab.control("rate").focus()
    for _ in range(2):
        tab.page.keyboard.press("ArrowLeft")
        tab.wait()
    assert tab.printed.startswith("[0.3, ")


def test_a_slider_without_a_step_can_stand_on_its_value(tab: Playground) -> None:
    tab.open_code('lr = 0.1  # @param {type: "slider", min: 0.001, max: 3}\nprint(lr)')
    tab.control("lr").press("ArrowRight")
    tab.wait()
    assert tab.printed == "0.101\n"


def test_the_controls_follow_the_code(tab: Playground) -> None:
    tab.type(PROGRAM.replace("= 0.5", "= 1.5").replace("size = 3", "depth = 99").replace("= [2]", "= [7]"))
    expect(tab.control("rate")).to_have_value("1.5")
    expect(tab.control("size")).to_have_count(0)
    expect(tab.control("depth")).to_have_attribute("aria-valuetext", "99")
    expect(tab.control("layers")).to_have_value("[7]")
    assert tab.state == "edited"


def test_undo_takes_back_a_move(tab: Playground) -> None:
    tab.control("loud").check()
    tab.editor.press("ControlOrMeta+z")
    expect(tab.control("loud")).not_to_be_checked()


@pytest.mark.parametrize("settings", ["{type: 'slider', min: 2, max: 1}", "{type: 'date'}", "[]", "{oops", ""])
def test_settings_that_make_no_control_are_explained(tab: Playground, settings: str) -> None:
    tab.open_code(f"a = 1  # @param {settings}\nprint(a)")
    expect(tab.page.locator("#controls")).to_contain_text("after @param")
    assert tab.printed == "1\n"


def test_the_words_in_a_string_make_no_control(tab: Playground) -> None:
    tab.open_code('text = """\na = True  # @param {type: "boolean"}\n"""\nb = True  # @param {type: "boolean"}')
    expect(tab.page.locator("#controls label")).to_have_text(["b"])


def test_the_last_result_stays_up_until_a_newer_run_replaces_an_endless_one(tab: Playground) -> None:
    tab.open_code('n = 0  # @param {type: "slider", min: 0, max: 2}\nprint("n is", n)\nwhile n == 1: pass')
    tab.control("n").fill("1")
    expect(tab.page.locator("#detail")).to_have_text("n is 1")
    assert (tab.state, tab.printed) == ("running", "n is 0\n")
    tab.control("n").fill("2")
    tab.wait()
    assert (tab.state, tab.printed) == ("done", "n is 2\n")
