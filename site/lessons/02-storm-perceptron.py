"""The storm perceptron

Will a storm come? There are two signs, each 1 or 0: dark
clouds and a drop in temperature. A perceptron gives each sign
a weight, adds up, and says "storm" if the sum is above its
threshold, here 1.

A storm needs both signs. After each wrong forecast, the
perceptron moves the weights of the signs that it saw by lr,
the learning rate. An epoch is one pass over all the rows.
Press Play to see its line move.

Try it: set the two weights so that it has nothing left to
learn. What must be true of each weight, and of their sum?
"""

from micrograd_plus import Perceptron, watch

w_clouds = 0.3  # @param {type: "slider", min: 0, max: 2, step: 0.1}
w_drop = 0.1  # @param {type: "slider", min: 0, max: 2, step: 0.1}
lr = 0.05  # @param {type: "slider", min: 0.01, max: 0.4, step: 0.01}

sky = [
    {"clouds": 1, "drop": 1},
    {"clouds": 1, "drop": 0},
    {"clouds": 0, "drop": 1},
    {"clouds": 0, "drop": 0},
]
storm = [1, 0, 0, 0]

unit = Perceptron(
    2,
    weights=[w_clouds, w_drop],
    threshold=1,
    learn_threshold=False,
)

said = unit.predict(sky)
wrong = sum(a != b for a, b in zip(said, storm))
print(f"Before learning, it gets {wrong} of 4 rows wrong.")

recording = watch(unit, sky, storm, lr=lr)
recording

outcome = recording.history
print(f"Epochs: {outcome.epochs}. {outcome.reason}")
print(f"The weights end at {unit.w[0]:.2f}, {unit.w[1]:.2f}.")
