"""Changing state and impure calls, wrapped in every way, give the engine's result under `jit` and `fit`."""

import collections
import dataclasses
import enum
import functools
import itertools
import math
import operator
import random
import sys
import threading
import types
import warnings
import weakref

import numpy as np
import pytest
from pytest import approx

from micrograd_plus import MLP, NotCompiledWarning, Value, datasets, fit, jit, primitive, total

from ..helpers import data, values

SCALE = 1.0
pytestmark = pytest.mark.filterwarnings("ignore::micrograd_plus.NotCompiledWarning")


# Each source gives a function of no arguments, and a way to change what that gives.


def in_a_global():
    return lambda: SCALE, lambda k: globals().update(SCALE=k)


def in_a_closure():
    k = 1.0

    def change(new):
        nonlocal k
        k = new

    return lambda: k, change


def held_by(make, key=0):
    def source():
        box = make()
        return lambda: box[key], lambda k: operator.setitem(box, key, k)

    return source


def attribute_of(make):
    def source():
        box = make()
        box.gain = 1.0
        return lambda: box.gain, lambda k: setattr(box, "gain", k)

    return source


def got_by(getter):
    def source():
        box = types.SimpleNamespace(gain=1.0)
        return getter(box), lambda k: setattr(box, "gain", k)

    return source


def impure(make):
    return lambda: (make(), lambda k: None)


def in_a_default():
    def read(k=1.0):
        return k

    return read, lambda k: setattr(read, "__defaults__", (k,))


def counting():
    calls = []
    return lambda: calls.append(1) or 1.0 / len(calls)


@dataclasses.dataclass(slots=True)
class Slotted:
    gain: float = 1.0


SOURCES = {
    "global": in_a_global,
    "closure": in_a_closure,
    "default": in_a_default,
    "list": held_by(lambda: [1.0]),
    "dict": held_by(lambda: {0: 1.0}),
    "array": held_by(lambda: np.ones(1)),
    "deque": held_by(lambda: collections.deque([1.0])),
    "UserDict": held_by(lambda: collections.UserDict({0: 1.0})),
    "defaultdict": held_by(lambda: collections.defaultdict(lambda: 1.0)),
    "namespace": attribute_of(types.SimpleNamespace),
    "slots": attribute_of(Slotted),
    "class": attribute_of(lambda: type("Settings", (), {})),
    "module": attribute_of(lambda: types.ModuleType("settings")),
    "function": attribute_of(lambda: lambda: None),
    "Value": attribute_of(lambda: Value(0.0)),
    "thread-local": attribute_of(threading.local),
    "attrgetter": got_by(lambda box: functools.partial(operator.attrgetter("gain"), box)),
    "itemgetter": got_by(lambda box: functools.partial(operator.itemgetter("gain"), vars(box))),
    "methodcaller": got_by(lambda box: functools.partial(operator.methodcaller("get", "gain"), vars(box))),
    "dict.get": got_by(lambda box: functools.partial(vars(box).get, "gain")),
    "getattr": got_by(lambda box: lambda: getattr(box, "gain", 0)),
    "vars": got_by(lambda box: lambda: vars(box)["gain"]),
    "proxy": got_by(lambda box: (lambda view: lambda: view["gain"])(types.MappingProxyType(vars(box)))),
    "random": impure(lambda: random.random),
    "Random": impure(lambda: random.Random(3).random),
    "gauss": impure(lambda: lambda: random.gauss(0, 1)),
    "np.random": impure(lambda: lambda: np.random.rand()),
    "Generator": impure(lambda: np.random.default_rng(3).random),
    "iterator": impure(lambda: functools.partial(next, itertools.cycle([1.0, 1.0, 1.0, 0.5]))),
    "counter": impure(counting),
}


def in_class(name, wrap, use, bases=()):
    def disguise(read):
        thing = type("Holder", bases, {name: wrap(read)})()
        return lambda: use(thing)

    return disguise


def as_method(read):
    return lambda self, *args: read()


def in_enum(read):
    class Mode(enum.Enum):
        ON = 1

        def gain(self):
            return read()

    return Mode.ON.gain


def in_enum_value(read):
    mode = enum.Enum("Mode", {"ON": [read]})
    return lambda: mode.ON.value[0]()


def in_metaclass(read):
    kind = type("Meta", (type,), {"gain": property(as_method(read))})("Settings", (), {})
    return lambda: kind.gain


