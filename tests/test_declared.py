"""One set of tests for every declared layer, activation, loss and optimizer.

A new activation is tested as soon as it is declared. Anything else needs one entry in a table below.
"""

import copy
import random
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import pytest
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import MLP, Layer, Module, Sequential, Value, fit, jit, losses
from micrograd_plus._core.checks import as_items
from micrograd_plus._core.fields import Generator, Parts, Setting, Weights, fields_of, own_fields
from micrograd_plus.nn import LAYERS
from micrograd_plus.nn.activations import ACTIVATIONS

from .helpers import data, grads, numbers_read, values

pytestmark = pytest.mark.filterwarnings("error::micrograd_plus.NotCompiledWarning")
ROWS = [[0.5, -1.5, 2.0], [-0.3, 0.8, 0.1], [1.2, 0.4, -0.9], [-2.0, -0.6, 0.7]]
INDICES = [[0, 2], [3, 1], [2, 2], [1, 0]]


@dataclass
class Example:
    """`make()` gives the layer, which takes `rows`. `changes` has another value for each of its settings."""

    make: Any
    changes: dict = field(default_factory=dict)
    rows: list = field(default_factory=lambda: ROWS)
    in_torch: Any = None  # for a layer that `to_torch` refuses: its output from (torch, row, its parameters)
    compiles: bool = True


def maxout_in_torch(torch, x, p):
    pieces = p.reshape(2, 2, 4)
    return (pieces[..., :3] @ x + pieces[..., 3]).max(0).values


def perceptron_in_torch(torch, x, p):
    z = p[:3] @ x + p[3]
    return (z > 0).double() + z - z.detach()  # a step whose slope is taken as 1


NEURON_CHANGES = {"activation": "sigmoid", "learn_bias": False}
LAYER_EXAMPLES = {
    "Neuron": Example(lambda: mg.Neuron(3, activation="tanh"), NEURON_CHANGES),
    "Perceptron": Example(lambda: mg.Perceptron(3), NEURON_CHANGES, ROWS, perceptron_in_torch, compiles=False),
    "Layer": Example(lambda: Layer(3, 2, activation="tanh")),
    "MLP": Example(lambda: MLP(3, [3, 2])),
    "Sequential": Example(lambda: Sequential(Layer(3, 3), mg.LayerNorm(3), mg.Dropout(0.5))),
    "Maxout": Example(lambda: mg.Maxout(3, 2), in_torch=maxout_in_torch),
    "Embedding": Example(lambda: mg.Embedding(4, 2), rows=INDICES),
    "Dropout": Example(lambda: mg.Dropout(0.3), {"p": 0.6}),
    "LayerNorm": Example(lambda: mg.LayerNorm(3, eps=0.01), {"eps": 0.5}),
}  # fmt: skip
EXAMPLES = LAYER_EXAMPLES | {
    name: Example(lambda name=name: Layer(3, 4, activation=name)) for name in ACTIVATIONS
}  # fmt: skip
every_example = pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)


def built(example):
    """The same layer each time, with no weight left at a special number such as 0 or 1."""
    random.seed(3)
    layer = example.make()
    for weight in layer.parameters():
        weight.data += random.uniform(-0.5, 0.5)
    return layer


def mixed(outputs):
    """One number in which each output counts differently."""
    return sum(output * (i + 1.5) for i, output in enumerate(outputs))


def in_a_network(example):
    """The layer with a head on it, so that there is always something to train."""
    layer = built(example)
    with layer.evaluating():
        width = len(as_items(layer(example.rows[0])))
    return Sequential(layer, Layer(width, 1, activation="linear"))


def subclasses(kind):
    return [other for child in kind.__subclasses__() for other in (child, *subclasses(child))]


def test_every_layer_is_declared_exported_and_has_an_example():
    ours = {kind.__name__ for kind in subclasses(Module) if kind.__module__.startswith("micrograd_plus.nn.")}
    assert ours - {"Line"} == set(LAYERS), "Add it to __all__ in nn/__init__.py, and give it `fields`."
    assert not set(LAYERS) - set(mg.__all__), "Add it to __all__ in the package's __init__.py."
    assert set(LAYERS) == set(LAYER_EXAMPLES), "Add it to LAYER_EXAMPLES."


