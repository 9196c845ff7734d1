"""What is printed is ASCII, apart from the user's own names. What is LaTeX compiles."""

import pytest

from micrograd_plus import MLP, Value, check_graph, diagnose, draw, explain, losses, steps


def test_printed_text_is_ascii():
    model = MLP(5, [16, 16, 1], rng=0)
    loss = losses.mse([model([k, 1, 2, 3, 4]) for k in range(5)], [0] * 5)
    loss.backward(), loss.backward()
    shown = [explain(loss, model.parameters()[0]), steps(loss), draw(loss), draw(model), draw(loss, fold="layer")]
    shown += [draw(loss, view="network"), diagnose(loss), check_graph(loss)]
    assert [text for text in map(str, shown) if not text.isascii()] == []


@pytest.mark.parametrize(
    ("name", "maths"), [("θ", r"\theta"), ("x₁", r"\text{x}{}_{\text{1}}"), ("ΛΑ", r"\Lambda \text{A}")]
)
def test_greek_and_lowered_letters_become_maths(name, maths):
    x = Value(2, label=name)
    assert maths in explain(x * x, x).latex and explain(x * x, x).latex.isascii()
