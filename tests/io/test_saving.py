import json
import math
import os
import pickle
import random
import statistics
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import MLP, Layer, Maxout, Neuron, Perceptron, StandardScaler, Value, load, save

from ..helpers import run_python

# Every later release must read this file as it is. Never change it.
VERSION_1 = Path(__file__).with_name("version_1.json")
TEXT = VERSION_1.read_text(encoding="utf-8")


def check_version_1(found):
    network, storm, scalers = found["network"], found["storm"], found["scalers"]
    z = 2 * abs(math.tanh(0.5 - 0.5 + 0.125)) - 3 * abs(math.tanh(0.1))
    assert network.predict([[1, 2]]) == approx([1 / (1 + math.exp(-z))], rel=1e-14)
    assert network.layers[0].weights == [[0.5, -0.25], [0.1, 1e-300]] and network.layers[0].neurons[0].b.label == "β"
    assert (storm.predict([[1, 1], [0, 1]]), storm.threshold, storm.learn_threshold) == ([1, 0], 1, False)
    assert scalers["inputs"].transform([[3, 10]]) == [approx([1, -1])]
    assert (scalers["prices"].transform([40000]), scalers["prices"].feature_range) == ([1], (-1, 1))


def test_version_1_loads_and_draws_no_random_number():
    state = random.getstate()
    check_version_1(load(VERSION_1))
    assert random.getstate() == state


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        json.dumps(json.loads(TEXT), indent="\t", sort_keys=True, ensure_ascii=False).encode(),
        TEXT.replace(".0,", ",").encode(),
    ],
    ids=["BOM", "UTF-16", "CRLF", "re-indented", "whole numbers"],
)
def test_a_file_that_an_editor_has_saved_again(data, tmp_path):
    (tmp_path / "file").write_bytes(data)
    check_version_1(load(tmp_path / "file"))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=5), st.text())
def test_exact_to_the_bit(tmp_path_factory, numbers, text):
    path, neuron = tmp_path_factory.getbasetemp() / "neuron.json", Neuron(len(numbers) - 1)
    for parameter, number in zip(neuron.parameters(), numbers):
        parameter.data, parameter.label = number, text
    save({text: neuron}, path)
    assert [(p.data.hex(), p.label) for p in load(path)[text].parameters()] == [(x.hex(), text) for x in numbers]


@pytest.mark.parametrize(
    "model", [MLP(2, [3, 1, 2]), Layer(2, 2, activation="softplus"), Maxout(2, 1, 3), Perceptron(2)], ids=type
)
def test_models_come_back_whole(model, tmp_path):
    save(model, tmp_path / "model.json")
    twin = load(tmp_path / "model.json")
    assert (repr(twin), twin.predict([[1, 2]])) == (repr(model), model.predict([[1, 2]]))


def spoiled(change):
    model = MLP(2, [2, 1])
    change(*model.layers[0].neurons)
    return model


def looped():
    thing = {}
    thing["again"] = thing
    return thing


@pytest.mark.parametrize(
    ("thing", "words"),
    [
        (
            MLP(2, [2, 1], activation=lambda z: z * z),
            r"MLP.layers\[0\].neurons\[0\].activation is the function 'lambda'",
        ),
        (type("Mine", (MLP,), {})(2, [1]), "Mine, not plain data.*state_dict"),
        ({"scaler": StandardScaler(), "notes": {1}}, r"\['notes'\] is a set"),
        (looped(), "nested"),
        (spoiled(lambda a, b: setattr(a.w[1], "data", math.nan)), r"weights\[1\] must be a finite number"),
        (spoiled(lambda a, b: setattr(a, "b", b.b)), "shares a weight"),
        ({"whole": (tied := MLP(2, [1, 2])), "part": tied.layers[0]}, r"\['part'\].*shares a weight"),
        (mg.Sequential(mg.Layer(2, 2), lambda x: x), "the function '<lambda>'"),
        (spoiled(lambda a, b: setattr(a, "b", Value(1) * 2)), "leaf"),
    ],
)
def test_what_cannot_be_saved_leaves_the_old_file(thing, words, tmp_path):
    (tmp_path / "old").write_text("precious")
    with pytest.raises(ValueError, match=words):
        save(thing, tmp_path / "old")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "old").write_text("precious")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*old"):
        save(Neuron(1), tmp_path / "old")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("", "cut short"),
        (TEXT[:500], "cut short"),
        (TEXT[:-3], "cut short"),
        ("a,b\n1,2\n", "not valid JSON"),
        (pickle.dumps(Neuron(1)), "pickle"),
        ('{"weights": [1]}', "not from save"),
        ("[1]", "not from save"),
        (TEXT.replace('"version": 1', '"version": 4'), "version 4.*Upgrade"),
        (TEXT.replace('"version": 1', '"version": "1"'), "version"),
        (TEXT.replace("[0.1, 1e-300]", "[0.1]"), r"layers\[0\].neurons\[1\] takes 1 inputs"),
        (TEXT.replace("[2.0, -3.0]", "[2.0]"), r"layers\[2\] takes 1 inputs"),
        (TEXT.replace("-0.25", "NaN"), r"weights\[1\] must be a finite number"),
        (TEXT.replace("-0.25", "1" + "0" * 400), "finite number"),
        (TEXT.replace("-0.25", '"-0.25"'), "finite number"),
        (TEXT.replace('"tanh"', '"os.system"'), "one of relu"),
        (TEXT.replace('"Maxout"', '["eval"]'), "one of MLP"),
        (TEXT.replace('"bias"', '"bais"'), "has no 'bias'"),
        (TEXT.replace('"bias"', '"extra": 1, "bias"'), "'extra'"),
        (TEXT.replace('"bias"', '"bias": 1, "bias"'), "twice"),
        ("[" * 200_000, "nested"),
        (
            TEXT[: TEXT.index('"content"')]
            + '"content":'
            + '{"type":"dict","items":{"a":' * 30
            + "1"
            + "}}" * 30
            + "}",
            "nested",
        ),
    ],
    ids=lambda thing: repr(thing)[:20],
)
def test_a_bad_file_is_refused_with_the_cause(data, words, tmp_path):
    (tmp_path / "bad").write_bytes(data if isinstance(data, bytes) else data.encode())
    with pytest.raises(ValueError, match=f"Cannot load .*bad: .*{words}"):
        load(tmp_path / "bad")