@pytest.mark.parametrize("name", [name for name in LAYER_EXAMPLES if LAYER_EXAMPLES[name].compiles])
def test_a_traceable_layer_never_branches_on_a_number(name):
    example = LAYER_EXAMPLES[name]
    row = example.rows[0] if example.rows is INDICES else values(*example.rows[0])
    assert not numbers_read(LAYERS[name].__call__, example.make(), row), "Use clip, maximum or minimum."


@pytest.mark.parametrize("name", LAYER_EXAMPLES)
def test_every_attribute_is_a_declared_field(name):
    layer = LAYER_EXAMPLES[name].make()
    assert type(layer) is LAYERS[name] and set(vars(layer)) <= set(own_fields(type(layer)))


@pytest.mark.parametrize("activation", [each for each in ACTIVATIONS.values() if each.op], ids=lambda each: each.name)
def test_what_an_activation_declares_is_true(activation):
    neuron = mg.Neuron(1, activation=activation.name, init=lambda *_: 1.0)
    outputs = [neuron([x / 20]) for x in range(-600, 601)]
    (low, high), ends = activation.range, [outputs[0].edges()[0][1], outputs[-1].edges()[0][1]]
    assert outputs[0].rule is activation.op and activation.op.is_activation
    assert all(low <= output.data <= high for output in outputs) and activation.saturates == (
        max(map(abs, ends)) < 0.01
    )


def gradient_in_torch(torch, example, layer, row):
    """The outputs, and the gradients of the inputs and the parameters, as a sorted list."""
    x = torch.tensor(row, requires_grad=example.rows is not INDICES)
    if example.in_torch:
        parameters = [torch.tensor(data(layer.parameters()), requires_grad=True)]
        outputs = example.in_torch(torch, x, *parameters).reshape(-1)
    else:
        module = mg.to_torch(layer).eval()
        outputs, parameters = module(x), list(module.parameters())
    mixed(outputs).backward()
    input_grads = x.grad.tolist() if x.requires_grad else []
    return outputs.tolist(), input_grads, sorted(g for p in parameters for g in p.grad.flatten().tolist())


@every_example
def test_outputs_and_gradients_are_pytorchs(torch, example):
    for row in example.rows:
        layer, x = built(example), row if example.rows is INDICES else values(*row)
        with layer.evaluating():
            outputs = as_items(layer(x))
        mixed(outputs).backward()
        ours = data(outputs), [] if x is row else grads(x), sorted(grads(layer.parameters()))
        for got, expected in zip(ours, gradient_in_torch(torch, example, layer, row)):
            assert got == approx(expected, rel=1e-10, abs=1e-13)


@every_example
def test_both_ways_to_pytorch(torch, example):
    model = in_a_network(example)
    if example.in_torch:
        with pytest.raises(ValueError, match="no counterpart"):
            mg.to_torch(model)
    else:
        twin = mg.from_torch(mg.to_torch(model))
        assert (twin.predict(example.rows), data(twin.parameters())) == (
            model.predict(example.rows),
            data(model.parameters()),
        )
        assert repr(mg.to_torch(twin)) == repr(mg.to_torch(model))


def changes_of(layer, example):
    """Ways to change each field: another setting, another Value for a weight, and a new part."""
    for name, kind in fields_of(type(layer)).items():
        if isinstance(kind, Setting):
            yield lambda name=name: setattr(layer, name, example.changes[name])
        elif isinstance(kind, (Weights, Parts)):
            yield lambda name=name: setattr(layer, name, renewed(getattr(layer, name)))
        else:
            assert isinstance(kind, Generator)
            yield lambda name=name: setattr(layer, name, random.Random(5))


def renewed(weights_or_parts):
    twin = copy.deepcopy(weights_or_parts)
    holder = Module()
    holder.twin = twin
    for weight in holder.parameters():
        weight.data *= -1.5
    return twin


@every_example
def test_jit_gives_the_engines_results_as_each_field_changes(example):
    def run(wrap):
        layer, seen = built(example), []
        penalised = wrap(lambda x: mg.logsumexp(layer(x)) + mg.total([Value(0.0), *layer.parameters()]) ** 2)
        for change in [lambda: None, *changes_of(layer, example)]:
            change()
            for row in example.rows * 10:
                (output := penalised(row if example.rows is INDICES else values(*row))).backward()
                seen += [output.data, *grads(layer.parameters())]
            assert not example.compiles or (output.op == "lambda") == (wrap is jit)
        return seen

    with nullcontext() if example.compiles else pytest.warns(mg.NotCompiledWarning):
        assert run(jit) == approx(run(lambda f: f), rel=1e-10, abs=1e-13)


