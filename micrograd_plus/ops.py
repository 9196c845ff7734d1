"""Every operation, declared once: its value, its slopes and how to write it.

A *slope* is a local derivative: how fast the op's output moves when one of its operands does. For `x * y` the slope
for `x` is `y`, and the slope for `y` is `x`. `slopes` gets the output, `out`, as well, since many slopes reuse it.

`slopes` never branches on its numbers or calls `math`, so it works on Values too. On floats it gives the numbers for
`backward()`. On Values it gives more graph, which can be differentiated again, compiled or printed.
"""

import math
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from ._core import floats
from ._core.node import Node

if TYPE_CHECKING:
    from .engine import Value

type Number = Value | float


@dataclass(eq=False, repr=False)
class Op:
    """What a node does: `value(*operands)` going forward, `slopes(out, *operands)` going back."""

    name: str
    value: Callable[..., float]
    slopes: Callable[..., Sequence[Any]]
    code: str = ""  # `value` as a Python expression, with {0} for the first operand
    backward: Callable[[Value], None] | None = None  # only on a closure or compiled code, which do the chain rule
    # The rest is for error messages and tools.
    word: str = ""  # what to call it in a formula, if not `name`
    needs: str = ""  # what the operands must be. An op that needs nothing never raises an error
    is_activation: bool = False
    like: Op | None = None  # the everyday op that it equals, short of inf and nan
    kind: Literal["built-in", "primitive", "hand-written", "compiled"] = "built-in"

    @property
    def has_formula(self) -> bool:
        return self.kind in ("built-in", "primitive")

    def __call__(self, *operands: Number) -> Any:
        """`COS(x)` is a number if `x` is one, and a new node if `x` is a Value. That is how `slopes` serves both."""
        for operand in operands:
            if type(operand) is not float and isinstance(operand, Node):
                return operand._apply(self, operands)
        return self.value(*operands)

    def own[T](self, shared: tuple[T, ...]) -> tuple[T, ...]:
        """The outputs of a compiled call share one tuple of operands, and each picks out those that it depends on."""
        return shared

    def hides_a_leaf(self) -> bool:
        return self.kind == "hand-written"

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce__(self) -> tuple[object, ...]:
        """For pickle and deepcopy. Tools ask `rule is ops.ADD`, so a copy of an op below must be that very op."""
        return (pkgutil.resolve_name, (NAMES[self],)) if self in NAMES else (Op, tuple(vars(self).values()))


NAMES: dict[Op, str] = {}  # such as ADD: "micrograd_plus.ops:ADD"


def publish(module: dict[str, object]) -> None:
    """Note the names of the ops among a public module's globals, so that they are pickled by those names."""
    NAMES.update({op: f"{module['__name__']}:{name}" for name, op in module.items() if isinstance(op, Op)})


# The ops of the micrograd lecture

ADD = Op(
    "+",
    value=lambda x, y: x + y,
    slopes=lambda out, x, y: (1.0, 1.0),
    code="{0} + {1}",
)
MUL = Op(
    "*",
    value=lambda x, y: x * y,
    slopes=lambda out, x, y: (y, x),
    code="{0} * {1}",
)
FIXED_POW = Op(  # as in x ** 2, where the exponent is a plain number and so needs no slope
    "**",
    value=floats.power,
    # n * x ** (n - 1). SAFE_MUL and SAFE_POW, at the end of this file, are `*` and `**` made safe for x = 0.
    slopes=lambda out, x, n: (SAFE_MUL(n, SAFE_POW(x, n - 1.0)), 0.0),
    code="{0} ** {1}",
    needs="a whole exponent if the base is negative, and no negative exponent if the base is 0",
)
EXP = Op(
    "exp",
    value=math.exp,
    slopes=lambda out, x: (out,),
    code="math.exp({0})",
    needs="a number below about 709",
)
TANH = Op(
    "tanh",
    value=math.tanh,
    slopes=lambda out, x: (1.0 - out * out,),
    code="math.tanh({0})",
    is_activation=True,
)
RELU = Op(
    "ReLU",
    value=lambda x: 0.0 if x <= 0.0 else x,  # `<=` is false for nan, so a nan passes through and gets noticed
    slopes=lambda out, x: (STEP(x),),  # 1 where x is positive, else 0
    code="0.0 if {0} <= 0.0 else {0}",
    word="relu",
    is_activation=True,
)

# More arithmetic and functions. Each line has the same parts: name, value, slopes and usually code.

SUB = Op("-", lambda x, y: x - y, lambda out, x, y: (1.0, -1.0), "{0} - {1}")
DIV = Op("/", lambda x, y: x / y, lambda out, x, y: (1.0 / y, -out / y), "{0} / {1}", needs="a divisor other than 0")
NEG = Op("neg", lambda x: -x, lambda out, x: (-1.0,), "-{0}")
ABS = Op("abs", abs, lambda out, x: (SIGN(x),), "abs({0})")
LOG = Op("log", math.log, lambda out, x: (1.0 / x,), "math.log({0})", needs="a number above 0")
SQRT = Op("sqrt", math.sqrt, lambda out, x: (0.5 * SAFE_POW(x, -0.5),), "math.sqrt({0})", needs="0 or more")
SIN: Op = Op("sin", math.sin, lambda out, x: (COS(x),), "math.sin({0})", needs="a finite number")
COS: Op = Op("cos", math.cos, lambda out, x: (-SIN(x),), "math.cos({0})", needs="a finite number")
SIGMOID = Op("sigmoid", floats.sigmoid, lambda out, x: (out * (1.0 - out),), is_activation=True)
SOFTPLUS = Op("softplus", floats.softplus, lambda out, x: (SIGMOID(x),), is_activation=True)


