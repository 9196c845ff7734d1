"""What micrograd_plus is timed against, besides the micrograd and PyTorch packages."""

import math
from collections.abc import Callable, Sequence
from math import sumprod
from typing import Any

Matrix = list[list[float]]  # one row per neuron: its weights, then its bias


class Lean:
    """A minimal fast engine: a slotted node that stores each input beside its slope."""

    __slots__ = ("data", "grad", "parents", "partials")

    def __init__(self, data: float, parents: tuple[Lean, ...] = (), partials: tuple[float, ...] = ()) -> None:
        self.data, self.grad = data, 0.0
        self.parents, self.partials = parents, partials

    def __add__(self, other: Any) -> Lean:
        if type(other) is Lean:
            return Lean(self.data + other.data, (self, other), (1.0, 1.0))
        return Lean(self.data + other, (self,), (1.0,))

    def __mul__(self, other: Any) -> Lean:
        if type(other) is Lean:
            return Lean(self.data * other.data, (self, other), (other.data, self.data))
        return Lean(self.data * other, (self,), (other,))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> Any:
        return self + other * -1.0

    def __pow__(self, power: float) -> Lean:
        return Lean(self.data**power, (self,), (power * self.data ** (power - 1),))

    def relu(self) -> Lean:
        return Lean(self.data, (self,), (1.0,)) if self.data > 0 else Lean(0.0, (self,), (0.0,))

    def tanh(self) -> Lean:
        return Lean(height := math.tanh(self.data), (self,), (1.0 - height * height,))

    def exp(self) -> Lean:
        return Lean(height := math.exp(self.data), (self,), (height,))

    def log(self) -> Lean:
        return Lean(math.log(self.data), (self,), (1.0 / self.data,))

    def backward(self) -> None:
        finished: list[Lean] = []
        self._finish(finished, set())
        self.grad = 1.0
        while finished:
            node = finished.pop()
            for parent, partial in zip(node.parents, node.partials):
                parent.grad += node.grad * partial

    def _finish(self, finished: list[Lean], started: set[Lean]) -> None:
        started.add(self)
        for parent in self.parents:
            if parent not in started:
                parent._finish(finished, started)
        finished.append(self)


def step_by_hand(layers: list[Matrix], X: Matrix, Y: Matrix, lr: float) -> float:
    """One step of gradient descent on a ReLU network's mean squared error, derived by hand. Gives the loss."""
    tables = [[[*x, 1.0] for x in X]]
    for matrix in layers[:-1]:
        tables.append([[z if (z := sumprod(w, x)) > 0 else 0.0 for w in matrix] + [1.0] for x in tables[-1]])
    blames = [[sumprod(w, x) - t for w, t in zip(layers[-1], y)] for x, y in zip(tables[-1], Y)]
    count = len(Y) * len(Y[0])
    loss, rate = sum(sumprod(row, row) for row in blames) / count, 2 * lr / count
    for depth in reversed(range(len(layers))):
        matrix, table = layers[depth], tables[depth]
        features = list(zip(*table))
        layers[depth] = [
            [w - rate * sumprod(blame, feature) for w, feature in zip(row, features)]
            for row, blame in zip(matrix, zip(*blames))
        ]
        if depth:
            fans = list(zip(*matrix))[:-1]
            blames = [[sumprod(b, fan) if h else 0.0 for fan, h in zip(fans, x)] for b, x in zip(blames, table)]
    return float(loss)


def torch_stepper(layers: list[Matrix], batches: Sequence[Any], lr: float) -> Callable[[], list[float]]:
    """A function that trains the same network for one epoch in PyTorch, and gives each batch's loss."""
    import torch

    torch.set_num_threads(1)
    tensors = [[torch.tensor(part, dtype=torch.float64) for part in batch] for batch in batches]
    network = torch.nn.Sequential()
    for matrix in layers:
        both = torch.tensor(matrix, dtype=torch.float64)
        network.append(torch.nn.Linear(both.shape[1] - 1, len(both))).append(torch.nn.ReLU())
        network[-2].weight.data, network[-2].bias.data = both[:, :-1].contiguous(), both[:, -1].contiguous()
    del network[-1]
    optimizer = torch.optim.SGD(network.parameters(), lr=lr)

    def step(X: Any, Y: Any) -> float:
        loss = torch.nn.MSELoss()(network(X), Y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return lambda: [step(*batch) for batch in tensors]
