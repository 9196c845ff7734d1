"""`Module`: what all models share."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from itertools import pairwise
from types import FunctionType
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeGuard

from .._core.checks import check_flag
from .._core.fields import Field, fields_of, own_fields
from .._core.pickling import PicklesByPublicName
from .._core.trust import is_traceable, traceable
from ..data.columns import Names, column_names
from ..data.tables import read_rows, rereadable
from ..engine import Value
from . import modes, state_dict
from .calls import each_once, with_notes
from .classification import decision_of
from .contents import NOTES, Holder, contents, held_weights, notes_of, weights_of
from .data_spec import DataSpec, Label, spec_of
from .list_rows import as_a_list
from .outputs import outputs_of


class Model(Protocol):
    """What `fit` and the other tools need of a model. It need not be a `Module`."""

    def __call__(self, x: Any, /) -> Any: ...

    def parameters(self) -> Iterable[Value]: ...


class Sizes(NamedTuple):
    """How many numbers a layer takes and gives. None where that is not fixed."""

    inputs: int | None = None
    outputs: int | None = None
    keeps_width: bool = False  # whether it takes any number and gives as many, as Dropout does


class _Classes:
    """A module's `.classes`, as `fit` found them. It gives way to an attribute of the user's with that name."""

    def __get__(self, module: Module | None, owner: type | None = None) -> list[Label]:
        return list(spec_of(module).classes)


class _RequiresGrad:
    """`layer.requires_grad = False` looks as if it freezes the layer, so it does."""

    def __get__(self, module: Module | None, owner: type | None = None) -> bool:
        return bool(getattr(module, "__dict__", {}).get("requires_grad", True))

    def __set__(self, module: Module, flag: bool) -> None:
        for weight in held_weights(module):
            weight.requires_grad = bool(flag)
        vars(module)["requires_grad"] = flag


class Module(Holder, PicklesByPublicName):
    """Anything with parameters. A subclass defines `__call__`, and keeps its Values and layers in attributes.

    Attributes:
        training: True, except in `evaluating()`, `predict` and `classify`, and while `fit` scores. Assigning False
            reaches the parts too, until you assign True.
        classes: The classes that `fit` saw, sorted.
        data_spec: The `DataSpec` with all that `fit` learned about the data.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope = Value(2.0)
    ...     def __call__(self, x):
    ...         return self.slope * x[0]
    >>> Line().predict([[1], [3]]), Line().parameters()
    ([2.0, 6.0], [Value(data=2.0, grad=0.0)])
    """

    training = modes.Training()  # True, except while it is being evaluated

    # A built-in layer declares all the attributes that decide what it computes, and the name of PyTorch's class for it.
    fields: ClassVar[dict[str, Field]]
    torch_name: ClassVar[str] = ""
    data_spec = DataSpec()
    classes = _Classes()
    requires_grad = _RequiresGrad()

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        call = vars(cls).get("__call__")
        if isinstance(call, FunctionType) and not is_traceable(call):
            cls.__call__ = with_notes(call)  # type: ignore[method-assign]
        elif _is_declared(call) and own_fields(cls) is None:
            raise TypeError(f"{cls.__name__}.__call__ is @traceable, so the class must declare its `fields`.")
        if fields_of(cls) and "parameters" in vars(cls) and _lists_parameters(cls):
            cls.parameters = each_once(cls.parameters)  # type: ignore[method-assign]

    def __getstate__(self) -> object:
        """A copy takes note only of the data that the module holds, and not of all that it was ever given."""
        state = super().__getstate__()
        if (notes := notes_of(self)) and isinstance(state, dict):
            held_weights(self)  # which brings the notes up to date
            held = [part for _, part in contents(self) if isinstance(part, Value)]
            data, weights = (set(filter(kept.__contains__, held)) for kept in (notes.data, notes.weights))
            return state | {NOTES: (data, weights, dict(notes.assigned), [], set(notes.rebound))}
        return state

    @traceable
    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a __call__(self, x) method.")

    @traceable
    def parameters(self) -> list[Value]:
        """The Values that training adjusts: the leaves that it holds, each once, unless they are frozen."""
        return [weight for weight in weights_of(self, has_own_parameters) if weight.requires_grad]

    def zero_grad(self) -> None:
        """Forget the gradients so far. Call it before each `backward()`."""
        for weight in weights_of(self, has_own_parameters):
            weight.grad = 0.0
        for parameter in self.parameters() if has_own_parameters(self) else ():
            parameter.grad = 0.0

    def requires_grad_(self, flag: bool = True) -> Self:
        """With False, freeze all its weights. With True, let them be trained again."""
        flag = check_flag(flag, "requires_grad")
        for weight in all_weights(self):
            weight.requires_grad = flag
        if "requires_grad" in vars(self):
            vars(self)["requires_grad"] = flag
        return self

    def evaluating(self) -> AbstractContextManager[None]:
        """In `with model.evaluating():`, `training` is False for the model and its parts, so nothing is dropped.

        The block holds only for the thread that is in it.
        """
        return modes.evaluating(self)

    def predict(self, X: object) -> list[Any]:
        """The outputs for the rows of `X` as plain floats: one per row, or a list per row."""
        return _outputs(self, read_inputs(self, X), X)

    def classify(self, X: object, *, threshold: float | None = None) -> list[Any]:
        """The class of each row: that of the largest output, or for one output by which side of `threshold` it is."""
        rows = read_inputs(self, X)
        return list(map(decision_of(self, rows[0], threshold), _outputs(self, rows, X))) if rows else []

    def state_dict(self) -> dict[str, Any]:
        """Each parameter's number by its path, such as "layers[0].neurons[1].b"."""
        return state_dict.state_of(self)

    def load_state_dict(self, state: Mapping[str, object]) -> None:
        """Take over what `state_dict` gave. If it does not fit, nothing is changed."""
        state_dict.restore(self, state)

    # A built-in layer may define these.

    def known_spec(self) -> DataSpec:
        return self.data_spec

    def learn_spec(self, spec: DataSpec, trained: Set[Value] = frozenset()) -> None:
        if spec != self.data_spec:
            vars(self)["data_spec"] = spec

    def known_sizes(self) -> Sizes:
        return Sizes()

    def check_row(self, row: Sequence[float], name: str) -> None:
        """Raise a ValueError if it cannot take these numbers. `name` is what to call the row."""

    def check_fields(self) -> None:
        """Raise a ValueError if its fields do not fit together, as in a damaged file. Name the field first."""