def in_module_getattr(read):
    module = types.ModuleType("settings")
    module.__getattr__ = lambda name: read() if name == "gain" else {}.missing
    return lambda: module.gain


def through(wrap, call):
    return lambda read: (lambda inner: lambda: call(inner))(wrap(read))


Pair = collections.namedtuple("Pair", "first second")
DISGUISES = {
    "bare": lambda read: read,
    "partial": functools.partial,
    "bound method": lambda read: types.MethodType(as_method(read), Slotted()),
    "method": in_class("get", as_method, lambda thing: thing.get()),
    "staticmethod": in_class("get", staticmethod, lambda thing: thing.get()),
    "classmethod": in_class("get", lambda read: classmethod(as_method(read)), lambda thing: thing.get()),
    "partialmethod": in_class("get", lambda read: functools.partialmethod(as_method(read)), lambda thing: thing.get()),
    "property": in_class("gain", lambda read: property(as_method(read)), lambda thing: thing.gain),
    "descriptor": in_class("gain", lambda read: type("D", (), {"__get__": as_method(read)})(), lambda it: it.gain),
    "__call__": in_class("__call__", as_method, lambda thing: thing()),
    "__getattr__": in_class(
        "__getattr__", lambda read: lambda it, name: read() if name == "k" else {}.x, lambda it: it.k
    ),
    "__getitem__": in_class("__getitem__", as_method, lambda thing: thing[0]),
    "__missing__": in_class("__missing__", as_method, lambda thing: thing[0], (dict,)),
    "__rmul__": in_class("__rmul__", as_method, lambda thing: 1.0 * thing),
    "__float__": in_class("__float__", lambda read: lambda self: float(read()), float),
    "__repr__": in_class("__repr__", lambda read: lambda self: f"{read():.3f}", lambda thing: float(f"{thing}")),
    "enum": in_enum,
    "enum value": in_enum_value,
    "metaclass": in_metaclass,
    "module __getattr__": in_module_getattr,
    "lru_cache": through(lambda read: functools.lru_cache(0)(lambda: read()), lambda inner: inner()),
    "singledispatch": through(lambda read: functools.singledispatch(lambda _: read()), lambda inner: inner(0)),
    "vectorize": through(lambda read: np.vectorize(lambda _: read(), otypes=[float]), lambda inner: float(inner(0))),
    "frompyfunc": through(lambda read: np.frompyfunc(lambda _: read(), 1, 1), lambda inner: inner(0)),
    "object array": through(lambda read: np.array([read]), lambda inner: inner[0]()),
    "containers": through(lambda read: {"a": [(read,)]}, lambda inner: inner["a"][0][0]()),
    "named tuple": through(lambda read: Pair(0, read), lambda inner: inner.second()),
    "map": through(lambda read: map(as_method(read), itertools.repeat(0)), next),
    "weakref": through(lambda read: (held := lambda: read(), weakref.ref(held)), lambda inner: inner[1]()()),
    "primitive": through(lambda read: primitive("k", lambda x: read(), lambda out, x: 0), lambda inner: inner(0.0)),
    "jit": through(lambda read: jit(lambda: float(read())), lambda inner: inner()),
}
DICE = random.Random(0)
NESTED = [(DICE.choice(list(SOURCES)), *DICE.sample(list(DISGUISES), 3)) for _ in range(150)]


def disguised(source, *layers):
    random.seed(1), np.random.seed(1), globals().update(SCALE=1.0)
    read, change = SOURCES[source]()
    for layer in layers:
        read = DISGUISES[layer](read)
    return read, change


# The compiler must follow these, in any combination, and must leave all the others to the engine.
FOLLOWED = set(
    "global, closure, default, list, dict, array, namespace, slots, class, module, function, Value, bare, partial, "
    "bound method, method, staticmethod, classmethod, property, descriptor, __call__, __getattr__, __getitem__, "
    "__missing__, __rmul__, __float__, __repr__, enum, enum value, module __getattr__, object array, containers, "
    "named tuple, primitive, jit".split(", ")
)


def should_compile(source, *layers):
    could_be_printed = source in ("array", "slots") and "__repr__" in layers  # their own `__repr__` is not followed
    return FOLLOWED.issuperset([source, *layers]) and not could_be_printed


