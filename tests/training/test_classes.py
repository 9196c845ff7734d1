"""Labels, and the record of them that goes wherever the weights go."""

import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import r2_score

from micrograd_plus import MLP, DataSpec, Layer, Sequential, StandardScaler, Value, fit, load, maximum, save, softmax

X = [[-2.0], [-1.0], [1.0], [2.0]]
WELL = {"lr": 0.1, "epochs": 300}


def fitted(y, loss, outputs=1, last="linear", rows=X, **options):
    model = MLP(len(rows[0]), [outputs], output_activation=last, rng=0)
    return model, fit(model, rows, y, loss=loss, **WELL | options)


@pytest.mark.parametrize("pair", [(0, 1), (-1, 1), (1, 2), (7, -3), ("cat", "Dog"), (False, True), (2.0, 4.0)], ids=str)
@pytest.mark.parametrize(
    ("loss", "outputs", "last"),
    [
        ("hinge", 1, "linear"),
        ("binary_cross_entropy", 1, "sigmoid"),
        ("binary_cross_entropy_with_logits", 1, "linear"),
        ("cross_entropy", 2, "linear"),
    ],
)
def test_any_two_labels_come_back_wherever_the_weights_go(pair, loss, outputs, last, tmp_path):
    y = [pair[0], pair[0], pair[1], pair[1]]
    model, history = fitted(y, loss, outputs, last, metrics=["accuracy"], validation=(X[2:], y[2:]))
    assert model.classes == sorted(pair) and [curve[-1] for curve in history.metrics.values()] == [1, 1]
    other, _ = fitted(["b", "b", "a", "a"], loss, outputs, last, epochs=1)
    save([model, model.state_dict()], tmp_path / "file")
    loaded, state = load(tmp_path / "file")
    other.load_state_dict(state)
    for each in (model, loaded, other, Sequential(model)):
        assert each.classify(X) == y


def test_a_second_fit_on_some_of_the_classes_keeps_them_all():
    y = ["a", "b", "c", "c"]
    model, _ = fitted(y, "cross_entropy", 3)
    fit(model, X[1:], y[1:], loss="cross_entropy", epochs=1)
    assert model.classes == ["a", "b", "c"] and Sequential(model, softmax).classify(X) == y


def test_labels_1_and_2_with_mse_are_cut_half_way():
    assert fitted([1, 1, 2, 2], "mse")[0].classify(X) == [1, 1, 2, 2]


def test_a_sigmoid_with_labels_of_plus_and_minus_1_and_ones_own_loss():
    model, _ = fitted([-1, -1, 1, 1], lambda p, t: (2 * p - 1 - t) ** 2, last="sigmoid")
    assert model.classify(X) == [-1, -1, 1, 1]


def test_a_sigmoid_that_is_put_on_afterwards_moves_the_threshold():
    model, _ = fitted([0, 0, 1, 1], "binary_cross_entropy_with_logits")
    assert Sequential(model, Value.sigmoid).classify(X) == [0, 0, 1, 1]
    model.layers[0].neurons[0].activation = "sigmoid"
    assert model.classify(X) == [0, 0, 1, 1]


def test_a_state_that_knows_other_things_makes_a_model_forget_its_classes():
    (model, _), other = fitted([-1, -1, 1, 1], "hinge"), MLP(1, [1])
    fit(other, [{"size": 1.0}, {"size": 2.0}], [0.5, 1.5], epochs=1)
    model.load_state_dict(other.state_dict())
    with pytest.raises(ValueError, match="threshold="):
        model.classify(X)


def test_rows_of_zeros_and_ones_are_multi_label():
    y = [[0, 0], [1, 0], [0, 1], [1, 1]]
    model, history = fitted(y, "binary_cross_entropy_with_logits", 2, rows=y, metrics=["accuracy"])
    assert model.classify(y) == y and history.metrics["accuracy"][-1] == 1


@pytest.mark.parametrize("loss", ["hinge", "mse"])
def test_other_labels_for_validation_are_named(loss):
    with pytest.raises(ValueError, match=r"labels \[0, 1\], but the model's classes are \[-1, 1\]"):
        fitted([-1, -1, 1, 1], loss, validation=(X, [0, 0, 1, 1]), metrics=["accuracy"])


