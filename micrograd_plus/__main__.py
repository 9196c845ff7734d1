"""The tour: `python -m micrograd_plus`. Every number that it prints is worked out on the spot."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from . import MLP, MinMaxScaler, Neuron, Perceptron, StandardScaler, Value, datasets, fit, losses, play, watch
from .viz.rendering import NoLayoutEngine


def row(numbers: Iterable[float | Value], spec: str = "g") -> str:
    return " ".join(format(number, spec) for number in numbers)


def expression() -> None:
    x, w = Value(2.0), Value(-3.0)
    y = (x * w + 7).tanh()
    y.backward()
    print("1. Gradients.  y = tanh(x*w + 7) at x = 2, w = -3")
    print(f"   y = {y:.4f}   dy/dx = {x.grad:.4f}   dy/dw = {w.grad:.4f}")


def storm() -> None:
    X, y = datasets.logic_gate("and")
    unit = Perceptron(2, weights=[0.3131, 0.1245], learn_threshold=False)
    outcome = unit.train(X, y)
    print("2. A perceptron learns that a storm needs dark clouds AND a drop in temperature.")
    print(
        f"   inputs 11 10 01 00 -> {row(unit.predict(X))} after {outcome.epochs} epochs; weights {row(unit.w, '.4f')}"
    )


def threshold() -> None:
    X, always = datasets.logic_gate("and")[0], [1, 1, 1, 1]
    fixed = Perceptron(2, weights=[0.3131, 0.1245], learn_threshold=False)
    learned = Perceptron(2, weights=[0.3131, 0.1245], threshold=0.8512)
    fixed.train(X, always)
    epochs = learned.train(X, always).epochs
    print("3. The bias is a threshold.  Target: always fire, 1 1 1 1")
    print(f"   fixed at 1  -> {row(fixed.predict(X))}   stuck: no weight can make the input 00 fire")
    print(f"   learned     -> {row(learned.predict(X))}   after {epochs} epochs, at {learned.threshold:.4f}")


def hidden_layer() -> None:
    X, y = datasets.logic_gate("xor")
    neuron = Neuron(2, activation="sigmoid", rng=0)
    network = MLP(2, [3, 1], activation="sigmoid", output_activation="sigmoid", rng=0)
    print(f"4. XOR needs a hidden layer.  Target: {row(y)}")
    fit(neuron, X, y, lr=0.1, epochs=1000, progress=False)
    recording = watch(network, X, y, lr=0.1, epochs=1000, progress=False)
    for name, model in (("one neuron", neuron), ("2-3-1 network", network)):
        print(f"   {name:13} -> {row(model.predict(X), '.2f')}")
    folder = Path(tempfile.mkdtemp(prefix="micrograd_plus_"))
    recording.save(folder / "learning.html")
    print(f"   Watch it learn, in a browser: {folder / 'learning.html'}")
    loss = (network(X[0]) - y[0]) ** 2
    try:
        play(loss).save(folder / "xor.html")
        print(f"   Step through its backward pass: {folder / 'xor.html'}")
    except NoLayoutEngine as problem:
        print(f"   {problem}")


def exams() -> None:
    X, y = datasets.exam_scores()
    neuron = Neuron(2, activation="sigmoid", rng=0)
    fit(neuron, X, y, lr=0.05, epochs=3000, progress=False)
    print("5. One sigmoid neuron predicts exam scores from hours of study and sleep.")
    print(f"   actual {row((100 * score for score in y), '.0f')}", end="   ")
    print(f"predicted {row((100 * score for score in neuron.predict(X)), '.1f')}")


def cars() -> None:
    X, y = datasets.car_prices(200, seed=0)
    inputs, prices = StandardScaler().fit(X[:150]), MinMaxScaler().fit(y[:150])
    print("6. Used-car prices (synthetic).  Mean error on 50 cars that were held out:")
    for name, sizes in (("straight line", [1]), ("3-3-1 network", [3, 1])):
        model = MLP(3, sizes, activation="tanh", output_activation="linear", rng=0)
        fit(model, inputs.transform(X[:150]), prices.transform(y[:150]), batch_size=15, seed=0, progress=False)
        guesses = prices.inverse_transform(model.predict(inputs.transform(X[150:])))
        print(f"   {name} -> {losses.mae(guesses, y[150:]):5,.0f}")


def main() -> None:
    for lesson in (expression, storm, threshold, hidden_layer, exams, cars):
        lesson()
        print()


if __name__ == "__main__":
    main()
