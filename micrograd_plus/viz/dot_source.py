"""Writes a scene's boxes and arrows in DOT, the language of Graphviz."""

import math
from collections.abc import Container, Mapping

from ..tutor.notation import factor, show
from . import colours
from .boxes import Box, Scene
from .colours import ALARM, FAINT, INK, LINE, PAPER
from .rendering import Picture, literal, new_graph

HIDEABLE = ("data", "grad", "slopes")
_BLANK = "______"
type Lines = list[tuple[str, str]]  # the numbers in a box: each line, and its background


def diagram(scene: Scene, with_gradients: bool, hide: Container[str] = ()) -> Picture:
    """The parts that `hide` names are left blank, for a learner to fill in."""
    shows_gradients = with_gradients and "grad" not in hide
    summed = scene.graph.sum_note() if shows_gradients else ""
    changed = "" if "data" in hide else scene.graph.change_note()
    warning = scene.graph.adapter.warning() if shows_gradients else ""
    key = ["On each arrow: the local slope."] if any(arrow.slope is not None for arrow in scene.arrows) else []
    key += ["Gradients: blue is positive, orange is negative."] if shows_gradients else []
    largest = colours.largest_finite([grad for box in scene.boxes for grad in box.grads])
    lines = {box: _lines(box, largest if with_gradients else None, hide) for box in scene.boxes}
    return picture_of(scene, lines, [scene.folding.note, changed, warning or summed], " ".join(key), "slopes" in hide)


def picture_of(
    scene: Scene, lines: Mapping[Box, Lines], notes: list[str], key: str, blank_slopes: bool = False
) -> Picture:
    notes, direction = list(filter(None, notes)), scene.direction()
    gap = "0.26" if direction == "TB" or any(arrow.slope is not None for arrow in scene.arrows) else "0.9"
    dot = new_graph([*notes, key], rankdir=direction, nodesep="0.16", ranksep=gap)
    for box in scene.boxes:
        if box.kind == "constant":
            look = {"shape": "box", "style": "dashed,rounded", "height": "0.25", "width": "0.4", "margin": "0.06,0.02"}
            dot.node(box.id, f"<{literal(box.title)}>", id=box.id, fontcolor=FAINT, **look)
        else:
            in_order = "in" if box.about.startswith(("sum of", "mean of", "= sum")) else None
            dot.node(box.id, _table(box, lines[box]), id=box.id, shape="plain", ordering=in_order)
    for arrow in scene.arrows:
        label, alarm = None, {"color": ALARM, "penwidth": "2.5"} if arrow.is_marked else {}
        if arrow.slope is not None:
            label = f"<{literal(' ×____ ' if blank_slopes else f' ×{factor(arrow.slope)} ')}>"
            alarm = {} if math.isfinite(arrow.slope) or blank_slopes else {"color": ALARM, "fontcolor": ALARM}
        dot.edge(arrow.tail.id, arrow.head.id, label, id=arrow.id, **alarm)
    texts = [_as_text(box, lines[box]) for box in reversed(scene.boxes) if box.kind != "constant"]
    return Picture(dot.source, "\n".join(texts + notes))


def numbers_line(word: str, numbers: list[float]) -> str:
    """One number, or the range of several. An inf or nan gets a mark, for readers who cannot see its colour."""
    if broken := [number for number in numbers if not math.isfinite(number)]:
        return f"{word} {broken[0]} (!)"
    if min(numbers) == max(numbers):
        return f"{word} {show(numbers[0])}" if len(numbers) == 1 else f"{word} all {show(numbers[0])}"
    return f"{word} {min(numbers):.2g} to {max(numbers):.2g}"


def _lines(box: Box, largest: float | None, hide: Container[str]) -> Lines:
    """The lines of numbers, each with its background. A learner starts from the leaves' data, so that is shown."""
    if not box.data:
        return []
    if "data" in hide and box.kind not in ("input", "parameter"):
        lines = [(f"data {_BLANK}", PAPER)]
    else:
        lines = [(numbers_line("data", box.data), PAPER if math.isfinite(sum(box.data)) else colours.tint(math.nan, 1))]
    if "grad" in hide:
        lines.append((f"grad {_BLANK}", PAPER))
    elif largest is not None:
        # Several gradients have no one sign, so they count as 0 and get no colour. An inf or nan still gives nan.
        sign = box.grads[0] if len(box.grads) == 1 else 0.0 * sum(box.grads)
        lines.append((numbers_line("grad", box.grads), colours.tint(sign, largest)))
    return lines


def _table(box: Box, lines: Lines) -> str:
    head = colours.HEADS[box.kind]
    rows = [(f"<B>{literal(box.title)}</B>", head)]
    if box.about:
        rows.append((f'<FONT COLOR="{FAINT}" POINT-SIZE="10">{literal(box.about)}</FONT>', head))
    if box.now is not None:
        rows.append((f'<FONT COLOR="{ALARM}" POINT-SIZE="10">now {show(box.now)}</FONT>', head))
    cells = [f'<TR><TD ALIGN="LEFT" BALIGN="LEFT" BGCOLOR="{fill}">{text}</TD></TR>' for text, fill in rows + lines]
    border, colour = (3, ALARM) if box.is_marked else (1, INK if box.kind == "result" else LINE)
    frame = f'BORDER="{border}" COLOR="{colour}" CELLBORDER="0" CELLSPACING="0" CELLPADDING="3"'
    return f"<<TABLE {frame}>{''.join(cells)}</TABLE>>"


def _as_text(box: Box, lines: Lines) -> str:
    about = f"({box.about})" if box.about and not box.about.startswith("=") else box.about
    return " | ".join([f"{box.title} {about}".rstrip(), *[text for text, _ in lines]])
