"""Files as people save them give the clean table, or a message that names the cause.

The reading of text is tested in Node.js. Bytes, storage and the controls are tested in the real page.
"""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import Locator, expect

SITE = Path(__file__).parent.parent
FLATS = Path(__file__).parent / "samples" / "flats.csv"
READER = """
import { readFileSync } from "node:fs";
import { DataProblem } from "./playground/src/data/problem.ts";
import { cleanFile, readTable } from "./playground/src/data/table.ts";

const { text, choices, target } = JSON.parse(readFileSync(0, "utf-8"));
try {
  const table = readTable(text, choices);
  console.log(JSON.stringify({ ...cleanFile(table, target ?? table.columns.at(-1).name), notes: table.notes }));
} catch (error) {
  if (!(error instanceof DataProblem)) throw error;
  console.log(JSON.stringify({ problem: error.message }));
}
"""

CLEAN = "town,area,rent\nKöln,54.5,820\nMalmö,71.25,1140\nZürich,102,2890.5\n"
SEMICOLONS = "town;area;rent\nKöln;54,5;820\nMalmö;71,25;1140\nZürich;102;2890,5\n"
TABS = CLEAN.replace(",", "\t")


def read(text: str, target: str | None = None, **choices: object) -> dict:
    request = json.dumps({"text": text, "choices": choices, "target": target})
    command = ["node", "--input-type=module", "--eval", READER]
    done = subprocess.run(command, input=request, cwd=SITE, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return json.loads(done.stdout)


def column(cells: list[str], **choices: object) -> dict:
    """Read a table whose first column has these cells, and whose other column settles nothing."""
    return read("x\ty\n" + "".join(f"{cell}\t1\n" for cell in cells), **choices)


def first_column(result: dict) -> list[str]:
    return [row[0] for row in csv.reader(io.StringIO(result["csv"]))][1:]


SAME_TABLE = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": TABS,
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "quoted decimal commas": 'town,area,rent\nKöln,"54,5",820\nMalmö,"71,25",1140\nZürich,102,"2890,5"\n',
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "a ruled line": CLEAN.replace("rent\n", "rent\n---,---,---\n"),
    "empty columns": "".join(f",{line.replace(',', ',,')},,\n" for line in CLEAN.splitlines()),
    "thousands with commas": TABS.replace("1140", "1,140").replace("2890.5", "2,890.5"),
    "thousands with points": SEMICOLONS.replace("1140", "1.140").replace("2890,5", "2.890,5"),
    "thousands with narrow spaces": SEMICOLONS.replace("1140", "1\u202f140").replace("2890", "2\u00a0890"),
    "thousands with apostrophes": CLEAN.replace("1140", "1'140").replace("2890", "2’890"),
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_another_spelling_gives_the_clean_file_with_nothing_to_note(text):
    assert read(text) == {"csv": CLEAN, "columns": ["town", "area", "rent"], "notes": []}


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Flats to let\n\n" + CLEAN, "Left out 1 row above the table, from row 1: “Flats to let”."),
        ("Flats, by town\n" + SEMICOLONS, "Left out 1 row above the table, from row 1: “Flats, by town”."),
        ("Flats,,\nYear,2026,\n,,\n" + CLEAN, "Left out 2 rows above the table, from row 1: “Flats”."),
        (CLEAN + "Total,227.75,4850.5\n", "Left out 1 row below the table, from row 5: “Total”."),
        (CLEAN + "\nSource: a survey\n", "Left out 1 row below the table, from row 6: “Source: a survey”."),
        (
            CLEAN.replace("Zürich", "town,area,rent\nZürich"),
            "Left out 1 row with the header again, from row 4: “town”.",
        ),
        (CLEAN.replace("\n", ",\n").replace("rent,", "rent,notes"), "Left out, with only empty cells: “notes”."),
    ],
)
def test_what_is_around_the_table_is_left_out_with_a_note(text, note):
    result = read(text)
    assert (result["csv"], result["notes"]) == (CLEAN, [note])


