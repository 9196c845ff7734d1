"""Times each feature against doing the same on the plain engine, as a Markdown table.

python -m benchmarks.features
"""

import platform
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import micrograd_plus as mg

Job = Callable[[], object]
X, LABELS = mg.datasets.moons(100)


def network(outputs: int = 1, last: str = "linear") -> mg.MLP:
    return mg.MLP(2, [16, 16, outputs], output_activation=last, init="xavier", rng=0)


def fitting(jit: bool | None, loss: str = "mse", optimizer: Any = mg.Adam, epochs: int = 30, rows: int = 100) -> None:
    model = network(2 if loss == "cross_entropy" else 1, "sigmoid" if loss == "binary_cross_entropy" else "linear")
    y = [2 * label - 1 for label in LABELS] if loss == "hinge" else LABELS
    stepper = optimizer(model.parameters())
    mg.fit(
        model, X[:rows], y[:rows], loss=loss, optimizer=stepper, epochs=epochs, batch_size=20, progress=False, jit=jit
    )


def with_options(drop: float = 0.0, **options: Any) -> None:
    first, rest = mg.Layer(2, 16, init="xavier", rng=0), mg.MLP(16, [16, 1], init="xavier", rng=0)
    model = mg.Sequential(first, mg.Dropout(drop, rng=0), rest)
    mg.fit(model, X, LABELS, epochs=200, progress=False, **options)


def fitting_again(jit: bool | None, rows: int) -> None:
    model = network()
    optimizer = mg.SGD(model.parameters(), lr=0.05)
    for _ in range(50):
        mg.fit(model, X[:rows], LABELS[:rows], optimizer=optimizer, epochs=1, progress=False, jit=jit)


def spelling(jit: bool | None) -> None:
    model = mg.Sequential(mg.Embedding(27, 8, rng=0), mg.MLP(16, [32, 27], activation="tanh", rng=0))
    pairs, following = [[k % 27, k * k % 27] for k in range(100)], [k * 7 % 27 for k in range(100)]
    mg.fit(model, pairs, following, loss="cross_entropy", epochs=50, progress=False, jit=jit)


def own_loop(wrap: Callable[[Any], Any]) -> None:
    model = network()
    row_loss, optimizer = wrap(lambda x, y: (model(x) - y) ** 2), mg.SGD(model.parameters(), lr=0.05)
    for _ in range(50):
        optimizer.zero_grad()
        mg.mean(map(row_loss, X, LABELS)).backward()
        optimizer.step()


def valley(v: list[mg.Value]) -> mg.Value:
    return mg.total([100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in zip(v, v[1:])]) + mg.logsumexp(v)  # noqa: RUF007


def hessian_by_backward(point: list[float]) -> None:
    inputs = [mg.Value(x) for x in point]
    for slope in mg.grad(valley)(inputs):
        slope.backward()


def jobs() -> Iterator[tuple[str, Job, Job]]:
    for optimizer in (mg.SGD, mg.RMSprop, mg.Adam, mg.AdamW):
        yield (
            f"`fit`, {optimizer.__name__}",
            partial(fitting, None, "mse", optimizer),
            partial(fitting, False, "mse", optimizer),
        )
    for loss in mg.losses.BY_NAME:
        yield f"`fit`, {loss}", partial(fitting, None, loss), partial(fitting, False, loss)
    for rows in (10, 40, 100):
        yield (
            f"`fit`, 3 epochs of {rows} rows",
            partial(fitting, None, epochs=3, rows=rows),
            partial(fitting, False, epochs=3, rows=rows),
        )
    for rows in (4, 100):
        yield (
            f"50 calls of `fit`, an epoch of {rows} rows each",
            partial(fitting_again, None, rows),
            partial(fitting_again, False, rows),
        )
    yield "`fit`, an Embedding and 16-32-27", partial(spelling, None), partial(spelling, False)
    model = network()
    for copies in (1, 10, 100):
        yield (
            f"`predict`, {100 * copies} rows",
            partial(model.predict, X * copies),
            partial(lambda n: [model(x).data for x in X * n], copies),
        )
    yield "`jit` on the loss of one row, own loop", partial(own_loop, mg.jit), partial(own_loop, lambda f: f)
    point = [k / 50 for k in range(50)]
    yield (
        "`hessian`, 50 inputs (engine: its numbers only)",
        lambda: mg.hessian(valley)(point),
        lambda: hessian_by_backward(point),
    )


def calls() -> Iterator[tuple[str, int, Job]]:
    xs, model, tiny = [mg.Value(k / 32) for k in range(32)], network(), mg.jit(lambda x: x * x)
    yield "`dot` of 32 and 32 Values", 5000, lambda: mg.dot(xs, xs)
    yield "`softmax` of 32 Values", 1000, lambda: mg.softmax(xs)
    yield "a jitted `x * x`: the fixed cost of a call", 5000, lambda: tiny(xs[1])
    yield "compiling, for `jit`, 337 weights", 5, lambda: mg.jit(model)(X[0])
    yield "`gradcheck` of 337 weights on 10 rows", 1, lambda: mg.gradcheck(partial(ten_rows, model), model.parameters())


def ten_rows(model: mg.MLP, parameters: list[mg.Value]) -> mg.Value:
    return mg.losses.mse([model(row) for row in X[:10]], LABELS[:10])


def repeat(job: Job, times: int) -> None:
    for _ in range(times):
        job()


def seconds(job: Job) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def main() -> None:
    print(f"Python {platform.python_version()}\n\n| Job | ms | Times faster than the engine |\n|---|---|---|")
    for name, ours, plain in jobs():
        fast, slow = (min(seconds(job) for _ in range(3)) for job in (ours, plain))
        print(f"| {name} | {fast * 1e3:.3g} | {slow / fast:.1f}× |", flush=True)
    print("\n| Option of `fit` | Time, against none |\n|---|---|")
    held_out = {"validation": (X[:25], LABELS[:25]), "patience": 999}
    choices: dict[str, Any] = {"accuracy": {"metrics": ["accuracy"]}, "patience": held_out, "clip": {"clip": 0.1}}
    bare = min(seconds(partial(with_options)) for _ in range(3))
    for name, options in (choices | {"Dropout": {"drop": 0.2}}).items():
        print(f"| {name} | {min(seconds(partial(with_options, **options)) for _ in range(3)) / bare:.2f}× |")
    print("\n| Call | µs |\n|---|---|")
    for name, times, job in calls():
        print(f"| {name} | {min(seconds(partial(repeat, job, times)) for _ in range(3)) / times * 1e6:,.1f} |")


if __name__ == "__main__":
    main()