def _power_slopes(out: Number, x: Number, y: Number) -> Sequence[Number]:
    for_base, _ = FIXED_POW.slopes(out, x, y)
    return for_base, SAFE_MUL(out, SAFE_LOG(x))  # x ** y * log(x)


def _leaky_slopes(out: Number, x: Number, leak: Number) -> Sequence[Number]:
    on = STEP(x)
    off = 1.0 - on
    return on + leak * off, x * off


def _normal_density(x: Number) -> Number:
    density: Number = EXP(-0.5 * x * x) / math.sqrt(math.tau)
    return density


def _clip_slopes(out: Number, x: Number, low: Number, high: Number) -> Sequence[Number]:
    """The gradient goes to whichever of the three came out. At a bound, that is the bound."""
    above_low, below_high = STEP(SAFE_SUB(x, low)), STEP(SAFE_SUB(high, out))
    return above_low * below_high, (1.0 - above_low) * below_high, 1.0 - below_high


POW = replace(FIXED_POW, slopes=_power_slopes)
LEAKY_RELU = Op(
    "leaky_relu",
    value=lambda x, leak: leak * x if x <= 0.0 else x,
    slopes=_leaky_slopes,
    code="{1} * {0} if {0} <= 0.0 else {0}",
    is_activation=True,
)
NORMAL_CDF = Op("normal_cdf", floats.normal_cdf, lambda out, x: (_normal_density(x),))
GELU = Op("gelu", floats.gelu, lambda out, x: (NORMAL_CDF(x) + SAFE_MUL(x, _normal_density(x)),), is_activation=True)
CLIP = Op("clip", floats.clip, _clip_slopes)

# Any number of operands


def _dot_slopes(out: Number, *operands: Number) -> Sequence[Number]:
    """A weight's slope is its input, an input's is its weight, and a bias's is 1."""
    weights, inputs, bias = floats.dot_parts(operands)
    return [*inputs, *weights, 1.0] if bias else [*inputs, *weights]


def _shares(amounts: Sequence[Number]) -> list[Number]:
    whole = TOTAL(*amounts)
    return [amount / whole for amount in amounts]


def _logsumexp_slopes(out: Number, *operands: Number) -> Sequence[Number]:
    """exp(x - out), which is softmax. Dividing by their sum makes up for the rounding in `out`."""
    return _shares([EXP(SAFE_SUB(x, out)) for x in operands])


def _winner_slopes(out: Number, *operands: Number) -> Sequence[Number]:
    """The operand that was chosen gets the gradient, and ties share it."""
    return _shares([SAME(x, out) for x in operands])


DOT = Op("dot", floats.dot, _dot_slopes)
TOTAL = Op("total", lambda *xs: sum(xs, 0.0), lambda out, *xs: (1.0,) * len(xs), ADD.code)
MEAN = Op("mean", floats.mean, lambda out, *xs: (1.0 / len(xs),) * len(xs))
LOGSUMEXP = Op("logsumexp", floats.logsumexp, _logsumexp_slopes)
MAXIMUM = Op("maximum", floats.maximum, _winner_slopes, word="max")
MINIMUM = Op("minimum", floats.minimum, _winner_slopes, word="min")

# Helpers for the slopes above. They are ops with slopes of their own, so that derivatives go to any order.

# These three stand in for an `if`. Each is flat, so its slope is 0.
STEP: Op = Op("step", lambda x: 0.0 if x <= 0.0 else 1.0, lambda out, x: (0.0,), "0.0 if {0} <= 0.0 else 1.0")
SIGN: Op = Op("sign", floats.sign, lambda out, x: (0.0,))
SAME = Op("same", floats.same, lambda out, x, y: (0.0, 0.0))
# A slope can be infinite where the value is fine, as for sqrt at 0. These four cope where Python would raise an
# error or give nan: for them 0 * inf is 0, inf - inf is 0, 0 ** -1 is inf and log(0) is -inf.
SAFE_MUL: Op = Op("safe_mul", floats.safe_mul, MUL.slopes, like=MUL)
SAFE_SUB = Op("safe_sub", floats.safe_sub, SUB.slopes, like=SUB)
SAFE_POW: Op = Op("safe_pow", floats.safe_pow, POW.slopes, like=POW)
SAFE_LOG = Op("safe_log", floats.safe_log, lambda out, x: (SAFE_POW(x, -1.0),), like=LOG)
# For tools that need a new node with the same number, through which the gradient flows, or does not.
IDENTITY = Op("identity", lambda x: x, lambda out, x: (1.0,), "{0}")
DETACH = Op("detach", lambda x: x, lambda out, x: (0.0,), "{0}")

publish(globals())
