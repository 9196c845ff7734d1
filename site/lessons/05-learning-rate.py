"""The learning rate

The loss says how wrong a model is. Gradient descent lowers it
in steps: each weight moves against its gradient, by the
gradient times lr, the learning rate. Small steps are slow.
Large ones jump past the best weight, and may land further
from it than they began.

Here the line w * x + b starts flat, and must find w = 2 and
b = 1. Each step looks at all the rows, so it is one epoch.

Try it: which rate takes w to 2 in a single step? Above which
rate does w swing further out with every step?
"""

from micrograd_plus import MLP, SGD, watch

lr = 0.03  # @param {type: "slider", min: 0.01, max: 0.6, step: 0.01}
steps = 20  # @param {type: "slider", min: 5, max: 50, step: 5}

X = [[-2], [-1], [0], [1], [2]]
y = [-3, -1, 1, 3, 5]

line = MLP(1, [1], init="zeros")  # one neuron: w * x + b
neuron = line.layers[0].neurons[0]
w, b = neuron.w[0], neuron.b
path = [w.data]

recording = watch(
    line,
    X,
    y,
    optimizer=SGD(line.parameters(), lr=lr),
    epochs=steps,  # each step looks at all five rows
    callback=lambda epoch, history: path.append(w.data),
)
first = [f"{place:z.2f}" for place in path[:6]]
print("w begins:", ", ".join(first))
recording
print(f"At the end, w is {w:z.2f} and b is {b:z.2f}.")
