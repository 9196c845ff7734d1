"""Plots, with matplotlib. Each takes `ax=`, returns the Axes, and changes no `.data` or `.grad`."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import batched
from typing import TYPE_CHECKING, Any

from .._core.checks import check_float, check_int, check_real
from ..autodiff.pytree import tree_leaves
from ..autodiff.transforms import grad, value_and_grad
from ..data.columns import column_names
from ..data.labels import read_labels
from ..data.tables import read_rows, rereadable
from ..engine import Value
from ..functions import dot
from ..graph import bare
from ..nn import Module
from ..nn.classification import Decision, decision_of
from ..nn.data_spec import spec_of
from ..nn.module import read_inputs, sizes_of
from ..nn.outputs import outputs_of
from ..nn.perceptron import Perceptron
from ..ops import Number
from ..training.history import History
from . import colours
from .insides import activations_of, weight_rows
from .ranges import padded, spaced

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = object  # `inspect.signature`, which a notebook's help uses, evaluates the annotations

__all__ = ["activations", "boundary", "descent", "function", "gradient_flow", "loss", "weights"]

type Model = Callable[..., object]
type Run = History | Iterable[Number]
_MARKERS = "o^sDvP*X"
_MOST_ROWS, _MOST_IMAGES, _BINS = 500, 64, 41


def loss(history: Run | Mapping[str, Run], *, ax: Axes | None = None) -> Axes:
    """The loss by epoch, from a `History` or a list, or from a dict of several by name.

    >>> loss([4.0, 2.0, 1.0]).get_xlabel()
    'epoch'
    """
    ax, finite = _axes(ax), list[float]()
    runs = history if isinstance(history, Mapping) else {"": history}
    for i, (name, run) in enumerate(runs.items()):
        curves: dict[str, Any] = {"training": getattr(run, "loss", run), "validation": getattr(run, "val_loss", [])}
        for j, (part, curve) in enumerate(curves.items()):
            if numbers := [_number(number) for number in curve]:
                label = f"{name} {part if len(curves['validation']) or not name else ''}".strip()
                epochs, colour = range(1, len(numbers) + 1), _colour(i if name else j)
                ax.plot(epochs, numbers, "--" if j else "-", label=_plain(label), color=colour)
                finite += filter(math.isfinite, numbers)
    if finite and max(finite) > 30 * min(finite) > 0:
        ax.set_yscale("log")
    return _finished(ax, xlabel="epoch", ylabel="loss")


def boundary(model: Model, X: object, y: object, *, threshold: float | None = None, ax: Axes | None = None) -> Axes:
    """Rows of two inputs, over the regions that `model` gives to each class. A perceptron gets its line.

    One output changes class where `model.classify` says, or at `threshold`.

    >>> from micrograd_plus import datasets
    >>> len(boundary(Perceptron(2), *datasets.logic_gate("and")).lines)
    1
    """
    X = rereadable(X)
    rows = read_inputs(model, X) if sizes_of(model).inputs in (None, 2) else read_rows(X, "X")
    if not rows or len(rows[0]) != 2:
        raise ValueError(f"A boundary can be drawn for rows of 2 inputs, but X has {len(rows[0]) if rows else 'none'}.")
    labels = read_labels(y, "y")
    if labels is None or len(labels) != len(rows):
        raise ValueError(f"y must be a flat list of {len(rows)} labels, which are whole numbers or text.")
    classes = sorted(set(labels))
    if len(classes) > (most := len(colours.CYCLE)):
        raise ValueError(f"y has {len(classes)} different labels, but a boundary is for up to {most} classes.")
    xs, ys = (spaced(*padded(column), 90 if isinstance(model, Module) else 50) for column in zip(*rows))
    grid = [[a, b] for b in ys for a in xs]
    decision = decision_of(model, rows[0], threshold, labels=classes)
    heights, levels, key = _regions(model, grid, decision)
    order = (
        decision.classes if set(classes) <= set(decision.classes) else classes
    )  # each class's position is its colour
    shades = [colours.NEGATIVE, colours.POSITIVE] if len(levels) == 3 else list(map(_colour, range(len(levels) - 1)))
    ax = _axes(ax, (4.6, 4.0))
    if isinstance(model, Perceptron) and any(weight.data for weight in model.w):
        (w0, w1), b = (weight.data for weight in model.w), model.b.data
        x0, y0 = (-b * w / (w0 * w0 + w1 * w1) for w in (w0, w1))
        ax.axline((x0, y0), (x0 - w1, y0 + w0), color=colours.INK, label="w·x = threshold")
    _shade(ax, xs, ys, heights, levels, [colours.blend(shade, 0.2) for shade in shades])
    for i, label in enumerate(classes):
        across, up = zip(*[row for row, target in zip(rows, labels) if target == label])
        position = order.index(label)
        colour, size = _colour(position) if len(shades) > 2 else shades[position > 0], 90 if len(rows) < 20 else 32
        ax.scatter(
            across, up, size, color=colour, marker=_MARKERS[i], edgecolors="white", zorder=3, label=_plain(label)
        )
    if key:
        ax.contour(xs, ys, _as_grid(heights, len(xs)), levels=levels[1:2], colors=colours.INK, linestyles="-")
        ax.plot([], [], color=colours.INK, label=key)
    xlabel, ylabel = map(_plain, spec_of(model).columns or column_names(X) or ["x[0]", "x[1]"])
    _finished(ax, xlabel=xlabel, ylabel=ylabel, xlim=(xs[0], xs[-1]), ylim=(ys[0], ys[-1]))
    # Inside the axes, the legend would hide points and pass for more of them.
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=4, frameon=False, fontsize=9, columnspacing=1)
    return ax


def function(
    f: Callable[[Value], Number],
    low: float = -3.0,
    high: float = 3.0,
    *,
    derivatives: int = 1,
    tangent_at: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """`f` and its first few derivatives from `low` to `high`, and its tangent at one point.

    >>> len(function(Value.tanh, derivatives=2, tangent_at=0.5).lines)
    5
    """
    ax, xs, curve = _axes(ax), spaced(check_float(low, "low"), check_float(high, "high"), 201), f
    for order in range(check_int(derivatives, "derivatives", 0) + 1):
        label = ("f", "slope", "2nd derivative", "3rd derivative")[order] if order < 4 else f"{order}th derivative"
        heights = _heights(curve, [[x] for x in xs])
        ax.plot(xs, heights, label=label, color=_colour(order), linewidth=1.3 if order else 2.2)
        curve = grad(curve)
    if tangent_at is not None:
        height, slope = (value.data for value in value_and_grad(f)(tangent_at))
        reach = (xs[-1] - xs[0]) / 6
        ends = [tangent_at - reach, tangent_at + reach], [height - slope * reach, height + slope * reach]
        ax.plot(*ends, "--", color=colours.INK, label=f"tangent, slope {slope:.3g}")
        ax.plot(tangent_at, height, "o", color=colours.INK)
    return _finished(ax, xlabel="x")


def descent(f: Callable[..., Number], paths: object, *, ax: Axes | None = None) -> Axes:
    """The surface of a loss `f(a, b)`, or the curve of `f(a)`, with a path of points on it, or a dict of paths.

    A path that climbs may leave the picture.

    >>> len(descent(lambda a, b: a * a + b * b, [(2, 2), (1, 1), (0.5, 0.5)]).lines)
    2
    """
    given = paths if isinstance(paths, Mapping) else {"": paths}
    named = {name: read_rows(path, "path") for name, path in given.items()}
    points = [point for path in named.values() for point in path]
    if not all(named.values()) or {len(point) for point in points} not in ({1}, {2}):
        raise ValueError("A path is a list of points, all of one number or all of two, such as [(2, 2), (1, 1)].")
    ax, sides = _axes(ax), [spaced(*padded(column), 60) for column in zip(*_worth_showing(f, list(named.values())))]
    if len(sides) == 1:
        ax.plot(sides[0], _heights(f, [[a] for a in sides[0]]), color=colours.LINE)
        limits = ax.get_ylim()
        for name, path in named.items():
            named[name] = [[a, height] for (a,), height in zip(path, _heights(f, path))]
    else:
        heights = _heights(f, [[a, b] for b in sides[1] for a in sides[0]])
        limits = sides[1][0], sides[1][-1]
        finite = sorted(filter(math.isfinite, heights))
        levels = sorted({finite[int((k / 14) ** 1.7 * (len(finite) - 1))] for k in range(1, 14)})  # closer where low
        ax.contour(*sides, _as_grid(heights, 60), levels=levels, colors=colours.LINE, linewidths=0.6, linestyles="-")
    for i, (name, path) in enumerate(named.items()):
        ax.plot(*zip(*path), "o-", color=_colour(i), markersize=3, linewidth=1.2, label=_plain(name) or None)
        label = "start" if i == len(named) - 1 else None  # once is enough for the legend
        ax.plot(*path[0], "o", color=colours.INK, markerfacecolor="white", label=label)
    names = [*getattr(getattr(f, "__code__", None), "co_varnames", ()), "a", "b"]
    ax.set(xlim=(sides[0][0], sides[0][-1]), ylim=limits)
    return _finished(ax, xlabel=names[0], ylabel="loss" if len(sides) == 1 else names[1])


def gradient_flow(model: Model, *, ax: Axes | None = None) -> Axes:
    """The mean size of the gradients in each layer. Call it after `backward()`.

    >>> from micrograd_plus import MLP
    >>> model = MLP(1, [2, 2, 1], activation="tanh")
    >>> model([1.0]).backward()
    >>> len(gradient_flow(model).patches)
    3
    """
    layers = [layer for layer in getattr(model, "layers", [model]) if hasattr(layer, "parameters")]
    grads = [[abs(parameter.grad) for parameter in layer.parameters()] for layer in layers if layer.parameters()]
    sizes = [sum(layer) / max(1, len(layer)) for layer in grads]
    if not any(sizes):
        raise ValueError(
            "Every gradient is 0. Call backward() on a loss first; fit clears the gradients when it ends. "
            "If you have, ask diagnose(loss, model) why."
        )
    ax = _axes(ax)
    numbers = range(1, len(sizes) + 1)
    bars = ax.bar(numbers, [s if math.isfinite(s) else 0.0 for s in sizes], color=colours.POSITIVE, log=True)
    # Left to itself the axis zooms in, until sizes that differ by 5% look far apart.
    powers = [math.log10(size) for size in sizes if 0.0 < size < math.inf] or [0.0]
    ax.update_datalim([(0, 10.0 ** (max(powers) - 2)), (0, 10.0 ** (min(powers) - 0.5)), (0, 2 * 10.0 ** max(powers))])
    ax.autoscale_view()
    ax.bar_label(bars, [f"{size:.2g}" for size in sizes], fontsize=8)
    return _finished(ax, xlabel="layer (the input is on the left)", ylabel="mean |gradient|", xticks=numbers)


def activations(model: Model, X: object, *, ax: Axes | None = None) -> Axes:
    """A histogram of each layer's outputs on the rows of `X`, with its share of saturated or of dead units.

    It looks at up to 500 rows.

    >>> from micrograd_plus import MLP, datasets
    >>> ax = activations(MLP(2, [8, 1], activation="tanh", rng=0), datasets.moons(20)[0])
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['layer 1, tanh\\n0% saturated', 'output']
    """
    rows = read_inputs(model, X)
    if not rows:
        raise ValueError("X has no rows.")
    layers = activations_of(model, rows[:: 1 + (len(rows) - 1) // _MOST_ROWS])
    ax = _axes(ax, (6.0, min(12.0, 1.2 + 0.8 * len(layers))))
    for i, layer in enumerate(layers):
        edges, heights = _histogram([x for row in layer.rows for x in row if math.isfinite(x)])
        ax.stairs([0.85 * height - i for height in heights], edges, baseline=-i, fill=True, color=colours.POSITIVE)
        ax.axhline(-i, color=colours.LINE, linewidth=0.5)
    ax.set_yticks(
        [0.4 - i for i in range(len(layers))], [f"{layer.name}\n{layer.health()}".strip() for layer in layers]
    )
    ax.tick_params(left=False)
    return _finished(ax, xlabel="what the units give, over all the rows")


def weights(layer: object, shape: tuple[int, int] | None = None, *, ax: Axes | None = None) -> Axes:
    """Each neuron's weights as a small image of `shape`, which is (rows, columns). Blue is positive.

    It shows up to 64 neurons. Of a network, it takes the first layer.

    >>> from micrograd_plus import Layer
    >>> len(weights(Layer(64, 10), shape=(8, 8)).images)
    10
    """
    neurons = weight_rows(layer)
    shown, (height, width) = neurons[:_MOST_IMAGES], _image_shape(shape, len(neurons[0]))
    across = max(1, min(len(shown), round(math.sqrt(2 * len(shown) * (height + 1) / width))))
    gap, largest = 0.15 * max(height, min(width, 8)), colours.largest_finite(w for row in shown for w in row)
    step_x, step_y = width + gap, height + 2.2 * gap
    size = across * step_x, math.ceil(len(shown) / across) * step_y
    ax = _axes(ax, (6.4, min(9.0, 0.6 + 5.4 * size[1] / size[0])))
    from matplotlib.colors import LinearSegmentedColormap  # only now, as `_axes` says what to install

    shades = LinearSegmentedColormap.from_list("signs", [colours.NEGATIVE, colours.PAPER, colours.POSITIVE])
    for i, row in enumerate(shown):
        left, top = i % across * step_x, i // across * step_y
        extent = left, left + width, top + height, top
        image = ax.imshow(_as_grid(row, width), shades, vmin=-largest, vmax=largest, extent=extent)
        ax.text(left, top, f"neuron {i}" if across <= 8 else str(i), fontsize=8, va="bottom", color=colours.FAINT)
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="weight")
    title = f"The first {len(shown)} of {len(neurons)} neurons" if len(shown) < len(neurons) else ""
    ax.set(xlim=(0, size[0] - gap), ylim=(size[1] - 2.2 * gap, -2.2 * gap), title=title)
    ax.set_axis_off()
    return ax


def _image_shape(shape: object, count: int) -> tuple[int, int]:
    if shape is None:
        return 1, count
    if not isinstance(shape, (tuple, list)) or len(shape) != 2:
        raise TypeError(f"shape is (rows, columns), such as (8, 8), not {shape!r:.40}.")
    height, width = (check_int(side, "Each side of shape") for side in shape)
    if height * width != count:
        raise ValueError(f"shape ({height}, {width}) has {height * width} cells, but each neuron has {count} weights.")
    return height, width


def _histogram(numbers: list[float]) -> tuple[list[float], list[float]]:
    """The edges of the bins, and their heights as shares of the tallest."""
    low, high = min(numbers, default=0.0), max(numbers, default=0.0)
    if high - low < 1e-9 * max(1.0, abs(low)):
        return [low - 0.02, low + 0.02], [float(bool(numbers))]
    counts = Counter(min(_BINS - 1, int((x - low) / (high - low) * _BINS)) for x in numbers)
    return spaced(low, high, _BINS + 1), [counts[i] / max(counts.values()) for i in range(_BINS)]


def _axes(ax: Axes | None, size: tuple[float, float] = (6.0, 3.6)) -> Axes:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need matplotlib, which is in the viz extra: pip install matplotlib") from error
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def _finished(ax: Axes, **settings: object) -> Axes:
    ax.set(**settings)
    ax.spines[["top", "right"]].set_visible(False)
    if len(ax.get_legend_handles_labels()[0]) > 1:
        ax.legend(fontsize=9)
    return ax


def _regions(model: Model, grid: list[list[float]], decision: Decision) -> tuple[list[float], list[float], str]:
    """A height for each point of the grid, the heights between which each class lies, and a legend entry."""
    threshold = 0.0
    if isinstance(model, Perceptron):  # its output is a step, whose contour is jagged, so use the weighted sum
        heights, key = [(dot(model.w, point) + model.b).data for point in grid], ""
    elif decision.multi_label:
        raise ValueError("A multi-label model has a boundary for each output. Plot one: lambda row: model(row)[0].")
    elif decision.threshold is not None:
        heights, threshold = tree_leaves(outputs_of(model, grid)), decision.threshold
        key = f"output = {threshold:g}"
    elif (n := len((outputs := outputs_of(model, grid))[0])) == 2:
        heights, key = [second - first for first, second in outputs], ""
    else:
        return [scores.index(max(scores)) for scores in outputs], [k - 0.5 for k in range(n + 1)], ""
    return heights, [min(*heights, threshold) - 1, threshold, max(*heights, threshold) + 1], key


def _shade(
    ax: Axes, xs: list[float], ys: list[float], heights: list[float], levels: list[float], shades: list[str]
) -> None:
    if len(shades) == 2:
        ax.contourf(xs, ys, _as_grid(heights, len(xs)), levels=levels, colors=shades)
        return
    for k, shade in enumerate(shades):  # one by one, or class 1 would be painted on the way from class 0 to class 2
        inside = [float(height == k) for height in heights]
        ax.contourf(xs, ys, _as_grid(inside, len(xs)), levels=[0.5, 1.5], colors=[shade])


def _worth_showing(f: Callable[..., Number], paths: list[list[list[float]]]) -> list[list[float]]:
    """The points that the axes must hold. A path that ends higher than it began may leave the picture."""
    shown, rising = list[list[float]](), []
    for path in paths:
        first, last = _heights(f, [path[0], path[-1]])
        if last <= first:
            shown += path
        else:
            shown.append(path[0])
            rising.append(path)
    reach = 2 * max(math.dist(point, shown[0]) for point in shown)
    for path in rising:
        shown += [point for point in path if math.dist(point, path[0]) <= reach] if reach else path[:5]
    return shown


def _heights(f: Callable[..., Number], points: list[list[float]]) -> list[float]:
    """`f` at each point, or nan where it is undefined. If it fails at every point, its error is raised."""
    heights, errors = [], []
    for point in points:
        try:
            heights.append(_number(f(*map(Value, point))))
        except (ValueError, ArithmeticError) as error:
            heights.append(math.nan)
            errors.append(error)
    if len(errors) == len(points):
        raise errors[0]
    return heights


def _number(number: object) -> float:
    return check_real(bare(number), "Each number to plot")


def _plain(label: object) -> str:
    """matplotlib reads $...$ as maths, and leaves a label that starts with _ out of the legend."""
    return ("\u200b" if str(label).startswith("_") else "") + str(label).replace("$", r"\$")


def _colour(i: int) -> str:
    return colours.CYCLE[i % len(colours.CYCLE)]


def _as_grid(numbers: list[float], width: int) -> list[tuple[float, ...]]:
    return list(batched(numbers, width, strict=True))
