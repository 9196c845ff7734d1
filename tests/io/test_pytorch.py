import pytest
from pytest import approx

from micrograd_plus import (
    MLP,
    Dropout,
    Embedding,
    Layer,
    LayerNorm,
    Maxout,
    Neuron,
    Perceptron,
    Sequential,
    StandardScaler,
    Value,
    fit,
    from_torch,
    nn,
    softmax,
    to_torch,
    total,
)
from micrograd_plus._core.checks import as_items

from ..helpers import data, grads

ROW = [0.5, -30.0]


def agree(torch, model, module):
    ours, theirs = total(as_items(model(ROW))), module(torch.tensor(ROW)).sum()
    ours.backward(), theirs.backward()
    linears = [each for each in module.modules() if isinstance(each, torch.nn.Linear)]
    expected = [
        g for each in linears for g in torch.column_stack([each.weight.grad, each.bias.grad]).flatten().tolist()
    ]
    assert [ours.data, *grads(model.parameters())] == approx([theirs.item(), *expected], rel=1e-11)


@pytest.mark.parametrize("kind", nn.activations.ACTIVATIONS)
def test_the_same_outputs_and_gradients_there_and_back(torch, kind):
    model = MLP(2, [4, 1, 2], activation=kind, output_activation="sigmoid")
    module = to_torch(model)
    agree(torch, model, module)
    back = from_torch(module)
    assert (repr(back), data(back.parameters())) == (repr(model), data(model.parameters()))


@pytest.mark.parametrize("model", [Neuron(2, activation="tanh"), Layer(2, 3)], ids=type)
def test_a_neuron_and_a_layer(torch, model):
    agree(torch, model, to_torch(model))


def test_from_a_nested_float32_module(torch):
    inner = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.Identity(), torch.nn.Tanh())
    module = torch.nn.Sequential(inner, torch.nn.Linear(3, 2)).float()
    agree(torch, from_torch(module), module.double())


@pytest.mark.parametrize(
    ("model", "name"),
    [(Maxout(2, 1), "Maxout"), (Perceptron(2), "Perceptron"), (Neuron(2, activation=abs), "'abs'"), ([], "list")],
    ids=type,
)
def test_ours_with_no_counterpart(torch, model, name):
    with pytest.raises(ValueError, match=f"{name} has no counterpart"):
        to_torch(model)


def test_theirs_with_no_counterpart(torch):
    first = torch.nn.Linear(2, 2)
    for *rest, words in [
        (torch.nn.BatchNorm1d(2), "BatchNorm1d has no"),
        (torch.nn.LayerNorm(2, bias=False), "needs its bias"),
        (torch.nn.LayerNorm((2, 2)), "needs its gain"),
        (torch.nn.LayerNorm(3), "2 outputs"),
        (torch.nn.GELU("tanh"), "approximate"),
        (torch.nn.Embedding(3, 2, padding_idx=0), "padding_idx"),
        (torch.nn.LeakyReLU(0.2), "negative_slope=0.2"),
        (torch.nn.Softmax(dim=0), "Softmax has no"),
        (first, "shares its weights"),
        (torch.nn.Linear(3, 1), "2 outputs"),
    ]:
        with pytest.raises(ValueError, match=words):
            from_torch(torch.nn.Sequential(first, *rest))


def test_a_linear_without_a_bias_learns_none(torch):
    model = from_torch(torch.nn.Linear(2, 1, bias=False))
    fit(model, [[1, 2], [3, 4]], [5, 5], epochs=5)
    assert model.layers[0].biases == [0] and to_torch(model)[0].bias is None


def test_the_new_layers_there_and_back(torch):
    model = Sequential(Embedding(5, 2), Dropout(0.5), MLP(6, [3, 1], activation="tanh"))
    module = to_torch(model).eval()
    with model.evaluating():
        ours, theirs = model([4, 0, 4]), module(torch.tensor([4, 0, 4]))
    ours.backward(), theirs.backward()
    expected = [theirs.item(), *module[0].weight.grad.flatten().tolist()]
    assert [ours.data, *grads(model.layers[0].parameters())] == approx(expected)
    assert module(torch.tensor([[4, 0, 4], [1, 2, 3]])).flatten().tolist() == approx(
        from_torch(module).predict([[4, 0, 4], [1, 2, 3]])
    )


def test_activations_that_stand_alone_and_softmax(torch):
    module = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.LayerNorm(3), torch.nn.GELU(), torch.nn.Softmax(-1))
    model = from_torch(module)
    assert [type(model.layers[1]), *model.layers[2:]] == [LayerNorm, Value.gelu, softmax]
    assert model.predict([ROW]) == [approx(module(torch.tensor(ROW)).tolist())]
    assert to_torch(model)(torch.tensor(ROW)).tolist() == approx(module(torch.tensor(ROW)).tolist())


