"""Overfitting

These points lie on a smooth wave, plus random noise. A
network with many neurons and few points can bend to fit the
noise too. Its loss on the training points keeps falling,
while it gets worse on points that it never trained on. That
is overfitting.

The hollow points are held out for validation: they are only
used to measure. Press Play, and see where their loss turns
upwards.

Try it: which helps most on the held-out points: more training
points, fewer neurons, or fewer epochs? What happens with no
noise?
"""

import math
import random

from micrograd_plus import MLP, watch

points = 12  # @param {type: "slider", min: 8, max: 60, step: 4}
neurons = 12  # @param {type: "slider", min: 2, max: 16, step: 1}
noise = 0.3  # @param {type: "slider", min: 0, max: 0.5, step: 0.05}
epochs = 1000  # @param {type: "slider", min: 50, max: 1500, step: 50}


def noisy_wave(count, seed):
    rng = random.Random(seed)
    X = [[-3 + 6 * i / (count - 1)] for i in range(count)]
    y = [math.sin(x) + rng.gauss(0, noise) for (x,) in X]
    return X, y


X, y = noisy_wave(points, seed=3)
held_out = noisy_wave(50, seed=100)

model = MLP(
    1, [neurons, 1], activation="tanh", init="normal", rng=0
)
recording = watch(
    model, X, y, lr=0.03, epochs=epochs, validation=held_out
)

trained = recording.history.loss
held = recording.history.val_loss
best = held.index(min(held))
print(
    f"Held-out loss: {held[best]:.3f} at its lowest,",
    f"and {held[-1]:.3f} at the end.",
)
recording
print(
    f"Training loss: {trained[best]:.3f}",
    f"in epoch {best + 1},",
    f"and {trained[-1]:.3f} at the end.",
)
