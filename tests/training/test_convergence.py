"""A run that did not work says so, and a seed makes a run repeat."""

import random
import warnings

import pytest
from pytest import approx

from micrograd_plus import MLP, SGD, ConvergenceWarning, Dropout, Layer, Module, Sequential, datasets, fit, load, save

from ..helpers import data

LINE = [1, 2, 3, 4], [3, 5, 7, 9]
X, Y = datasets.moons(40)


def test_running_out_of_the_default_epochs_warns_at_the_users_line_and_the_advice_works():
    with pytest.warns(ConvergenceWarning, match="still falling.*epochs=1000") as caught:
        history = fit(MLP(1, [1], rng=0), *LINE)
    assert [each.filename for each in caught] == [__file__]
    assert history.warning == str(caught[0].message) and "still falling" in repr(history)
    fit(model := MLP(1, [1], rng=0), *LINE, epochs=1000, lr=0.03)
    assert data(model.parameters()) == approx([2, 1], abs=0.01)


@pytest.mark.parametrize("options", [{"epochs": 100}, {"epochs": 3}, {"callback": lambda epoch, _: epoch == 50}])
def test_a_run_that_was_cut_short_on_purpose_is_quiet(options):
    assert fit(MLP(1, [1], rng=0), *LINE, **options).warning == ""


def test_a_run_that_ends_worse_gives_both_losses_and_keeps_its_weights():
    """Each step multiplies the error by 1 - 2 * 0.525 * (1 + 1) = -1.1, so the loss by 1.21."""
    model = MLP(1, [1], init="zeros")
    with pytest.warns(ConvergenceWarning, match=r"went from 1 to 2\.59\. Lower the learning rate to 0\.0525"):
        fit(model, [1], [1], optimizer=SGD(model.parameters(), lr=0.525), epochs=5)
    assert model.predict([1]) == approx([1 + 1.1**5])


def test_unscaled_targets_are_named():
    with pytest.warns(ConvergenceWarning, match="in y are large.*StandardScaler"):
        fit(MLP(1, [4, 1], rng=0), [1, 2, 3], [20_000, 31_000, 39_000])


def dropping():
    return Sequential(Layer(2, 16, activation="tanh", rng=0), Dropout(0.3), Layer(16, 1, activation="linear", rng=0))


def test_the_noise_of_batches_and_dropout_is_no_alarm():
    model = dropping()
    fit(model, X, Y, epochs=300)
    with warnings.catch_warnings(action="error"):
        runs = [fit(model, X, Y, epochs=2, batch_size=8, lr=1e-4) for _ in range(30)]
    assert any(history.loss[1] > 1.2 * history.loss[0] for history in runs)


def test_going_on_with_a_finished_model_is_no_alarm():
    model = MLP(1, [1], rng=0)
    fit(model, *LINE, lr=0.1, epochs=1000)
    history = fit(model, *LINE, epochs=3)
    assert history.loss[-1] > 100 * history.loss[0] and not history.warning


class Noisy(Module):
    def __init__(self):
        self.inner = MLP(2, [3, 1], rng=0)

    def __call__(self, x):
        return self.inner([number + random.gauss(0, 0.1) for number in x])


@pytest.mark.parametrize("make", [dropping, Noisy])
@pytest.mark.parametrize("seed", [int, random.Random])
def test_a_seed_makes_the_whole_run_repeat_and_leaves_random_alone(make, seed):
    def curve(number):
        random.random()
        before, history = random.getstate(), fit(make(), X, Y, seed=seed(number), epochs=5)
        assert random.getstate() == before
        return history.loss

    assert curve(0) == curve(0) != curve(1)


def test_a_loop_of_seeded_epochs_does_not_drop_the_same_units_each_time():
    model = dropping()
    losses = [fit(model, X, Y, seed=0, epochs=1, lr=1e-5).loss[0] for _ in range(3)]
    assert losses[0] != approx(losses[1], rel=1e-2) and losses[1] != approx(losses[2], rel=1e-2)


def test_ctrl_c_while_scoring_leaves_curves_of_one_length_until_the_next_fit():
    calls = []

    def impatient(predictions, y):
        if len(calls) == 5:
            raise KeyboardInterrupt
        calls.append(0)
        return 0

    model = MLP(2, [1])
    with pytest.raises(KeyboardInterrupt, match="after 2 epochs"):
        fit(model, X, Y, validation=(X, Y), metrics=[impatient])
    history = model.interrupted_history
    assert list(map(len, [history.loss, history.val_loss, *history.metrics.values()])) == [2] * 4
    fit(model, X, Y, epochs=1)
    assert not hasattr(model, "interrupted_history")


def test_a_seed_still_counts_after_loading(tmp_path):
    model = dropping()
    save(model, tmp_path / "model.json")
    state, expected = model.state_dict(), [fit(dropping(), X, Y, epochs=3, seed=seed).loss for seed in (1, 2)]
    for seed, curve in zip((1, 2), expected):
        model.load_state_dict(state)
        for each in (model, load(tmp_path / "model.json")):
            assert fit(each, X, Y, epochs=3, seed=seed).loss == curve
