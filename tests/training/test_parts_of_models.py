"""What a model has learned about its data stays true of its parts, as they are reused, frozen and combined."""

import pandas as pd
import pytest

from micrograd_plus import MLP, Layer, Module, Sequential, StandardScaler, datasets, fit, mean

X, y = datasets.moons(40)
FRAME = pd.DataFrame(X, columns=["a", "b"])
TURNED, PETS = FRAME[["b", "a"]], [["cat", "dog"][label] for label in y]
BRIEFLY, LOGITS = {"epochs": 30, "lr": 0.05}, "binary_cross_entropy_with_logits"


class TwoLayers(Module):
    def __init__(self, mix=list):
        self.body, self.head, self.mix = Layer(2, 6, rng=0), Layer(6, 1, activation="linear", rng=1), mix

    def __call__(self, x):
        return self.head(self.body(self.mix(x)))


def test_layers_taken_from_a_module_of_your_own_keep_its_columns_and_classes():
    model = TwoLayers()
    fit(model, FRAME, PETS, loss=LOGITS, **BRIEFLY)
    again = Sequential(model.body, model.head)
    assert again.predict(TURNED) == model.predict(FRAME) and again.classify(TURNED) == model.classify(FRAME)


def test_a_layer_that_reads_the_row_in_another_way_learns_no_columns():
    model = TwoLayers(lambda x: x[::-1])
    fit(model, FRAME, y, **BRIEFLY)
    assert model.body.data_spec.columns == ()


@pytest.mark.parametrize(("loss", "targets"), [(LOGITS, [1, 1]), ("mse", [3, 5])])
def test_a_frozen_critic_keeps_its_classes(loss, targets):
    critic = MLP(2, [6, 1], rng=0)
    fit(critic, X, PETS, loss=LOGITS, **BRIEFLY)
    before, critic.requires_grad = critic.classify(X), False
    fit(Sequential(MLP(1, [3, 2], rng=0), critic), [[0.0], [1.0]], targets, loss=loss, epochs=5)
    assert critic.parameters() == [] and critic.classify(X) == before


def test_members_that_learned_different_orders_are_refused():
    class Ensemble(Module):
        def __init__(self):
            self.members = [MLP(2, [1], rng=0), MLP(2, [1], rng=0)]

        def __call__(self, x):
            return mean([member(x) for member in self.members])

    model = Ensemble()
    for member, frame in zip(model.members, (FRAME, TURNED)):
        fit(member, frame, y, **BRIEFLY)
    with pytest.raises(ValueError, match="different orders"):
        model.predict(FRAME)


def test_targets_that_were_scaled_in_another_order_are_refused():
    model = MLP(2, [2], rng=0)
    fit(model, X, StandardScaler().fit_transform(FRAME), **BRIEFLY)
    with pytest.raises(ValueError, match=r"outputs stand for \['a', 'b'\]"):
        fit(model, X, StandardScaler().fit_transform(TURNED), **BRIEFLY)


def test_text_labels_follow_the_one_hot_columns_that_came_before():
    model = MLP(2, [6, 2], rng=0)
    fit(model, X, pd.get_dummies(PETS)[["dog", "cat"]].astype(float), loss="cross_entropy", **BRIEFLY)
    history = fit(model, X, PETS, loss="cross_entropy", epochs=1, metrics="accuracy")
    assert model.classes == ["dog", "cat"] and history.metrics["accuracy"][0] > 0.8


def test_loading_weights_alone_leaves_the_columns_and_classes():
    model = MLP(2, [6, 1], rng=0)
    fit(model, FRAME, PETS, loss=LOGITS, **BRIEFLY)
    before = model.classify(FRAME)
    model.load_state_dict({key: number for key, number in model.state_dict().items() if not key.endswith(")")})
    assert model.classify(TURNED) == before
