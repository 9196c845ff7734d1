"""A model's whole state: what it holds besides its weights."""

import random
from collections import Counter, defaultdict, deque

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing
from sklearn.linear_model import LinearRegression

from micrograd_plus import (
    MLP,
    Dropout,
    Layer,
    MinMaxScaler,
    Module,
    Sequential,
    StandardScaler,
    Value,
    load,
    save,
    softmax,
)


class Holding(Module):
    def __init__(self, held):
        self.weight, self.held = Value(1.0), held


def through_a_file(content, tmp_path):
    save(content, tmp_path / "file.json")
    return load(tmp_path / "file.json")


@pytest.mark.parametrize(
    ("held", "fresh"),
    [
        (9.5, 0.0),
        (float("inf"), None),
        ([1, (2.5, "a"), {3: {4}}], []),
        (Counter("aab"), Counter("a")),
        (defaultdict(list, a=[1]), defaultdict(list)),
        (deque([1, 2], 2), deque()),
        (np.array([[1, 2]], "int32"), np.zeros(1)),
    ],
    ids=repr,
)
def test_plain_data_comes_back(held, fresh, tmp_path):
    twin = Holding(fresh)
    twin.load_state_dict(through_a_file(Holding(held).state_dict(), tmp_path))
    assert repr(twin.held) == repr(held)


def test_a_scaler_and_a_generator_come_back(tmp_path):
    model = Holding([StandardScaler().fit([1, 3]), MinMaxScaler().fit([0, 4]), random.Random(5)])
    twin = Holding([StandardScaler(), MinMaxScaler(), random.Random()])
    twin.load_state_dict(through_a_file(model.state_dict(), tmp_path))
    assert [scaler.transform([3]) for scaler in twin.held[:2]] == [[1], [0.75]]
    assert twin.held[2].random() == random.Random(5).random()


@pytest.mark.parametrize(
    "make", [pd.Series, lambda numbers: preprocessing.StandardScaler().fit([[x] for x in numbers])]
)
def test_what_a_state_cannot_carry_must_be_the_same_or_is_named(make):
    state, other = Holding(make([1, 3])).state_dict() | {"weight": 7.0}, Holding(make([1, 4]))
    with pytest.raises(ValueError, match="another 'held'"):
        other.load_state_dict(state)
    (same := Holding(make([1, 3]))).load_state_dict(state)
    assert (other.weight.data, same.weight.data) == (1, 7)


def test_the_mode_frozen_weights_and_attributes_survive_a_file_and_a_state(tmp_path):
    def make():
        return Sequential(Layer(2, 3), Value.tanh, Dropout(0.5), MLP(3, [2]), softmax)

    model, twin = make(), make()
    model.training, model.scaler = False, StandardScaler().fit([1, 3])
    model.layers[0].requires_grad_(False)
    twin.load_state_dict(model.state_dict())
    for each in (twin, through_a_file(model, tmp_path)):
        assert [output.data for output in each([1, 2])] == model.predict([[1, 2]])[0]
        assert (each.training, len(each.parameters()), each.scaler.transform([3])) == (False, 8, [1])


def test_a_dict_with_other_keys_than_text(tmp_path):
    content = {0: "a", (1, 2): {None: 0.5}, "0": 1}
    assert through_a_file(content, tmp_path) == content


def test_a_state_of_release_0_2_loads():
    model = MLP(2, [1])
    place = "layers[0].neurons[0]"
    model.load_state_dict({f"{place}.w[0]": 1.0, f"{place}.w[1]": 10.0, f"{place}.b": 0.5, "(columns)": ["a", "b"]})
    assert model.predict([{"b": 2, "a": 3}]) == [23.5]


def test_weights_that_a_file_has_no_place_for_are_named(tmp_path):
    model = MLP(2, [1])
    model.head = Layer(1, 1)
    with pytest.raises(ValueError, match=r"MLP\.head holds weights"):
        save(model, tmp_path / "file.json")


def test_numpys_generator_goes_on_where_it_was(tmp_path):
    twin = Holding(np.random.default_rng(2))
    twin.load_state_dict(through_a_file(Holding(np.random.default_rng(1)).state_dict(), tmp_path))
    assert twin.held.random() == np.random.default_rng(1).random()


def test_another_librarys_model_must_be_the_same():
    first, second = (Holding(LinearRegression().fit([[0], [1]], [0, slope])) for slope in (1, 2))
    with pytest.raises(ValueError, match="another 'held'"):
        second.load_state_dict(first.state_dict())


def test_a_row_that_a_call_remembers_keeps_its_own_name_in_the_state():
    class Table(Module):
        def __init__(self):
            self.last, self.rows = None, [[Value(0.0)], [Value(1.0)]]

        def __call__(self, index):
            self.last = self.rows[index]
            return self.last[0] * 2

    used, fresh = Table(), Table()
    used(1)
    used(1)
    used.rows[1][0].data = 9.0
    assert used.state_dict() == {"rows[0][0]": 0.0, "rows[1][0]": 9.0}
    fresh.load_state_dict(used.state_dict())
    assert [row[0].data for row in fresh.rows] == [0.0, 9.0]


def test_a_layer_that_a_call_remembers_keeps_its_own_name_in_the_state():
    class Experts(Module):
        def __init__(self):
            self.chosen, self.experts = None, [Layer(1, 1, activation="linear") for _ in range(2)]

        def __call__(self, x):
            self.chosen = self.experts[x[0] > 0]
            return self.chosen(x)

    used, fresh = Experts(), Experts()
    expected = used([1.0]).data
    fresh.load_state_dict(used.state_dict())
    assert fresh([1.0]).data == expected
