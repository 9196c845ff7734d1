"""The manual, the course and the reference, as they stand in site/dist/."""

import inspect
import json
import runpy
import subprocess
import sys
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

import micrograd_plus

SITE = Path(__file__).resolve().parents[1]
ROOT, DIST = SITE.parent, SITE / "dist"
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
FIRST_NOTEBOOK = "notebooks/1-slopes-and-the-chain-rule.html"
PHONE = {"width": 390, "height": 664}

pytestmark = pytest.mark.usefixtures("site_url")  # which says so if the site has not been built


class Tags(HTMLParser):
    """The ids in a page, and the addresses that it names."""

    def __init__(self):
        super().__init__()
        self.ids, self.addresses = set(), []

    def handle_starttag(self, tag, attrs):
        self.ids.update(value for name, value in attrs if name == "id")
        self.addresses += [value for name, value in attrs if name in ("href", "src")]


@cache
def tags_of(file):
    tags = Tags()
    tags.feed(file.read_text("utf-8"))
    return tags


def built_pages():
    pages = sorted(file for file in DIST.rglob("*.html") if not file.is_relative_to(DIST / "playground"))
    assert len(pages) > 40
    return pages


def leads_somewhere(page, address):
    parts = urlsplit(address)
    if parts.scheme:
        return True
    target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
    if not target.is_relative_to(DIST):  # such as "/saving.html", which fails under a sub-path
        return False
    if target == DIST / "playground":  # its fragments are code and lessons, which other tests open
        return True
    return target.is_file() and (not parts.fragment or unquote(parts.fragment) in tags_of(target).ids)


def test_no_link_is_broken():
    links = [(page, address) for page in built_pages() for address in tags_of(page).addresses]
    assert [(page.name, address) for page, address in links if not leads_somewhere(page, address)] == []


@pytest.mark.parametrize("address", ["gone.html", "saving.html#gone", "#gone", "/saving.html", "../build.py"])
def test_a_broken_link_is_found(address):
    assert not leads_somewhere(DIST / "index.html", address)


def test_no_file_names_a_folder_of_this_machine():
    folders = [str(ROOT).encode(), sys.prefix.encode()]
    files = [file for file in DIST.rglob("*") if file.is_file()]
    assert [file for file in files if any(folder + b"/" in file.read_bytes() for folder in folders)] == []


def test_each_page_fits_a_phone_and_loads_only_files_of_the_site(page, site_url):
    strangers, missing, too_wide = [], [], []

    def refuse(route):
        strangers.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(site_url), refuse)
    page.on("response", lambda response: response.status >= 400 and missing.append(response.url))
    page.set_viewport_size(PHONE)
    for file in built_pages():
        page.goto(site_url + file.relative_to(DIST).as_posix())
        if page.evaluate("document.fonts.ready.then(() => document.documentElement.scrollWidth)") > PHONE["width"]:
            too_wide.append(file.name)
    assert (strangers, missing, too_wide) == ([], [], [])


def public_names():
    modules = {name: getattr(micrograd_plus, name) for name in ("plot", "losses", "datasets", "math")}
    names = {*micrograd_plus.__all__, "course.check"} - set(modules)
    for prefix, module in modules.items():
        names.update(f"{prefix}.{name}" for name in module.__all__ if inspect.isfunction(getattr(module, name)))
    methods = inspect.getmembers(micrograd_plus.Value, inspect.isfunction)
    names.update(f"Value.{name}" for name, _ in methods if name in vars(micrograd_plus.Value) and name[0] != "_")
    return names


def test_the_reference_has_every_public_name():
    ids = {id for file in (DIST / "api").glob("*.html") for id in tags_of(file).ids}
    names = public_names() | {"Module.predict", "Layer.weights", "StandardScaler.transform", "Optimizer.step"}
    assert {"fit", "losses.mse", "math.hypot", "Value.exp"} < names
    assert {name for name in names if f"micrograd_plus.{name}" not in ids} == set()


def examples_in(file):
    return [address for address in tags_of(file).addresses if "playground/#code=" in address]


def test_each_declared_example_has_its_link():
    for source in (ROOT / "docs").glob("*.md"):
        declared = source.read_text("utf-8").count("\n<!-- playground")
        assert len(examples_in(DIST / f"{source.stem}.html")) == declared, source.name


def test_each_example_runs_in_the_playground_and_shows_something(shared_playground):
    links = [(file, address) for file in built_pages() for address in examples_in(file)]
    failures = []
    for file, address in links:
        shared_playground.follow("#" + urlsplit(address).fragment)
        output = shared_playground.output
        has_warned = output.locator("> .stderr").count() > 0
        if shared_playground.state != "done" or has_warned or output.locator("> *").count() == 0:
            failures.append((file.name, shared_playground.code, output.inner_text()))
    assert failures == []
    assert len(links) > 100