@every_example
def test_fit_compiles_and_gives_the_engines_results(example):
    def run(choice):
        model = in_a_network(example)
        history = fit(model, example.rows, [0.5, -1, 2, 0], epochs=40, jit=choice)
        assert history.compiled == (choice is None and example.compiles)
        return history.loss + data(model.parameters()) + model.predict(example.rows * 40)

    assert run(None) == approx(run(False), rel=1e-7, abs=1e-9)


@every_example
def test_a_saved_layer_comes_back_whole(example, tmp_path):
    for changes in ({}, {name: value for name, value in example.changes.items() if name != "activation"}):
        layer = built(example)
        vars(layer).update(changes)
        mg.save(layer, tmp_path / "layer.json")
        twin = mg.load(tmp_path / "layer.json")
        assert type(twin) is type(layer) and (twin.state_dict(), repr(twin)) == (layer.state_dict(), repr(layer))
        assert all(getattr(twin, name) == value for name, value in changes.items())
        assert twin.predict(example.rows) == layer.predict(example.rows)


@every_example
def test_it_has_a_picture_alone_and_in_a_network(example):
    layer, model = built(example), in_a_network(example)
    output = model(example.rows[0])
    assert all("<svg" in mg.draw(drawn).svg for drawn in (layer, model, output))
    name = type(layer).__name__
    assert name in str(mg.draw(model)) or str(mg.draw(model)).count(" x ") >= 2


# Each loss has two outputs, their targets, and the same loss in PyTorch.

LOSS_EXAMPLES = {
    "mse": ([0.3, -1.2], [1.0, 0.5], lambda F, p, t: F.mse_loss(p, t)),
    "sse": ([0.3, -1.2], [1.0, 0.5], lambda F, p, t: F.mse_loss(p, t, reduction="sum")),
    "mae": ([0.3, -1.2], [1.0, -2.5], lambda F, p, t: F.l1_loss(p, t)),
    "hinge": ([0.3, -1.2], [1.0, -1.0], lambda F, p, t: F.margin_ranking_loss(p, 0 * p, t, margin=1)),
    "binary_cross_entropy": ([0.3, 0.9], [1.0, 0.0], lambda F, p, t: F.binary_cross_entropy(p, t)),
    "binary_cross_entropy_with_logits": (
        [0.3, -2.0],
        [1.0, 0.0],
        lambda F, p, t: F.binary_cross_entropy_with_logits(p, t),
    ),
    "cross_entropy": ([0.3, -1.2], [0.25, 0.75], lambda F, p, t: F.cross_entropy(p, t)),
}
every_loss = pytest.mark.parametrize("name", losses.BY_NAME)


@every_loss
@pytest.mark.parametrize("wrap", [lambda f: f, jit], ids=["engine", "jit"])
def test_a_loss_is_pytorchs(torch, name, wrap):
    outputs, targets, in_torch = LOSS_EXAMPLES[name]
    ours, theirs = values(*outputs), torch.tensor(outputs, requires_grad=True)
    results = wrap(losses.BY_NAME[name])(ours, targets), in_torch(torch.nn.functional, theirs, torch.tensor(targets))
    for result in results:
        result.backward()
    assert [results[0].data, *grads(ours)] == approx([results[1].item(), *theirs.grad.tolist()], rel=1e-12)


@every_loss
def test_a_loss_never_branches_on_a_number(name):
    outputs, targets, _ = LOSS_EXAMPLES[name]
    assert not numbers_read(losses.BY_NAME[name], values(*outputs), targets), "Use clip, maximum or minimum."


@every_loss
def test_fit_compiles_a_loss_by_its_name(name):
    last = "sigmoid" if losses.declaration_of(losses.BY_NAME[name]).takes == "probabilities" else "linear"

    def run(choice):
        model = MLP(3, [3, 2], output_activation=last, rng=0)
        history = fit(model, ROWS, [LOSS_EXAMPLES[name][1]] * 4, loss=name, epochs=40, jit=choice)
        assert history.compiled == (choice is None)
        return history.loss + data(model.parameters())

    assert run(None) == approx(run(False), rel=1e-7, abs=1e-9)
