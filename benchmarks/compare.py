"""Prints how many times faster micrograd_plus is than each peer, as a Markdown table.

    python -m benchmarks.compare

Every contender trains the same ReLU network from the same weights, in a process of its own, and
must reach the same loss. Our times include compiling. A peer that is not installed shows as "-".
"""

import argparse
import importlib
import math
import platform
import random
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain, pairwise
from multiprocessing import get_context
from typing import Any

from .peers import Lean, Matrix, step_by_hand, torch_stepper

LR = 0.03
PEERS = ["micrograd", "lean", "floats", "torch"]
Epoch = Callable[[], list[float]]


@dataclass
class Work:
    interface: str  # how a user of ours would write it
    sizes: list[int]
    rows: int
    batch: int
    epochs: int
    peers: str

    def __str__(self) -> str:
        return f"{self.interface} | {'-'.join(map(str, self.sizes))} | {self.rows} / {self.batch} / {self.epochs}"


WORKS = [
    Work("operators", [2, 16, 16, 1], 100, 100, 3, "micrograd lean"),
    Work("own op, with a closure", [2, 16, 16, 1], 100, 100, 3, "micrograd"),
    Work("MLP, own loop", [2, 16, 16, 1], 100, 100, 3, "micrograd lean"),
    Work("jit, own loop", [2, 16, 16, 1], 100, 100, 100, "micrograd lean"),
    Work("fit", [2, 3, 1], 4, 4, 5000, "micrograd lean floats torch"),
    Work("fit", [2, 16, 16, 1], 100, 1, 50, "micrograd lean floats torch"),
    Work("fit", [2, 16, 16, 1], 100, 10, 200, "micrograd lean floats torch"),
    Work("fit", [2, 16, 16, 1], 100, 100, 200, "micrograd lean floats torch"),
    Work("fit", [64, 32, 10], 256, 1, 30, "floats torch"),
    Work("fit", [64, 32, 10], 256, 32, 30, "floats torch"),
    Work("fit", [784, 32, 10], 256, 32, 30, "floats torch"),
]


def own_loop(parameters: list[Any], row_loss: Callable[..., Any], batches: list[Any]) -> Epoch:
    def step(X: Matrix, Y: Matrix) -> float:
        loss: Any = sum(map(row_loss, X, Y)) * (1 / len(X))
        for parameter in parameters:
            parameter.grad = 0.0
        loss.backward()
        for parameter in parameters:
            parameter.data -= LR * parameter.grad
        return float(loss.data)

    return lambda: [step(*batch) for batch in batches]


def by_operators(row: list[Any], x: list[Any]) -> Any:
    return sum([w * h for w, h in zip(row, x)], row[-1])


def by_own_op(row: list[Any], x: list[Any]) -> Any:
    total = row[-1]
    for w, h in zip(row, x):
        total = add_product(total, w, h if isinstance(h, type(w)) else type(w)(h))
    return total


def add_product(total: Any, w: Any, h: Any) -> Any:
    """An op that a user adds in micrograd's way."""
    out = type(w)(total.data + w.data * h.data, (total, w, h), "+*")

    def _backward() -> None:
        total.grad += out.grad
        w.grad += h.data * out.grad
        h.grad += w.data * out.grad

    out._backward = _backward
    return out


NEURONS = {"operators": by_operators, "own op, with a closure": by_own_op}


def from_values(value: Any, neuron: Callable[..., Any], layers: list[Matrix], batches: list[Any]) -> Epoch:
    matrices = [[list(map(value, row)) for row in matrix] for matrix in layers]

    def row_loss(x: list[Any], y: list[float]) -> Any:
        for depth, matrix in enumerate(matrices):
            x = [h.relu() for h in x] if depth else x
            x = [neuron(row, x) for row in matrix]
        return (x[0] - y[0]) ** 2

    return own_loop(list(chain(*chain(*matrices))), row_loss, batches)


