"""Overfitting

These points lie on a smooth wave, plus random noise. A network with
many neurons and few points can bend to fit the noise too. Its loss
on the training points keeps falling, while it gets worse on points
that it never trained on. That is overfitting.

The hollow points are held out for validation: they are only used to
measure. Press Play, and see where their loss turns upwards.

Try it: which helps most on the held-out points: more training
points, fewer neurons, or fewer epochs? What happens with no noise?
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
    return X, [math.sin(x) + rng.gauss(0, noise) for (x,) in X]


X, y = noisy_wave(points, seed=3)
held_out = noisy_wave(50, seed=100)

model = MLP(1, [neurons, 1], activation="tanh", init="normal", rng=0)
recording = watch(
    model, X, y, lr=0.03, epochs=epochs, validation=held_out
)

trained, held = recording.history.loss, recording.history.val_loss
best = held.index(min(held))
print("epoch  training loss  held-out loss")
for i, remark in [(best, "its lowest"), (epochs - 1, "the end")]:
    print(f"{i + 1:5} {trained[i]:14.3f} {held[i]:14.3f}  {remark}")
recording
