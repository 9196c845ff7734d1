import pytest
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import MLP, SGD, Adam, NotCompiledWarning, clip_grad_norm, datasets, fit

from ..helpers import data, grads, values

X, Y = datasets.moons(40, noise=0.3)
SIGNS = [2 * y - 1 for y in Y]


@pytest.mark.parametrize(
    ("loss", "size", "last", "y", "by_hand"),
    [
        ("mse", 1, "linear", Y, lambda p: int(p > 0.5)),
        ("mse", 1, "tanh", SIGNS, lambda p: 1 if p > 0 else -1),
        ("hinge", 1, "linear", SIGNS, lambda p: 1 if p > 0 else -1),
        ("binary_cross_entropy", 1, "sigmoid", Y, lambda p: int(p > 0.5)),
        ("binary_cross_entropy_with_logits", 1, "linear", Y, lambda p: int(p > 0)),
        ("cross_entropy", 2, "linear", Y, lambda p: int(p[1] > p[0])),
    ],
)
def test_classify_and_accuracy_follow_the_loss(loss, size, last, y, by_hand):
    model = MLP(2, [4, size], activation="tanh", output_activation=last)
    history = fit(
        model, X[:30], y[:30], loss=loss, epochs=20, lr=0.1, validation=(X[30:], y[30:]), metrics=["accuracy"]
    )
    right = [by_hand(p) == label for p, label in zip(model.predict(X), y)]
    assert model.classify(X) == list(map(by_hand, model.predict(X))) and history.compiled
    assert [curve[-1] for curve in history.metrics.values()] == [sum(right[:30]) / 30, sum(right[30:]) / 10]
    assert list(history.metrics) == ["accuracy", "val_accuracy"] and len(history.metrics["accuracy"]) == 20


def test_where_nothing_tells_classify_asks():
    line = MLP(1, [1])
    line.layers[0].weights = [[1]]
    with pytest.raises(ValueError, match="threshold"):
        line.classify([0.2])
    assert line.classify([0.2, 0.4], threshold=0.3) == [0, 1]
    line.layers[0].neurons[0].activation = "sigmoid"
    assert line.classify([-0.1, 0.1]) == [0, 1]


def test_mae_and_a_metric_of_ones_own():
    def worst(predictions, y):
        return max(abs(p - t) for p, t in zip(predictions, y))

    model = MLP(2, [3, 1])
    history = fit(model, X, Y, metrics=["mae", worst], epochs=5)
    errors = [abs(p - t) for p, t in zip(model.predict(X), Y)]
    assert (history.metrics["mae"][-1], history.metrics["worst"][-1]) == approx((sum(errors) / 40, max(errors)))


@pytest.mark.parametrize("jit", [None, False])
def test_patience_puts_the_best_weights_back(jit):
    model = MLP(2, [16, 1], rng=1)
    history = fit(model, X[:10], Y[:10], lr=0.05, epochs=999, validation=(X[10:], Y[10:]), patience=5, jit=jit)
    best = min(history.val_loss)
    assert history.val_loss.index(best) + 1 == history.best_epoch == len(history.loss) - 5
    assert mg.losses.mse(model.predict(X[10:]), Y[10:]).data == approx(best)


@pytest.mark.parametrize("limit", [0.5, 5.0, 99.0])
def test_clipping_agrees_with_pytorch(torch, limit):
    ours, theirs = values(0, 0), torch.zeros(2, requires_grad=True)
    ours[0].grad, ours[1].grad, theirs.grad = 3.0, -4.0, torch.tensor([3.0, -4.0])
    assert clip_grad_norm(ours + ours, limit) == torch.nn.utils.clip_grad_norm_([theirs], limit).item()
    assert grads(ours) == approx(theirs.grad.tolist(), rel=1e-14)


@pytest.mark.parametrize("jit", [None, False])
def test_clip_bounds_each_step(jit):
    line = MLP(1, [1])
    line.layers[0].weights = [[0]]
    fit(line, [0.75], [100], optimizer=SGD(line.parameters(), lr=1), clip=5, epochs=1, jit=jit)
    assert data(line.parameters()) == approx([3, 4])


def test_lr_is_for_the_default_optimizer():
    model = MLP(2, [1])
    fit(model, X, Y, lr=0.25, epochs=1)
    assert abs(model.layers[0].biases[0]) == approx(0.25)
    with pytest.raises(ValueError, match="default optimizer"):
        fit(model, X, Y, lr=0.1, optimizer=SGD(model.parameters()))


def test_a_slow_run_on_the_engine_says_why_once(monkeypatch):
    monkeypatch.setattr("micrograd_plus.training.fit.SLOW_SECONDS", 0)
    with pytest.warns(NotCompiledWarning, match="the loss is your own code.*jit=True") as caught:
        history = fit(MLP(2, [1]), X, Y, loss=lambda p, t: (p - t) ** 4, epochs=9)
    assert len(caught) == 1 and not history.compiled


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"type": "SGD"}, "type 'SGD'"),
        ({"parameters": 3}, "parameters 3"),
        ({"betas": [0.9, 2]}, r"betas\[1\]"),
        ({"memories": [[0, 0], [0]]}, "2 numbers"),
        ({"extra": 1}, "no 'extra'"),
    ],
)
def test_an_optimizers_state_that_does_not_fit_changes_nothing(change, words):
    optimizer = Adam(values(1, 2))
    before = optimizer.state_dict()
    with pytest.raises(ValueError, match=words):
        optimizer.load_state_dict(before | {"lr": 0.5} | change)
    assert optimizer.state_dict() == before


def test_a_metric_that_looks_at_the_model_sees_it_as_it_is():
    model = MLP(2, [4, 1], rng=0)

    def gap(predictions, y):
        return max(abs(a - b) for a, b in zip(predictions, model.predict(X)))

    history = fit(model, X, Y, epochs=10, metrics=[gap])
    assert history.compiled and max(history.metrics["gap"]) < 1e-12


def test_an_optimizer_that_changes_what_the_loss_reads():
    line, penalty = mg.Neuron(1, nonlin=False, rng=0), [1.0]

    class Fading(SGD):
        def step(self):
            super().step()
            penalty[0] /= 2

    def loss(prediction, target):
        return (prediction - target) ** 2 + penalty[0] * line.w[0] ** 2

    fit(line, [0, 1, 2], [1, 3, 5], loss=loss, optimizer=Fading(line.parameters(), lr=0.1), epochs=300, jit=True)
    assert data(line.parameters()) == approx([2, 1])


@pytest.mark.parametrize("labels", [Y, SIGNS])
def test_a_further_batch_of_one_class_keeps_the_cut(labels):
    model = MLP(2, [6, 1], rng=0)
    fit(model, X, labels)
    fit(model, X[:1], labels[:1], epochs=1)
    assert set(model.classify(X)) == set(labels)


def test_accuracy_does_not_go_by_the_cut_of_an_earlier_loss():
    model = MLP(2, [6, 1], rng=0)
    fit(model, X, Y, epochs=1)
    with pytest.raises(ValueError, match="Use a built-in loss"):
        fit(model, X, Y, loss=lambda score, y: score.softplus() - y * score, metrics=["accuracy"])


def test_a_loss_below_zero_that_is_cut_off_from_the_model():
    with pytest.raises(ValueError, match="reaches no parameter"):
        fit(MLP(2, [1]), X, Y, loss=lambda prediction, y: mg.Value(prediction.data - y) ** 2 - 100)
