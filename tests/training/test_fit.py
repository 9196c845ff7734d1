import io
import math
import sys
import time

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from micrograd_plus import MLP, SGD, Adam, DivergenceError, Neuron, Value, datasets, fit, losses

from ..helpers import data, grads

X, Y = [[0, 1], [1, 1], [1, 0], [0, 0], [1, 1]], [1, 0, 1, 0, 1]


def trained(X, y, nin=2, **options):
    model = MLP(nin, [3, 1], activation="tanh", rng=0)
    return fit(model, X, y, **{"epochs": 5, **options}).loss, data(model.parameters())


def test_history_holds_the_mean_loss_as_each_batch_was_met():
    line = Neuron(1, nonlin=False)
    line.w[0].data = 0.0
    # Rows 1 and 2 cost 1 and 9 and move (w, b) to (0.7, 0.4). Row 3 then costs 6.25 and moves it to (2.2, 0.9).
    history = fit(
        line, [1, 2, 3], [1, 3, 5], optimizer=SGD(line.parameters(), lr=0.1), epochs=1, batch_size=2, shuffle=False,
        validation=([1], [3]),
    )  # fmt: skip
    assert (history.loss, history.val_loss) == (approx([16.25 / 3]), approx([0.01]))
    assert data(line.parameters()) == approx([2.2, 0.9]) and grads(line.parameters()) == [0, 0]


@pytest.mark.parametrize(
    ("rows", "targets"),
    [
        (pd.DataFrame(X, index=[4, 2, 0, 1, 3], columns=["a", "b"]), pd.Series(Y, index=[3, 1, 4, 0, 2])),
        (np.array(X), np.array(Y).reshape(-1, 1)),
        (np.array(X, dtype=bool), np.array(Y, dtype=bool)),
        (np.array(X, dtype=np.float32), pd.DataFrame({"y": Y})),
        (pd.DataFrame(X).astype("Int64"), pd.Series(Y, dtype="category")),
        (tuple(map(tuple, X)), iter(Y)),
        ([np.array(row) for row in X], [[target] for target in Y]),
    ],
)
def test_every_kind_of_table_gives_the_result_of_clean_lists(rows, targets):
    assert trained(rows, targets) == trained(X, Y)


def test_a_flat_list_is_one_input():
    assert trained([1, 2, 3, 4, 5], Y, nin=1) == trained([[1], [2], [3], [4], [5]], Y, nin=1)


def test_shuffling_follows_the_seed():
    first, again, other = (trained(X, Y, batch_size=2, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"X": [[0, 1], [1]]}, r"X\[1\] has 1"),
        ({"X": [[0, 1, 2], [1, 2, 3]]}, "rows of 2"),
        ({"y": [1]}, "2 rows, but y has 1"),
        ({"X": [], "y": []}, "no rows"),
        ({"X": [[0, 1], [1, None]]}, r"X\[1\]\[1\] is None"),
        ({"X": np.array([[0, 1], [math.nan, 1]])}, r"X\[1\]\[0\] is nan"),
        ({"X": pd.DataFrame({"a": [0, 1], "b": [1, pd.NA]})}, "column 'b' of row 1 is <NA>"),
        ({"X": [[0, "1"], [1, 0]]}, r"X\[0\]\[1\] is the text '1'"),
        ({"y": ["cat", "dog"]}, r"y\[0\] is the text"),
        ({"y": [0, math.inf]}, r"y\[1\] is inf"),
        ({"validation": ([[0, None]], [1])}, r"validation X\[0\]\[1\]"),
        ({"loss": "hinge", "y": [0.5, 1]}, r"y\[0\].*-1 and 1"),
        ({"loss": "msee"}, "mse, sse, mae, hinge"),
        ({"loss": "cross_entropy"}, "one output per class"),
        ({"loss": "cross_entropy", "sizes": [2], "y": [2, 2]}, r"y\[0\].*from 0 to 1"),
        ({"loss": "cross_entropy", "sizes": [2], "last": "sigmoid"}, "ends with a sigmoid"),
        ({"loss": "binary_cross_entropy_with_logits", "last": "sigmoid"}, "ends with a sigmoid"),
        ({"loss": "binary_cross_entropy"}, "needs a probability"),
        ({"sizes": [3]}, "3 outputs"),
        ({"loss": lambda p, t: p.data - t}, "one Value"),
        ({"loss": lambda p, t: Value(abs(p.data - t))}, "reaches no parameter"),
        ({"loss": lambda p, t: losses.mse(p.data, t)}, "reaches no parameter"),
        ({"loss": lambda p, t: (p - 99).relu() + 1}, "every gradient is 0.*ReLU"),
        ({"lr": 0}, "learning rate is 0"),
        ({"patience": 3}, "needs validation"),
        ({"metrics": ["accuracy"], "y": [0.5, 1.7]}, "regression"),
        ({"metrics": ["acc"]}, "accuracy, mae"),
        ({"clip": 0}, "clip"),
        ({"batch_size": 0}, "batch_size"),
        ({"optimizer": SGD}, "optimizer"),
        ({"optimizer": SGD(MLP(2, [1]).parameters(), lr=1)}, "none of this model"),
    ],
)
def test_bad_input_is_named_before_anything_changes(change, words):
    options = {"X": [[0, 1], [1, 0]], "y": [0, 1], **change}
    model = MLP(2, options.pop("sizes", [1]), output_activation=options.pop("last", "linear"))
    before = data(model.parameters())
    with pytest.raises((TypeError, ValueError), match=words):
        fit(model, **options)
    assert data(model.parameters()) == before


