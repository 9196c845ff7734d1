"""Each lesson prints in Chromium what it prints in CPython, works at every end of its controls, and tells the truth."""

import ast
import contextlib
import io
import itertools
import json
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import expect

SITE = Path(__file__).parents[1]
LESSONS = {path.stem.partition("-")[2]: path for path in sorted((SITE / "lessons").glob("[0-9][0-9]-*.py"))}
CONTROL = re.compile(r"^(\w+) = .*?  # @param (.*)$", re.MULTILINE)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """A data.csv that happens to lie in the working folder must not reach a lesson."""
    monkeypatch.chdir(tmp_path)


@dataclass
class Result:
    printed: str
    variables: dict[str, Any]


def source(name: str) -> str:
    return LESSONS[name].read_text("utf-8")


def run(name: str, mend: dict[str, str] | None = None, **settings: object) -> Result:
    """Run a lesson with its controls set, and with each text in `mend` replaced."""
    code = source(name)
    for variable, value in settings.items():
        code, count = re.subn(rf"(?m)^{variable} = .*?  #", f"{variable} = {value!r}  #", code, count=1)
        assert count == 1
    for old, new in (mend or {}).items():
        assert old in code
        code = code.replace(old, new)
    variables: dict[str, Any] = {}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, variables)
    return Result(printed.getvalue(), variables)


def extremes(name: str) -> dict[str, list[object]]:
    """For each control, both ends of a slider, or all the choices of a menu or a tick box."""
    values = {}
    for variable, text in CONTROL.findall(source(name)):
        match json.loads(re.sub(r"(\w+):", r'"\1":', text)):
            case {"type": "slider", "min": low, "max": high}:
                values[variable] = [low, high]
            case {"type": "boolean"}:
                values[variable] = [False, True]
            case choices:
                values[variable] = choices
    return values


# Every lesson


@pytest.mark.parametrize("name", LESSONS)
def test_the_browser_prints_what_a_terminal_prints_and_shows_the_pictures(name, shared_playground):
    terminal = subprocess.run([sys.executable, LESSONS[name]], capture_output=True, text=True, check=True)
    assert terminal.stderr == ""
    assert re.search(r"\d", terminal.stdout)

    shared_playground.open_lesson(name)
    assert shared_playground.state == "done"
    assert shared_playground.printed == terminal.stdout
    for variable in extremes(name):
        expect(shared_playground.control(variable).first).to_be_visible()
    output = shared_playground.output
    if name in ("chain-rule", "find-the-bug"):
        expect(output.locator("svg, img").first).to_be_visible()
    if name != "find-the-bug":
        expect(output.frame_locator("iframe").get_by_role("button", name="Play")).to_be_visible()


@pytest.mark.parametrize("name", LESSONS)
def test_it_has_a_title_and_ends_on_a_question(name):
    title, *paragraphs, last = ast.get_docstring(ast.parse(source(name))).split("\n\n")
    assert "\n" not in title
    assert paragraphs
    assert last.startswith("Try it:") and "?" in last


@pytest.mark.parametrize("name", LESSONS)
def test_it_runs_with_its_controls_at_their_ends_in_any_combination(name):
    values = extremes(name)
    for combination in itertools.product(*values.values()):
        printed = run(name, **dict(zip(values, combination))).printed
        assert printed and not re.search(r"\b(nan|inf)\b", printed)


@pytest.mark.parametrize("name", LESSONS)
def test_each_control_changes_what_is_shown(name):
    def shown(result: Result) -> str:
        recording, grades = result.variables.get("recording"), result.variables.get("grades")
        return f"{result.printed} {recording and recording.frames} {grades}"

    for variable, values in extremes(name).items():
        assert len({shown(run(name, **{variable: value})) for value in values}) == len(values), variable


@pytest.mark.parametrize("name", ["xor", "learning-rate", "spirals", "overfitting", "your-own-data"])
def test_training_works_as_the_lesson_opens(name):
    recording = run(name).variables["recording"]
    assert recording.error is None and not recording.history.warning


# What each lesson says, and the answers to its questions