def test_a_class_called_average_is_no_summary():
    text = "grade,hours\naverage,3\ngood,5\naverage,4\n"
    assert read(text)["csv"] == text


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["$1,200.50", "-$3", "$-4", "($5.25)", "6"], ["1200.50", "-3", "-4", "-5.25", "6"]),
        (["1.200,50 €", "3 €"], ["1200.50", "3"]),
        (["CHF 12.50", "CHF 1'000"], ["12.50", "1000"]),
        (["12.5%", "7 %"], ["12.5", "7"]),
        (["−2", "+3", "4-", ".5", "1.5E-3"], ["-2", "3", "-4", "0.5", "1.5E-3"]),
        (["12,34,567", "1,000"], ["1234567", "1000"]),
        (["0,125", "1,250"], ["0.125", "1.250"]),
        (["1.234.567", "1.234"], ["1234567", "1234"]),
        (["５４．５", "2"], ["54.5", "2"]),
        (["12345678901234567890", "007"], ["12345678901234567890", "007"]),
        (["1", "", "NA", "n/a", "#DIV/0!", "?", "-", "NaN"], ["1", "", "", "", "", "", "", ""]),
    ],
)
def test_numbers(cells, numbers):
    assert first_column(column(cells)) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["01.02.2024", "2024-02-01", "1/2", "12:30", "10²", "1e999"],
        ["None", "NA", "mild"],
        ["<b>bold</b>", "=1+1", "a, b; c", "1,5"],
    ],
)
def test_text_stays_as_it_is(cells):
    assert first_column(column(cells)) == cells


def test_a_dropped_sign_gets_a_note():
    assert column(["12%", "7%"])["notes"] == ["In “x”, “12%” is read as 12."]


def test_a_word_among_numbers_is_named():
    [note] = column(["1", "2", "about 3", "4"])["notes"]
    assert note.startswith("“x” counts as text, because of “about 3” in row 4.")


@pytest.mark.parametrize(("cell", "with_point", "with_comma"), [("1,234", "1234", "1.234"), ("1.234", "1.234", "1234")])
def test_a_number_that_reads_two_ways_waits_for_an_answer(cell, with_point, with_comma):
    assert f"“{cell}” in row 3, which can be read in two ways" in column(["5", cell])["problem"]
    assert first_column(column(["5", cell], decimalMark="point")) == ["5", with_point]
    assert first_column(column(["5", cell], decimalMark="comma")) == ["5", with_comma]


def test_another_column_settles_such_a_number_with_a_note():
    result = read("km;litres\n1.234;5,5\n")
    assert (result["csv"], result["notes"]) == ("km,litres\n1234,5.5\n", ["In “km”, “1.234” is read as 1234."])


def test_columns_that_disagree_settle_nothing():
    assert "two ways" in read("a;b;c\n1.234;5,5;2.5\n")["problem"]


def test_between_commas_a_point_is_a_decimal_point_but_a_comma_is_unclear():
    assert read("a,b\n1.234,5\n")["csv"] == "a,b\n1.234,5\n"
    assert "two ways" in read('a,b\n"1,234",5\n')["problem"]


def test_without_a_header_no_row_is_lost():
    result = read("Köln,,820\nMalmö,71.25,1140\nZürich,102,2890.5\n")
    assert result["csv"] == "column 1,column 2,column 3\nKöln,,820\nMalmö,71.25,1140\nZürich,102,2890.5\n"
    assert result["notes"] == ["The first row is taken as data, so the columns are numbered."]


def test_the_user_has_the_last_word_on_the_header():
    assert read("town,2025,2026\nKöln,1,2\n", hasHeader=True)["columns"] == ["town", "2025", "2026"]
    assert read("red,yes\nblue,no\n", hasHeader=False)["csv"] == "column 1,column 2\nred,yes\nblue,no\n"


def test_every_column_gets_a_name_of_its_own():
    result = read(',size,size,"rent\nin €"\n0,1,2,3\n1,4,5,6\n')
    assert result["csv"] == "column 1,size,size (2),rent in €\n0,1,2,3\n1,4,5,6\n"