def _outputs(model: Module, rows: list[list[float]], X: object) -> list[Any]:
    if has_declared_call(model) or not rows:
        return outputs_of(model, rows)
    with as_a_list(model, rows[0], X) as first:
        return outputs_of(model, [first, *rows[1:]])


def has_own_parameters(part: object) -> bool:
    """Whether its class says which its parameters are, so that we need not search for them."""
    return _lists_parameters(type(part))


def _lists_parameters(kind: type) -> bool:
    method = getattr(kind, "parameters", None)
    if not isinstance(method, FunctionType) or method is Module.parameters:
        return False
    return method.__code__.co_argcount - len(method.__defaults__ or ()) <= 1  # else it is for something else


def all_weights(model: Model) -> list[Value]:
    """Its parameters, and also the weights that are frozen or that a `parameters` method leaves out."""
    return list(dict.fromkeys([*held_weights(model), *model.parameters()]))


def read_inputs(model: object, X: object, name: str = "X", columns: Names = ()) -> list[list[float]]:
    """The rows of `X`, checked, with the columns in the order that the model has learned."""
    width, X = sizes_of(model).inputs, rereadable(X)
    # Where we cannot tell what the model does with its inputs, it may use whole numbers as indices.
    rows = read_rows(X, name, width, keep=None if width else "ints", columns=columns or learned_columns(model, X))
    if width is None and has_declared_call(model):
        for i, row in enumerate(rows):
            model.check_row(row, f"{name}[{i}]")
    return rows


def learned_columns(model: object, X: object) -> Names:
    """A model that has learned none may hold a part that has learned these very columns, and hand its rows to that."""
    if (columns := spec_of(model).columns) or not (given := sorted(column_names(X))):
        return columns
    inner = (spec_of(part).columns for _, part in contents(model) if isinstance(part, Module))
    orders = list(dict.fromkeys(columns for columns in inner if sorted(columns) == given))
    if len(orders) > 1:
        raise ValueError(
            f"Parts of this model learned these columns in different orders, {list(orders[0])!s:.200} and "
            f"{list(orders[1])!s:.200}, and it is given each row as one list. Fit the parts on one order."
        )
    return orders[0] if orders else ()


def has_declared_call(model: object) -> TypeGuard[Module]:
    """Whether calling the model does just what a built-in layer does. A `__call__` of the user's may do anything."""
    return isinstance(model, Module) and _is_declared(type(model).__call__)


def _is_declared(call: object) -> bool:
    return is_traceable(call) and not hasattr(call, "__wrapped__")


def sizes_of(model: object) -> Sizes:
    return model.known_sizes() if has_declared_call(model) else Sizes()


def check_inputs(name: str, layers: Sequence[object], needed: Callable[[Sizes], int | None]) -> None:
    """Each layer must take as many inputs as are `needed` after the one before it."""
    for i, (before, sizes) in enumerate(pairwise(map(sizes_of, layers)), 1):
        if None not in (needed(before), sizes.inputs) and sizes.inputs != needed(before):
            raise ValueError(
                f"{name}[{i}] takes {sizes.inputs} inputs, but the one before it calls for {needed(before)}."
            )


def one_or_all(outputs: list[Value]) -> Any:
    """As in micrograd, a single output comes back as a Value, and several as a list."""
    return outputs[0] if len(outputs) == 1 else outputs
