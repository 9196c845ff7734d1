"""From a model's outputs to classes. `classify`, accuracy and the pictures all go by this one rule."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from .. import ops
from .._core.checks import as_items, check_float
from ..adapter.adapt import as_node
from ..engine import Value
from .activations import ACTIVATIONS, BY_OP
from .contents import contents
from .data_spec import DataSpec, Label, spec_of
from .modes import evaluating


@dataclass(frozen=True)
class Decision:
    """With a `threshold`, an output above it means the second class. Without one, the largest output wins."""

    classes: tuple[Label, ...]
    threshold: float | None = None
    multi_label: bool = False

    def __call__(self, output: Any) -> Any:
        """The class for one row's output, or for a multi-label model a list of them."""
        if self.threshold is None:
            return self.classes[output.index(max(output))]
        if self.multi_label:
            return [self.classes[number > self.threshold] for number in output]
        return self.classes[(output if type(output) is float else output[0]) > self.threshold]


def decision_of(
    model: Callable[[list[float]], object],
    row: Sequence[float],
    threshold: float | None = None,
    spec: DataSpec | None = None,
    labels: Collection[Label] = (),
) -> Decision:
    """A given `threshold` comes first, then what `fit` noted. Failing those, the last op or the `labels` may tell."""
    spec = spec or _spec_for_classifying(model)
    with evaluating():
        outputs = as_items(model(list(row)))
    outputs[:1] = map(as_node, outputs[:1])
    if len(outputs) > 1 and not spec.multi_label:
        if threshold is not None:
            raise ValueError("threshold is for one output, or a multi-label model. With several, the largest wins.")
        return Decision(_class_per_output(spec, len(outputs)))
    seen = tuple(sorted(labels))
    classes = next((pair for pair in (spec.classes, seen) if len(pair) == 2), (0, 1))
    if threshold is None:
        threshold = _noted_threshold(spec, outputs[0])
    if threshold is None:
        threshold = _natural_threshold(outputs[0], classes, spec)
    return Decision(classes, check_float(threshold, "threshold"), len(outputs) > 1)


def _spec_for_classifying(model: object) -> DataSpec:
    spec = spec_of(model)
    for path, part in [] if spec.classes else contents(model)[1:]:
        if not _are_positions(classes := spec_of(part).classes):
            raise ValueError(
                f"model.{path} was fitted to the classes {list(classes)!s:.80}, but nothing tells whether the model's "
                f"outputs are its outputs. If they are, write model.data_spec = model.{path}.data_spec."
            )
    return spec


def _are_positions(classes: tuple[Label, ...]) -> bool:
    return classes == tuple(range(len(classes)))


def _class_per_output(spec: DataSpec, outputs: int) -> tuple[Label, ...]:
    if len(spec.classes) == outputs:
        return spec.classes
    if not _are_positions(spec.classes):
        raise ValueError(
            f"The model was fitted to {len(spec.classes)} classes, but now has {outputs} outputs. Fit it again."
        )
    return tuple(range(outputs))


def last_activation(output: object) -> str:
    """Its name, or "linear" for any other op. The op inside a jitted call cannot be seen, which gives ""."""
    rule = output.rule if isinstance(output, Value) else None
    if rule and rule.kind == "compiled":
        return ""
    return BY_OP[rule].name if rule in BY_OP else "linear"


def last_op(output: object) -> str:
    """Like `last_activation`, but of any other op than a neuron's sum it gives the name."""
    name = last_activation(output)
    return output.op if name == "linear" and isinstance(output, Value) and output.rule is not ops.DOT else name


def _noted_threshold(spec: DataSpec, output: object) -> float | None:
    """None if the model has changed, so that what `fit` noted no longer holds."""
    if spec.threshold is None or not last_op(output):
        return spec.threshold
    now = ACTIVATIONS[last_activation(output)]
    low, high = now.range
    then = spec.activation or (last_op(output) if low < spec.threshold < high else "linear")
    if then == last_op(output):
        return spec.threshold
    # A sigmoid or a tanh that was put on afterwards keeps the order of the outputs, so the threshold moves with them.
    if now.op and now.saturates and isinstance(output, Value) and last_op(output.operands[0]) == then:
        return now.op.value(spec.threshold)
    return None


def _natural_threshold(output: object, classes: tuple[Label, ...], spec: DataSpec) -> float:
    low, high = ACTIVATIONS[last_activation(output) or "linear"].range
    rule = getattr(output, "rule", None)
    if (low, high) == (0, 1) or (rule and rule.value is ops.STEP.value):
        return 0.5
    numbers = [label for label in classes if not isinstance(label, str)]
    # With -1 and 1, a logit and an estimate of the label both change class at 0. With 0 and 1 they do not agree.
    is_clear = numbers == [-1, 1] or (not spec.classes and numbers and numbers != [0, 1])
    if is_clear and spec.threshold is None and low < sum(numbers) / 2 < high:
        return sum(numbers) / 2
    raise ValueError(
        "Nothing tells where this model's output changes class. Give threshold=0 if it is a raw score (a logit), "
        "or threshold=0.5 if it was trained to equal labels of 0 and 1."
    )