def test_a_short_row_is_filled_with_a_note():
    result = read("a,b,c\n1,2,3\n4,5\n6,7,8\n")
    assert result["csv"] == "a,b,c\n1,2,3\n4,5,\n6,7,8\n"
    assert result["notes"] == ["Too few cells in 1 row, from row 3. The last ones count as empty."]


def test_the_target_goes_last():
    assert read("a,b,c\n1,2,3\n", target="a")["csv"] == "b,c,a\n2,3,1\n"


REFUSALS = {
    "empty": (" \n\n", "There is nothing in it."),
    "only a header": ("a,b\n", "no rows under them"),
    "one column": ("a\n1\n2\n", "two columns or more"),
    "one column with decimal commas": ("a\n1,5\n2,25\n", "two columns or more"),
    "spaces between cells": ("a b\n1 2\n", "Put commas, semicolons or tabs between them."),
    "one bare decimal comma": ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 has 3 cells, but row 1 has 2."),
    "bare decimal commas throughout": ("a,b\n1,5,2,5\n3,5,4,5\n", "Row 2 has 4 cells, but row 1 has 2."),
    "an open quote": ('a,b\n1,2\n"3,4\n5,6\n', "Row 3 has a quotation mark"),
    "a row of units": ("a,b\ncm,kg\n1,2\n3,4\n", "Row 2 has words such as “cm” above the numbers."),
    "both decimal marks": ("a;b\n1.5;1\n2,5;1\n", "“1.5” in row 2 and “2,5” in row 3"),
    "two currencies": ("a,b\n$1,1\n€2,1\n", "“a” mixes units: “$1” in row 2 and “€2” in row 3."),
    "percent and a fraction": ("a,b\n50%,1\n0.5,1\n", "“a” mixes units"),
    "too wide": (",".join(["1"] * 101), "There are 101 columns, and the limit is 100."),
    "a huge cell": ("a,b\n1," + "x" * 30_001, "Row 2 has a cell of over 30,000 characters."),
}


