"""What `watcher.js` and `gif.py` are given to draw."""

from typing import NamedTuple, NotRequired, TypedDict

from ..pages.charts import Axes, Position

type Palette = list[tuple[str, float]]  # for each byte of a shaded square, a colour and how strong it is
type Outline = list[tuple[Position, Position]]


class Content(TypedDict):
    main: Main
    network: Network | None
    loss: LossChart
    frames: list[Frame]
    milliseconds: NotRequired[int]  # for which each frame stands


class Dot(NamedTuple):
    x: Position
    y: Position
    colour: str
    sides: int  # 0 for a circle. Classes differ in shape too, for readers who cannot see the colours


class Main(TypedDict, total=False):
    """What stays the same in the main picture."""

    say: str
    axes: Axes
    dots: list[Dot]  # one for each row
    diagonal: bool
    xs: list[Position]  # for a frame's `curve` and `pieces`
    palette: Palette  # for a frame's `field`
    smooth: bool


class Frame(TypedDict, total=False):
    title: str
    say: str
    text: str
    epoch: int
    cursor: Position  # on the chart of the loss
    heights: list[Position]  # of the dots, if they move
    curve: list[Position]  # with one input: the model's output, and what each hidden unit adds to it
    pieces: list[list[Position]]
    field: str  # with two inputs: the model's output as a shaded square, in base64
    area: Outline  # for a perceptron: where it fires, its line, and its line before the update
    edge: Outline
    before: Outline
    rings: list[int]  # the dots to mark as wrong
    weights: list[int]  # one for each link of the network, from -100 to 100
    units: str  # the small pictures of all the units, in base64
    ranges: list[str]  # of each unit's output


class Network(TypedDict):
    columns: list[NetworkColumn]
    links: list[tuple[int, int, int]]  # a column, a unit of it, and a unit of the next column
    palette: Palette


class NetworkColumn(TypedDict):
    title: str
    units: list[str]


class LossChart(TypedDict):
    axes: Axes
    lines: list[tuple[str, list[Position], list[Position]]]  # each curve's name, xs and ys
