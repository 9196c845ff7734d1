import gc

import pytest
from pytest import approx

from micrograd_plus import MLP, NotCompiledWarning, Value, datasets, fit, jit, losses, play, steps
from micrograd_plus._core import hooks

X, Y = datasets.moons(20)


@pytest.mark.parametrize("run", [Value.backward, lambda root: list(steps(root))])
def test_a_hook_sees_the_final_gradient_once(run):
    x, seen = Value(2), []
    h = x * x
    root = h * h + h
    handles = [node.register_hook(lambda v: seen.append((v, v.grad))) for node in (x, h, root, Value(0))]
    run(root)
    assert seen == [(root, 1), (h, 9), (x, 36)]
    for handle in handles * 2:
        handle.remove()
    run(root)
    assert len(seen) == 3


def test_a_condition_and_looking():
    x, seen = Value(1), []
    x.register_hook(lambda v: seen.append(v.grad), when=lambda v: v.grad < 0)
    play(x * -1)
    (x * 2).backward(), (x * -5).backward()
    assert seen == [-3]


def test_unused_hooks_leave_no_trace():
    gc.collect()
    before = len(hooks.registered)
    Value(1).register_hook(print)
    assert len(hooks.registered) == before


@pytest.mark.parametrize("error", [StopIteration("mine"), FloatingPointError("mine"), KeyError("mine")])
def test_an_exception_in_a_hook_reaches_the_user_unchanged(error):
    def hook(node):
        raise error

    model = MLP(2, [1])
    model.parameters()[0].register_hook(hook)
    for run in (lambda: model([1, 2]).backward(), lambda: fit(model, X, Y)):
        with pytest.raises(type(error)) as caught:
            run()
        assert caught.value is error


def test_fit_never_skips_a_hook():
    model, seen = MLP(2, [3, 1]), []
    bias = model.parameters()[-1]
    losses.mse([model(x) for x in X], Y).backward()
    first = bias.grad
    handle = bias.register_hook(lambda v: seen.append(v.grad))
    fit(model, X, Y, epochs=50)
    assert len(seen) == 50 and seen[0] == approx(first)
    with pytest.warns(NotCompiledWarning, match="hook"):
        fit(model, X, Y, epochs=50, jit=True)
    handle.remove()
    fit(model, X, Y, epochs=50, callback=lambda epoch, history: epoch == 40 and bias.register_hook(seen.append))
    assert len(seen) == 110


def test_jit_never_skips_a_hook():
    w, seen = Value(2), []

    def f(x):
        h = w * x
        h.register_hook(abs)
        return h * 3

    w.register_hook(seen.append)
    with pytest.warns(NotCompiledWarning, match="hook"):
        jit(f)(1.0).backward()
    jit(lambda x: w * x)(1.0).backward()
    assert seen == [w, w]
