import pytest

from micrograd_plus import MLP, Value, diagnose, explain, steps, track_source
from micrograd_plus.tutor.graphs import graph_of


def names_of(_root):  # with the underscore, this variable names nothing
    graph = graph_of(_root, "test")
    return [graph.names[node] for node in graph.nodes]


def test_label_then_variable_then_a_short_name():
    a, b, xs = Value(1, label="alpha"), Value(2), [Value(3)]
    v1 = a * b
    out = v1 + (xs[0] * 2).tanh()
    found = names_of(out)
    assert found == ["alpha", "b", "xs[0]", "v1", "v2", "v3", "out"]


def test_a_place_in_a_model_beats_a_list():
    model = MLP(3, [2, 1])
    params = model.parameters()
    found = names_of(model([1, 2, 3]) + model([4, 5, 6]))
    assert found[params.index(model.layers[0].neurons[1].w[2])] == "w1[1,2]"
    assert {"z1[1]@row0", "a1[1]@row1"} < set(found) and len(set(found)) == len(found)


def test_two_models_are_told_apart():
    left, right = MLP(1, [1]), MLP(1, [1])
    assert {"left.b1[0]", "right.b1[0]"} < set(names_of(left(1) + right(1)))


def layer(x):
    weight, bias = Value(2), Value(1)
    hidden = x * weight
    hidden = hidden + bias
    return hidden.tanh()


def test_track_source_names_a_functions_locals():
    with track_source(), track_source():
        out = layer(Value(3))
    found = names_of(out)
    assert found == ["x", "weight", "bias", "hidden", "hidden#2", "out"]
    assert not hasattr(Value(1) * 2, "_source")


def test_errors_steps_and_findings_point_at_the_line():
    with track_source():
        x = Value(-1)
        off = x.relu()
    place = f"test_names.py:{test_errors_steps_and_findings_point_at_the_line.__code__.co_firstlineno + 3}"
    with pytest.raises(ValueError, match=place):
        off.log()
    assert place in explain(off, x).reason and place in diagnose(off).findings[0].message
    assert place in str(next(steps(off)))


def test_a_loop_variable_does_not_rename_a_parameter():
    model = MLP(2, [1])
    w = model.parameters()[0]
    for p in model.parameters():
        p.data = 1.0
    assert names_of(model([w, 1]))[:3] == ["w", "w1[0,1]", "b1[0]"]


def test_a_hand_built_neuron_needs_no_parameters_method():
    class Unit:
        def __init__(self):
            self.w = [Value(1.0)]

        def __call__(self, x):
            return self.w[0] * x

    class Net:
        def __init__(self):
            self.units = [Unit()]

        def parameters(self):
            return self.units[0].w

    net = Net()
    assert graph_of(net.units[0](2.0), "a test").names[net.parameters()[0]] == "units[0].w[0]"


def test_a_value_that_is_held_twice_has_one_name_and_a_list_may_hold_itself():
    xs = [Value(1)] * 2
    table = {"rows": [[Value(2)]]}
    table["rows"].append(table["rows"])
    first, second, _ = names_of(xs[0] + table["rows"][0][0])
    assert first == "xs[1]" and second.startswith("table['rows']")


def test_a_data_set_is_judged_by_its_first_item():
    rows = [[0.0], [Value(1)]]
    assert names_of(rows[1][0]) == ["v1"]
