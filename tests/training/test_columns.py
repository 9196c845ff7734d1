"""Named columns go by name everywhere, or the error gives the order."""

import collections
import copy
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from micrograd_plus import MLP, StandardScaler, Value, fit

FRAME = pd.DataFrame({"age": [1.0, 2.0, 4.0, 3.0], "pay": [0.5, -1.0, 2.0, 0.0]}, index=list("pqrs"))
TURNED, ROWS, Y = FRAME[["pay", "age"]], FRAME.to_numpy().tolist(), [0.5, 1.0, 2.0, 0.0]


def fitted(X=FRAME, y=Y, outputs=1):
    model = MLP(2, [outputs], rng=0)
    fit(model, X, y, epochs=1)
    return model


@pytest.mark.parametrize("change", ["transform", "inverse_transform"])
def test_a_scaler_refuses_a_frame_in_another_order(change):
    with pytest.raises(ValueError, match=r"another order.*X\[\['age', 'pay'\]\]"):
        getattr(StandardScaler().fit(FRAME), change)(TURNED)


@pytest.mark.parametrize(
    "pick",
    [
        lambda rows: rows,
        lambda rows: rows[::-1],
        lambda rows: train_test_split(rows, random_state=0)[0] + rows[:1],
        copy.deepcopy,
        lambda rows: pickle.loads(pickle.dumps(rows)),
    ],
)
def test_scaled_rows_are_lists_that_keep_their_names(pick):
    rows = pick(StandardScaler().fit_transform(FRAME))
    assert type(rows) is list and isinstance(rows[0], list) and fitted(rows).data_spec.columns == ("age", "pay")


def test_rows_from_a_scaler_with_another_order_go_by_name():
    model = fitted(straight := StandardScaler().fit_transform(FRAME))
    turned = StandardScaler().fit_transform(TURNED)
    assert model.predict(turned) == model.predict(straight) and model(turned[0]).data == model(straight[0]).data


def test_a_scaled_row_that_was_made_longer_has_no_names():
    rows = StandardScaler().fit_transform(FRAME[["age"]])
    for row in rows:
        row.append(1.0)
    assert fitted(rows).data_spec.columns == ()


NAMED_ROWS = {
    "dicts": lambda frame: frame.to_dict("records"),
    "series": lambda frame: [row for _, row in frame.iterrows()],
    "itertuples": lambda frame: list(frame.itertuples()),
    "named tuples": lambda frame: list(frame.itertuples(index=False)),
}


@pytest.mark.parametrize("rows_of", NAMED_ROWS.values(), ids=NAMED_ROWS)
def test_named_rows_go_by_name(rows_of):
    model = fitted()
    assert model.predict(rows_of(TURNED)) == [model(row).data for row in rows_of(TURNED)] == model.predict(ROWS)
    with pytest.raises(ValueError, match=r"learned from: \['age', 'pay'\]"):
        model(rows_of(FRAME.rename(columns={"pay": "tax"}))[0])


def test_fit_learns_the_names_of_dicts_named_tuples_and_structured_arrays():
    mixed = [row if i % 2 == 0 else dict(reversed(row.items())) for i, row in enumerate(FRAME.to_dict("records"))]
    person = collections.namedtuple("Person", "age pay")
    for X in (mixed, map(person._make, ROWS), FRAME.to_records(index=False)):
        assert fitted(X).state_dict() == fitted().state_dict()
    assert fitted().predict(TURNED.to_records(index=False)) == fitted().predict(ROWS)


def test_itertuples_with_names_that_are_not_identifiers():
    frame = FRAME.rename(columns={"age": "age (years)"})
    model = fitted(frame)
    assert model.predict(frame.itertuples()) == model.predict(frame.itertuples(index=False)) == model.predict(ROWS)
    with pytest.raises(ValueError, match="learned from"):
        model.predict(frame[frame.columns[::-1]].itertuples())


def test_numbered_columns_are_names_too():
    model = fitted(pd.DataFrame(ROWS, columns=[1, 2]))
    with pytest.raises(ValueError, match="learned from"):
        model.predict(pd.DataFrame(ROWS))


@pytest.mark.parametrize("name", ["dtype", "columns", "tolist", "iter_columns", "shape", "index", "_fields", "mask"])
def test_a_column_may_have_any_name(name):
    frame = FRAME.rename(columns={"age": name})
    model = fitted(frame)
    assert model.predict(frame) == model.predict(ROWS) and model(frame.iloc[0][::-1]).data == model(ROWS[0]).data
    assert StandardScaler().fit_transform(frame) == StandardScaler().fit_transform(ROWS)


@pytest.mark.parametrize(("bad", "words"), [(math.nan, "is nan"), ("n/a", "is the text"), (None, "is None")])
def test_a_bad_cell_is_named_by_its_column_and_its_row(bad, words):
    frame = FRAME.astype(object)
    frame.loc["r", "pay"] = bad
    for X, row in ((frame, "'r'"), (frame[["pay", "age"]], "'r'"), (frame.to_dict("records"), "2")):
        with pytest.raises((TypeError, ValueError), match=f"column 'pay' of row {row} {words}"):
            fitted().predict(X)
    with pytest.raises((TypeError, ValueError), match=rf"y\['r'\] {words}"):
        fitted(y=frame["pay"])


def test_a_masked_number_is_missing():
    assert math.isnan(Value(np.ma.masked).data) and math.isnan((Value(1) + np.ma.array(2.0, mask=True)).data)
    with pytest.raises(ValueError, match=r"X\[0\]\[1\] is"):
        fitted(np.ma.array(ROWS, mask=[[0, 1]] * 4))
