"""Two spirals

No straight line comes close to separating two spirals. Each
neuron of the first layer still draws just one line, but the
next layer combines those lines into curved shapes. The small
pictures show what each neuron has learned. An epoch is one
pass over the points.

Try it: how few neurons in each layer still get every point
right? How does the edge between the colours change from relu
to tanh?
"""

from micrograd_plus import MLP, datasets, watch

neurons = 8  # @param {type: "slider", min: 2, max: 12, step: 1}
layers = 2  # @param {type: "slider", min: 1, max: 3, step: 1}
activation = "relu"  # @param ["relu", "tanh"]
epochs = 150  # @param {type: "slider", min: 25, max: 300, step: 25}

X, y = datasets.spirals(120)
model = MLP(
    2,
    [neurons] * layers + [1],
    activation=activation,
    output_activation="sigmoid",
    rng=0,
)
recording = watch(
    model,
    X,
    y,
    loss="binary_cross_entropy",
    lr=0.02,
    epochs=epochs,
    batch_size=20,  # a step after every 20 points
    seed=0,
)

right = sum(a == b for a, b in zip(model.classify(X), y))
size = len(model.parameters())  # its weights and biases
print(f"{right} of {len(y)} right, with {size} parameters.")
recording
