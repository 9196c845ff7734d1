"""Functions that turn a function into its derivative, as in JAX. None of them touches a `.grad`."""

from collections.abc import Callable, Iterator, Sequence

from .._core import errors
from .._core.checks import check_real
from .._core.observers import tell_differentiated
from .._core.trust import traceable
from ..engine import Value, reverse_topological_order
from ..ops import Number
from .calling import Argnums, as_result, call
from .chain_rule import Sweep
from .layout import by_one_argument, by_several_arguments
from .pytree import Tree, tree_leaves, tree_like, tree_paths
from .safeguards import refuse_moved_numbers
from .watcher import differentiating

type Function = Callable[..., Tree]


@traceable
def grad(f: Function, argnums: Argnums = 0) -> Function:
    """The derivative of `f` by the argument numbered `argnums`, or by each of several.

    >>> cube = lambda x: x**3
    >>> grad(cube)(2).data, grad(grad(cube))(2).data
    (12.0, 12.0)
    """
    both = value_and_grad(f, argnums)

    @traceable
    def derivative(*args: object, **kwargs: object) -> object:
        return both(*args, **kwargs)[1]

    return _named(derivative, "grad", f)


@traceable
def value_and_grad(f: Function, argnums: Argnums = 0) -> Function:
    """Like `grad`, but the new function gives the pair (value, derivative).

    >>> value, slopes = value_and_grad(lambda v: v[0] * v[1])([3, 4])
    >>> value.data, [slope.data for slope in slopes]
    (12.0, [4.0, 3.0])
    """

    @traceable
    def both(*args: object, **kwargs: object) -> tuple[Value, Tree]:
        inputs, output = call(f, args, kwargs, argnums)
        if not isinstance(output, Value):
            raise TypeError("grad needs a function that gives one Value, not a list. For a list, use jacobian.")
        with differentiating([output]):
            return output, _shaped(inputs, _sweep(tree_leaves(inputs), [output]).vjp({output: 1.0}))

    return _named(both, "value_and_grad", f)


@traceable
def jacobian(f: Function, argnums: Argnums = 0) -> Function:
    """The derivative of each output of `f`: one row per output, one column per input.

    >>> rows = jacobian(lambda v: [v[0] * v[1], v[0]])([3, 4])
    >>> [[entry.data for entry in row] for row in rows]
    [[4.0, 3.0], [1.0, 0.0]]
    """

    @traceable
    def rows(*args: object, **kwargs: object) -> Tree:
        inputs, outputs = call(f, args, kwargs, argnums)
        nodes, results = tree_leaves(inputs), tree_leaves(outputs)
        with differentiating(results):
            slopes = _sweep(nodes, results).jacobian(results)
            table = {output: dict(zip(nodes, map(as_result, row))) for output, row in zip(results, slopes)}
        arrange = by_several_arguments if isinstance(argnums, Sequence) else by_one_argument
        return arrange(outputs, inputs, table)

    return _named(rows, "jacobian", f)


@traceable
def hessian(f: Function, argnums: Argnums = 0) -> Function:
    """The matrix of second derivatives.

    >>> rows = hessian(lambda v: v[0] ** 2 * v[1])([3, 4])
    >>> [[entry.data for entry in row] for row in rows]
    [[8.0, 6.0], [6.0, 0.0]]
    """
    return _named(jacobian(jacobian(f, argnums), argnums), "hessian", f)


@traceable
def jvp(f: Function, args: Sequence[object], tangents: Sequence[object]) -> tuple[Tree, Tree]:
    """Forward mode: `f(*args)`, and how fast it changes when the arguments move at the speeds in `tangents`.

    >>> value, speed = jvp(lambda x, y: x * y, (3, 4), (1, 0))
    >>> value.data, speed.data
    (12.0, 4.0)
    """
    if not (isinstance(args, (list, tuple)) and isinstance(tangents, (list, tuple))):
        raise TypeError("args and tangents are tuples with one item per argument, as in jvp(f, (x,), (1.0,)).")
    if len(args) != len(tangents):
        raise ValueError(f"Each argument needs a tangent, but there are {len(tangents)} for {len(args)}.")
    speeds = [x if isinstance(x, Value) else check_real(x, "A tangent") for x in _matched(tangents, args)]
    inputs, outputs = call(f, args, {}, range(len(args)))
    results = tree_leaves(outputs)
    with differentiating([*results, *map(as_result, speeds)]):
        return outputs, _shaped(outputs, _sweep(tree_leaves(inputs), results).jvp(speeds, results))


@traceable
def gradients(output: Value, inputs: Tree) -> Tree:
    """The derivative of `output` by Values that it was made from, such as `model.parameters()`.

    The results are Values, in the shape of `inputs`, so they can be differentiated again. No `.grad` is touched.

    >>> x = Value(2.0)
    >>> slope = gradients(x**3, x)
    >>> slope.data, gradients(slope, x).data
    (12.0, 12.0)
    """
    if not isinstance(output, Value):
        raise TypeError(f"gradients(output, inputs) needs one Value as the output, not {output!r:.60}.")
    inputs = list(inputs) if isinstance(inputs, Iterator) else inputs
    nodes = tree_leaves(inputs)
    for node in nodes:
        if not isinstance(node, Value):
            raise TypeError(f"The inputs must be Values, such as model.parameters(). {node!r:.40} has no gradient.")
    tell_differentiated(nodes)
    sweep = _sweep(nodes, [output])
    if output not in sweep.moving and not output.is_leaf:
        errors.refuse_if_no_leaf(reverse_topological_order([output]))
    return _shaped(inputs, sweep.vjp({output: 1.0}))


def _sweep(inputs: list[Value], outputs: list[Value]) -> Sweep:
    sweep = Sweep.between(inputs, outputs)
    refuse_moved_numbers(sweep.nodes)
    return sweep


def _matched(tangents: Tree, args: Tree) -> list[Tree]:
    """The leaves of the tangents, in the order of the arguments' keys."""
    given, wanted = tree_paths(tangents), tree_paths(args)
    if given == wanted:
        return tree_leaves(tangents)
    by_path, known = dict(zip(given, tree_leaves(tangents))), set(wanted)
    if odd := [path for path in (*wanted, *given) if path not in by_path or path not in known]:
        where = "".join(f"[{key!r}]" for key in odd[0])
        raise ValueError(f"Each tangent needs the sizes and keys of its argument, but only one side has {where}.")
    if not len(given) == len(wanted) == len(known):
        raise ValueError("A label is used twice, so each tangent needs the labels of its argument in the same order.")
    return [by_path[path] for path in wanted]


def _shaped(tree: Tree, numbers: Sequence[Number]) -> Tree:
    return tree_like(tree, map(as_result, numbers))


def _named(derivative: Function, how: str, f: Function) -> Function:
    if not callable(f):
        raise TypeError(f"{how} takes a function, as in {how}(f)(x), not {f!r:.60}. For a Value, call .backward().")
    derivative.__name__ = derivative.__qualname__ = f"{how}_{getattr(f, '__name__', 'f').strip('<>')}"
    return derivative