def test_the_mode_carries_over_both_ways(torch):
    module = torch.nn.Sequential(torch.nn.Linear(2, 30), torch.nn.Dropout(0.5), torch.nn.Linear(30, 1))
    model = from_torch(module.eval())
    assert not model.training and model(ROW).data == approx(module(torch.tensor(ROW)).item())
    assert [part.training for part in to_torch(model).modules()] == [False] * 4
    module[1].train()
    model = from_torch(module)
    assert [part.training for part in to_torch(model).modules()] == [False, False, True, False]
    model.training = True
    assert all(part.training for part in to_torch(model).modules())


def test_frozen_weights_stay_frozen_both_ways(torch):
    table = torch.nn.Embedding.from_pretrained(torch.tensor([[1.0, 2.0], [3.0, 4.0]]))
    module = torch.nn.Sequential(table, torch.nn.Flatten(), torch.nn.Linear(2, 1))
    module[2].bias.requires_grad = False
    model = from_torch(module)
    fit(model, [[0], [1]], [0.5, 2], epochs=5)
    back = to_torch(model)
    assert back[0].weight.tolist() == [[1, 2], [3, 4]] and back[2].bias.tolist() == module[2].bias.tolist()
    assert [parameter.requires_grad for parameter in back.parameters()] == [False, True, False]


def test_what_a_model_knows_and_holds_goes_there_and_back(torch):
    model = MLP(2, [1], rng=0)
    fit(model, [{"a": 0, "b": 1}, {"a": 1, "b": 0}], ["no", "yes"], loss="hinge", lr=0.1, epochs=100)
    model.scaler, model.layers[0].offset = StandardScaler().fit([1, 3]), 2.5
    back = from_torch(to_torch(model))
    assert back.classify([{"b": 0, "a": 1}, {"b": 1, "a": 0}]) == ["yes", "no"]
    assert (back.scaler.transform([3]), back.layers[0].offset) == ([1], 2.5) and back.scaler is not model.scaler


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda model: model.layers[0].neurons[0].requires_grad_(False), "Only some of a layer's weights"),
        (lambda model: setattr(model.layers[0].neurons[0], "learn_bias", False), "Only some of a layer's biases"),
        (lambda model: setattr(model, "head", Neuron(1)), "model.head holds weights"),
        (lambda model: setattr(model.layers[0].neurons[1], "note", 1), r"neurons\[1\].note has no place"),
        (lambda model: setattr(model, "eval", 1), "model.eval has no place"),
        (lambda model: model.parameters()[0].register_hook(print), "has a hook"),
        (lambda model: model.layers.append(model.layers[0]), "one Value as two"),
        (lambda model: model.layers.append(total), "total has no counterpart"),
    ],
)
def test_what_pytorch_cannot_carry_is_named(torch, change, words):
    change(model := MLP(2, [2]))
    with pytest.raises(ValueError, match=words):
        to_torch(model)


def test_what_a_copy_would_lose_is_named(torch):
    for change, words in [
        (lambda module: torch.nn.utils.spectral_norm(module[0]), "Linear has hooks"),
        (lambda module: torch.nn.utils.parametrizations.weight_norm(module[0]), "ParametrizedLinear has no"),
        (lambda module: module.register_forward_hook(lambda *_: 0), "Sequential has hooks"),
        (lambda module: module[1].register_forward_pre_hook(lambda *_: 0), "Identity has hooks"),
        (lambda module: module[0].weight.register_hook(abs), "Linear has hooks"),
        (lambda module: module.register_buffer("mean", torch.ones(2)), "Sequential.mean"),
        (lambda module: setattr(module[0], "forward", abs), "Linear.forward"),
        (lambda module: setattr(module[0], "gate", torch.nn.Linear(1, 1)), "Linear.gate"),
        (lambda module: setattr(module[1], "note", 1), "Identity.note"),
    ]:
        change(module := torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Identity()))
        with pytest.raises(ValueError, match=words):
            from_torch(module)


def test_a_softmax_can_be_put_on_a_fitted_model_over_there(torch):
    fit(model := MLP(1, [2], rng=0), [0, 1], [5, 7], loss="cross_entropy", lr=0.1, epochs=100)
    module, softmax_there = to_torch(model), torch.nn.Softmax(-1)
    for longer in (torch.nn.Sequential(module, softmax_there), module + torch.nn.Sequential(softmax_there)):
        assert from_torch(longer).classify([0, 1]) == [5, 7]
