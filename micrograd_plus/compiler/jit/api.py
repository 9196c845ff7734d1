"""`jit`: decides on each call between compiled code, a new trace and the function itself."""

import functools
from weakref import WeakValueDictionary

from ..._core.observers import observers
from ..._core.pickling import PublicName
from ...autodiff.pytree import Tree
from ...autodiff.transforms import Function
from ..trace import Untraceable, is_tracing, warn
from .cache import Arguments, Specialization
from .guards import Transparent
from .partition import SharedStages
from .policy import CompilePolicy


def jit(f: Function) -> Jitted:
    """Compile `f`. A call gives the same results and gradients, but as one node each and from generated Python.

    Where a trace could go stale, as with `if x > 0`, `f` runs as it is and a `NotCompiledWarning` names the line.

    >>> from micrograd_plus import Value
    >>> w = Value(3.0)
    >>> loss = jit(lambda x, y: (w * x - y) ** 2)
    >>> loss(2.0, 5.0).backward()
    >>> w.grad
    4.0
    """
    if not callable(f):
        raise TypeError(f"jit takes a function, as in jit(f)(x), not {f!r:.60}.")
    return Jitted(f)


class Jitted(Transparent):
    """A compiled function. `source` is the latest generated code, or "" if there is none yet."""

    def __init__(self, f: Function) -> None:
        functools.update_wrapper(self, f, updated=())
        self.source = ""
        self._name = getattr(f, "__name__", type(f).__name__).strip("<>")
        self._specializations: dict[
            Tree, Specialization | None
        ] = {}  # by the key of the arguments; None if it cannot be compiled
        self._policy = CompilePolicy()
        self._stages: SharedStages = WeakValueDictionary()  # each goes with the last specialization that uses it
        self._ints_fixed = 0  # 1 if ints that are arguments by themselves belong to the key, 2 if all ints do
        self._warned = False

    def __get__(self, instance: object, owner: type | None = None) -> Function:
        return self if instance is None else functools.partial(self, instance)

    def __reduce__(self) -> tuple[object, ...]:
        return PublicName(jit), (self.__wrapped__,)  # a copy traces for itself

    def __call__(self, *args: object, **kwargs: object) -> Tree:
        if observers() and is_tracing():  # inside another trace, which should see the ops themselves
            return self.__wrapped__(*args, **kwargs)
        given = Arguments(args, kwargs, self._ints_fixed)
        specialization = self._specializations.get(given.key)
        if specialization and not specialization.guards.check():
            self._specializations.pop(given.key, None)
            self._policy.went_stale(specialization.calls)
        elif specialization:
            return self._run(specialization, given)
        if given.key not in self._specializations:
            if self._policy.is_due(given.key, len(self._specializations)):
                return self._first_call(given)
            if reason := self._policy.complaint(bool(self._ints_fixed)):
                self._warn(Untraceable(reason))
        return self.__wrapped__(*args, **kwargs)

    def _run(self, specialization: Specialization, given: Arguments) -> Tree:
        try:
            return specialization(given)
        except Untraceable as problem:
            self._give_up(given, problem)
        except Exception:  # the function itself will raise it in its own words
            pass
        return given.call(self.__wrapped__)

    def _first_call(self, given: Arguments) -> Tree:
        try:
            specialization = Specialization(self.__wrapped__, given)
        except Untraceable as problem:
            self._give_up(given, problem)
            return given.call(self.__wrapped__)
        result = specialization.dry_run(given)
        changed_by_dry_run = not specialization.guards.check()
        try:
            given = self._compile(specialization, given, result)
        except Untraceable as problem:
            self._give_up(given, problem)
            left_a_tracer = not changed_by_dry_run and not specialization.guards.check()
            return given.call(self.__wrapped__) if left_a_tracer else result
        self._specializations[given.key], self.source = specialization, specialization.code.source
        self._policy.compiled(specialization.trace)
        return result if specialization.draws else self._run(specialization, given)

    def _compile(self, specialization: Specialization, given: Arguments, result: Tree) -> Arguments:
        """An int that is an index or a count needs a trace of its own. Give the arguments as they were keyed."""
        for ints_fixed in range(self._ints_fixed, 3):
            keyed = given.with_ints_fixed(ints_fixed)
            try:
                specialization.compile(self._name, keyed, result, self._stages)
                break
            except Untraceable:
                if ints_fixed == 2 or not keyed.has_ints:
                    raise
        self._ints_fixed = ints_fixed
        return keyed

    def _give_up(self, given: Arguments, problem: Untraceable) -> None:
        self._specializations[given.key] = None
        self._warn(problem)

    def _warn(self, problem: Untraceable) -> None:
        if not self._warned:
            self._warned = True
            warn(f"The jitted function {self._name!r}", problem)