def test_the_gradient_of_w_peaks_where_z_is_0_and_vanishes_with_x():
    assert run("chain-rule").printed.count("1.5729") == 2  # 2 × (1 − tanh² 0.5)
    runs = [run("chain-rule", w=step / 20).variables for step in range(-40, 41)]
    peak = max(runs, key=lambda variables: variables["w"].grad)
    assert (peak["z"].data, peak["w"].grad) == (0, 2)
    assert run("chain-rule", x=0).printed.count(" 0.0000") == 2


def test_the_perceptron_raises_both_weights_until_their_sum_passes_1():
    # 0.3 + 0.1 gains 0.1 in each epoch, and exactly 1 is not yet above the threshold.
    assert "Epochs: 7. Every row is right.\nThe weights end at 0.65, 0.45." in run("storm-perceptron").printed


@pytest.mark.parametrize(("a", "b", "solved"), [(0.6, 0.8, True), (1, 1, True), (0.5, 0.5, False), (1.1, 0.5, False)])
def test_the_storm_needs_each_weight_at_most_1_and_their_sum_above_it(a, b, solved):
    printed = run("storm-perceptron", w_clouds=a, w_drop=b).printed
    assert ("Epochs: 0." in printed) == ("0 of 4" in printed) == solved


def test_firing_on_all_rows_needs_a_threshold_below_0():
    assert "ends at -0.05, so the bias is 0.05." in run("bias-as-threshold").printed
    for threshold, learns in [(0.8, False), (0, False), (-0.1, True)]:
        printed = run("bias-as-threshold", threshold=threshold, learn_threshold=False).printed
        assert ("Every row is right." in printed) == learns


def learns_xor(**settings: object) -> bool:
    return "It has learned XOR." in run("xor", **settings).printed


def test_xor_takes_two_hidden_neurons_and_a_lucky_start():
    assert learns_xor()
    assert not any(learns_xor(hidden=hidden, seed=seed) for hidden in (0, 1) for seed in range(10))
    assert {learns_xor(hidden=2, seed=seed) for seed in range(10)} == {True, False}


def test_no_linear_network_learns_xor():
    assert not any(learns_xor(hidden=hidden, activation="linear") for hidden in range(7))


def test_each_step_multiplies_the_error_of_w_by_1_minus_4_lr():
    assert "w begins: 0.00, 2.00, 2.00, 2.00" in run("learning-rate", lr=0.25).printed
    assert "w begins: 0.00, 4.00, 0.00, 4.00" in run("learning-rate", lr=0.5).printed
    assert "w begins: 0.00, 4.80, -1.92, 7.49" in run("learning-rate", lr=0.6).printed
    assert "w is 2.00 and b is 1.00" in run("learning-rate", lr=0.25).printed


def test_spirals_take_enough_neurons():
    assert run("spirals").variables["right"] == 120
    assert run("spirals", neurons=2).variables["right"] < 100


def test_the_held_out_loss_turns_upwards_while_the_training_loss_falls():
    variables = run("overfitting").variables
    trained, held, best = variables["trained"], variables["held"], variables["best"]
    assert trained[-1] < trained[best] / 4
    assert held[-1] > 1.3 * held[best]


@pytest.mark.parametrize("cure", [{"points": 60}, {"neurons": 2}, {"epochs": 50}, {"noise": 0}])
def test_each_cure_for_overfitting_helps(cure):
    assert run("overfitting", **cure).variables["held"][-1] < run("overfitting").variables["held"][-1]


def test_the_second_bug_hides_until_a_value_is_used_twice():
    def kinds(mend: dict[str, str], square_it: bool) -> list[str]:
        report = run("find-the-bug", mend, square_it=square_it).variables["report"]
        return [finding.kind for finding in report.findings]

    first = {"(1 - out.data)": "(1 - out.data**2)"}
    both = first | {"other.grad = ": "other.grad += "}
    assert kinds({}, square_it=False) == ["wrong-slope"]
    assert kinds(first, square_it=False) == []
    assert kinds(first, square_it=True) == ["overwrites"]
    assert kinds(both, square_it=True) == []
    assert len(run("find-the-bug", grade_it=True).variables["grades"].findings) == 2
    assert run("find-the-bug", both, grade_it=True).variables["grades"].ok


# The lesson on your own data


