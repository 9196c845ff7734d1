"""XOR and a hidden layer

XOR is 1 when just one of its two inputs is 1. No straight line has
the 1s on one side and the 0s on the other, so one neuron cannot
learn it. In a hidden layer, each neuron draws a line of its own, and
the output neuron combines them. The seed picks the starting weights.

Try it: what is the fewest hidden neurons that can learn XOR? Does
every seed get there? Then choose the linear activation. Why does no
number of neurons help?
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
watch(model, X, y, loss="binary_cross_entropy", lr=0.1, epochs=200)

outputs = model.predict(X)
for (a, b), target, output in zip(X, y, outputs):
    print(f"{a:.0f} XOR {b:.0f} is {target}. It says {output:.2f}.")

worst = max(abs(output - target) for output, target in zip(outputs, y))
print("It has learned XOR." if worst < 0.1 else "It has not learned.")