def test_the_size_limit_holds_both_ways(tmp_path, monkeypatch):
    for module in ("save", "load"):
        monkeypatch.setattr(f"micrograd_plus.io.{module}.MAX_BYTES", 100)
    for call in (lambda: load(VERSION_1), lambda: save(MLP(2, [2]), tmp_path / "big")):
        with pytest.raises(ValueError, match="over the limit"):
            call()


def test_a_read_only_file_is_not_replaced():
    code = """
        import os, tempfile
        from micrograd_plus import save
        if os.geteuid() == 0:
            os.setuid(65534)
        with tempfile.TemporaryDirectory() as folder:
            save(1, path := f"{folder}/file")
            os.chmod(path, 0o444)
            try:
                save(2, path)
            except PermissionError:
                print(open(path).read())
    """
    assert json.loads(run_python(code).stdout)["content"] == 1


leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
keys = st.sampled_from(["type", "items"]) | st.text()


@given(st.recursive(leaves, lambda x: st.lists(x) | st.tuples(x, x) | st.dictionaries(keys, x), max_leaves=10))
def test_plain_data_comes_back_as_it_was(tmp_path_factory, thing):
    save(thing, path := tmp_path_factory.getbasetemp() / "data.json")
    assert repr(load(path)) == repr(thing)


def test_version_2_loads():
    """Every later release must read this file as it is. Never change it."""
    found = load(VERSION_1.with_name("version_2.json"))
    model, history = found["model"], found["history"]
    assert model.predict([[1], [0]]) == [2 * 0.5 - 1 * 4, 2 * 1.5 + 1 * 2] and model.classify([[1], [0]]) == [-1, 1]
    assert (
        len(model.parameters()) == 6 and model.data_spec.columns == ("letter",) and found["scaler"].columns == ("age",)
    )
    assert model.layers[1].rng.random() == random.Random(7).random()
    assert history == mg.History([1.0, 0.5], [2.0, math.inf], {"accuracy": [0.5, 1.0]}, True, 1)
    assert found["notes"] == [30, "text", None, (0.9, True)]


def test_version_3_loads():
    """Every later release must read this file as it is. Never change it."""
    model = load(VERSION_1.with_name("version_3.json"))["model"]
    half_gap = statistics.NormalDist().cdf(1) / 2  # the row [1, 0] gives gelu(1) and 0
    z = half_gap / math.sqrt(half_gap**2 + 0.25)
    assert model.predict([[1, 0]]) == [approx([2 * z, 0.5 - z])] and model.layers[1].gain[0].label == "g"


def test_version_3_loads_with_a_models_whole_state():
    """Every later release must read this file as it is. Never change it."""
    found = load(VERSION_1.with_name("version_3_state.json"))
    twin = mg.Sequential(Layer(2, 2, activation="linear"), Value.tanh, mg.softmax)
    twin.load_state_dict(found["state"])
    for model in (found["model"], twin):
        assert model.predict([{"pay": 0, "age": 1}])[0][1] == approx(1 / (1 + math.exp(math.tanh(1))))
        assert model.classify(model.scaler.transform([{"age": 1, "pay": 30}])) == ["pilot"]
        assert (model.training, len(model.parameters()), model.seen) == (False, 5, {"rows": 2})
        assert model.data_spec.target_names == ("job",)
    assert (found["tags"].classify([[1]]), found["history"].warning, found["names"]) == ([[1, 0]], "Worse.", {0: "a"})


@pytest.mark.parametrize("make", ["SGD(ps, 0.01)", "SGD(ps, 0.01, 0.9)", "Adam(ps, 0.05)", "RMSprop(ps, momentum=0.5)"])
@pytest.mark.parametrize("drop", ["Dropout(0)", "Dropout(0.2)"])
def test_going_on_from_a_checkpoint_in_another_process_gives_the_same_bits(make, drop, tmp_path):
    start = f"""
        import random
        from micrograd_plus import *
        X, y = datasets.logic_gate("xor")
        def new():
            random.seed(0)
            model = Sequential(Layer(2, 30, activation="tanh"), {drop}, Layer(30, 1, activation="linear"))
            ps = model.parameters()
            return model, {make}
    """
    first = """
        model, optimizer = new()
        fit(model, X, y, optimizer=optimizer, epochs=5, jit=True)
        save({"model": model, "optimizer": optimizer.state_dict(), "epoch": 5}, "checkpoint.json")
        model, optimizer = new()
        fit(model, X, y, optimizer=optimizer, epochs=1005, jit=True)
        print(model.state_dict())
    """
    second = """
        found = load("checkpoint.json")
        model = found["model"]
        optimizer = type(new()[1])(model.parameters(), lr=99)
        optimizer.load_state_dict(found["optimizer"])
        fit(model, X, y, optimizer=optimizer, epochs=1005 - found["epoch"], jit=True)
        print(model.state_dict())
    """
    whole, resumed = (run_python(start + part, cwd=tmp_path).stdout for part in (first, second))
    assert whole == resumed