@pytest.mark.parametrize(("text", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_the_cause(text, cause):
    assert cause in read(text)["problem"]


# In the real page


@pytest.fixture
def lesson(playground):
    playground.open_lesson("your-own-data")
    return playground


@pytest.fixture(scope="module")
def shared_panel(shared_playground) -> Locator:
    shared_playground.open_lesson("your-own-data")
    return shared_playground.page.locator(".data-panel")


def pick(panel: Locator, name: str, content: bytes) -> None:
    panel.locator("[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def downloaded(panel: Locator) -> bytes:
    with panel.page.expect_download() as download:
        panel.get_by_role("button", name="Download data.csv").click()
    assert download.value.suggested_filename == "data.csv"
    return download.value.path().read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_in_any_usual_form_gives_the_clean_file(shared_panel, encoding):
    pick(shared_panel, f"{encoding}.csv", ("sep=;\r\n" + SEMICOLONS).encode(encoding))
    expect(shared_panel.get_by_role("status")).to_have_text(f"{encoding}.csv: 3 rows, 3 columns.")
    assert downloaded(shared_panel) == CLEAN.encode()


BAD_FILES = {
    "old.csv": (CLEAN.encode("cp1252"), "That file is not UTF-8 text. Save it from your spreadsheet as “CSV UTF-8”"),
    "book.xlsx": (b"PK\x03\x04\x14\x00\x06\x00", "That is a workbook, not a CSV file. Save it"),
    "large.csv": (b"1,2\n" * 600_000, "That is 2.4 MB, and the limit is 2 MB."),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_file_that_cannot_be_read_is_refused_and_the_earlier_one_stays(shared_panel, name):
    content, message = BAD_FILES[name]
    pick(shared_panel, f"before {name}", CLEAN.encode())
    expect(shared_panel.get_by_role("status")).to_contain_text(f"before {name}")
    pick(shared_panel, name, content)
    expect(shared_panel.get_by_role("alert")).to_contain_text(f"{name}: {message}")
    expect(shared_panel.get_by_role("alert")).to_contain_text("Your earlier data is still in use.")
    assert downloaded(shared_panel) == CLEAN.encode()


def test_markup_in_a_dropped_file_stays_text(shared_panel):
    files = shared_panel.page.evaluate_handle(
        """() => {
            const transfer = new DataTransfer();
            transfer.items.add(new File(["<i>title</i>\\n<b>a</b>,y\\n<u>text</u>,1"], "<s>.csv"));
            return transfer;
        }"""
    )
    shared_panel.dispatch_event("drop", {"dataTransfer": files})
    expect(shared_panel.get_by_role("status")).to_contain_text("<s>.csv")
    expect(shared_panel.locator("th, td")).to_have_text(["<b>a</b>", "y", "<u>text</u>", "1"])
    assert shared_panel.locator("b, i, s, u").count() == 0


def test_cells_are_pasted_and_a_question_answered_by_keyboard(shared_panel):
    page = shared_panel.page
    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", "km\tprice\n1.234\t5\n")
    shared_panel.get_by_role("textbox").press("ControlOrMeta+v")
    expect(shared_panel.get_by_role("alert")).to_contain_text("“1.234” in row 2")
    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(shared_panel.get_by_label("Target")).to_be_focused()
    assert downloaded(shared_panel) == b"km,price\n1234,5\n"


def test_a_file_trains_as_in_a_terminal_and_is_kept_until_it_is_removed(lesson, tmp_path):
    panel = lesson.page.locator(".data-panel")
    as_saved = "Flats to let\r\n\r\n" + FLATS.read_text("utf-8").replace(",", ";").replace(".", ",")
    pick(panel, "flats.csv", as_saved.encode("utf-8-sig"))
    expect(lesson.output).to_contain_text("Predicting 'rent', a number, from town, area, rooms, floor.")
    assert downloaded(panel) == FLATS.read_bytes()

    panel.get_by_label("Target").select_option("town")
    expect(lesson.output).to_contain_text("Predicting 'town', one of 3 classes")
    lesson.wait()
    (tmp_path / "data.csv").write_bytes(downloaded(panel))
    [script] = (SITE / "lessons").glob("*-your-own-data.py")
    terminal = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert lesson.printed == terminal.stdout

    lesson.page.reload()
    lesson.wait()
    expect(lesson.output).to_contain_text("Predicting 'town'")
    panel.get_by_role("button", name="Remove").click()
    expect(lesson.output).to_contain_text("made-up cars")
    lesson.page.reload()
    lesson.wait()
    expect(lesson.output).to_contain_text("made-up cars")
    expect(panel.get_by_label("Target")).to_be_hidden()


MARKS = "name;hours;mark\n" + "".join(f"row {k};{k},5;{10 * k}\n" for k in range(1, 7))


@pytest.mark.parametrize("sums", [";24;210", ";;210", "All of them;24,0;210"])
def test_a_row_of_sums_is_left_out_whatever_its_label(sums):
    result = read(MARKS + sums)
    assert result["csv"] == read(MARKS)["csv"]
    assert result["notes"] == ["Left out row 8, which holds the sums of the rows above it."]


def test_a_last_row_that_is_a_sum_only_by_chance_stays():
    assert len(first_column(read(MARKS + "row 7;7,5;210"))) == 7
    assert first_column(read("x,y\n0,0\n1,1\n0,0\n0,0\n0,0\n0,0\n1,1\n")) == list("0100001")


def test_years_above_other_numbers_are_a_header():
    assert read("town;2023;2024\nKöln;5;6\nMalmö;7;8")["columns"] == ["town", "2023", "2024"]
    assert first_column(read("Köln;2023;2024\nMalmö;2001;2008")) == ["Köln", "Malmö"]


def test_texts_that_differ_only_in_case_get_a_note():
    result = column(["Pass", "fail", "pass"])
    assert first_column(result) == ["Pass", "fail", "pass"]
    assert result["notes"] == ["In “x”, “Pass” and “pass” count as different. If they are not, spell them alike."]
