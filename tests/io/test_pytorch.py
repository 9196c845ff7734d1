import pytest
from pytest import approx

from micrograd_plus import (
    MLP,
    Dropout,
    Embedding,
    Layer,
    Maxout,
    Neuron,
    Perceptron,
    Sequential,
    fit,
    from_torch,
    nn,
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
        (torch.nn.ReLU(), torch.nn.Tanh(), "right after a Linear"),
        (first, "shares its weights"),
        (torch.nn.Linear(3, 1), "2 outputs"),
    ]:
        with pytest.raises(ValueError, match=words):
            from_torch(torch.nn.Sequential(first, *rest))


def test_a_linear_without_a_bias_learns_none(torch):
    model = from_torch(torch.nn.Linear(2, 1, bias=False))
    fit(model, [[1, 2], [3, 4]], [5, 5])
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
