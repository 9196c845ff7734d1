"""Random programs with shared nodes, which run on Values and on PyTorch tensors alike."""

from hypothesis import strategies as st

import micrograd_plus as mg

# Each step keeps its result tame, so that no program overflows or leaves an op's domain.
BOTH = {
    "add": lambda a, b, c: a + b,
    "sub": lambda a, b, c: 0.5 - a - b,
    "mul": lambda a, b, c: a * b.tanh(),
    "div": lambda a, b, c: a / (1 + b * b),
    "rdiv": lambda a, b, c: -2 / (1.5 + a.sin()),
    "square": lambda a, b, c: (a.cos() - 2) ** 2,
    "pow": lambda a, b, c: (a.sigmoid() + 0.5) ** (b.tanh() - 1.5),
    "rpow": lambda a, b, c: 2 ** a.sin(),
    "neg": lambda a, b, c: -a,
    "abs": lambda a, b, c: abs(a - 0.123),
    "exp": lambda a, b, c: a.tanh().exp(),
    "log": lambda a, b, c: (a * a + 0.5).log(),
    "sqrt": lambda a, b, c: (a * a + 1).sqrt(),
    "relu": lambda a, b, c: (a + 0.123).relu() * b.cos(),
    "detach": lambda a, b, c: a.detach() * b.sin(),
}
OURS = BOTH | {
    "softplus": lambda a, b, c: a.softplus(),
    "leaky": lambda a, b, c: (a + 0.123).leaky_relu(0.2),
    "dot": lambda a, b, c: mg.dot([a.sin(), b], [c, 0.5]),
    "total": lambda a, b, c: mg.total([a, b, c]),
    "mean": lambda a, b, c: mg.mean([a, b, c]),
    "logsumexp": lambda a, b, c: mg.logsumexp([a, b, c]),
    "softmax": lambda a, b, c: mg.softmax([a, b, c])[1],
    "maximum": lambda a, b, c: mg.maximum(a, b + 0.0123, c - 0.0456),
    "minimum": lambda a, b, c: mg.minimum(a, b + 0.0123),
}


def in_torch(torch):
    return BOTH | {
        "softplus": lambda a, b, c: torch.nn.functional.softplus(a, threshold=1e9),
        "leaky": lambda a, b, c: torch.nn.functional.leaky_relu(a + 0.123, 0.2),
        "dot": lambda a, b, c: a.sin() * c + b * 0.5,
        "total": lambda a, b, c: a + b + c,
        "mean": lambda a, b, c: (a + b + c) / 3,
        "logsumexp": lambda a, b, c: torch.stack([a, b, c]).logsumexp(0),
        "softmax": lambda a, b, c: torch.stack([a, b, c]).softmax(0)[1],
        "maximum": lambda a, b, c: torch.stack([a, b + 0.0123, c - 0.0456]).amax(),
        "minimum": lambda a, b, c: torch.minimum(a, b + 0.0123),
    }


place = st.integers(0, 40)
programs = st.lists(st.tuples(st.sampled_from(sorted(OURS)), place, place, place), min_size=1, max_size=14)
points = st.lists(st.integers(-200, 200).map(lambda k: k / 97), min_size=3, max_size=3)


def run(program, inputs, steps=OURS):
    """Each step reads any three earlier results. The answer depends on all of them."""
    results = list(inputs)
    for name, *places in program:
        results.append(steps[name](*[results[-1 - i % len(results)] for i in places]))
    return sum(results[1:], results[0])
