import pytest
from PIL import Image

from micrograd_plus import Value, draw, explain, practice, steps, to_source
from micrograd_plus.graph import ancestors


@pytest.mark.parametrize("level", [1, 2, 3])
def test_problems_are_easy_labelled_and_different(level):
    roots = [practice(seed, level) for seed in range(100)]
    assert len(set(map(to_source, roots[:30]))) == 30 and to_source(practice(3, level)) == to_source(roots[3])
    for root in roots:
        nodes = ancestors([root])
        assert len({node.label for node in nodes} - {""}) == len(nodes) and not any(node.grad for node in nodes)
        most_paths = max(explain(root, node).path_count for node in nodes)
        root.backward()
        assert all(x.is_integer() and 0 < abs(x) <= 100 for node in nodes for x in (node.data, node.grad))
        assert (most_paths > 1) == (level > 1)


@pytest.mark.parametrize(("seed", "level"), [(0, 4), (0, 0), ("a", 1), (1.5, 1)])
def test_a_bad_seed_or_level(seed, level):
    with pytest.raises((TypeError, ValueError), match=r"seed|level"):
        practice(seed, level)


@pytest.mark.parametrize(
    ("hide", "gone", "kept"),
    [
        ("data", ["77", "5929"], ["data 7", "154"]),
        ("grad", ["1694", "1078"], ["5929", "×154"]),
        ("slopes", ["×154", "×11"], ["1694"]),
    ],
)
def test_a_hidden_number_is_nowhere_in_the_picture(hide, gone, kept):
    a_factor_with_a_long_name, b = Value(7), Value(11)
    square = (a_factor_with_a_long_name * b) ** 2
    square.backward()
    picture = draw(square, hide=hide)
    shown = picture.source.replace("#", " ") + str(picture)
    assert "____" in shown and not [x for x in gone if f" {x}" in shown] and all(x in shown for x in kept)


def test_only_known_things_can_be_hidden():
    with pytest.raises(ValueError, match="data, grad, slopes"):
        draw(Value(1), hide=["grads"])


def test_dpi(tmp_path):
    for dpi in (100, 300):
        draw(practice(0)).save(tmp_path / f"{dpi}.png", dpi=dpi)
    with Image.open(tmp_path / "100.png") as small, Image.open(tmp_path / "300.png") as large:
        assert large.width == pytest.approx(3 * small.width, rel=0.02)


def test_a_step_in_latex():
    x = Value(3, label="x_1")
    formula = next(steps(x * -2)).latex
    assert r"\text{x}\_\text{1.grad}" in formula and r"\underbrace{(-2)}_{\text{slope}} = -2" in formula


def test_a_picture_says_when_it_shows_several_passes():
    x = Value(3)
    y = x * x
    y.backward()
    assert "several passes" not in str(draw(y))
    y.backward()
    assert "x.grad is 12, but one backward() gives 6" in str(draw(y))
