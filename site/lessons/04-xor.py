"""XOR and a hidden layer

XOR is 1 when just one of its two inputs is 1. No straight
line has the 1s on one side and the 0s on the other, so one
neuron cannot learn it. In a hidden layer, each neuron draws a
line of its own, and the output neuron combines them.

A hidden neuron passes its sum through a function, its
activation. The seed picks the weights that training starts
from.

Try it: what is the fewest hidden neurons that can learn XOR?
Does every seed get there? Then choose the linear activation.
Why does no number of neurons help?
"""

from micrograd_plus import MLP, datasets, watch

hidden = 3  # @param {type: "slider", min: 0, max: 6, step: 1}
activation = "tanh"  # @param ["tanh", "relu", "linear"]
seed = 0  # @param {type: "slider", min: 0, max: 9, step: 1}

X, y = datasets.logic_gate("xor")
model = MLP(
    2,
    [hidden, 1] if hidden else [1],
    activation=activation,
    output_activation="sigmoid",  # an output between 0 and 1
    rng=seed,
)
recording = watch(
    model,
    X,
    y,
    loss="binary_cross_entropy",
    lr=0.1,
    epochs=200,
)

said = model.predict(X)
worst = max(abs(a - b) for a, b in zip(said, y))
if worst < 0.1:
    print("It has learned XOR.")
else:
    print(f"Not learned: it is off by up to {worst:.2f}.")
recording

for (a, b), output in zip(X, said):
    print(f"For {a:.0f} and {b:.0f}, it says {output:.2f}.")
