"""The ways to use each op that `check_engine` tries, and the points at which it tries them."""

from dataclasses import dataclass

from .trials import Point

# Near to 0, to 1 and far out, on both sides, so that no kink or branch goes untried.
POSITIVE: list[Point] = [(1.7, 0.6), (0.4, 2.3), (0.03, -1.2), (6.5, -0.3), (3, 2)]
_NOT_ZERO = [*POSITIVE, (-0.8, -2.3), (-0.03, 0.9), (-1.4, 0.2), (-6.5, 1.1)]
_ANY = [*_NOT_ZERO, (0.0, 1.3)]


@dataclass(frozen=True, eq=False)
class Form:
    """One way to use an op, such as `3 - a`. It is tested at `points` if the class has `method`."""

    op: str
    name: str
    code: str
    method: str
    points: list[Point]

    def __str__(self) -> str:
        return f"The op {self.name!r} ({self.code})"


def _operator(sign: str, word: str) -> list[Form]:
    return [
        Form(sign, sign, f"a {sign} b", f"__{word}__", _ANY + ([] if sign == "/" else [(1.3, 0.0)])),
        Form(sign, f"{sign} number", f"a {sign} 3", f"__{word}__", _ANY),
        Form(sign, f"{sign} number", f"a {sign} -0.5", f"__{word}__", POSITIVE[:1]),
        Form(sign, f"number {sign}", f"3 {sign} a", f"__r{word}__", _NOT_ZERO),
    ]


_FUNCTIONS = {"exp": _ANY, "log": POSITIVE, "sqrt": POSITIVE, "sin": _ANY, "cos": _ANY, "tanh": _ANY}
_FUNCTIONS |= {"sigmoid": _ANY, "relu": _NOT_ZERO, "softplus": _ANY}
_POWERS = {"3": _ANY, "2": _ANY, "-1": _NOT_ZERO, "-2": _NOT_ZERO, "0.5": POSITIVE}
FORMS = [
    *_operator("+", "add"),
    *_operator("*", "mul"),
    *[Form("**", "**", f"a ** {power}", "__pow__", points) for power, points in _POWERS.items()],
    *[Form(name, name, f"a.{name}()", name, points) for name, points in _FUNCTIONS.items()],
    Form("neg", "unary -", "-a", "__neg__", _ANY),
    Form("abs", "abs", "abs(a)", "__abs__", _NOT_ZERO),
    *_operator("-", "sub"),
    *_operator("/", "truediv"),
    Form("**", "** Value", "a ** b", "__pow__", POSITIVE),
    Form("**", "number **", "3 ** a", "__rpow__", _ANY),
]