def test_the_first_page_leads_to_the_playground_and_each_lesson(playground, page, site_url):
    page.set_viewport_size(PHONE)
    page.goto(site_url)
    button = page.locator("a.button")
    expect(button).to_be_in_viewport()
    assert button.evaluate("link => link.href") == playground.url
    lessons = page.locator(".lessons a").evaluate_all("links => links.map(link => [link.hash, link.textContent])")
    assert len(lessons) == len(list((SITE / "lessons").glob("*.py")))
    page.locator(".lessons a").last.click()
    for fragment, title in lessons:
        page.goto(playground.url + fragment)
        expect(page.get_by_role("heading", name=title)).to_be_visible()


def test_the_first_example_opens_with_its_code(playground, page, site_url):
    page.goto(site_url)
    shown = page.locator("#a-first-example pre").text_content()
    page.locator("#a-first-example").get_by_role("link", name="Open in the playground").click()
    page.wait_for_url(f"{playground.url}*")
    playground.wait()
    assert playground.code == shown
    assert playground.printed.startswith("1.57")


@pytest.mark.parametrize(
    ("query", "address"),
    [("hessian", "api/calculus.html#micrograd_plus.hessian"), ("checkpoints", "saving.html#checkpoints")],
)
def test_search_finds_a_name_or_a_heading(page, site_url, query, address):
    page.goto(site_url)
    page.get_by_placeholder("Search").fill(query)
    page.keyboard.press("Enter")
    result = page.locator(f"#search-results a[href='{address}']")
    expect(result).to_be_in_viewport()
    result.click()
    expect(page.locator(":target")).to_contain_text(query, ignore_case=True)


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda notebook: notebook.stem)
def test_a_notebook_has_its_formulas_and_its_outputs(page, site_url, notebook):
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    prose = "".join(line for cell in cells if cell["cell_type"] == "markdown" for line in cell["source"])
    page.goto(f"{site_url}notebooks/{notebook.stem}.html")
    assert page.locator(".formula:not(.cell_output *) > math").count() == prose.count("$$") // 2 > 0
    assert page.locator(".cell_output").count() == sum(bool(cell.get("outputs")) for cell in cells)
    assert page.locator("article p", has_text="$").all_text_contents() == []


def test_a_fraction_is_set_in_the_sites_own_font(page, site_url):
    page.goto(site_url + FIRST_NOTEBOOK)
    loaded = "document.fonts.ready.then(fonts => [...fonts].filter(f => f.status == 'loaded').map(f => f.family))"
    assert "STIX Two Math of this site" in page.evaluate(loaded)
    above, below = (part.bounding_box() for part in page.locator(".formula mfrac").first.locator("> *").all())
    assert above["y"] + above["height"] <= below["y"]


def test_a_notebooks_page_is_drawn_and_takes_a_step(page, site_url):
    page.goto(site_url + FIRST_NOTEBOOK)
    frame = page.locator("iframe.micrograd-plus").first
    frame.scroll_into_view_if_needed()
    player = frame.content_frame
    expect(player.locator("svg text", has_text="postage").first).to_be_visible()
    player.get_by_role("button", name="Next").click()
    expect(player.locator("#counter")).to_contain_text("2 /")


@pytest.mark.parametrize(("system", "chosen"), [("light", "dark"), ("dark", "light")])
def test_a_notebooks_page_follows_the_chosen_theme(page, site_url, system, chosen):
    page.emulate_media(color_scheme=system)
    page.goto(site_url + FIRST_NOTEBOOK)
    page.locator(".theme-toggle:visible").click()
    expect(page.locator("iframe.micrograd-plus").first).to_have_css("color-scheme", chosen)


def test_a_notebook_is_downloaded_as_it_is_in_the_repository(page, site_url):
    notebook = ROOT / "notebooks" / "7-write-your-own-engine.ipynb"
    page.goto(f"{site_url}notebooks/{notebook.stem}.html")
    with page.expect_download() as download:
        page.get_by_role("link", name="download it").click()
    assert download.value.suggested_filename == notebook.name
    assert download.value.path().read_bytes() == notebook.read_bytes()


def build_with_only(folder):
    done = subprocess.run(
        [sys.executable, SITE / "build.py"], env={"PATH": str(folder)}, capture_output=True, text=True
    )
    assert done.returncode == 1 and (DIST / "index.html").exists()
    return done.stderr


def test_the_build_says_that_node_is_missing(tmp_path):
    assert build_with_only(tmp_path).startswith("Node.js was not found. Building the site needs Node.js 26")


def test_the_build_says_that_node_is_too_old(tmp_path):
    for name in ("node", "npm"):
        (tmp_path / name).write_text("#!/bin/sh\necho v22.1.0\n")
        (tmp_path / name).chmod(0o755)
    assert build_with_only(tmp_path).startswith("Node.js v22.1.0 is too old.")


def test_the_server_is_for_this_machine_and_gives_way_if_its_port_is_taken():
    open_server = runpy.run_path(str(SITE / "build.py"))["open_server"]
    with open_server(0) as first, open_server(first.server_port) as second:
        assert first.server_address[0] == second.server_address[0] == "127.0.0.1"
        assert first.server_port != second.server_port
