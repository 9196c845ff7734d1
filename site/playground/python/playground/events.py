"""What a run tells the page. `src/sandbox/events.ts` has the same shapes, and checks them on arrival."""

from collections.abc import Callable
from typing import Literal, TypedDict

type TextKind = Literal["stdout", "stderr", "progress", "value"]


class Text(TypedDict):
    kind: TextKind
    text: str


class Markup(TypedDict):
    """`text` is shown where the page cannot, or will not, show the markup."""

    kind: Literal["html", "latex"]
    markup: str
    text: str


class Call(TypedDict):
    line: int
    function: str
    code: str


class Failure(TypedDict):
    """`calls` are the learner's own lines, outermost first."""

    kind: Literal["error"]
    text: str
    calls: list[Call]


type Event = Text | Markup | Failure
type Send = Callable[[Event], None]
