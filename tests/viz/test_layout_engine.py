import base64
import sys

import pytest

from micrograd_plus import Value, draw, play, set_layout_engine
from micrograd_plus.viz.rendering import NoLayoutEngine, _run_installed


@pytest.fixture
def formats():
    """Supplies an engine that gives text only, as a browser's does. The list gets each format that it is asked for."""
    asked = []

    def engine(source, kind):
        asked.append(kind)
        return _run_installed(source, kind, 72).decode()

    set_layout_engine(engine)
    yield asked
    set_layout_engine(None)


def product():
    return Value(2.0, label="größe") * 3


def test_a_picture_shows_as_svg_alone(formats):
    bundle = draw(product())._repr_mimebundle_()
    assert formats == ["svg"] and bundle.keys() == {"text/html", "text/plain"}
    assert "größe" in base64.b64decode(bundle["text/html"].split("base64,")[1].split('"')[0]).decode()


def test_the_player_shows_without_its_still_picture(formats):
    bundle = play(product())._repr_mimebundle_()
    assert set(formats) == {"json0"} and "<iframe" in bundle["text/html"] and "image/png" not in bundle


def test_a_format_that_the_engine_lacks_is_refused(formats, tmp_path):
    with pytest.raises(NoLayoutEngine, match=r"makes no PNG.*\.svg"):
        draw(product()).save(tmp_path / "graph.png")
    assert list(tmp_path.iterdir()) == []


def test_no_installed_graphviz_is_needed_until_the_engine_is_taken_away(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    set_layout_engine(lambda source, kind: "<svg/>")
    try:
        assert draw(product()).svg == "<svg/>"
    finally:
        set_layout_engine(None)
    assert "install Graphviz" in draw(product())._repr_mimebundle_()["text/plain"]


def test_an_engine_must_be_a_function():
    with pytest.raises(TypeError, match="function of"):
        set_layout_engine("neato")