def contender(who: str, work: Work, seed: int) -> Callable[[], list[float]]:
    """A function that trains, and gives the mean loss of each epoch."""
    rng = random.Random(seed)
    X = [[rng.gauss(0, 0.6) for _ in range(work.sizes[0])] for _ in range(work.rows)]
    Y = [[math.cos(x[0] * x[1] + k) for k in range(work.sizes[-1])] for x in X]
    layers = [[[rng.gauss(0, m**-0.5) for _ in range(m + 1)] for _ in range(n)] for m, n in pairwise(work.sizes)]
    batches = [(X[i : i + work.batch], Y[i : i + work.batch]) for i in range(0, work.rows, work.batch)]
    epoch: Epoch
    if who == "floats":
        epoch = lambda: [step_by_hand(layers, *batch, LR) for batch in batches]  # noqa: E731
    elif who == "torch":
        epoch = torch_stepper(layers, batches, LR)
    elif who == "lean":
        epoch = from_values(Lean, by_operators, layers, batches)
    elif work.interface in NEURONS:
        epoch = from_values(importlib.import_module(f"{who}.engine").Value, NEURONS[work.interface], layers, batches)
    else:
        package: Any = importlib.import_module(who)
        model = importlib.import_module(f"{who}.nn").MLP(work.sizes[0], work.sizes[1:])
        for parameter, number in zip(model.parameters(), chain(*chain(*layers))):
            parameter.data = number
        if who == "micrograd_plus" and work.interface == "fit":
            options = {"epochs": work.epochs, "batch_size": work.batch, "shuffle": False, "progress": False}
            fit, optimizer = package.fit, package.SGD(model.parameters(), LR)  # no contender's imports are timed
            return lambda: fit(model, X, Y, optimizer=optimizer, **options).loss
        wrap = package.jit if who == "micrograd_plus" and "jit" in work.interface else lambda f: f
        epoch = own_loop(model.parameters(), wrap(lambda x, y: (model(x) - y[0]) ** 2), batches)
    slow = who in ("micrograd", "lean")  # their time per epoch is plain to see after a few
    epochs = min(work.epochs, max(3, 400 // work.rows)) if slow else work.epochs
    return lambda: [sum(epoch()) / len(batches) for _ in range(epochs)]


def timed(who: str, work: Work, seed: int) -> tuple[float, float]:
    train = contender(who, work, seed)
    start = time.process_time()
    losses = train()
    return (time.process_time() - start) / len(losses), losses[2]


def best(contenders: list[str], work: Work, seed: int, rounds: int) -> dict[str, tuple[float, float]]:
    """Each one's least seconds per epoch, and its loss. They take turns, so that a slow spell hits them all."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        runs = [{who: fresh.submit(timed, who, work, seed).result() for who in contenders} for _ in range(rounds)]
    return {who: min(run[who] for run in runs) for who in contenders}


def table_row(work: Work, seed: int, rounds: int) -> str:
    peers = [peer for peer in work.peers.split() if peer in ("lean", "floats") or find_spec(peer)]
    results = best(["micrograd_plus", *peers], work, seed, rounds)
    ours, loss = results["micrograd_plus"]
    cells = dict.fromkeys(PEERS, "") | dict.fromkeys(work.peers.split(), "-")
    for peer in peers:
        theirs, their_loss = results[peer]
        if not math.isclose(loss, their_loss, rel_tol=1e-7):
            raise RuntimeError(f"{work}: {peer} reached the loss {their_loss}, but micrograd_plus {loss}.")
        cells[peer] = f"{float(f'{theirs / ours:.2g}'):g}×"
    return f"| {work} | {ours * 1e3:.3g} | {' | '.join(cells.values())} |"


def main() -> None:
    parser = argparse.ArgumentParser(description="Time micrograd_plus against its peers.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"Python {platform.python_version()} on {platform.machine()}\n")
    print(f"| Interface | Network | Rows / batch / epochs | ms per epoch | {' | '.join(PEERS)} |\n{'|---' * 8}|")
    for work in WORKS:
        print(table_row(work, options.seed, options.rounds), flush=True)


if __name__ == "__main__":
    main()
