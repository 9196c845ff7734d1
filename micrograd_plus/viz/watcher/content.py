"""What `watcher.js` and `gif.py` are given to draw."""

from typing import NamedTuple, NotRequired, TypedDict

from ..pages.charts import Axes, Position

type Palette = list[tuple[str, float]]  # for each byte of a shaded square, a colour and how strong it is
type Outline = list[tuple[Position, Position]]
type Spellings = list[list[str]]  # the same names, ever shorter. A picture takes the first that it has room for


class Content(TypedDict):
    main: Main
    network: Network | None
    loss: LossChart
    frames: list[Frame]
    milliseconds: NotRequired[int]  # for which each frame stands


class Look(NamedTuple):
    colour: str
    sides: int  # 0 for a circle. Classes differ in shape too, for readers who cannot see the colours
    is_hollow: bool = False  # as a validation row is


class Dot(NamedTuple):
    x: Position
    y: Position
    look: Look


class Arrow(NamedTuple):
    """It stands at the top or the bottom of a chart, and points at something that lies beyond."""

    x: Position
    is_up: bool
    is_faint: bool = False


class Cell(NamedTuple):
    """One of a confusion matrix, with some rows in it."""

    true: int
    picked: int
    rows: int
    strength: float  # of its colour


class Main(TypedDict, total=False):
    """What stays the same in the main picture."""

    say: str
    key: list[tuple[str, Look]]  # what each kind of dot stands for
    axes: Axes
    axis_names: Spellings
    dots: list[Dot]  # one for each row
    diagonal: bool
    xs: list[Position]  # for a frame's `curve` and `pieces`
    palettes: list[Palette]  # one for each of a frame's `fields`
    classes: Spellings  # for confusion matrices, which take the place of the axes and the dots
    matrices: list[str]  # their titles


class Frame(TypedDict, total=False):
    title: str
    say: str
    text: str
    reason: str  # why the run failed
    epoch: int
    cursor: Position  # on the chart of the loss
    heights: list[Position]  # of the dots, if they move
    arrows: list[Arrow]
    curve: list[Position]  # with one input: the model's output, and what each hidden unit adds to it
    pieces: list[list[Position]]
    fields: list[str]  # with two inputs: shaded squares, in base64. At each point, the highest of them shows
    cells: list[list[Cell]]  # of each confusion matrix
    area: Outline  # for a perceptron: where it fires and its line, before the update, and what that moves
    edge: Outline
    after: Outline
    rings: list[int]  # the dots to mark as wrong
    weights: list[int]  # one for each link of the network, from -100 to 100
    units: str  # the small pictures of all the units, in base64
    ranges: list[str]  # of each unit's output
    dead: list[int]  # positions among all the units that are drawn


class Network(TypedDict):
    say: str
    inputs: Spellings
    columns: list[NetworkColumn]
    links: list[tuple[int, int, int]]  # a column, a unit of it, and a unit of the next column
    palette: Palette


class NetworkColumn(TypedDict):
    title: str
    units: list[str]


class LossChart(TypedDict):
    axes: Axes
    lines: list[tuple[str, list[Position], list[Position]]]  # each curve's name, xs and ys
    arrows: list[Arrow]
    lowest: Outline  # the validation loss's lowest point, if it rose again
