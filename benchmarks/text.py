"""Times models of text against our own engine and against `lean`, as a Markdown table.

    python -m benchmarks.text

Each learns the next letter of random words by plain descent, a step per word. Our times include compiling.
"""

import math
import platform
import random
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import micrograd_plus as mg

from .peers import Lean

LETTERS, WORDS, LR = 27, 400, 0.02
Model = Callable[[list[int]], Iterator[Any]]  # from a word to the loss at each of its letters


class Kit:
    """What a model is written with: our functions, with `jit` or without."""

    def __init__(self, wrap: Callable[[Any], Any]) -> None:
        self.wrap, self.rng, self.parameters = wrap, random.Random(0), list[Any]()

    value: Any = mg.Value
    dot: Any = staticmethod(mg.dot)
    softmax: Any = staticmethod(mg.softmax)
    loss: Any = staticmethod(mg.losses.cross_entropy)

    def matrix(self, rows: int, columns: int) -> list[list[Any]]:
        made = [[self.value(self.rng.uniform(-0.2, 0.2)) for _ in range(columns)] for _ in range(rows)]
        self.parameters += [weight for row in made for weight in row]
        return made

    def apply(self, matrix: list[list[Any]], x: list[Any]) -> list[Any]:
        return [self.dot(row, x) for row in matrix]


class LeanKit(Kit):
    """The same from bare operators."""

    value = Lean

    def dot(self, a: list[Any], b: list[Any]) -> Any:
        return sum([p * q for p, q in zip(a, b)])

    def softmax(self, scores: list[Any]) -> list[Any]:
        raised = [score.exp() for score in scores]
        share = sum(raised) ** -1
        return [each * share for each in raised]

    def loss(self, scores: list[Any], letter: int) -> Any:
        whole: Any = sum([score.exp() for score in scores])
        return whole.log() - scores[letter]


def recurrent(kit: Kit) -> Model:
    table, update, readout = kit.matrix(LETTERS, 10), kit.matrix(30, 40), kit.matrix(LETTERS, 30)
    apply, loss = kit.apply, kit.loss

    def step(memory: list[Any], letter: list[Any], following: int) -> Any:
        memory = [z.tanh() for z in apply(update, memory + letter)]
        return memory, loss(apply(readout, memory), following)

    def model(word: list[int]) -> Iterator[Any]:
        memory = [kit.value(0.0) for _ in update]
        for letter, following in pairwise(word):
            memory, result = cell(memory, table[letter], following)
            yield result

    cell = kit.wrap(step)
    return model


def transformer(kit: Kit) -> Model:
    table, positions, readout = kit.matrix(LETTERS, 16), kit.matrix(10, 16), kit.matrix(LETTERS, 16)
    to_qkv, widen, narrow = kit.matrix(48, 16), kit.matrix(64, 16), kit.matrix(16, 64)
    apply, loss = kit.apply, kit.loss
    before = kit.wrap(lambda x: apply(to_qkv, x))

    def rest(x: list[Any], following: int) -> Any:
        change = apply(narrow, [z.relu() for z in apply(widen, x)])
        return loss(apply(readout, [p + q for p, q in zip(x, change)]), following)

    def model(word: list[int]) -> Iterator[Any]:
        seen = []
        for position, (letter, following) in zip(positions, pairwise(word)):
            x = [p + q for p, q in zip(table[letter], position)]
            seen.append(before(x))
            shares = kit.softmax([kit.dot(seen[-1][:16], each[16:32]) * 0.25 for each in seen])
            yield after([p + kit.dot(shares, [each[32 + i] for each in seen]) for i, p in enumerate(x)], following)

    after = kit.wrap(rest)
    return model


def plain_table(kit: Kit) -> Model:
    """Each pair of indices would need a trace of its own, so `jit` cannot gain. It should not lose."""
    table, hidden, readout = kit.matrix(LETTERS, 10), kit.matrix(30, 10), kit.matrix(LETTERS, 30)
    apply, loss = kit.apply, kit.loss
    pair = kit.wrap(lambda a, b: loss(apply(readout, [z.tanh() for z in apply(hidden, table[a])]), b))
    return lambda word: (pair(a, b) for a, b in pairwise(word))


def train(build: Callable[[Kit], Model], kit: Kit, words: int) -> tuple[float, float]:
    """The seconds per letter, and the loss of the tenth word."""
    model, rng, losses, letters = build(kit), random.Random(1), [], 0
    start = time.process_time()
    for i in range(words):
        word = [rng.randrange(LETTERS) for _ in range(2 + i % 10)]
        loss: Any = sum(model(word))
        loss.backward()
        for weight in kit.parameters:
            weight.data, weight.grad = weight.data - LR * weight.grad, 0.0
        losses.append(loss.data)
        letters += len(word) - 1
    return (time.process_time() - start) / letters, losses[9]


def main() -> None:
    warnings.simplefilter("ignore", mg.NotCompiledWarning)
    print(f"Python {platform.python_version()}\n\n| Model | ms per letter | engine | lean |\n|---|---|---|---|")
    for build in (recurrent, transformer, plain_table):
        ours, loss = min(train(build, Kit(mg.jit), WORDS) for _ in range(3))
        peers = [min(train(build, kind(lambda f: f), 30) for _ in range(3)) for kind in (Kit, LeanKit)]
        if not all(math.isclose(loss, theirs, rel_tol=1e-7) for _, theirs in peers):
            raise RuntimeError(f"{build.__name__}: the contenders reached different losses.")
        ratios = " | ".join(f"{seconds / ours:.2g}×" for seconds, _ in peers)
        print(f"| {build.__name__.replace('_', ' ')} | {ours * 1e3:.2g} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