@pytest.mark.parametrize(
    ("y", "words"),
    [(["a", "a ", "b", "b"], r"3 classes, \['a', 'a ', 'b'\].*misspelt"), (["a", None, "b", "b"], r"y\[1\] is None")],
)
def test_a_stray_label_is_named(y, words):
    with pytest.raises(ValueError, match=words):
        fitted(y, "hinge")


def test_a_metric_that_names_y_true_gets_it_there():
    y = [-3.0, -2.5, 0.5, 4.5]
    model, history = fitted(y, "mse", metrics=[r2_score], epochs=10)
    assert history.metrics["r2_score"][-1] == approx(r2_score(y, model.predict(X)))


def test_targets_keep_their_order_in_a_second_fit():
    y = pd.DataFrame({"up": [-2.5, -1.25, 1.25, 2.5], "down": [2.5, 1.25, -1.25, -2.5]})
    model, _ = fitted(y, "mse", 2)
    fit(model, X, y[["down", "up"]], **WELL)
    assert model.data_spec.target_names == ("up", "down") and model.predict([[2]]) == [approx([2.5, -2.5], abs=0.01)]


def test_targets_that_the_last_activation_is_far_from_reaching_are_refused():
    model = Sequential(Layer(1, 8, rng=0), Layer(8, 1, rng=0))
    with pytest.raises(ValueError, match=r'ends with a relu.*activation="linear"'):
        fit(model, X, StandardScaler().fit_transform([1, 2, 3, 5]))
    assert fitted([-0.01, 0.2, 0.8, 1.02], "mse", last="sigmoid")[1].loss[-1] < 0.01


def test_layers_that_are_taken_out_of_a_model_keep_its_columns_and_classes():
    rows, y = [{"a": x, "b": 0} for (x,) in X], [1, 1, 2, 2]
    fit(model := MLP(2, [4, 2], rng=0), rows, y, loss="cross_entropy", **WELL)
    assert Sequential(*model.layers, softmax).classify([{"b": 0, "a": x} for (x,) in X]) == y


@pytest.mark.parametrize(
    ("loss", "outputs", "soft"),
    [("binary_cross_entropy_with_logits", 1, [0.1, 0.1, 0.9, 0.9]), ("cross_entropy", 2, [[0.9, 0.1]] * 4)],
)
def test_a_second_fit_to_soft_targets_keeps_the_classes(loss, outputs, soft):
    model, _ = fitted(["no", "no", "yes", "yes"], loss, outputs)
    fit(model, X, soft, loss=loss, epochs=1)
    assert model.classify(X) == ["no", "no", "yes", "yes"]


def test_a_class_never_changes_its_output_in_silence():
    model, _ = fitted([1, 1, 2, 2], "cross_entropy", 3, epochs=1)
    with pytest.raises(ValueError, match=r"DataSpec\(classes=\(1, 2, 3\)\)"):
        fit(model, X, [1, 2, 3, 3], loss="cross_entropy")
    model = MLP(1, [3], rng=0)
    model.data_spec = DataSpec(classes=(1, 2, 3))
    fit(model, X, [1, 1, 2, 2], loss="cross_entropy", **WELL)
    assert model.classes == [1, 2, 3] and model.classify(X) == [1, 1, 2, 2]


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [-1, -1, 1, 1]])
@pytest.mark.parametrize("after", [lambda z: 1 / (1 + (-z).exp()), lambda z: 100 * z.sigmoid(), lambda z: (-z).tanh()])
def test_after_an_unknown_change_of_the_output_the_threshold_is_asked_for(y, after):
    model, _ = fitted(y, "hinge")
    model.layers.append(after)
    with pytest.raises(ValueError, match="threshold="):
        model.classify(X)


def test_a_metric_gets_the_labels_as_they_were_given():
    seen = []
    fitted([1, 1, 2, 2], "hinge", epochs=1, metrics=[lambda predictions, y: seen.extend(y) or 0])
    assert seen == [1, 1, 2, 2]


def test_a_loss_that_names_y_true_gets_it_there():
    def pinball(y_true, y_pred):
        return maximum(0.9 * (y_true - y_pred), -0.1 * (y_true - y_pred))

    model, _ = fitted([i / 20 for i in range(21)], pinball, rows=[[0.0]] * 21, lr=0.01)
    assert model.predict([[0]]) == approx([0.9], abs=0.03)
