import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import preprocessing

import micrograd_plus as mg
from micrograd_plus import MinMaxScaler, StandardScaler, datasets

tables = st.lists(st.lists(st.integers(-999, 999).map(lambda k: k / 8), min_size=3, max_size=3), min_size=1, max_size=9)


@pytest.mark.parametrize("name", ["StandardScaler", "MinMaxScaler"])
@given(tables, tables)
def test_scalers_agree_with_scikit_learn(name, seen, unseen):
    ours, theirs = getattr(mg, name)().fit(seen), getattr(preprocessing, name)().fit(seen)
    assert np.array(ours.transform(unseen)) == approx(theirs.transform(unseen), abs=1e-9)
    assert np.array(ours.inverse_transform(ours.transform(unseen))) == approx(np.array(unseen), abs=1e-9)


@pytest.mark.parametrize("kind", [StandardScaler, MinMaxScaler])
def test_a_constant_column_becomes_zero(kind):
    assert kind().fit_transform([0.1] * 7 + [0.3 - 0.2]) == approx([0] * 8, abs=1e-12)


def test_a_scaler_reads_a_frame_by_position():
    frame = pd.DataFrame({"a": [0, 10], "b": [True, False]}, index=[1, 0])
    assert MinMaxScaler((-1, 1)).fit_transform(frame) == [[-1, 1], [1, -1]]


def test_a_scaler_needs_fitting_and_the_same_columns():
    with pytest.raises(ValueError, match="fit"):
        StandardScaler().transform([1])
    with pytest.raises(ValueError, match="rows of 2"):
        StandardScaler().fit([[1, 2]]).transform([[1, 2, 3]])


@pytest.mark.parametrize("make", [datasets.moons, datasets.spirals, datasets.car_prices])
def test_data_sets_follow_their_seed(make):
    assert make(31, seed=1) == make(31, seed=1) != make(31, seed=2)
    assert [len(part) for part in make(31)] == [31, 31]


def test_moons_lie_on_two_circles():
    for (x, y), label in zip(*datasets.moons(20, noise=0)):
        assert (x - label) ** 2 + (y - label / 2) ** 2 == approx(1)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_what_learned_from_named_columns_knows_them(make, tmp_path):
    frame, y = make({"a": [0, 1, 0, 1], "b": [0.5, 2.0, 3.0, 1.0]}), [0, 1, 0, 1]
    rows = [[0, 0.5], [1, 2], [0, 3], [1, 1]]
    model, unit, scaler = mg.MLP(2, [2, 1]), mg.Perceptron(2), StandardScaler().fit(frame, y)
    history = mg.fit(model, frame, make({"y": y})["y"], validation=(frame[["b", "a"]], y), epochs=2)
    assert history.val_loss[0] == approx(history.loss[1])
    unit.train(frame, y)
    mg.save([model, unit, scaler], tmp_path / "all.json")
    both = [model, unit, scaler], mg.load(tmp_path / "all.json")
    for model, unit, scaler in both:
        for use in (model.predict, model.classify, unit.predict):
            assert use(frame[["b", "a"]]) == use(frame)
        for use in (model.predict, model.classify, unit.predict, scaler.transform, scaler.inverse_transform):
            assert use([{"b": b, "a": a} for a, b in rows]) == use(frame) == use(rows) == use(pd.DataFrame(rows))
            with pytest.raises(ValueError, match=r"\['a', 'c'\].*learned from: \['a', 'b'\]"):
                use(make({"a": [1], "c": [2]}))


def test_a_missing_cell_in_polars_is_named():
    with pytest.raises(ValueError, match=r"column 'a' of row 1 is None"):
        StandardScaler().fit(pl.DataFrame({"a": [1.0, None]}))


def test_what_a_standard_scaler_measured():
    scaler = StandardScaler().fit([[1, 5], [5, 5]])
    assert (scaler.mean_, scaler.scale_) == ([3, 5], approx([2, 1]))
