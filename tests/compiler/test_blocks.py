"""`jit` on functions with several outputs, and what it does when a trace cannot be reused."""

import random
from itertools import pairwise

import pytest
from hypothesis import given
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import NotCompiledWarning, Value, dot, jit
from micrograd_plus.compiler.jit import call_node
from micrograd_plus.graph import ancestors

from .. import programs
from ..helpers import data, grads, values

pytestmark = pytest.mark.filterwarnings("error::micrograd_plus.NotCompiledWarning")


@given(programs.programs, programs.points)
def test_every_output_gets_the_gradient_that_it_has_on_the_engine(program, point):
    def run(wrap):
        w, xs = Value(point[2]), values(*point[:2])

        def block(a, b):
            results = [a, b, w]
            for name, *places in program:
                results.append(programs.OURS[name](*[results[-1 - i % len(results)] for i in places]))
            return [*results[::2], results[-1], results[-1]]

        outputs = wrap(block)(*xs)
        dot(outputs, range(len(outputs))).backward()
        (outputs[len(outputs) // 2] * 3).backward()
        return data(outputs) + grads([*outputs, *xs, w])

    assert run(jit) == approx(run(lambda f: f), abs=1e-9)


def test_the_tools_see_through_several_outputs():
    w, x = values(2, 3)
    h, other, loss = jit(lambda x: (h := w * x, w + x, h * h))(x)
    root = loss + other
    assert (mg.explain(root, h).total, mg.explain(root, w).total, mg.gradients(root, x).data) == (12, 37, 25)
    list(mg.steps(root))
    assert grads([h, w, x]) == [12, 37, 25] and len(str(mg.draw(root)).splitlines()) == 6


def test_an_outputs_inputs_are_those_that_it_depends_on():
    w, u = values(2, 3)
    a, b = jit(lambda x: (w * x, u * x))(2.0)
    assert (a.inputs, b.inputs, b.numbers, b.edges(), b.op) == ((w,), (u,), (3,), [(u, 2)], "lambda")
    assert mg.explain(b, w).path_count == 0 and mg.explain(b, u).total == 2


@pytest.mark.parametrize("f", [lambda w, u: (w * 2, u * 3)[1], lambda w, u: w.detach() * u])
def test_what_is_only_computed_or_detached_is_no_input(f):
    w, u = values(3, 5)
    out = jit(f)(w, u)
    assert out.inputs == (u,) and data(mg.gradients(out * out, [w, u])) == [0, 90]


def test_diagnose_finds_a_weight_that_only_another_output_uses():
    model = mg.Layer(1, 2, activation="tanh")
    loss = jit(model)([0.5])[0] ** 2
    assert "unused" in " ".join(finding.kind for finding in mg.diagnose(loss, model).findings)


@given(programs.programs, programs.points)
def test_the_same_nodes_are_behind_each_output_as_on_the_engine(program, point):
    def run(wrap):
        leaves, heard = values(*point), []
        a, b, c = outside = [leaf * 1 for leaf in leaves]
        for i, node in enumerate(leaves + outside):
            node.register_hook(lambda node, i=i: heard.append(i))

        def block(a, b):
            results = [a, b, c]
            for name, *places in program:
                results.append(programs.OURS[name](*[results[-1 - i % len(results)] for i in places]))
            return [*results[3::2], a * 2, a * 3, b * c]

        for output in wrap(block)(a, b):
            behind = set(ancestors([output]))
            heard.clear()
            output.backward()
            yield [node in behind for node in leaves + outside], sorted(heard)

    assert list(run(jit)) == list(run(lambda f: f))


def test_backward_needs_a_leaf_just_where_the_engine_does():
    w = Value(2)
    detached, constant, plain = jit(lambda x: (w.detach() * x, Value(3) * x, mg.mean([x, x])))(1.0)
    detached.backward(), constant.backward()
    with pytest.raises(ValueError, match="plain numbers only"):
        plain.backward()
    assert w.grad == 0


def transformer(wrap, weights, word, dot, softmax, surprise):
    table, ask, key, tell, head = weights

    def times(rows, x):
        return [dot(row, x) for row in rows]

    @wrap
    def project(x):
        scale = (dot(x, x) / 3 + 1e-5) ** -0.5
        return [times(rows, [v * scale for v in x]) for rows in (ask, key, tell)]

    @wrap
    def answer(x, query, keys, notes, wanted):
        shares = softmax([dot(query, each) for each in keys])
        return surprise(times(head, [v + dot(shares, column).relu() for v, column in zip(x, zip(*notes))]), wanted)

    keys, notes, loss = [], [], 0
    for letter, wanted in pairwise(word):
        query, new_key, note = project(list(table[letter]))
        keys, notes = [*keys, new_key], [*notes, note]
        loss = loss + answer(list(table[letter]), query, keys, notes, wanted)
    return loss


def test_a_small_transformer_agrees_with_pytorch(torch):
    theirs, word = torch.rand(5, 3, 3, generator=torch.manual_seed(0), requires_grad=True), [0, 2, 1, 1, 0]
    ours = [[values(*row) for row in matrix] for matrix in theirs.tolist()]
    loss = transformer(jit, ours, word, dot, mg.softmax, mg.losses.cross_entropy)
    expected = transformer(
        lambda f: f, theirs, word, lambda a, b: sum(u * v for u, v in zip(a, b)), lambda s: torch.stack(s).softmax(0),
        lambda s, wanted: -torch.stack(s).log_softmax(0)[wanted],
    )  # fmt: skip
    loss.backward(), expected.backward()
    found = grads([w for matrix in ours for row in matrix for w in row])
    assert [loss.data, *found] == approx([expected.item(), *theirs.grad.flatten().tolist()], rel=1e-9)


@pytest.fixture
def compilations(monkeypatch):
    seen, define = [], call_node.define
    monkeypatch.setattr(call_node, "define", lambda *parts: seen.append(1) or define(*parts))
    return seen


def test_a_plain_table_is_not_compiled_index_by_index(compilations):
    table, model = [values(*[random.random()] * 30) for _ in range(100)], mg.MLP(30, [30, 1])
    f = jit(lambda i: model(table[i]))
    with pytest.warns(NotCompiledWarning, match=r"table\[i\].*Embedding"):
        assert [f(i).data for i in range(100)] == approx([model(row).data for row in table[:100]])
    assert len(compilations) == 1
    assert [f(5).op for _ in range(200)][-1] == "lambda" and len(compilations) == 2  # one that is used enough pays


def test_state_that_keeps_changing_is_not_compiled_again_and_again(compilations):
    model, settings = mg.MLP(30, [30, 1]), {"k": 0.0}
    f = jit(lambda x: model(x) * settings["k"])
    with pytest.warns(NotCompiledWarning, match="keeps changing"):
        for step in range(600):
            settings["k"] = float(step)
            assert f([1.0] * 30).data == approx(model([1.0] * 30).data * step)
    assert len(compilations) <= 4


def test_a_cell_that_starts_from_plain_zeros_is_soon_compiled_for_values_too():
    mix, head = mg.Layer(41, 40, activation="tanh", rng=0), mg.Layer(40, 1, activation="linear", rng=0)
    cell = jit(lambda state, x: (new := mix([*state, x]), head(new)))
    found = []
    for step in (cell, cell.__wrapped__):
        state, outputs = [0.0] * 40, []
        for x in (0.1, 0.2, 0.3, 0.4, 0.5):
            state, output = step(state, x)
            outputs.append(output)
        head.zero_grad()
        sum(outputs).backward()
        found.append((output.rule.kind, grads(head.parameters())))
    assert found[0] == ("compiled", approx(found[1][1]))