def calls(wrap, *case):
    (read, change), w, seen = disguised(*case), Value(0.5), []
    f = wrap(lambda x: (w * x * read()).tanh())
    for k in (1.0, 1.0, 1.0, 1.0, 0.25, 0.25, -2.0):  # the first change comes between two of the repeated checks
        change(k)
        out = f(0.75)
        out.backward()
        seen += [out.data, w.grad]
    assert wrap is not jit or bool(f.source) == should_compile(*case), case
    return seen


def training(choice, where, *case):
    read, change = disguised(*case)

    def scaled(z, k):
        return z.tanh() * read() * k

    model = MLP(2, [2, 1], activation=functools.partial(scaled, k=1.0) if where == "activation" else "tanh", rng=0)
    loss = functools.partial(lambda p, t, k: (scaled(p, k) - t) ** 2, k=1.0) if where == "loss" else "mse"
    X, y = datasets.moons(4)
    history = fit(
        model, X, y, loss=loss, epochs=40, jit=choice, callback=lambda epoch, _: change(1 / (1 + epoch // 30))
    )
    assert history.compiled == bool(choice and should_compile(*case)), case
    return history.loss + data(model.parameters())


@pytest.mark.parametrize("source", SOURCES)
def test_jit_on_every_source_in_every_disguise(source):
    for disguise in DISGUISES:
        assert calls(jit, source, disguise) == approx(calls(lambda f: f, source, disguise)), disguise


def test_jit_on_disguises_within_disguises():
    for case in NESTED:
        assert calls(jit, *case) == approx(calls(lambda f: f, *case)), case


@pytest.mark.parametrize("where", ["activation", "loss"])
@pytest.mark.parametrize("choice", [None, True])
def test_fit(where, choice):
    sources = [name for name in SOURCES if not (choice and name == "counter")]  # it would count the trial call
    for case in zip(itertools.cycle(sources), DISGUISES):
        assert training(choice, where, *case) == approx(training(False, where, *case)), case


@pytest.mark.parametrize("source", ["global", "closure", "default", "list", "array", "slots", "class", "Value"])
@pytest.mark.parametrize(
    "disguise", ["bare", "partial", "method", "property", "__call__", "enum", "named tuple", "jit"]
)
def test_plain_state_does_compile(source, disguise):
    with warnings.catch_warnings():
        warnings.simplefilter("error", NotCompiledWarning)
        assert calls(jit, source, disguise)[-2] == approx(math.tanh(-0.75))


def matches(x):
    match x:
        case float():
            return abs(x)
    return x


def catches(x):
    try:
        return math.log(x)
    except Exception:
        return 0


@pytest.mark.parametrize(
    "ask",
    [
        matches,
        catches,
        np.nan_to_num,
        lambda x: abs(x) if np.isscalar(x) else x,
        lambda x: abs(x) if x.__class__ is float else x,
        lambda x: abs(x) if type(x) is float else x,
        lambda x: 1.0 if x - 2 else x,
        lambda x: 1.0 if x * 2 == x + 2 else 0.0,
        lambda x: {4.0: 1.0}.get(x * 2, 0.0),
        lambda x: abs(x) if np.array([x]).dtype != "O" else x,
        lambda x: len(f"{x}"),
    ],
)
def test_code_that_asks_what_its_argument_is(ask):
    w, points = Value(3.0), [0.0, 0.0, 2.0, 0.0, -2.0, math.inf]
    compiled = jit(lambda x: w * ask(x))
    assert [compiled(x).data for x in points] == [3.0 * float(ask(x)) for x in points]


def test_a_tuple_of_a_generator_needs_one_trace():
    w = Value(2.0)
    f = jit(lambda a, b: total(tuple(w * t for t in (a, b))))
    f(*values(0, 0))
    source = f.source
    assert [(f(*values(k, 1)).data, f(*values(k, 1)).op) for k in range(50)] == [
        (2 * k + 2, "lambda") for k in range(50)
    ]
    assert f.source is source


def test_a_hole_in_the_guard_is_found_by_checking_again(monkeypatch):
    from micrograd_plus.compiler.jit import allowlist

    is_pure = allowlist.is_pure
    monkeypatch.setattr(allowlist, "is_pure", lambda thing: is_pure(thing) or thing is sys.getswitchinterval)
    f, before = jit(lambda x: x * sys.getswitchinterval()), sys.getswitchinterval()
    f(Value(1))
    sys.setswitchinterval(0.5)
    try:
        with pytest.warns(NotCompiledWarning, match="from one call to the next"):
            assert [f(Value(1)).data for _ in range(2)] == [0.5, 0.5]
    finally:
        sys.setswitchinterval(before)
