"""Turns a scene into a picture."""

import math

from ..tutor.notation import factor, show
from . import colours
from .boxes import Box, Scene
from .colours import ALARM, FAINT, INK, LINE, PAPER
from .rendering import Picture, literal, new_graph

_HEADS = {"input": "#dcf5e3", "parameter": "#fff3b8", "result": PAPER, "group": "#e4e7eb"}


def diagram(scene: Scene, with_gradients: bool, for_player: bool = False) -> Picture:
    summed = scene.graph.sum_note() if with_gradients and not for_player else ""
    notes = [note for note in (scene.folding.note, scene.graph.change_note(), summed) if note]
    labelled = any(arrow.slope is not None for arrow in scene.arrows)
    key = ["On each arrow: the local slope."] if labelled else []
    key += ["Gradients: blue is positive, orange is negative."] if with_gradients else []
    caption = [] if for_player else [*notes, " ".join(key)]
    direction = scene.direction()
    dot = new_graph(
        caption, rankdir=direction, nodesep="0.16", ranksep="0.26" if labelled or direction == "TB" else "0.9"
    )
    largest = colours.largest_finite([grad for box in scene.boxes for grad in box.grads])
    for box in scene.boxes:
        if box.kind == "constant":
            look = {"shape": "box", "style": "dashed,rounded", "height": "0.25", "width": "0.4", "margin": "0.06,0.02"}
            dot.node(box.id, f"<{literal(box.title)}>", id=box.id, fontcolor=FAINT, **look)
        else:
            dot.node(
                box.id,
                _table(box, largest if with_gradients else None, for_player),
                id=box.id,
                shape="plain",
                ordering="in" if box.about.startswith(("sum of", "mean of", "= sum")) else None,
            )
    for arrow in scene.arrows:
        label = None if arrow.slope is None else f"<{literal(f' ×{factor(arrow.slope)} ')}>"
        alarm = {} if arrow.slope is None or math.isfinite(arrow.slope) else {"color": ALARM, "fontcolor": ALARM}
        dot.edge(arrow.tail.id, arrow.head.id, label, id=arrow.id, **alarm)
    lines = [_as_text(box, with_gradients) for box in reversed(scene.boxes) if box.kind != "constant"]
    return Picture(dot.source, "\n".join(lines + notes))


def numbers_line(word: str, numbers: list[float]) -> str:
    """One number, or the range of several. What is not finite is marked, also for those who see no colour."""
    if broken := [number for number in numbers if not math.isfinite(number)]:
        return f"{word} {broken[0]} (!)"
    if len(numbers) == 1:
        return f"{word} {show(numbers[0])}"
    return f"{word} {min(numbers):.2g} to {max(numbers):.2g}"


def gradient_tint(grads: list[float], largest: float) -> str:
    """Several gradients have no one sign, so they get no colour."""
    return colours.tint(grads[0] if len(grads) == 1 else 0.0 * sum(grads), largest)


def _table(box: Box, largest: float | None, roomy: bool) -> str:
    def row(text: str, background: str, extra: str = "") -> str:
        return f'<TR><TD ALIGN="LEFT" BALIGN="LEFT" BGCOLOR="{background}"{extra}>{text}</TD></TR>'

    head = _HEADS[box.kind]
    rows = [row(f"<B>{literal(box.title)}</B>", head)]
    if box.about:
        rows.append(row(f'<FONT COLOR="{FAINT}" POINT-SIZE="10">{literal(box.about)}</FONT>', head))
    if box.now is not None:
        rows.append(row(f'<FONT COLOR="{ALARM}" POINT-SIZE="10">now {show(box.now)}</FONT>', head))
    if box.data:
        finite = all(map(math.isfinite, box.data))
        room = f' WIDTH="{108 if len(box.data) == 1 else 170}"' if roomy else ""  # the player rewrites these lines
        rows.append(row(numbers_line("data", box.data), PAPER if finite else colours.tint(math.nan, 1.0), room))
        if largest is not None:
            rows.append(row(numbers_line("grad", box.grads), gradient_tint(box.grads, largest)))
    frame = f'BORDER="1" COLOR="{INK if box.kind == "result" else LINE}" CELLBORDER="0" CELLSPACING="0" CELLPADDING="3"'
    return f"<<TABLE {frame}>{''.join(rows)}</TABLE>>"


def _as_text(box: Box, with_gradients: bool) -> str:
    about = box.about if box.about[:1] in "=" else f"({box.about})"
    numbers = [numbers_line("data", box.data)] if box.data else []
    if box.data and with_gradients:
        numbers.append(numbers_line("grad", box.grads))
    return " | ".join([f"{box.title} {about}".rstrip(), *numbers])