def on_data(header: str, rows: list[str], **settings: object) -> Result:
    Path("data.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return run("your-own-data", **settings)


def test_without_a_file_it_says_so_and_prints_what_the_manual_quotes():
    printed = run("your-own-data").printed
    assert printed.startswith("There is no data.csv, so these are made-up cars.")
    manual = (SITE.parent / "docs" / "your-own-data.md").read_text("utf-8")
    for figure in ["off by 845.9 on average", "by 7,174"]:
        assert figure in printed and figure in manual


def test_a_text_target_is_learned_from_a_text_column_and_scored_against_the_commonest_class():
    printed = on_data("sky,rain", ["grey,yes"] * 20 + ["blue,no"] * 40).printed
    assert "one of 2 classes" in printed
    assert "On 15 held out:\n  the network: 0 wrong\n  always saying 'no': 5 wrong\n" in printed
    assert "luck" not in printed


def test_held_out_rows_play_no_part_in_training_or_scaling():
    rows = [f"{x},{3 * x}" for x in range(10, 50)]
    first = on_data("x,y", rows).variables
    held_out = {row["x"] for row in first["held_out"]}
    changed = ["1000,-5" if row.partition(",")[0] in held_out else row for row in rows]
    assert len(held_out) == 10
    assert on_data("x,y", changed).variables["model"].state_dict() == first["model"].state_dict()


def test_noise_is_not_passed_off_as_learning():
    rng = random.Random(0)
    rows = [f"{rng.random()},{rng.random()},{rng.random()}" for _ in range(200)]
    for seed in range(5):
        assert re.search("no better than a blind guess|could be luck", on_data("a,b,y", rows, seed=seed).printed)


def test_it_says_what_it_left_out_and_why():
    rows = [f"{i},{7 * i},item {i},same,,{i % 3},{i % 5 or ''},{i * i if i else ''}" for i in range(20)]
    printed = on_data("n,shop_id,name,fixed,blank,secret,size,y", rows, leave_out=["secret"]).printed
    assert printed.splitlines()[:9] == [
        "Left out 'n': it only counts the rows.",
        "Left out 'shop_id': an ID only names a row.",
        "Left out 'name': it has 20 kinds of text, like 'item 0'.",
        "Left out 'fixed': it has only one value.",
        "Left out 'blank': most of its cells are empty.",
        "Left out 'secret': it is in leave_out.",
        "Rows left out, with no target: 1.",
        "'size': 3 empty, taken as its average.",
        "Predicting 'y', a number, from size.",
    ]


def test_a_long_table_is_sampled():
    assert "600 of 1000 rows" in on_data("x,y", [f"{i},{i}" for i in range(1000)], epochs=10).printed


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1,2", "3,4"], "It needs 8 rows or more, not 2."),
        ([f"{i},5" for i in range(20)], "The target never changes."),
        ([f"{i},word {i}" for i in range(20)], "The target has 20 kinds of text"),
        ([f"{i},word {i}" for i in range(9)], "Too few rows to hold some out."),
        ([f"word {i},{i}" for i in range(20)], "No column is left to learn from."),
    ],
)
def test_a_table_that_cannot_be_learned_stops_with_the_reason(rows, message):
    with pytest.raises(SystemExit, match=re.escape(message)):
        on_data("x,y", rows)


def test_an_id_cannot_give_away_a_sorted_target():
    rows = [f"{892 + i},{7 * i},{i % 7},{i % 3},{'yes' if i < 20 else 'no'}" for i in range(40)]
    assert on_data("ticket,PassengerId,paid,size,y", rows).variables["names"] == ["paid", "size"]
    assert "ticket" in on_data("ticket,PassengerId,paid,size,y", rows, keep=["ticket"]).variables["names"]


def test_a_new_row_is_predicted_in_the_tables_own_units(capsys):
    rows = [f"{x},{kind},{1000 + 50 * x + extra}" for x in range(30) for kind, extra in (("old", 0), ("new", 500))]
    result = on_data("x,kind,y", rows, epochs=200)
    assert "It beats the guess." in result.printed
    assert result.variables["predict"]({"x": 10.5, "kind": "new"}) == pytest.approx(2025, abs=40)
    result.variables["predict"]({"x": 10.5, "kind": "New"})
    assert capsys.readouterr().out == "No training row has kind 'New'.\n"