def test_a_callback_sees_the_model_and_can_stop():
    model, seen = MLP(2, [1]), []

    def callback(epoch, history):
        seen.append(model.predict(X))
        return epoch == 3

    assert len(fit(model, X, Y, callback=callback).loss) == 3
    assert seen[0] != seen[1] != seen[2] == model.predict(X)


@pytest.mark.parametrize(("scale", "lr", "cause"), [(1, 10, "learning rate: try 1"), (1e4, 0.01, "StandardScaler")])
def test_divergence_names_the_epoch_and_the_cause(scale, lr, cause):
    model = MLP(2, [1])
    with pytest.raises(DivergenceError, match=cause) as caught:
        fit(model, np.array(X) * scale, Y, optimizer=SGD(model.parameters(), lr=lr), epochs=5000)
    assert f"epoch {len(caught.value.history.loss)}:" in str(caught.value) and len(caught.value.history.loss) < 10
    assert all(map(math.isfinite, data(model.parameters())))


def test_ctrl_c_leaves_a_usable_model():
    def interrupt(epoch, history):
        if epoch == 5:
            raise KeyboardInterrupt

    model = MLP(2, [3, 1], activation="tanh", rng=0)
    with pytest.raises(KeyboardInterrupt, match=r"5 epochs.*the model's \.interrupted_history") as caught:
        fit(model, X, Y, callback=interrupt)
    assert len(caught.traceback) == 3 and caught.value.__context__ is None
    assert model.interrupted_history.loss == approx(trained(X, Y)[0])
    assert data(model.parameters()) == approx(trained(X, Y)[1])


def test_a_classifier_learns_the_moons():
    X, y = datasets.moons(60, noise=0.05)
    model = MLP(2, [8, 2], activation="tanh")
    fit(model, X, y, loss="cross_entropy", optimizer=Adam(model.parameters(), lr=0.05), batch_size=10)
    assert [scores.index(max(scores)) for scores in model.predict(X)] == y


def test_the_progress_bar_shows_in_a_terminal_and_stays_out_of_logs(capsys, monkeypatch):
    def slow(epoch, history):
        time.sleep(0.2)

    trained(X, Y, callback=slow, epochs=4)
    assert capsys.readouterr() == ("", "")
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    trained(X, Y, callback=slow, epochs=4)
    assert "4/4" in terminal.getvalue() and "loss=" in terminal.getvalue()


def test_only_true_stops():
    assert len(trained(X, Y, callback=lambda epoch, history: io.StringIO().write("text"))[0]) == 5
    assert len(trained(X, Y, callback=lambda epoch, history: np.float64(epoch) > 1)[0]) == 2


def test_a_hinge_written_with_max():
    signs = [2 * label - 1 for label in Y]
    ours = trained(X, signs, loss=lambda p, t: max(0, 1 - p * t), epochs=200)
    assert ours[0] == approx(trained(X, signs, loss="hinge", epochs=200)[0], abs=1e-9)


def test_values_in_x_that_are_being_trained():
    model, x = MLP(1, [1]), Value(1)
    for cell in (x, x * 2):
        with pytest.raises(ValueError, match="X holds Values that are being trained"):
            fit(model, [[cell]], [1], optimizer=Adam([x, *model.parameters()]))
    assert len(fit(model, [[x]], [1]).loss) == 100


@pytest.mark.parametrize("lr", [0.01, 0.0045])
def test_a_blow_up_that_stays_finite_is_stopped(lr):
    model, xs = MLP(1, [1]), [1, 2, 3, 4, 35]
    with pytest.raises(DivergenceError, match="keeps rising") as caught:
        fit(model, xs, [1 - x for x in xs], optimizer=SGD(model.parameters(), lr=lr))
    assert len(caught.value.history.loss) < 30


@pytest.mark.filterwarnings("ignore::micrograd_plus.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(8))
def test_a_bumpy_run_is_not_stopped(seed):
    X, y = datasets.moons(24, seed=seed)
    for options in ({"lr": 1.0}, {"lr": 0.3, "batch_size": 1, "epochs": 30}, {"lr": 0.5, "loss": "mae"}):
        assert fit(MLP(2, [8, 8, 1], rng=seed), X, y, **options).best_epoch in (30, 100)


def test_a_model_that_dies_on_the_way_is_stopped():
    unit = Neuron(1)
    unit.w[0].data = 1.0
    with pytest.raises(ValueError, match=r"cannot move this model since epoch \d: .*ReLU") as caught:
        fit(unit, [1, 2], [0.1, 0.2], optimizer=SGD(unit.parameters(), lr=1))
    assert len(caught.value.history.loss) < 10


def test_a_model_that_is_at_its_best_already_is_no_error():
    line = MLP(2, [1])
    line.layers[0].weights, line.layers[0].biases = [[0, 0]], [0.5]
    assert fit(line, *datasets.logic_gate("xor")).loss == [0.25] * 100


def test_cross_entropy_on_three_axes_is_refused():
    with pytest.raises(ValueError, match="three axes"):
        losses.cross_entropy(np.zeros((2, 2, 2)), np.zeros((2, 2), dtype=int))
